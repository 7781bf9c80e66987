package source

import (
	"cmp"
	"encoding/json"
	"path"
	"strings"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/base/ipynb"
)

// IsNotebook reports whether the file is read as its code cells.
func IsNotebook(name string) bool { return strings.EqualFold(path.Ext(name), ".ipynb") }

// codeCells returns a notebook's code cells, a blank line after each, and a name that gives their language.
// Any other file, and a notebook that is not valid, is one part under its own name.
func codeCells(name string, src []byte) (string, [][]byte) {
	if !IsNotebook(name) || !json.Valid(src) { // gjson's own check recurses without limit
		return name, [][]byte{src}
	}
	doc := gjson.ParseBytes(src)
	all, metadata := ipynb.Get(doc, "cells"), ipynb.Get(doc, "metadata")
	if !all.IsArray() {
		return name, [][]byte{src}
	}
	cells := [][]byte{{}} // a notebook without code still has a language
	for _, cell := range all.Array() {
		source := ipynb.Get(cell, "source")
		if ipynb.Get(cell, "cell_type").Str != "code" || !source.Exists() {
			continue
		}
		var text strings.Builder
		for _, part := range source.Array() {
			text.WriteString(part.Str)
		}
		cells = append(cells, []byte(strings.TrimSuffix(text.String(), "\n")+"\n\n"))
	}
	language := ipynb.Language(metadata)
	extensions := map[string]string{"python": ".py", "python3": ".py", "julia": ".jl", "javascript": ".js", "typescript": ".ts", "rust": ".rs", "bash": ".sh"}
	extension := cmp.Or(ipynb.Get(metadata, "language_info", "file_extension").Str, extensions[language], "."+language)
	if extension == ".py" {
		extension = ".ipy" // with magics
	}
	return "cell" + extension, cells
}
