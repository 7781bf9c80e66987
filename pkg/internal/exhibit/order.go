package exhibit

import (
	"cmp"
	"errors"
	"path"
	"regexp"
	"slices"

	"blind-review/pkg/internal/base/glob"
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

// The ranks of files, in the order in which they are sent.
const (
	logic = iota
	test
	deletion
	unknown
	data
)

var testFile = regexp.MustCompile(`(?:^|/)(?:tests?|__tests__|spec|testdata|e2e)/|(?:^|/)test_[^/]*$|(?:[._](?:test|spec)|[a-z]Tests?)\.\w+$`)

// IsTest reports whether the path is by convention that of a test.
func IsTest(path string) bool { return testFile.MatchString(path) }

func rank(f *source.File) int {
	switch t := cmp.Or(f.New, f.Old); {
	case t.Language == "json" || t.Language == "xml" || glob.Named(f.Path, []string{"*.csv", "*.tsv", "*.jsonl", "*.svg", "*.po", "*.golden"}) ||
		glob.Match("{testdata,fixtures,__fixtures__}", path.Dir(f.Path)):
		return data
	case errors.Is(t.Err, strip.ErrUnknownLanguage):
		return unknown
	case f.New == nil:
		return deletion
	case IsTest(f.Path):
		return test
	}
	return logic
}

// isCode reports whether a part of the file is worth showing when all of it does not fit.
func isCode(f *source.File) bool { return rank(f) < unknown }
