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
	sheets, left := layOut(files, limit, func(f *source.File) []entry { return append(listing(f), repeatList(f, repeats[f])...) })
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
