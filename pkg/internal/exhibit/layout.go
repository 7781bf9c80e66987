package exhibit

import (
	"slices"

	"blind-review/pkg/internal/source"
)

// section is a run of one file's rows on one page.
type section struct {
	file    *source.File
	entries []entry
}

// layOut takes files in the order given, and splits one only if no page can hold it whole. The source files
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
		entries := listing(f)
		parts, sizes := split(f, entries, nil)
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
		if isSource && spread(f, entries, sheets, used) {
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

// spread adds a file to the room that is left on the sheets, if all of it fits there.
func spread(f *source.File, entries []entry, sheets [][]section, used []int) bool {
	parts, sizes := split(f, entries, used)
	if len(parts) > len(sheets) {
		return false
	}
	for i, part := range parts {
		if len(part.entries) > 0 {
			sheets[i], used[i] = append(sheets[i], part), sizes[i]
		}
	}
	return true
}

// split parts a file's entries over pages, the first of which may be partly used. It returns how full each page then is.
func split(f *source.File, entries []entry, used []int) (parts []section, sizes []int) {
	turn := func() {
		size := len(f.Path)
		if len(parts) < len(used) {
			size += used[len(parts)]
		}
		parts, sizes = append(parts, section{file: f}), append(sizes, size)
	}
	turn()
	for n, e := range entries {
		last := len(parts) - 1
		for sizes[last]+len(e.text) > pageSize && (len(parts[last].entries) > 0 || last < len(used)) {
			turn()
			last++
		}
		if n > 0 && len(parts[last].entries) == 0 {
			parts[last].entries = []entry{note(elision)}
		}
		parts[last].entries, sizes[last] = append(parts[last].entries, e), sizes[last]+len(e.text)
	}
	return parts, sizes
}
