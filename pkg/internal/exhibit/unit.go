package exhibit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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

// Units makes at most limit units, numbered in path order, and returns the files that did not fit.
func (s *Set) Units(limit int) (units []Page, left []*File) {
	var chosen []*File
	for _, f := range s.strippable() {
		if len(chosen) < limit && f.editSize() <= 2*pageSize {
			chosen = append(chosen, f)
		} else {
			left = append(left, f)
		}
	}
	slices.SortFunc(chosen, func(a, b *File) int { return cmp.Compare(a.Path, b.Path) })
	for i, f := range chosen {
		unit := f.Unit(i + 1)
		unit.Commented = f.commentedUnit(unit.Label)
		units = append(units, unit)
	}
	return units, left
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

// editSize is the length of the changed code rows.
func (f *File) editSize() (size int) {
	for _, e := range f.edits {
		for _, r := range slices.Concat(f.Old.codeRows()[e.A:e.AEnd], f.New.codeRows()[e.B:e.BEnd]) {
			size += len(r.text) + 6
		}
	}
	return size
}
