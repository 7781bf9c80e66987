package bench

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
)

// dialect is a way of writing JSON as Python does, with sorted keys. Published hashes depend on every byte.
type dialect struct {
	comma, colon string
	ascii        bool
}

var (
	canonical     = dialect{",", ":", false}
	pythonDefault = dialect{", ", ": ", true}
)

// parse decodes JSON, keeping 1.0 apart from 1.
func parse(data []byte) (v any, err error) {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	if err = dec.Decode(&v); err != nil {
		return nil, err
	}
	if _, err := dec.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("more follows the first value")
	}
	return v, nil
}

// generic is one of our own values as parse would return it.
func generic(v any) any {
	data, err := json.Marshal(v)
	if err == nil {
		v, err = parse(data)
	}
	if err != nil {
		panic(err) // our types always encode
	}
	return v
}

func (d dialect) encode(v any) string {
	var parts []string
	switch v := v.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, d.quote(key)+d.colon+d.encode(v[key]))
		}
		return "{" + strings.Join(parts, d.comma) + "}"
	case []any:
		for _, item := range v {
			parts = append(parts, d.encode(item))
		}
		return "[" + strings.Join(parts, d.comma) + "]"
	case string:
		return d.quote(v)
	case json.Number:
		if f, err := v.Float64(); err == nil && strings.ContainsAny(string(v), ".eE") {
			return float(f)
		}
	case nil:
		return "null"
	}
	return fmt.Sprint(v)
}

func (d dialect) quote(s string) string {
	var b strings.Builder
	for _, r := range s {
		switch i := strings.IndexRune("\"\\\n\r\t\b\f", r); {
		case i >= 0:
			b.WriteString(`\` + `"\nrtbf`[i:i+1])
		case r < ' ' || d.ascii && r > '~':
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&b, `\u%04x`, unit)
			}
		default:
			b.WriteRune(r)
		}
	}
	return `"` + b.String() + `"`
}

func float(f float64) string {
	if size := math.Abs(f); size != 0 && (size < 1e-4 || size >= 1e16) {
		return strconv.FormatFloat(f, 'e', -1, 64)
	}
	s := strconv.FormatFloat(f, 'f', -1, 64)
	if !strings.Contains(s, ".") {
		s += ".0"
	}
	return s
}
