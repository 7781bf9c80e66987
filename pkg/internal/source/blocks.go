package source

import (
	"sort"
	"strings"
)

// deepest is the depth of a row that opens no block, such as one inside a literal.
const deepest = 1 << 30

// depth orders rows by indentation, which tells the shape of code in any language. A row that
// closes or continues a block counts as just inside it.
func depth(text string) int {
	code := strings.TrimLeft(text, " \t")
	indent := text[:len(text)-len(code)]
	d := 2 * (len(indent) + 3*strings.Count(indent, "\t"))
	if code == "end" || code == "fi" || code == "done" || code == "esac" || code == "{" || strings.IndexAny(code, "})]") == 0 {
		d++
	}
	return d
}

// nest fills in each row's parent and end.
func nest(rows []Row) {
	var open []int
	for i := range rows {
		for len(open) > 0 && rows[open[len(open)-1]].depth >= rows[i].depth {
			rows[open[len(open)-1]].End, open = i, open[:len(open)-1]
		}
		rows[i].Parent, rows[i].End = -1, len(rows)
		if len(open) > 0 {
			rows[i].Parent = open[len(open)-1]
		}
		if rows[i].depth%2 == 1 || rows[i].depth == deepest {
			rows[i].End = i + 1
		} else {
			open = append(open, i)
		}
	}
}

// Signature identifies the code at a line by its text and the blocks around it, so that it
// survives moves, spacing and comments. A line without code stands for the code that follows it.
func (t *Text) Signature(line int) string {
	if len(t.rows) == 0 {
		return ""
	}
	return t.signature(min(len(t.rows)-1, sort.Search(len(t.rows), func(i int) bool { return t.rows[i].Line >= line })))
}

func (t *Text) signature(i int) string {
	var b strings.Builder
	for ; i >= 0; i = t.rows[i].Parent {
		b.WriteString(strings.TrimSpace(t.rows[i].key) + "\n")
	}
	return b.String()
}

// Repeats reports whether the change added the line as one more of its kind, beside code with the same signature.
func (f *File) Repeats(line int) bool {
	if f.New == nil || !f.Changed("+", line) {
		return false
	}
	want, more := f.New.Signature(line), 0
	for step, t := range map[int]*Text{-1: f.Old, 1: f.New} {
		for i := range t.CodeRows() {
			if t.signature(i) == want {
				more += step
			}
		}
	}
	return more > 0 && f.Old.Find(func(signature string) bool { return signature == want }) > 0
}

// Find returns the first line whose signature is accepted, or 0.
func (t *Text) Find(accept func(signature string) bool) int {
	for i, r := range t.CodeRows() {
		if accept(t.signature(i)) {
			return r.Line
		}
	}
	return 0
}
