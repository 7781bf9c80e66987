package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/base/text"
)

// ReadFile returns a settings file, or nil if there is none.
func ReadFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > 1<<20:
		return nil, fmt.Errorf("%s is not a plain file under 1 MB; replace or remove it", path)
	}
	return os.ReadFile(path)
}

// Object parses a JSON object as editors save it, in UTF-8 or UTF-16 and with or without a byte
// order mark. An empty file is an empty object. Errors call the file name.
func Object(data []byte, name string) (gjson.Result, error) {
	data = text.Decode(data)
	if len(bytes.TrimSpace(data)) == 0 {
		return gjson.Parse("{}\n"), nil
	}
	if !json.Valid(data) { // gjson's own check recurses without limit
		err, line := json.Unmarshal(data, new(any)), 1
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line += bytes.Count(data[:syntax.Offset], []byte("\n"))
		}
		return gjson.Result{}, fmt.Errorf("%s is not valid JSON at line %d (%w); fix it, noting that JSON has no comments or trailing commas", name, line, err)
	}
	doc := gjson.ParseBytes(data)
	if !doc.IsObject() {
		return doc, fmt.Errorf(`%s must hold one JSON object, in { }`, name)
	}
	return doc, nil
}
