package exhibit

import (
	"slices"

	"blind-review/pkg/internal/source"
)

// remnant is the nearest row that still has a name which the change takes out of a file's code and does not put back.
// That is where a use has lost its declaration, or a declaration its last use.
type remnant struct {
	word string
	row  source.Row
}

// remnants come in the order in which the names stood, so those of imports are first.
func remnants(f *source.File) (found []remnant) {
	if f.Old == nil || f.New == nil || !isCode(f) {
		return nil
	}
	words, wentAt := removedNames(f)
	if len(words) == 0 {
		return nil
	}
	rows, nearest := f.New.CodeRows(), map[source.Name]int{}
	for i, r := range rows {
		for _, name := range f.New.Names(r.Line) {
			at, isRemoved := wentAt[name.Word]
			if best, seen := nearest[name]; isRemoved && (!seen || i-at < at-best) {
				nearest[name] = i
			}
		}
	}
	for _, word := range words {
		for _, name := range []source.Name{{Word: word}, {Word: word, Quoted: true}} {
			if i, seen := nearest[name]; seen {
				found = append(found, remnant{word, rows[i]})
				break
			}
		}
	}
	return found
}

// removedNames lists the names that are on a removed row and on no added one, with the new side's row where each first went.
func removedNames(f *source.File) (words []string, wentAt map[string]int) {
	added := map[source.Name]bool{}
	for _, e := range f.Edits {
		for _, r := range f.New.CodeRows()[e.B:e.BEnd] {
			for _, name := range f.New.Names(r.Line) {
				added[name] = true
			}
		}
	}
	wentAt = map[string]int{}
	for _, e := range f.Edits {
		for _, r := range f.Old.CodeRows()[e.A:e.AEnd] {
			for _, name := range f.Old.Names(r.Line) {
				if _, seen := wentAt[name.Word]; !seen && !added[name] {
					words, wentAt[name.Word] = append(words, name.Word), e.B
				}
			}
		}
	}
	return words, wentAt
}

// unlike returns a few rows of the remnants whose names are not among the usual ones.
func unlike(own, usual []remnant) (rows []source.Row) {
	const most = 2
	for _, r := range own {
		if len(rows) == most {
			break
		}
		isUsual := slices.ContainsFunc(usual, func(u remnant) bool { return u.word == r.word })
		if !isUsual && !slices.Contains(rows, r.row) {
			rows = append(rows, r.row)
		}
	}
	return rows
}
