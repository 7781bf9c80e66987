package cli_test

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"blind-review/pkg/internal/testkit/repotest"
)

var update = flag.Bool("update", false, "add what is new to testdata/surface; nothing is ever taken out")

var contains = repotest.Contains

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// without returns the lines of a that b lacks.
func without(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(line string) bool { return slices.Contains(b, line) })
}

// pin compares facts, one to a line, with a golden file. A changed fact shows as one gone and one new.
func pin(t *testing.T, name string, facts []string) {
	t.Helper()
	file := filepath.Join("testdata", "surface", name+".txt")
	data, err := os.ReadFile(file)
	if !errors.Is(err, fs.ErrNotExist) {
		check(t, err)
	}
	pinned := strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' })
	if gone := without(pinned, facts); len(gone) > 0 {
		t.Errorf("These lines of %s no longer hold, which may break a program that follows the docs. Restore them; "+
			"or, if users gain by the change, delete them from the file and put the upgrade step in docs/changelog.md.\n%s",
			file, strings.Join(gone, "\n"))
	}
	added := slices.Compact(slices.Sorted(slices.Values(without(facts, pinned))))
	switch {
	case len(added) == 0:
	case *update:
		check(t, os.MkdirAll(filepath.Dir(file), 0o777))
		check(t, os.WriteFile(file, []byte(strings.Join(slices.Sorted(slices.Values(append(pinned, added...))), "\n")+"\n"), 0o666))
	default:
		t.Errorf("These are new to %s. To pin them, run `go test ./pkg/cli -update`.\n%s", file, strings.Join(added, "\n"))
	}
}
