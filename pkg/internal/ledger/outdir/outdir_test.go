package outdir_test

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"

	"blind-review/pkg/internal/ledger/outdir"
	"blind-review/pkg/internal/testkit/repotest"
)

// manifest runs a command that writes to ../out, and returns its entries by path.
func manifest(t *testing.T, w *repotest.World, args ...string) map[string]outdir.Entry {
	t.Helper()
	w.CLI(append(args, "--out", "../out")...)
	var m outdir.Manifest
	if err := json.Unmarshal([]byte(w.Read("../out/manifest.json")), &m); err != nil {
		t.Fatal(err)
	}
	entries := map[string]outdir.Entry{}
	for _, e := range m.Files {
		entries[e.Path] = e
	}
	return entries
}

func TestALargeBinaryIsCalledBinary(t *testing.T) {
	binary := strings.Repeat("\x00\x01a", 1<<20)
	w := repotest.Repo(t, "gone.bin", binary)
	w.Sh("rm gone.bin")
	w.Write("new.bin", binary, "text.py", strings.Repeat("x = 1\n", 1<<19), "a.py", "x = 1\n")
	for _, args := range [][]string{{"strip", "diff"}, {"strip", "mechanical"}, {"review", "--mechanical"}, {"strip", "files", "."}} {
		m := manifest(t, w, args...)
		if m["new.bin"].Action != "skipped-binary" || m["text.py"].Action != "skipped (larger than 2 MB)" ||
			args[1] != "files" && m["gone.bin"].Action != "skipped-binary" {
			t.Errorf("%s: %v", args, m)
		}
	}
}

func TestAStagedCopyHasABasePathExceptInAReview(t *testing.T) {
	const source = "first = 1\nsecond = 2\nthird = 3\nfourth = 4\n"
	w := repotest.Repo(t, "a.py", source)
	w.Write("a.py", source+"a = 5\n", "copy.py", source+"b = 6\n", "untracked.py", source)
	w.Sh("git add copy.py")
	for _, mode := range []string{"diff", "mechanical"} {
		if m := manifest(t, w, "strip", mode); m["copy.py"].BasePath != "a.py" || m["untracked.py"].BasePath != "" || m["a.py"].Action != "stripped" {
			t.Errorf("%s: %v", mode, m)
		}
	}
	if unit := w.Read("../out/units/f02.py.diff"); unit != "file f02.py\n+5|b = 6\n" {
		t.Errorf("the copy's unit: %q", unit)
	}
	if m := manifest(t, w, "review", "--mechanical"); m["copy.py"].BasePath != "" {
		t.Errorf("review: %v", m)
	}
	repotest.Contains(t, w.Read("../out/units/f02.py.diff"), "+1|first = 1\n")
}

func TestAReviewListsWhatStripLists(t *testing.T) {
	w := repotest.Repo(t, "a.py", "a = 1\n", "b.py", "b = 2\n", "c.py", "c = 3\n")
	w.Sh("git mv b.py moved.py; git mv c.py noted.py; echo '# c' >> noted.py; echo x=1 >> a.py; touch empty.py; echo hi > d.md")
	want := manifest(t, w, "strip", "mechanical")
	if got := manifest(t, w, "review", "--mechanical"); !maps.Equal(got, want) || len(got) != 5 {
		t.Errorf("got %v\nwant %v", got, want)
	}
}

func TestTheDiffShowsATrailingSpaceThatCounts(t *testing.T) {
	w := repotest.Repo(t, "Makefile", "D = /tmp/x\n", "a.py", "x = 1\n")
	w.Write("Makefile", "D = /tmp/x \n", "a.py", "x = 1 \n")
	manifest(t, w, "strip", "diff")
	if got, want := w.Read("../out/stripped.diff"), "--- a/Makefile\n+++ b/Makefile\n@@ -1 +1 @@\n-D = /tmp/x\n+D = /tmp/x \n"; got != want {
		t.Errorf("got %q", got)
	}
}
