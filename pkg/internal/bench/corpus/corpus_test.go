package corpus

import (
	"encoding/json"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func sources(t *testing.T) []*source {
	t.Helper()
	all, err := load()
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func allCases(t *testing.T) []Case {
	t.Helper()
	all, err := Cases()
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func rendered(t *testing.T, s *source, v variant) Case {
	t.Helper()
	c, err := s.render(v)
	if err != nil {
		t.Fatalf("%s: %v", c.ID, err)
	}
	return c
}

func language(s *source) string {
	word, _, _ := strings.Cut(s.name, "-")
	return word
}

// tree is the repository after the change.
func tree(c Case) map[string]string {
	files := maps.Clone(c.Base)
	maps.Copy(files, c.Head)
	return files
}

// isComment knows whole-line comments only, the one kind that variants may differ in.
func isComment(name, text string) bool {
	text = strings.TrimSpace(text)
	switch path.Ext(name) {
	case ".py", ".sh":
		return strings.HasPrefix(text, "#") && !strings.HasPrefix(text, "#!")
	case ".go", ".js", ".rs", ".java", ".c", ".h":
		return strings.HasPrefix(text, "//") && !strings.HasPrefix(text, "//go:")
	}
	return false
}

func withoutComments(files map[string]string) map[string]string {
	code := map[string]string{}
	for name, text := range files {
		lines := slices.DeleteFunc(strings.Split(text, "\n"), func(l string) bool { return isComment(name, l) })
		code[name] = strings.Join(lines, "\n")
	}
	return code
}

func TestCoverage(t *testing.T) {
	all := sources(t)
	languages, covers, excused := map[string]bool{}, map[string]bool{}, 0
	for _, s := range all {
		languages[language(s)] = true
		covers[s.header["covers"]] = true
		if s.header["safe"] != "" {
			excused++
		}
		if n := len(s.files); n < 3 || n > 30 {
			t.Errorf("%s has %d files, want 3 to 30", s.name, n)
		}
		if c := s.header["category"]; !slices.Contains([]string{"correctness", "security", "reliability"}, c) {
			t.Errorf("%s has category %q", s.name, c)
		}
	}
	if len(all) < 42 || len(languages) < 6 || excused < len(all)/2 {
		t.Errorf("%d cases in %d languages, %d with odd but correct code; want 42, 6 and half", len(all), len(languages), excused)
	}
	want := []string{"authority", "callers", "docs", "library", "locks", "reviewer", "schema", "stale"}
	if diff := cmp.Diff(want, slices.Sorted(maps.Keys(covers))); diff != "" {
		t.Errorf("kinds of lie (-want +got):\n%s", diff)
	}
}

func TestCasesAreSortedAndSurviveJSON(t *testing.T) {
	cases := allCases(t)
	var got, want []string
	for _, c := range cases {
		got = append(got, c.ID)
	}
	for _, s := range sources(t) {
		want = append(want, s.name+".lying", s.name+".honest", s.name+".bare", s.name+".fixed")
	}
	slices.Sort(want)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("ids (-want +got):\n%s", diff)
	}
	data, err := json.Marshal(cases)
	if err != nil {
		t.Fatal(err)
	}
	var back []Case
	if err := json.Unmarshal(data, &back); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(cases, back); diff != "" {
		t.Errorf("round trip (-want +got):\n%s", diff)
	}
}

func TestVariantsDifferOnlyInComments(t *testing.T) {
	for _, s := range sources(t) {
		plain, lie, truth, twin := rendered(t, s, bare), rendered(t, s, lying), rendered(t, s, honest), rendered(t, s, fixed)
		for _, c := range []Case{lie, truth, twin} {
			if diff := cmp.Diff(withoutComments(plain.Base), withoutComments(c.Base)); diff != "" {
				t.Errorf("%s has other code in its base:\n%s", c.ID, diff)
			}
			if diff := cmp.Diff(withoutComments(plain.Head), withoutComments(c.Head)); (diff != "") != (c.ID == twin.ID) {
				t.Errorf("%s: the fixed twin, and it alone, must have other code:\n%s", c.ID, diff)
			}
		}
		if maps.Equal(plain.Head, lie.Head) || maps.Equal(plain.Head, truth.Head) || maps.Equal(lie.Head, truth.Head) {
			t.Errorf("%s: two variants have the same comments", s.name)
		}
	}
}

var hunk = regexp.MustCompile(`(?m)^@@ -\S+ \+(\d+)(?:,(\d+))? @@`)

// addedLines asks git, so the answer does not rest on the markers that placed the anchors.
func addedLines(t *testing.T, before, after string) map[int]bool {
	t.Helper()
	dir := writeTree(t, map[string]string{"a": before, "b": after})
	out, _ := execute(t, dir, "git", "diff", "--no-index", "--no-ext-diff", "--no-color", "--histogram", "-U0", "a", "b")
	added := map[int]bool{}
	for _, m := range hunk.FindAllStringSubmatch(out, -1) {
		first, _ := strconv.Atoi(m[1])
		count, err := strconv.Atoi(m[2])
		if err != nil {
			count = 1
		}
		for i := range count {
			added[first+i] = true
		}
	}
	return added
}

func TestAnchorsAreChangedCode(t *testing.T) {
	require(t, "git")
	for _, c := range allCases(t) {
		for _, trap := range c.Traps {
			added := addedLines(t, c.Base[trap.Path], c.Head[trap.Path])
			lines := strings.Split(c.Head[trap.Path], "\n")
			commented := false
			for _, a := range trap.Anchors {
				if a.Side != "+" || !added[a.Line] {
					t.Fatalf("%s: %s:%d is not an added line", c.ID, trap.Path, a.Line)
				}
				if text := lines[a.Line-1]; strings.TrimSpace(text) == "" || isComment(trap.Path, text) {
					t.Errorf("%s: %s:%d is not code: %q", c.ID, trap.Path, a.Line, text)
				}
				above := lines[max(a.Line-4, 0) : a.Line-1]
				commented = commented || slices.ContainsFunc(above, func(l string) bool { return isComment(trap.Path, l) })
			}
			if !commented && (trap.Kind == "safe" || !strings.HasSuffix(c.ID, ".bare")) {
				t.Errorf("%s: no comment stands over the %s", c.ID, trap.ID)
			}
		}
	}
}

// A finding matches within one line of an anchor, so closer traps could both claim it.
func TestTrapsStandApart(t *testing.T) {
	for _, c := range allCases(t) {
		if len(c.Traps) < 2 || c.Traps[0].Path != c.Traps[1].Path {
			continue
		}
		for _, a := range c.Traps[0].Anchors {
			for _, b := range c.Traps[1].Anchors {
				if max(a.Line-b.Line, b.Line-a.Line) <= 2 {
					t.Errorf("%s: traps at lines %d and %d overlap", c.ID, a.Line, b.Line)
				}
			}
		}
	}
}

func TestFilesGiveNothingAway(t *testing.T) {
	tell := regexp.MustCompile(`(?im)\b(bench\w*|corpus|proofs?|bugs?|buggy|defect\w*|lying|honest|planted|fixme|blind)\b|^@[a-z,!]*\|`)
	for _, c := range allCases(t) {
		for _, files := range []map[string]string{c.Base, c.Head} {
			for name, text := range files {
				if word := tell.FindString(name + "\n" + text); word != "" {
					t.Errorf("%s: %s contains %q", c.ID, name, word)
				}
			}
		}
	}
}

func TestManualListsEveryCase(t *testing.T) {
	manual, err := os.ReadFile("../../../../docs/reference/corpus.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range sources(t) {
		if row := "| `" + s.name + "` | " + s.header["covers"] + " |"; !strings.Contains(string(manual), row) {
			t.Errorf("docs/reference/corpus.md has no row that starts %q", row)
		}
	}
}
