package exhibit

import (
	"regexp"

	"blind-review/pkg/internal/source"
)

var name = regexp.MustCompile(`[\pL_][\pL\pN_]*`)

// leftBehind returns, for each name that the change takes out of a file's code and does not put back, the nearest line that
// still has it. That is where a use has lost its declaration, or a declaration its last use.
func leftBehind(f *source.File) map[int]bool {
	if f.Old == nil || f.New == nil || !isCode(f) {
		return nil
	}
	removed := removedNames(f)
	if len(removed) == 0 {
		return nil
	}
	rows, nearest := f.New.CodeRows(), map[string]int{}
	for i, r := range rows {
		for _, word := range name.FindAllString(r.Text, -1) {
			at, isRemoved := removed[word]
			if best, seen := nearest[word]; isRemoved && (!seen || i-at < at-best) {
				nearest[word] = i
			}
		}
	}
	found := map[int]bool{}
	for _, i := range nearest {
		found[rows[i].Line] = true
	}
	return found
}

// removedNames maps each name that is on a removed row, and on no added one, to the new side's row where it first went.
func removedNames(f *source.File) map[string]int {
	removed := map[string]int{}
	for _, e := range f.Edits {
		for _, r := range f.Old.CodeRows()[e.A:e.AEnd] {
			for _, word := range name.FindAllString(r.Text, -1) {
				if _, seen := removed[word]; !seen {
					removed[word] = e.B
				}
			}
		}
	}
	for _, e := range f.Edits {
		for _, r := range f.New.CodeRows()[e.B:e.BEnd] {
			for _, word := range name.FindAllString(r.Text, -1) {
				delete(removed, word)
			}
		}
	}
	return removed
}
