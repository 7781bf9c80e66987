package exhibit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/base/lines"
	"blind-review/pkg/internal/source"
)

const (
	pageSize    = 48_000 // characters of listing in one call
	longContext = 300    // an unchanged line is cut at this length
	longRow     = 20_000 // bytes; of a longer changed line, only the two ends are shown
	rowEnd      = 2_000
	elision     = "...\n"
	cutShort    = "... the rest of this file's change did not fit, and is not shown\n"
)

// Page is what one reviewer call is shown.
type Page struct {
	Text      string
	Commented string // a stripped page's very rows, with their prose put back
	Label     string // for a unit, the name that stands in for its file's path
	Files     []*source.File
}

// entry is one shown row, in both forms.
type entry struct{ text, commented string }

func format(mark byte, n int, text string) string {
	if mark == ' ' {
		text = inert.Cut(text, longContext)
	} else if len(text) > longRow {
		first, last := strings.ToValidUTF8(text[:rowEnd], ""), strings.ToValidUTF8(text[len(text)-rowEnd:], "")
		text = fmt.Sprintf("%s[… %d bytes of this line are not shown …]%s", first, len(text)-len(first)-len(last), last)
	}
	return fmt.Sprintf("%c%d|%s\n", mark, n, inert.Code(text))
}

// list merges the edits into their surroundings.
func list(old, now []source.Row, edits []lines.Edit, show func(mark byte, rows []source.Row, i int) entry) (out []entry) {
	keep := surroundings(now, edits)
	next := 0
	unchanged := func(to int) {
		for ; next < to; next++ {
			if keep[next] {
				out = append(out, show(' ', now, next))
			} else if len(out) == 0 || out[len(out)-1].text != elision {
				out = append(out, entry{elision, elision})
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
	return list(f.Old.CodeRows(), f.New.CodeRows(), f.Edits, func(mark byte, rows []source.Row, i int) entry {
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
		return entry{format(mark, r.Line, r.Text), b.String()}
	})
}

func fullListing(f *source.File) []entry {
	old, now := f.Old.WrittenRows(), f.New.WrittenRows()
	edits := lines.Diff(source.Keys(old), source.Keys(now))
	if len(edits) == 0 { // spacing at the end of a line in a literal
		edits = lines.Diff(f.Old.Lines, f.New.Lines)
	}
	return list(old, now, edits, func(mark byte, rows []source.Row, i int) entry {
		return entry{text: format(mark, rows[i].Line, rows[i].Text)}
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

// Stripped lays the files that can be stripped out on at most limit pages, and returns those that did not fit
// whole. Part of such a file may be on the pages all the same.
func (s *Set) Stripped(limit int) (pages []Page, left []*source.File) {
	return paginate(s.strippable(), s.whole, limit, strippedListing)
}

// Full is Stripped for all the files, as they are written.
func (s *Set) Full(limit int) (pages []Page, left []*source.File) {
	return paginate(s.Files, s.whole, limit, fullListing)
}

func (s *Set) strippable() []*source.File {
	return slices.DeleteFunc(slices.Clone(s.Files), func(f *source.File) bool { return f.Unstripped() != nil })
}

// section is a run of one file's rows on one page.
type section struct {
	file    *source.File
	entries []entry
}

// layOut takes files in the order given, and splits one only if it is longer than a page. The source files
// that do not fit share the pages that are left at the end; a data file is shown in full or not at all.
func layOut(files []*source.File, limit int, listing func(*source.File) []entry) (sheets [][]section, left []*source.File) {
	var used []int
	var waiting [][]section
	for _, f := range files {
		isSource, losesCode := rank(f) == 0, losesCode(f)
		if losesCode {
			if left = append(left, f); !isSource {
				continue
			}
		}
		parts, sizes := split(f, listing(f))
		if len(parts) == 1 {
			if i := slices.IndexFunc(used, func(n int) bool { return n+sizes[0] <= pageSize }); i >= 0 {
				sheets[i], used[i] = append(sheets[i], parts[0]), used[i]+sizes[0]
				continue
			}
		}
		room := limit - len(sheets)
		if !isSource && len(waiting) > 0 {
			room-- // data does not take the last page from source
		}
		if len(parts) <= room {
			for i, part := range parts {
				sheets, used = append(sheets, []section{part}), append(used, sizes[i])
			}
			continue
		}
		if !losesCode {
			left = append(left, f)
		}
		if isSource && len(waiting) < limit {
			waiting = append(waiting, parts)
		}
	}
	for i, parts := range waiting {
		others := len(waiting) - i - 1
		share := min((limit-len(sheets)+others)/(others+1), len(parts)-1)
		for n, part := range parts[:max(share, 0)] {
			if n == share-1 {
				part.entries = append(part.entries, entry{cutShort, cutShort})
			}
			sheets = append(sheets, []section{part})
		}
	}
	return sheets, left
}

func paginate(files []*source.File, whole bool, limit int, listing func(*source.File) []entry) (pages []Page, left []*source.File) {
	sheets, left := layOut(files, limit, listing)
	for _, sheet := range sheets {
		slices.SortFunc(sheet, func(a, b section) int { return cmp.Compare(a.file.Path, b.file.Path) })
		var text, commented strings.Builder
		var page Page
		for _, part := range sheet {
			text.WriteString("\n" + heading(part.file, whole))
			commented.WriteString("\n" + heading(part.file, whole))
			for _, e := range part.entries {
				text.WriteString(e.text)
				commented.WriteString(e.commented)
			}
			page.Files = append(page.Files, part.file)
		}
		page.Text, page.Commented = text.String(), commented.String()
		pages = append(pages, page)
	}
	return pages, left
}

func split(f *source.File, entries []entry) (parts []section, sizes []int) {
	parts, sizes = []section{{file: f}}, []int{len(f.Path)}
	for _, e := range entries {
		last := len(parts) - 1
		if sizes[last]+len(e.text) > pageSize && len(parts[last].entries) > 0 {
			parts, sizes = append(parts, section{f, []entry{{elision, elision}}}), append(sizes, len(f.Path))
			last++
		}
		parts[last].entries, sizes[last] = append(parts[last].entries, e), sizes[last]+len(e.text)
	}
	return parts, sizes
}

// Around is the part of the file's full listing near the given lines, which are written as "+12" or "-3".
func Around(f *source.File, whole bool, places []string) string {
	const reach = 12
	entries := fullListing(f)
	keep := make([]bool, len(entries))
	for i, e := range entries {
		if at, _, _ := strings.Cut(e.text, "|"); slices.Contains(places, strings.Replace(at, " ", "+", 1)) {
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
	return heading(f, whole) + b.String()
}
