package hook_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/testkit/scripttest"
)

// TestScripts runs testdata/script. Beside the commands of package scripttest, these scripts have:
//
//	project           commit a.py ("a1 = 1" to "a12 = 12"), b.py (the same with b) and sub/c.py ("c = 1")
//	project side      the same, with a branch "side" that sets a1 to 100 and adds new.py
//	project upstream  the same, with that change waiting on the remote instead
//	capmemory         give each hook from here on 1 GB of memory
//	stored MIN MAX    check the size of the turn state of all sessions, in MB
func TestScripts(t *testing.T) {
	scripttest.Run(t, scripttest.Commands{"project": project, "capmemory": capMemory, "stored": stored})
}

// numbered is a Python file of n assignments, far enough apart for git to merge edits to them.
func numbered(name string, n int) string {
	var b strings.Builder
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&b, "%s%d = %d\n", name, i, i)
	}
	return b.String()
}

const theirCommit = `sed -i.bak 's/a1 = 1$/a1 = 100/' a.py; rm a.py.bak; echo 'theirs = 1' >new.py; git add -A; git commit -qm theirs`

var histories = map[string]string{
	"":         "",
	"side":     "git checkout -qb side; " + theirCommit + "; git checkout -q main",
	"upstream": "git clone -q . ../up; git remote add origin ../up; git fetch -q; git branch -q -u origin/main; cd ../up; " + theirCommit,
}

func project(ts *testscript.TestScript, neg bool, args []string) {
	history, ok := histories[strings.Join(args, " ")]
	if neg || !ok {
		ts.Fatalf("usage: project [side|upstream]")
	}
	ts.Check(os.Mkdir(ts.MkAbs("sub"), 0o700))
	for name, content := range map[string]string{"a.py": numbered("a", 12), "b.py": numbered("b", 12), "sub/c.py": "c = 1\n"} {
		ts.Check(os.WriteFile(ts.MkAbs(name), []byte(content), 0o600))
	}
	ts.Check(ts.Exec("/bin/sh", "-ec", "git init -q; git add -A; git commit -qm first; "+history))
}

// memoryCap gives each process 1 GB, in which a file of that size cannot fit. Linux enforces it; other systems may not.
const memoryCap = "ulimit -d 1048576 && export GOMAXPROCS=2 && "

// capMemory points $BIN at wrappers that set the cap.
func capMemory(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) > 0 {
		ts.Fatalf("usage: capmemory")
	}
	ts.Setenv("UNCAPPED", ts.Getenv("BIN"))
	ts.Setenv("BIN", filepath.Join(ts.Getenv("WORK"), "capped"))
	wrapper := "#!/bin/sh\n" + memoryCap + `exec "$UNCAPPED/${0##*/}" "$@"`
	const install = `mkdir "$BIN"; cd "$BIN"; printf '%s\n' "$0" | tee blind-review-baseline blind-review-track >blind-review-stop; chmod +x ./*`
	ts.Check(ts.Exec("/bin/sh", "-ec", install, wrapper))
}

func stored(ts *testscript.TestScript, neg bool, args []string) {
	var least, most int64
	_, err := fmt.Sscan(strings.Join(args, " "), &least, &most)
	if neg || err != nil {
		ts.Fatalf("usage: stored MIN MAX")
	}
	size := store.Size(filepath.Join(ts.Getenv("DATA"), "turns"))
	if size < least<<20 || size > most<<20 {
		ts.Fatalf("the store holds %d MB", size>>20)
	}
}
