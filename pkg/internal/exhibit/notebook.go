package exhibit

import (
	"cmp"
	"path"
	"strings"

	"github.com/tidwall/gjson"
)

func isNotebook(name string) bool { return strings.EqualFold(path.Ext(name), ".ipynb") }

// codeCells reads a notebook as the script of its code cells, a blank line after each, under a name
// that gives its language. Any other file, and a notebook that is not valid, stays as it is.
func codeCells(name string, src []byte) (string, []byte) {
	if !isNotebook(name) || !gjson.ValidBytes(src) {
		return name, src
	}
	doc := gjson.ParseBytes(src)
	if !doc.Get("cells").IsArray() {
		return name, src
	}
	script := []byte{}
	for _, cell := range doc.Get(`cells.#(cell_type=="code")#.source`).Array() {
		var text strings.Builder
		for _, part := range cell.Array() {
			text.WriteString(part.Str)
		}
		script = append(script, strings.TrimSuffix(text.String(), "\n")+"\n\n"...)
	}
	language := strings.ToLower(cmp.Or(doc.Get("metadata.language_info.name").Str, doc.Get("metadata.kernelspec.language").Str, "python"))
	extensions := map[string]string{"python": ".py", "python3": ".py", "julia": ".jl", "javascript": ".js", "typescript": ".ts", "rust": ".rs", "bash": ".sh"}
	return "cells" + cmp.Or(doc.Get("metadata.language_info.file_extension").Str, extensions[language], "."+language), script
}
