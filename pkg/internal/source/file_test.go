package source

import (
	"strings"
	"testing"

	"blind-review/pkg/internal/change"
)

func load(t *testing.T, changed ...change.File) []*File {
	t.Helper()
	files, err := Load(t.Context(), changed)
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func edited(t *testing.T, before, after string) *File {
	t.Helper()
	return load(t, change.File{Path: "a.py", Base: []byte(before), Head: []byte(after)})[0]
}

func TestWhatAnEditChanges(t *testing.T) {
	for _, c := range []struct {
		from, to     string
		code, argues bool
	}{
		{"never", "not ever", false, true},
		{" / ", "/", false, false},
		{"\n", "\r\n", false, false},
		{" / ", " // ", true, false},
		{"items", "values", true, false},
	} {
		f := edited(t, mean, strings.ReplaceAll(mean, c.from, c.to))
		if f.ChangesCode() != c.code || f.OnlyArgues(3) != c.argues {
			t.Errorf("%q to %q: ChangesCode is %t, OnlyArgues %t", c.from, c.to, f.ChangesCode(), f.OnlyArgues(3))
		}
	}
}

func TestChangedLines(t *testing.T) {
	f := edited(t, "a = 1  # old\nb = 2\n", "# new\na = 1  # old\nb = 3\n")
	if !f.Changed("+", 3) || !f.Changed("-", 2) || f.Changed("+", 1) || f.Changed("+", 2) || len(f.ChangedRows()) != 2 {
		t.Errorf("the changed rows are %+v", f.ChangedRows())
	}
	if !f.Wrote(1) || f.Wrote(2) {
		t.Errorf("Wrote is %t for the new comment, %t for the old", f.Wrote(1), f.Wrote(2))
	}
}

func TestAStoredAnchorFindsItsOwnCopy(t *testing.T) {
	const before = "def f():\n    a()\n    stop()\n    b()\n    stop()\n"
	for after, want := range map[string]int{
		"import os\nimport re\n" + before:                                            7,
		"def f():\n    c()\n    stop()\n" + strings.TrimPrefix(before, "def f():\n"): 7,
		"def f():\n    a()\n    stop()\n    b()\n":                                   0,
	} {
		f := edited(t, before, after)
		if got := f.New.Find(f.Old.Anchor(5).Store(f.Path, "+")); got != want {
			t.Errorf("%q: found line %d, want %d", after, got, want)
		}
	}
}

func TestLoadJoinsARenameByItsCode(t *testing.T) {
	files := load(t,
		change.File{Path: "old.py", Base: []byte(mean)},
		change.File{Path: "new.py", Head: []byte(strings.Replace(mean, "never", "not", 1))},
		change.File{Path: "other.py", Head: []byte("x = 1\n")})
	if len(files) != 2 || files[0].BasePath != "old.py" || files[0].ChangesCode() || files[1].BasePath != "" {
		t.Errorf("%d files, of which the first is %+v", len(files), files[0])
	}
}
