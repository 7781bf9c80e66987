package turn

import (
	"bytes"

	"blind-review/pkg/internal/change"
)

// Version is a file's content at some moment. Data is nil if it did not exist.
type Version struct {
	Known bool
	Data  []byte
}

func (v Version) encode() []byte {
	switch {
	case !v.Known || len(v.Data) > change.MaxFile:
		return []byte("?")
	case v.Data == nil:
		return []byte("-")
	}
	return append([]byte("+"), v.Data...)
}

func decodeVersion(b []byte) Version {
	if data, ok := bytes.CutPrefix(b, []byte("+")); ok {
		return Version{true, data}
	}
	return Version{Known: string(b) == "-"}
}
