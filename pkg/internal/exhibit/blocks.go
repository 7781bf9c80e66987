package exhibit

import (
	"sort"
	"strings"

	"blind-review/pkg/internal/lines"
)

const (
	wholeFile  = 6000 // characters; a file no longer than this is shown whole
	wholeBlock = 150  // rows; a longer declaration is shown only near the change
	nearby     = 25
	margin     = 3
	deepest    = 1 << 30
)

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
func nest(rows []row) {
	var open []int
	for i := range rows {
		for len(open) > 0 && rows[open[len(open)-1]].depth >= rows[i].depth {
			rows[open[len(open)-1]].end, open = i, open[:len(open)-1]
		}
		rows[i].parent, rows[i].end = -1, len(rows)
		if len(open) > 0 {
			rows[i].parent = open[len(open)-1]
		}
		if rows[i].depth%2 == 1 || rows[i].depth == deepest {
			rows[i].end = i + 1
		} else {
			open = append(open, i)
		}
	}
}

// surroundings picks the unchanged rows to show: all of a small file, else the declarations around each edit.
func surroundings(rows []row, edits []lines.Edit) []bool {
	keep := make([]bool, len(rows))
	show := func(from, to int) {
		for i := max(from, 0); i < min(to, len(rows)); i++ {
			keep[i] = true
		}
	}
	size := 0
	for _, r := range rows {
		size += len(r.text) + 1
	}
	if size <= wholeFile {
		show(0, len(rows))
		return keep
	}
	for _, e := range edits {
		show(e.B-margin, e.BEnd+margin)
		for _, at := range []int{min(e.B, len(rows)-1), max(e.BEnd-1, 0)} {
			top := at
			for i := at; i >= 0; i = rows[i].parent {
				keep[i] = true
				if rows[i].end-i <= wholeBlock {
					top = i
				}
			}
			if top == at && (rows[at].parent >= 0 || rows[at].end-at > wholeBlock) {
				show(at-nearby, at+nearby)
			} else {
				show(top-margin, rows[top].end)
			}
		}
	}
	return keep
}

// Signature identifies the code at a line by its text and the blocks around it, so that it
// survives moves, spacing and comments. A line without code stands for the code that follows it.
func (t *Text) Signature(line int) string {
	if len(t.rows) == 0 {
		return ""
	}
	return t.signature(min(len(t.rows)-1, sort.Search(len(t.rows), func(i int) bool { return t.rows[i].n >= line })))
}

func (t *Text) signature(i int) string {
	var b strings.Builder
	for ; i >= 0; i = t.rows[i].parent {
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
		for i := range t.codeRows() {
			if t.signature(i) == want {
				more += step
			}
		}
	}
	return more > 0 && f.Old.Find(func(signature string) bool { return signature == want }) > 0
}

// Find returns the first line whose signature is accepted, or 0.
func (t *Text) Find(accept func(signature string) bool) int {
	for i, r := range t.codeRows() {
		if accept(t.signature(i)) {
			return r.n
		}
	}
	return 0
}
