package strip

import (
	"bytes"
	"flag"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

var (
	surveyDirs = flag.String("survey", "", "strip the files under this `list` of folders, and print the share for each language")
	surveySize = flag.Int("survey.files", 300, "at most this many files of each language")
	surveyOnly = flag.String("survey.only", "", "only this `language`")
)

// sources lists the regular files under roots that want accepts. Unreadable folders are passed over.
func sources(want func(path string) bool, roots ...string) (paths []string) {
	for _, root := range roots {
		_ = filepath.WalkDir(root+string(filepath.Separator), func(path string, d fs.DirEntry, err error) error {
			if err == nil && d.Type().IsRegular() && want(path) {
				paths = append(paths, path)
			}
			return nil
		})
	}
	return paths
}

// spread picks at most n paths, evenly spaced.
func spread(paths []string, n int) []string {
	if len(paths) <= n {
		return paths
	}
	picked := make([]string, n)
	for i := range picked {
		picked[i] = paths[i*len(paths)/n]
	}
	return picked
}

// TestSurvey reports how many real files are stripped, and checks that a second strip changes nothing.
func TestSurvey(t *testing.T) {
	if *surveyDirs == "" {
		t.Skip("give -survey a list of folders")
	}
	byLanguage := map[string][]string{}
	for _, path := range sources(func(string) bool { return true }, filepath.SplitList(*surveyDirs)...) {
		if l, _ := identify(path, nil); l != nil && (*surveyOnly == "" || l.name == *surveyOnly) {
			byLanguage[l.name] = append(byLanguage[l.name], path)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byLanguage)) {
		total, stripped := 0, 0
		for _, path := range spread(byLanguage[name], *surveySize) {
			src, err := os.ReadFile(path)
			if _, undecodable := Decode(src); err != nil || undecodable != nil || len(src) > maxSize {
				continue
			}
			total++
			r, err := File(path, src)
			if err != nil {
				t.Logf("withheld %s %s: %v", name, path, err)
				continue
			}
			stripped++
			checkSpans(t, src, r)
			if again, err := File(path, r.Code); err == nil && !bytes.Equal(again.Code, r.Code) {
				t.Errorf("%s: a second strip changed it", path)
			}
		}
		t.Logf("| %s | %d | %d |", name, total, stripped)
	}
}
