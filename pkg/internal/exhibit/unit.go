package exhibit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"blind-review/pkg/internal/base/lines"
	"blind-review/pkg/internal/source"
	"blind-review/pkg/strip"
)

// Unit is the file's changed code rows and nothing else, labelled as the nth unit.
func Unit(f *source.File, n int) Page {
	src := f.Head
	if src == nil {
		src = f.Base
	}
	token, _ := strip.Token(f.Path, src)
	label := fmt.Sprintf("f%02d%s", n, token)
	var b strings.Builder
	var rows []Row
	write := func(mark byte, changed []source.Row) {
		for _, r := range changed {
			row := newRow(mark, r.Line, r.Text)
			b.WriteString(row.String())
			rows = append(rows, row)
		}
	}
	b.WriteString("file " + label + "\n")
	for i, e := range f.Edits {
		if i > 0 {
			b.WriteString("@@\n")
		}
		write('-', f.Old.CodeRows()[e.A:e.AEnd])
		write('+', f.New.CodeRows()[e.B:e.BEnd])
	}
	return Page{Text: b.String(), Label: label, Files: []*source.File{f}, Rows: map[*source.File][]Row{f: rows}}
}

// units makes at most limit units, numbered in path order, and returns the files that did not fit whole.
// A source file that is too long gets a unit of its first rows, if the others leave a call for it.
func units(files []*source.File, limit int, commented bool) (pages []Page, left []*source.File) {
	const unitSize = 96_000
	var chosen, waiting []*source.File
	for _, f := range files {
		switch {
		case len(chosen) < limit && editSize(f) <= unitSize && !losesCode(f):
			chosen = append(chosen, f)
		case isCode(f):
			left, waiting = append(left, f), append(waiting, f)
		default:
			left = append(left, f)
		}
	}
	chosen = append(chosen, waiting[:max(min(limit-len(chosen), len(waiting)), 0)]...)
	slices.SortFunc(chosen, func(a, b *source.File) int { return cmp.Compare(a.Path, b.Path) })
	for i, f := range chosen {
		part, ending := *f, ""
		if editSize(f) > unitSize {
			part.Edits, ending = editsWithin(f, unitSize), cutShort
		}
		unit := Unit(&part, i+1)
		if commented {
			unit.Text = commentedUnit(&part, unit.Label)
		}
		pages = append(pages, Page{unit.Text + ending, unit.Label, []*source.File{f}, map[*source.File][]Row{f: unit.Rows[&part]}})
	}
	return pages, left
}

// editsWithin returns the first edits that fit in size. The last is cut on both its sides alike.
func editsWithin(f *source.File, size int) (edits []lines.Edit) {
	for _, e := range f.Edits {
		part := lines.Edit{A: e.A, AEnd: e.A, B: e.B, BEnd: e.B}
		for size > 0 && part != e {
			if part.AEnd < e.AEnd {
				size -= rowSize(f.Old.CodeRows()[part.AEnd])
				part.AEnd++
			}
			if part.BEnd < e.BEnd {
				size -= rowSize(f.New.CodeRows()[part.BEnd])
				part.BEnd++
			}
		}
		edits = append(edits, part)
		if size <= 0 {
			break
		}
	}
	return edits
}

// commentedUnit is the unit with the prose on and just above each of its rows.
func commentedUnit(f *source.File, label string) string {
	var b strings.Builder
	b.WriteString("file " + label + "\n")
	write := func(mark byte, t *source.Text, from, to int) {
		for i := from; i < to; i++ {
			n := 1
			if i > 0 {
				n = t.CodeRows()[i-1].Line + 1
			}
			for ; n <= t.CodeRows()[i].Line; n++ {
				if n == t.CodeRows()[i].Line || strings.TrimSpace(t.Prose[n-1]) != "" {
					b.WriteString(format(mark, n, t.Lines[n-1]))
				}
			}
		}
	}
	for i, e := range f.Edits {
		if i > 0 {
			b.WriteString("@@\n")
		}
		write('-', f.Old, e.A, e.AEnd)
		write('+', f.New, e.B, e.BEnd)
	}
	return b.String()
}

// editSize is the length of the changed code rows, as they are shown.
func editSize(f *source.File) (size int) {
	for _, r := range f.ChangedRows() {
		size += rowSize(r)
	}
	return size
}

func rowSize(r source.Row) int {
	if len(r.Text) > longRow {
		return 2*rowEnd + 60
	}
	return len(r.Text) + 6
}

// losesCode reports whether cutting the long rows hides more than the inside of a literal in source code.
func losesCode(f *source.File) bool {
	return slices.ContainsFunc(f.ChangedRows(), func(r source.Row) bool {
		return len(r.Text) > longRow && (!isCode(f) || len(r.Text)-r.Quoted > rowEnd)
	})
}
