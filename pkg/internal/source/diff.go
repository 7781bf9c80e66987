package source

import "blind-review/pkg/internal/base/lines"

// DiffLine is a line of a file's diff as written. Its number is zero on a side that lacks it.
type DiffLine struct{ Old, New int }

// Diff returns every line of both sides as written, in the order of a unified diff.
func (f *File) Diff() (all []DiffLine) {
	old, now := f.Old.WrittenRows(), f.New.WrittenRows()
	end := lines.Edit{A: len(old), AEnd: len(old), B: len(now), BEnd: len(now)}
	a, b := 0, 0
	for _, e := range append(lines.Diff(Keys(old), Keys(now)), end) {
		for ; a < e.A; a, b = a+1, b+1 {
			all = append(all, DiffLine{a + 1, b + 1})
		}
		for ; a < e.AEnd; a++ {
			all = append(all, DiffLine{Old: a + 1})
		}
		for ; b < e.BEnd; b++ {
			all = append(all, DiffLine{New: b + 1})
		}
	}
	return all
}

// NewLine returns the line of the new side that stands where a line of the old side was: the line itself, else what
// replaced or followed it, else the last. It is 1 if the new side has no lines.
func (f *File) NewLine(old int) int {
	nearest, reached := 1, false
	for _, l := range f.Diff() {
		reached = reached || l.Old == old
		nearest = max(nearest, l.New)
		if reached && l.New > 0 {
			break
		}
	}
	return nearest
}
