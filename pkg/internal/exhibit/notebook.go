package exhibit

import (
	"cmp"
	"encoding/json"
	"path"
	"strings"

	"github.com/tidwall/gjson"
)

func isNotebook(name string) bool { return strings.EqualFold(path.Ext(name), ".ipynb") }

// codeCells returns a notebook's code cells, a blank line after each, and a name that gives their language.
// Any other file, and a notebook that is not valid, is one part under its own name.
func codeCells(name string, src []byte) (string, [][]byte) {
	if !isNotebook(name) || !json.Valid(src) { // gjson's own check recurses without limit
		return name, [][]byte{src}
	}
	doc := gjson.ParseBytes(src)
	all, metadata := last(doc, "cells"), last(doc, "metadata")
	if !all.IsArray() {
		return name, [][]byte{src}
	}
	cells := [][]byte{{}} // a notebook without code still has a language
	for _, cell := range all.Array() {
		source := last(cell, "source")
		if last(cell, "cell_type").Str != "code" || !source.Exists() {
			continue
		}
		var text strings.Builder
		for _, part := range source.Array() {
			text.WriteString(part.Str)
		}
		cells = append(cells, []byte(strings.TrimSuffix(text.String(), "\n")+"\n\n"))
	}
	language := strings.ToLower(cmp.Or(last(metadata, "language_info", "name").Str, last(metadata, "kernelspec", "language").Str, "python"))
	extensions := map[string]string{"python": ".py", "python3": ".py", "julia": ".jl", "javascript": ".js", "typescript": ".ts", "rust": ".rs", "bash": ".sh"}
	extension := cmp.Or(last(metadata, "language_info", "file_extension").Str, extensions[language], "."+language)
	if extension == ".py" {
		extension = ".ipy" // with magics
	}
	return "cell" + extension, cells
}

// last follows keys into nested objects. Of a repeated key Jupyter takes the last value, and gjson's Get the first.
func last(v gjson.Result, keys ...string) gjson.Result {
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
