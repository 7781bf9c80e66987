package exhibit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"blind-review/pkg/internal/lines"
	"blind-review/pkg/strip"
)

// Unit is the file's changed code rows and nothing else, labelled as the nth unit.
func (f *File) Unit(n int) Page {
	src := f.Head
	if src == nil {
		src = f.Base
	}
	token, _ := strip.Token(f.Path, src)
	label := fmt.Sprintf("f%02d%s", n, token)
	var b strings.Builder
	b.WriteString("file " + label + "\n")
	for i, e := range f.edits {
		if i > 0 {
			b.WriteString("@@\n")
		}
		for _, r := range f.Old.codeRows()[e.A:e.AEnd] {
			b.WriteString(format('-', r.n, r.text))
		}
		for _, r := range f.New.codeRows()[e.B:e.BEnd] {
			b.WriteString(format('+', r.n, r.text))
		}
	}
	return Page{Text: b.String(), Label: label, Files: []*File{f}}
}

// Units makes at most limit units, numbered in path order, and returns the files that did not fit whole.
// A source file that is too long gets a unit of its first rows, if the others leave a call for it.
func (s *Set) Units(limit int) (units []Page, left []*File) {
	const unitSize = 2 * pageSize
	var chosen, waiting []*File
	for _, f := range s.strippable() {
		switch {
		case len(chosen) < limit && f.editSize() <= unitSize && !f.losesCode():
			chosen = append(chosen, f)
		case f.rank() == 0:
			left, waiting = append(left, f), append(waiting, f)
		default:
			left = append(left, f)
		}
	}
	chosen = append(chosen, waiting[:max(min(limit-len(chosen), len(waiting)), 0)]...)
	slices.SortFunc(chosen, func(a, b *File) int { return cmp.Compare(a.Path, b.Path) })
	for i, f := range chosen {
		part, note := *f, ""
		if f.editSize() > unitSize {
			part.edits, note = f.editsWithin(unitSize), cutShort
		}
		unit := part.Unit(i + 1)
		unit.Text, unit.Commented, unit.Files = unit.Text+note, part.commentedUnit(unit.Label)+note, []*File{f}
		units = append(units, unit)
	}
	return units, left
}

// editsWithin returns the first edits that fit in size. The last is cut on both its sides alike.
func (f *File) editsWithin(size int) (edits []lines.Edit) {
	for _, e := range f.edits {
		part := lines.Edit{A: e.A, AEnd: e.A, B: e.B, BEnd: e.B}
		for size > 0 && part != e {
			if part.AEnd < e.AEnd {
				size -= f.Old.rows[part.AEnd].size()
				part.AEnd++
			}
			if part.BEnd < e.BEnd {
				size -= f.New.rows[part.BEnd].size()
				part.BEnd++
			}
		}
		if edits = append(edits, part); size <= 0 {
			break
		}
	}
	return edits
}

// commentedUnit is the unit with the prose on and just above each of its rows.
func (f *File) commentedUnit(label string) string {
	var b strings.Builder
	b.WriteString("file " + label + "\n")
	write := func(mark byte, t *Text, from, to int) {
		for i := from; i < to; i++ {
			n := 1
			if i > 0 {
				n = t.rows[i-1].n + 1
			}
			for ; n <= t.rows[i].n; n++ {
				if n == t.rows[i].n || strings.TrimSpace(t.Prose[n-1]) != "" {
					b.WriteString(format(mark, n, t.Lines[n-1]))
				}
			}
		}
	}
	for i, e := range f.edits {
		if i > 0 {
			b.WriteString("@@\n")
		}
		write('-', f.Old, e.A, e.AEnd)
		write('+', f.New, e.B, e.BEnd)
	}
	return b.String()
}

// Changed reports whether a line is one of the changed code rows.
func (f *File) Changed(side string, line int) bool {
	for _, e := range f.edits {
		rows := f.New.codeRows()[e.B:e.BEnd]
		if side == "-" {
			rows = f.Old.codeRows()[e.A:e.AEnd]
		}
		if slices.ContainsFunc(rows, func(r row) bool { return r.n == line }) {
			return true
		}
	}
	return false
}

func (f *File) changedRows() (rows []row) {
	for _, e := range f.edits {
		rows = append(append(rows, f.Old.codeRows()[e.A:e.AEnd]...), f.New.codeRows()[e.B:e.BEnd]...)
	}
	return rows
}

// editSize is the length of the changed code rows, as they are shown.
func (f *File) editSize() (size int) {
	for _, r := range f.changedRows() {
		size += r.size()
	}
	return size
}

func (r row) size() int {
	if len(r.text) > longRow {
		return 2*rowEnd + 60
	}
	return len(r.text) + 6
}

// losesCode reports whether cutting the long rows hides more than the inside of a literal in source code.
func (f *File) losesCode() bool {
	return slices.ContainsFunc(f.changedRows(), func(r row) bool {
		return len(r.text) > longRow && (f.rank() > 0 || len(r.text)-r.quoted > rowEnd)
	})
}
