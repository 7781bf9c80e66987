package source

import (
	"slices"
	"strings"

	"blind-review/pkg/internal/base/lines"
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

// signature is the code of row i and of each row that opens a block around it, a line for each.
func (t *Text) signature(i int) string {
	var b strings.Builder
	for ; i >= 0; i = t.rows[i].Parent {
		b.WriteString(strings.TrimSpace(t.rows[i].key) + "\n")
	}
	return b.String()
}

// ChangesAround reports whether code changed in the declaration that holds a line of the new side.
func (f *File) ChangesAround(line int) bool {
	rows := f.New.CodeRows()
	top := slices.IndexFunc(rows, func(r Row) bool { return r.Line == line })
	if top < 0 {
		return false
	}
	for rows[top].Parent >= 0 {
		top = rows[top].Parent
	}
	return slices.ContainsFunc(f.Edits, func(e lines.Edit) bool { return e.B < rows[top].End && e.BEnd > top })
}
