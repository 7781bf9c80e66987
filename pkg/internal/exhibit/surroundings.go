package exhibit

import (
	"slices"

	"blind-review/pkg/internal/base/lines"
	"blind-review/pkg/internal/source"
)

const (
	wholeFile    = 800 // characters; a file no longer than this is shown whole
	wholeBlock   = 15  // rows; a longer declaration is shown only near the change
	nearby       = 4
	margin       = 3
	mostRemnants = 8
)

// surroundings picks the unchanged rows to show: all of a small file, else the declarations around each edit,
// and the first few remnants beyond those.
func surroundings(rows []source.Row, edits []lines.Edit, left []remnant) []bool {
	keep := make([]bool, len(rows))
	show := func(from, to int) {
		for i := max(from, 0); i < min(to, len(rows)); i++ {
			keep[i] = true
		}
	}
	size := 0
	for _, r := range rows {
		size += len(r.Text) + 1
	}
	if size <= wholeFile {
		show(0, len(rows))
		return keep
	}
	for _, e := range edits {
		show(e.B-margin, e.BEnd+margin)
		for _, at := range []int{min(e.B, len(rows)-1), max(e.BEnd-1, 0)} {
			top := at
			for i := at; i >= 0; i = rows[i].Parent {
				keep[i] = true
				if rows[i].End-i <= wholeBlock {
					top = i
				}
			}
			if top == at && (rows[at].Parent >= 0 || rows[at].End-at > wholeBlock) {
				show(at-nearby, at+nearby)
			} else {
				show(top-margin, rows[top].End)
			}
		}
	}
	room := mostRemnants
	for _, r := range left {
		i, found := slices.BinarySearchFunc(rows, r.row.Line, func(row source.Row, line int) int { return row.Line - line })
		if found && !keep[i] && room > 0 {
			keep[i], room = true, room-1
		}
	}
	return keep
}
