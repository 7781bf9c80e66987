package exhibit

import (
	"cmp"
	"errors"
	"slices"

	"blind-review/pkg/internal/source"
	"blind-review/pkg/strip"
)

func sortForSending(files []*source.File) {
	sizes := map[*source.File]int{}
	for _, f := range files {
		sizes[f] = editSize(f)
	}
	slices.SortStableFunc(files, func(a, b *source.File) int { return cmp.Or(rank(a)-rank(b), sizes[a]-sizes[b]) })
}

// rank puts source before data, and data before the unknown.
func rank(f *source.File) int {
	switch t := cmp.Or(f.New, f.Old); {
	case errors.Is(t.Err, strip.ErrUnknownLanguage):
		return 2
	case t.Language == "json" || t.Language == "xml":
		return 1
	}
	return 0
}
