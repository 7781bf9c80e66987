package tools_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/reviewer/folder"
	"blind-review/pkg/internal/testkit/repotest"
)

// commented is a repo in which each § is some prose.
var commented = map[string]string{
	"pay.py":      "\"\"\"§\n§\"\"\"\n# §\ndef pay(total):  # §\n    \"\"\"§\"\"\"\n    password = \"Zq8vLm2Xw9Rt4Kp7\"  # §\n    return total\n",
	"lib/sum.go":  "// §\npackage lib\n\n/* §\n§ */\nfunc Sum(total /* § */ int) int { return/*§*/total } // §\n",
	"lib/main.c":  "/* § */ int/*§*/total;\n// §\n",
	"web/app.ts":  "/** § */\nexport const total = pay(/* § */ 1); // §\n",
	"web/a.html":  "<!-- § -->\n<p>total</p>\n",
	"deploy.yaml": "# §\ntotal: 3 # §\n",
	"bin/run":     "#!/bin/sh\n# §\necho total # §\n",
	"only.py":     "# §\n",
	"n.ipynb":     `{"metadata":{"language_info":{"name":"python"}},"cells":[{"cell_type":"markdown","source":["§"]},{"cell_type":"code","source":["total = 1 # §"]}]}`,
	"README.md":   "§\n",
	"NOTES":       "§\n",
	"notes.xyz":   "§\n",
}

// words are in the code too, or in what the view makes of it, so that a search could confuse the two.
var words = []string{"total", "return", "pay", "int", "Sum(", "password", "MASKED", "__MASKED_SECRET__", "Zq8vLm2Xw9Rt4Kp7", "café", "deliberate", "=", "1"}

func reworded(t *testing.T, r *rand.Rand) *repotest.World {
	t.Helper()
	var files []string
	for _, name := range slices.Sorted(maps.Keys(commented)) {
		text := regexp.MustCompile("§").ReplaceAllStringFunc(commented[name], func(string) string {
			prose := "So"
			for range r.IntN(9) {
				prose += " " + words[r.IntN(len(words))]
			}
			return prose + "."
		})
		files = append(files, name, text)
	}
	return repotest.Repo(t, files...)
}

// everything is all that a reviewer can learn of the tree, by its tools or from a folder.
func everything(t *testing.T, w *repotest.World, tree *access.Tree) []string {
	t.Helper()
	lines := []string{"list", `search "pattern":"^"`, `search "pattern":"\\s$"`}
	for name := range commented {
		lines = append(lines, fmt.Sprintf(`read "path":%q`, name), fmt.Sprintf(`list "path":%q`, name))
	}
	for _, word := range append(words, "return total", "int total") {
		pattern := regexp.QuoteMeta(word)
		lines = append(lines, fmt.Sprintf(`search "pattern":%q,"context":2`, pattern), fmt.Sprintf(`search "pattern":%q,"ignore_case":true,"files_only":true`, pattern))
	}
	slices.Sort(lines)
	for i, line := range lines {
		lines[i] += "\n" + call(t, tree, line)
	}
	dir, err := folder.In(t.Context(), tree, w.Path("../folders"))
	names, walkErr := change.Walk(dir)
	if err != nil || walkErr != nil {
		t.Fatal(err, walkErr)
	}
	for _, name := range names {
		file := filepath.Join(dir, name)
		lines = append(lines, strings.TrimPrefix(file, w.Base)+"\n"+w.Read(file))
	}
	return lines
}

func TestRewordingEveryCommentChangesNothingInTheCodeOnlyView(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	w := reworded(t, r)
	want, written := everything(t, w, viewOf(t, w, access.CodeOnly, "")), everything(t, w, viewOf(t, w, access.AsWritten, ""))
	repotest.Contains(t, strings.Join(want, "\n"), "lib/sum.go:6:func Sum(total int) int { return total }", "/tree/bin/run\n", "!So ", "!So.")
	for i := range 12 {
		w := reworded(t, r)
		spec := []string{"", "HEAD..HEAD"}[i%2]
		if diff := cmp.Diff(want, everything(t, w, viewOf(t, w, access.CodeOnly, spec))); diff != "" {
			t.Fatalf("rewording %d:\n%s", i, diff)
		}
		if slices.Equal(written, everything(t, w, viewOf(t, w, access.AsWritten, spec))) {
			t.Fatalf("rewording %d does not show as written either", i)
		}
	}
}

func TestCandidatesNeverMissAMatch(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	w := reworded(t, r)
	for _, view := range []access.View{access.CodeOnly, access.AsWritten} {
		tree := viewOf(t, w, view, "")
		names, _ := tree.Files()
		for range 1500 {
			name := names[r.IntN(len(names))]
			lines := strings.Split(string(tree.Read(name)), "\n")
			line := []rune(lines[r.IntN(len(lines))])
			from := r.IntN(len(line) + 1)
			part := regexp.QuoteMeta(string(line[from : from+r.IntN(len(line)-from+1)]))
			pattern := fmt.Sprintf([]string{"%s", "(?i)%s", "absent|%s", "(absent)?(%s)+", "(absent){0,2}%s.*"}[r.IntN(5)], part)
			if !slices.Contains(tree.Candidates(t.Context(), []string{name}, regexp.MustCompile(pattern)), name) {
				t.Fatalf("%q matches %q of %s, which is no candidate", pattern, string(line), name)
			}
		}
		if got := tree.Candidates(t.Context(), names, regexp.MustCompile(`func \w+\(`)); !slices.Equal(got, []string{"lib/sum.go", "n.ipynb"}) {
			t.Errorf("the candidates are %q", got)
		}
	}
}
