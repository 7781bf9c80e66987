package exhibit_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/exhibit"
	"blind-review/pkg/internal/testkit/repotest"
)

var globbed = []string{
	"scripts/build", "build/a.py", "src/build/deep/b.py", "top.py", "v1.py", "v-.py", "vx.py", "my key.py", "my\u3000key.py", "é.py",
	"{{app}}/c.py", "app/c.py", "[id]/d.py", "i/d.py",
}

// selectNew commits the files given as name and text, adds those of globbed, and selects from that change.
func selectNew(t *testing.T, exclude []string, committed ...string) (w *repotest.World, tree *access.Tree, leftOut []string) {
	t.Helper()
	w = repotest.Repo(t)
	w.Adopt()
	w.Write(committed...)
	w.Sh("git add -A && git commit -qm rules")
	for i, name := range globbed {
		w.Write(name, fmt.Sprintln("x =", i)) // a copy of a secret is withheld too
	}
	c, err := change.Branch(t.Context(), git.Repo{Dir: w.Dir}, "")
	if err != nil {
		t.Fatal(err)
	}
	policy := access.NewPolicy(t.Context(), c, nil)
	s, err := exhibit.Select(t.Context(), c, policy, exclude)
	if err != nil {
		t.Fatal(err)
	}
	return w, policy.Tree(t.Context()), slices.DeleteFunc(slices.Clone(globbed), func(name string) bool { return s.File(name) != nil })
}

// askGit returns the files of globbed for which a command succeeds.
func askGit(w *repotest.World, command string) []string {
	return slices.DeleteFunc(slices.Clone(globbed), func(name string) bool {
		return w.Sh("if "+strings.ReplaceAll(command, "FILE", "'"+name+"'")+"; then echo yes; fi") == ""
	})
}

func TestExcludeIsReadAsGitReadsAnIgnoreFile(t *testing.T) {
	for _, glob := range []string{"build", "build/", "/build", "**/build/**", "*/", "src/*", "v[[:digit:]].py", "v[![:alpha:]].py", "v[[:punct:]x].py"} {
		t.Run(glob, func(t *testing.T) {
			w, _, got := selectNew(t, []string{glob}, "ignore", glob+"\n")
			if want := askGit(w, "git -c core.excludesFile=ignore check-ignore -q FILE"); !slices.Equal(got, want) || len(want) == 0 {
				t.Errorf("left out %q, want %q", got, want)
			}
		})
	}
}

func TestAttributesAreReadAsGitReadsThem(t *testing.T) {
	for _, c := range []struct{ dir, pattern string }{
		{"", "{{app}}/*.py"}, {"", "my[[:space:]]key.py"}, {"", `"my key.py"`}, {"", `"\303\251.py"`}, {"", "my\u3000key.py"},
		{"", "**/build/**"}, {"", `\[id\]/*`}, {"", "v[[:blank:]-x].py"}, {"[id]/", "*.py"}, {"{{app}}/", "/c.py"},
	} {
		t.Run(c.dir+c.pattern, func(t *testing.T) {
			w, _, got := selectNew(t, nil, c.dir+".gitattributes", c.pattern+" linguist-generated\n")
			want := askGit(w, "git check-attr linguist-generated FILE | grep -q ': set'")
			if !slices.Equal(got, want) || len(want) == 0 {
				t.Errorf("generated: %q, want %q", got, want)
			}
			_, tree, got := selectNew(t, nil, c.dir+".gitattributes", c.pattern+" filter=git-crypt\n")
			for _, name := range want {
				if !slices.Contains(got, name) || tree.Read(name) != nil {
					t.Errorf("%s is open: withheld %q", name, got)
				}
			}
		})
	}
}

func TestBracesWithholdWhatTheyWereMeantToEncrypt(t *testing.T) {
	_, _, got := selectNew(t, nil, ".gitattributes", "{top,v1}.py filter=git-crypt\n{top,vx}.py -filter linguist-generated\n")
	if want := []string{"top.py", "v1.py"}; !slices.Equal(got, want) {
		t.Errorf("left out %q, want %q", got, want)
	}
}

func TestAMacroCanMarkAFileAsEncrypted(t *testing.T) {
	w, tree, got := selectNew(t, nil, "app/.gitattributes", "*.py sealed\n",
		".gitattributes", "top.py hidden\n[attr]hidden -diff sealed\n[attr]sealed filter=git-crypt hidden\nv1.py -sealed\n")
	want := askGit(w, "git check-attr filter FILE | grep -q git-crypt")
	if !slices.Equal(got, want) || len(want) != 2 || tree.Read("app/c.py") != nil {
		t.Errorf("withheld %q, want %q and none of them readable", got, want)
	}
}

func TestAMacroCountsWhereItStands(t *testing.T) {
	for _, definition := range []string{"[attr]sealed", `"[attr]sealed"`} {
		w, _, got := selectNew(t, nil, ".gitattributes",
			definition+" filter=git-crypt\ntop.py -filter sealed\nv1.py sealed filter=x sealed\nvx.py sealed !filter\n")
		if want := askGit(w, "git check-attr filter FILE | grep -q git-crypt"); !slices.Equal(got, want) || len(want) != 2 {
			t.Errorf("%s: withheld %q, want %q", definition, got, want)
		}
	}
}
