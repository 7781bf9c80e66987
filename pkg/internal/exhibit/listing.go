package exhibit

import (
	"fmt"
	"slices"
	"strings"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/base/lines"
	"blind-review/pkg/internal/source"
)

const (
	pageSize    = 120_000 // characters of listing in one call
	longContext = 300     // an unchanged line is cut at this length
	longRow     = 20_000  // bytes; of a longer changed line, only the two ends are shown
	rowEnd      = 2_000
	elision     = "...\n"
	cutShort    = "... the rest of this file's change did not fit, and is not shown\n"
)

// entry is one shown row, or a mark between rows, whose line is then zero.
type entry struct {
	Row
	text      string
	commented string       // the same with its prose put back
	covers    *source.File // a file that it stands for, whose edits are shown above it
}

func note(text string) entry { return entry{text: text, commented: text} }

func newRow(mark byte, n int, text string) Row {
	if mark == ' ' {
		text = inert.Cut(text, longContext)
	} else if len(text) > longRow {
		first, last := strings.ToValidUTF8(text[:rowEnd], ""), strings.ToValidUTF8(text[len(text)-rowEnd:], "")
		text = fmt.Sprintf("%s[… %d bytes of this line are not shown …]%s", first, len(text)-len(first)-len(last), last)
	}
	return Row{mark, n, inert.Code(text)}
}

func (r Row) String() string { return fmt.Sprintf("%c%d|%s\n", r.Mark, r.Line, r.Text) }

func format(mark byte, n int, text string) string { return newRow(mark, n, text).String() }

// list merges the edits into their surroundings.
func list(old, now []source.Row, edits []lines.Edit, left []remnant, show func(mark byte, rows []source.Row, i int) entry) (out []entry) {
	keep := surroundings(now, edits, left)
	next := 0
	unchanged := func(to int) {
		for ; next < to; next++ {
			if keep[next] {
				out = append(out, show(' ', now, next))
			} else if len(out) == 0 || out[len(out)-1].text != elision {
				out = append(out, note(elision))
			}
		}
	}
	for _, e := range edits {
		unchanged(e.B)
		for i := e.A; i < e.AEnd; i++ {
			out = append(out, show('-', old, i))
		}
		for ; next < e.BEnd; next++ {
			out = append(out, show('+', now, next))
		}
	}
	unchanged(len(now))
	return out
}

func strippedListing(f *source.File) []entry {
	var written []bool // by line of the new side
	if f.New != nil {
		written = make([]bool, len(f.New.Lines)+1)
		for _, e := range lines.Diff(source.Keys(f.Old.WrittenRows()), source.Keys(f.New.WrittenRows())) {
			for i := e.B; i < e.BEnd; i++ {
				written[i+1] = true
			}
		}
	}
	return list(f.Old.CodeRows(), f.New.CodeRows(), f.Edits, remnants(f), func(mark byte, rows []source.Row, i int) entry {
		r, t := rows[i], f.Side(string(mark))
		var b strings.Builder
		prose := func(from, to int) {
			for n := from; n < to; n++ {
				switch {
				case strings.TrimSpace(t.Prose[n-1]) == "" || mark == '-' && f.New != nil:
				case mark == '-':
					b.WriteString(format('-', n, t.Lines[n-1]))
				case written[n]:
					b.WriteString(format('+', n, t.Lines[n-1]))
				default:
					b.WriteString(format(' ', n, t.Lines[n-1]))
				}
			}
		}
		if i == 0 {
			prose(1, r.Line)
		} else {
			prose(rows[i-1].Line+1, r.Line)
		}
		b.WriteString(format(mark, r.Line, t.Lines[r.Line-1]))
		if i == len(rows)-1 {
			prose(r.Line+1, len(t.Lines)+1)
		}
		row := newRow(mark, r.Line, r.Text)
		return entry{Row: row, text: row.String(), commented: b.String()}
	})
}

func fullListing(f *source.File) []entry {
	old, now := f.Old.WrittenRows(), f.New.WrittenRows()
	edits := lines.Diff(source.Keys(old), source.Keys(now))
	if len(edits) == 0 { // spacing at the end of a line in a literal
		edits = lines.Diff(f.Old.Lines, f.New.Lines)
	}
	return list(old, now, edits, remnants(f), func(mark byte, rows []source.Row, i int) entry {
		row := newRow(mark, rows[i].Line, rows[i].Text)
		return entry{Row: row, text: row.String()}
	})
}

func heading(f *source.File, whole bool) string {
	var notes []string
	switch {
	case whole:
	case f.BasePath != "":
		notes = append(notes, "renamed from "+inert.Code(f.BasePath))
	case f.Base == nil:
		notes = append(notes, "new file")
	case f.Head == nil:
		notes = append(notes, "deleted")
	}
	if source.IsNotebook(f.Path) {
		notes = append(notes, "code cells only, numbered as one script")
	}
	if len(notes) == 0 {
		return "=== " + inert.Code(f.Path) + "\n"
	}
	return fmt.Sprintf("=== %s (%s)\n", inert.Code(f.Path), strings.Join(notes, "; "))
}

// Place is a line on one side of a file: "+" for after the change, "-" for before.
type Place struct {
	Side string
	Line int
}

// Around is the part of a file's stripped listing near the given places. It is empty if the file cannot be stripped.
func (s *Set) Around(f *source.File, places []Place) string {
	const reach = 12
	if f.Unstripped() != nil || !f.ChangesCode() {
		return ""
	}
	entries := strippedListing(f)
	keep := make([]bool, len(entries))
	for i, e := range entries {
		near := func(at Place) bool {
			return e.Line > 0 && (at.Side == "-") == (e.Mark == '-') && max(at.Line-e.Line, e.Line-at.Line) <= 2
		}
		if slices.ContainsFunc(places, near) {
			for j := max(0, i-reach); j < min(len(entries), i+reach+1); j++ {
				keep[j] = true
			}
		}
	}
	var b strings.Builder
	for i, e := range entries {
		if keep[i] {
			b.WriteString(inert.Cut(strings.TrimSuffix(e.text, "\n"), 2*longContext) + "\n")
		} else if i == 0 || keep[i-1] {
			b.WriteString(elision)
		}
	}
	return heading(f, s.whole) + b.String()
}

// Excerpt is lines of a text as written, from one number to another.
func Excerpt(path string, t *source.Text, from, to int) string {
	var b strings.Builder
	b.WriteString("=== " + inert.Code(path) + "\n")
	for n := max(from, 1); n <= min(to, len(t.Lines)); n++ {
		b.WriteString(format(' ', n, t.Lines[n-1]))
	}
	return b.String()
}
