package exhibit

import (
	"cmp"
	"slices"
	"strings"

	"blind-review/pkg/internal/source"
)

// Form is what a pass is sent of the change.
type Form int

// The forms. A commented one has the very rows of the form before it, with their prose put back.
const (
	NoListing Form = iota
	Stripped       // the changed code and its surroundings
	Commented
	Units // one file's changed code rows, under a label
	CommentedUnits
	Full // the change as written
)

// ByFile reports whether each file takes a page of its own.
func (f Form) ByFile() bool { return f == Units || f == CommentedUnits }

// Page is what one reviewer call is shown.
type Page struct {
	Text  string
	Label string // for a unit, the name that stands in for its file's path
	Files []*source.File
	Rows  map[*source.File][]Row // the rows of code in Text
}

// Row is a line as it is shown.
type Row struct {
	Mark byte // + for added, - for removed and a space for unchanged
	Line int
	Text string
}

// Pages lays files out on at most limit pages, and returns those that did not fit whole. Part of such a file may
// be on the pages all the same. Only the full form shows a file that cannot be stripped.
func (s *Set) Pages(form Form, files []*source.File, limit int) (pages []Page, left []*source.File) {
	listing := fullListing
	if form != Full {
		listing = strippedListing
		files = slices.DeleteFunc(slices.Clone(files), func(f *source.File) bool { return f.Unstripped() != nil })
	}
	if form.ByFile() {
		return units(files, limit, form == CommentedUnits)
	}
	files, repeats := withoutRepeats(files, form == Full)
	sheets, left := layOut(files, limit, func(f *source.File) []entry { return append(listing(f), repeatList(repeats[f])...) })
	for _, f := range left {
		left = append(left, repeats[f]...)
	}
	for _, sheet := range sheets {
		pages = append(pages, s.page(sheet, form == Commented))
	}
	return pages, left
}

func (s *Set) page(sheet []section, commented bool) Page {
	slices.SortFunc(sheet, func(a, b section) int { return cmp.Compare(a.file.Path, b.file.Path) })
	var text strings.Builder
	page := Page{Rows: map[*source.File][]Row{}}
	for _, part := range sheet {
		text.WriteString("\n" + heading(part.file, s.whole))
		for _, e := range part.entries {
			if commented {
				text.WriteString(e.commented)
			} else {
				text.WriteString(e.text)
			}
			if e.covers != nil {
				page.Files = append(page.Files, e.covers)
			}
			if e.Line > 0 {
				page.Rows[part.file] = append(page.Rows[part.file], e.Row)
			}
		}
		page.Files = append(page.Files, part.file)
	}
	page.Text = text.String()
	return page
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
		isSource, losesCode := isCode(f), losesCode(f)
		if losesCode {
			left = append(left, f)
			if !isSource {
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
				part.entries = append(part.entries, note(cutShort))
			}
			sheets = append(sheets, []section{part})
		}
	}
	return sheets, left
}

func split(f *source.File, entries []entry) (parts []section, sizes []int) {
	parts, sizes = []section{{file: f}}, []int{len(f.Path)}
	for _, e := range entries {
		last := len(parts) - 1
		if sizes[last]+len(e.text) > pageSize && len(parts[last].entries) > 0 {
			parts, sizes = append(parts, section{f, []entry{note(elision)}}), append(sizes, len(f.Path))
			last++
		}
		parts[last].entries, sizes[last] = append(parts[last].entries, e), sizes[last]+len(e.text)
	}
	return parts, sizes
}
