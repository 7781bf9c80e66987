package exhibit

import (
	"cmp"
	"path"
	"strings"

	"github.com/tidwall/gjson"
)

func isNotebook(name string) bool { return strings.EqualFold(path.Ext(name), ".ipynb") }

// codeCells returns a notebook's code cells, a blank line after each, and a name that gives their language.
// Any other file, and a notebook that is not valid, is one part under its own name.
func codeCells(name string, src []byte) (string, [][]byte) {
	if !isNotebook(name) || !gjson.ValidBytes(src) {
		return name, [][]byte{src}
	}
	doc := gjson.ParseBytes(src)
	if !doc.Get("cells").IsArray() {
		return name, [][]byte{src}
	}
	cells := [][]byte{{}} // a notebook without code still has a language
	for _, cell := range doc.Get(`cells.#(cell_type=="code")#.source`).Array() {
		var text strings.Builder
		for _, part := range cell.Array() {
			text.WriteString(part.Str)
		}
		cells = append(cells, []byte(strings.TrimSuffix(text.String(), "\n")+"\n\n"))
	}
	language := strings.ToLower(cmp.Or(doc.Get("metadata.language_info.name").Str, doc.Get("metadata.kernelspec.language").Str, "python"))
	extensions := map[string]string{"python": ".py", "python3": ".py", "julia": ".jl", "javascript": ".js", "typescript": ".ts", "rust": ".rs", "bash": ".sh"}
	extension := cmp.Or(doc.Get("metadata.language_info.file_extension").Str, extensions[language], "."+language)
	if extension == ".py" {
		extension = ".ipy" // with magics
	}
	return "cell" + extension, cells
}
