package strip

import (
	"bytes"
	"strings"

	"blind-review/pkg/strip/internal/lex"
)

var (
	cellMagic = lex.NewPattern(`^\s*%%(\w+)(?:[ \t]+(?:-\w+[ \t]+)*\S*?(\w+)\b[ \t]*(?:\r?\n|$))?`)
	lineMagic = lex.NewPattern(`(?m)^[ \t]*(?:\w+(?:[ \t]*,[ \t]*\w+)*[ \t]*=[ \t]*)?(?:![^=\n]|%%?([A-Za-z]\w*))(?:.*\\\r?\n)*.*`)
)

// runsPython lists the magics whose argument or body is Python.
const runsPython = "time timeit prun capture debug memit cython pyspark px"

// refineIPython reads an IPython script, which is one cell.
func refineIPython(f *file) error {
	cell, err := f.readCell(bytes.Clone(f.src), "python")
	if err == nil {
		f.prose, f.spared, f.literals = cell.prose, cell.spared, cell.literals
	}
	return err
}

// readCell reads a cell's text, which IPython's magics may turn into shell or another language.
func (f *file) readCell(text []byte, language string) (*file, error) {
	cell := &file{job: f.job, src: text}
	if language == "python" {
		language = cellLanguage(text)
		if lex.Among("."+language, docSuffixes+" .markdown .latex") {
			cell.prose = []lex.Span{span(lex.NextLine(text, lex.SkipSpace(text, 0)), len(text))}
			return cell, nil
		}
		strs := lex.Merge(lex.Python(text).Literals)
		for _, m := range lineMagic().FindAllSubmatchIndex(text, -1) {
			if first := lex.SkipSpace(text, 0) >= m[0]; first || language == "python" && lex.Find(strs, m[0]) < 0 {
				cell.magicLine(span(lex.SkipBlanks(text, m[0]), m[1]), string(text[max(m[2], 0):max(m[3], 0)]))
			}
		}
	}
	return cell, cell.embed(lex.Embed{Span: span(0, len(text)), Language: language})
}

// cellLanguage names the language of a cell in a Python notebook. It need not be a known one.
func cellLanguage(text []byte) string {
	m := cellMagic().FindSubmatch(text)
	if m == nil {
		return "python"
	}
	switch magic := strings.ToLower(string(m[1])); {
	case lex.Among(magic, runsPython+" python2 python3"):
		return "python"
	case lex.Among(magic, "writefile file script"):
		return strings.ToLower(string(m[2]))
	case lex.Among(magic, "bigquery sparksql"):
		return "sql"
	case lex.Among(magic, "shell system sx"):
		return "bash"
	default:
		return magic
	}
}

// magicLine takes the comments of a magic or a shell escape, and hides it from the cell's reader.
func (f *file) magicLine(line lex.Span, magic string) {
	r := lex.Words(f.text(line))
	if lex.Among(magic, runsPython) {
		r = lex.Python(f.text(line))
	} else if magic == "sql" {
		r = lex.SQL(f.text(line))
	}
	if r.Err != nil {
		r = lex.Words(f.text(line))
	}
	comments := lex.Shift(r.Comments, line.Start)
	f.prose = append(f.prose, comments...)
	for _, s := range lex.Subtract([]lex.Span{line}, comments) {
		f.literals = append(f.literals, span(s.Start, s.Start+len(bytes.TrimRight(f.text(s), " \t\r"))))
	}
	lex.Fill(f.src, 'x', line)
}
