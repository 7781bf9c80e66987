package folder_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"blind-review/pkg/internal/testkit/repotest"
)

func TestTheCommandReviewersFolderHoldsOnlyTheView(t *testing.T) {
	w := repotest.Repo(t, ".gitignore", "local.py\n", ".env", "A=1\n", "lib/db.py", "password = \"Zq8vLm2Xw9Rt4Kp7\"\nrows = []\n")
	w.Write("local.py", "x = 1\n", "a.py", "first = rows[0]\n")
	w.Must(w.CLI("review"))
	dir := w.Sent()["context"][0].Dir
	repotest.Contains(t, dir, "!app", "!blind")
	if got := w.Sh("cd " + dir + " && ls .. && find . -type f | sort && cat lib/db.py"); got != "tree\n./.gitignore\n./a.py\n./lib/db.py\npassword = \"__MASKED_SECRET__\"\nrows = []\n" {
		t.Errorf("the folder holds\n%s", got)
	}
	repotest.Contains(t, w.Must(w.CLI("last", "--sent")), dir)

	w.Answer("context", repotest.Finding(filepath.Join(dir, "lib/db.py"), 2, "rows = []", "It is empty."))
	repotest.Contains(t, w.CLI("review").Stdout, "lib/db.py:2", "!"+dir)
}

// relayed runs a review, and returns the folder of each context request that has been written to out.
func relayed(t *testing.T, w *repotest.World, out string) (dirs []string) {
	t.Helper()
	if o := w.CLI("review", "--reviewer", "relay", "--out", out); o.Status != 4 {
		t.Fatalf("the review is not waiting: %+v", o)
	}
	files, _ := filepath.Glob(w.Path(out + "/requests/*.json"))
	for _, file := range files {
		var request struct{ Pass, Dir string }
		if err := json.Unmarshal([]byte(w.Read(file)), &request); err != nil {
			t.Fatal(err)
		}
		if request.Pass == "context" {
			dirs = append(dirs, request.Dir)
		}
	}
	return dirs
}

func TestARelayedFolderNeverChanges(t *testing.T) {
	w := repotest.Repo(t, "lib.py", "x = 1\n")
	w.Write("a.py", "y = x\n")
	first := relayed(t, w, "../out")[0]
	w.Sh("chmod -R u+w ../out ../home/.local && rm -r ../out/folders ../home/.local/share/blind-review/views")
	if dirs := relayed(t, w, "../out"); len(dirs) != 1 || w.Read(first+"/lib.py") != "x = 1\n" {
		t.Errorf("a repeat gave the folders %q", dirs)
	}
	w.Sh("echo 'x = 2' >lib.py && git commit -qm next lib.py")
	if dirs := relayed(t, w, "../out"); len(dirs) != 2 || dirs[0] == dirs[1] || w.Read(first+"/lib.py") != "x = 1\n" {
		t.Errorf("the same change in another tree gave the folders %q", dirs)
	}
}

func TestRequestsInTheRepoAreNotPartOfTheTree(t *testing.T) {
	w := repotest.Repo(t, "lib.py", "x = 1\n", ".gitignore", "")
	w.Write("a.py", "y = x\n")
	relayed(t, w, "out")
	dirs := relayed(t, w, "out")
	if len(dirs) != 1 || strings.HasPrefix(dirs[0], w.Dir) {
		t.Fatalf("two runs gave the folders %q", dirs)
	}
	repotest.Contains(t, w.Sh("ls "+dirs[0]), "lib.py", "!out")
}
