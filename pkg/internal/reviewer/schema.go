package reviewer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/base/text"
)

// Validate checks an answer against a schema.
func Validate(schema, answer []byte) error {
	var s jsonschema.Schema
	if err := json.Unmarshal(schema, &s); err != nil {
		return err
	}
	var value any
	if err := json.Unmarshal(answer, &value); err != nil {
		return fmt.Errorf("%w: it is not JSON", ErrMalformed)
	}
	allowOmissions(&s, value)
	if key := miscasedKey(&s, value); key != "" {
		return fmt.Errorf("%w: the key %q is in the wrong letter case", ErrMalformed, key)
	}
	resolved, err := s.Resolve(nil)
	if err != nil {
		return err
	}
	if err := resolved.Validate(value); err != nil {
		return fmt.Errorf("%w: %s", ErrMalformed, inert.Line(err.Error(), 400))
	}
	return nil
}

// allowOmissions lets through what loses nothing: a null in an optional field, and missing evidence,
// which only lowers a finding's severity. It changes both s and value.
func allowOmissions(s *jsonschema.Schema, value any) {
	s.Required = slices.DeleteFunc(s.Required, func(name string) bool { return name == "evidence" })
	if items, ok := value.([]any); ok && s.Items != nil {
		for _, item := range items {
			allowOmissions(s.Items, item)
		}
	}
	object, _ := value.(map[string]any)
	for name, property := range s.Properties {
		if object[name] == nil && !slices.Contains(s.Required, name) {
			delete(object, name)
		}
		allowOmissions(property, object[name])
	}
}

// miscasedKey returns a key that the schema would pass over as unknown, but that Go's decoder would take for a known one.
func miscasedKey(s *jsonschema.Schema, value any) (key string) {
	if items, ok := value.([]any); ok && s.Items != nil {
		for _, item := range items {
			key = cmp.Or(key, miscasedKey(s.Items, item))
		}
	}
	object, _ := value.(map[string]any)
	for name, property := range s.Properties {
		for other := range object {
			if other != name && strings.EqualFold(other, name) {
				return other
			}
		}
		key = cmp.Or(key, miscasedKey(property, object[name]))
	}
	return key
}

// Unwrap takes an answer out of the encoding or Markdown fence that it may have been saved in.
func Unwrap(data []byte) []byte {
	data = bytes.TrimSpace(text.Decode(data))
	if body, fenced := bytes.CutPrefix(data, []byte("```")); fenced {
		return bytes.TrimSpace(bytes.TrimSuffix(bytes.TrimPrefix(body, []byte("json")), []byte("```")))
	}
	return data
}
