// Package ipynb reads a notebook's JSON as Jupyter does, so that the stripper and the listing see the same cells.
package ipynb

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
)

// Get follows keys into nested objects. Of a repeated key Jupyter takes the last value, and gjson the first.
func Get(v gjson.Result, keys ...string) gjson.Result {
	for _, key := range keys {
		var found gjson.Result
		for name, value := range v.ForEach {
			if name.Str == key {
				found = value
			}
		}
		v = found
	}
	return v
}

// Language names, in lower case, the language that a notebook's metadata gives its code cells.
func Language(metadata gjson.Result) string {
	return strings.ToLower(cmp.Or(Get(metadata, "language_info", "name").Str, Get(metadata, "kernelspec", "language").Str, "python"))
}
