package hook_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/testkit/repotest"
)

// memoryCap gives each process 1 GB, in which a file of that size cannot fit. Linux enforces it; other systems may not.
const memoryCap = "ulimit -d 1048576 && export GOMAXPROCS=2 && "

// capped runs a hook under the cap, and returns what it tells the user. It must neither fail nor block.
func capped(a *agent, hook string, fields ...repotest.Fields) string {
	a.T.Helper()
	o := a.Exec(a.Input(fields...), "/bin/sh", "-c", memoryCap+`exec "$0"`, filepath.Join(repotest.Bin(a.T), "blind-review-"+hook))
	if o.Status != 0 || o.Stderr != "" || gjson.Get(o.Stdout, "decision").Exists() {
		a.T.Fatalf("%s: exit status %d\n%.1000s%.1000s", hook, o.Status, o.Stdout, o.Stderr)
	}
	return gjson.Get(o.Stdout, "systemMessage").Str
}

var ranAShell = repotest.Fields{"tool_name": "Bash", "tool_input": repotest.Fields{"command": "make"}, "duration_ms": 500}

func TestLargeFilesInATurnAreNamed(t *testing.T) {
	t.Parallel()
	a := project(t)
	grow := func(name string, size int64) {
		a.Write(name, "x = 1\n")
		if err := os.Truncate(a.Path(name), size); err != nil {
			t.Fatal(err)
		}
	}
	grow("earlier.py", 1<<30)
	capped(a, "baseline")
	grow("huge.py", 1<<30)
	capped(a, "track", repotest.Fields{"tool_name": "Write", "tool_input": repotest.Fields{"file_path": a.Path("huge.py")}})
	a.Write("over.py", strings.Repeat("x = 1\n", 2<<20/6+1), "small.py", "small = 1\n")
	capped(a, "track", ranAShell)
	contains(t, capped(a, "stop"), "partial", "huge.py", "over.py", "larger than 2 MB", "!earlier.py")
	contains(t, strings.Join(changedRows(a), "\n"), "small.py +small = 1", "!x = 1")
}

func TestEndlessInputIsRefused(t *testing.T) {
	t.Parallel()
	w := repotest.New(t)
	for _, hook := range []string{"baseline", "track", "stop", "end"} {
		o := w.Exec("", "/bin/sh", "-c", memoryCap+`{ printf '{"session_id":"s","prompt":"'; cat /dev/zero; } | "$0"`, filepath.Join(repotest.Bin(t), "blind-review-"+hook))
		// On a busy machine the wait for input can run out before the limit is reached.
		if said := o.Stdout + o.Stderr; o.Status != 0 || strings.Contains(said, "decision") ||
			!strings.Contains(said, "over 64 MB") && !strings.Contains(said, "did not arrive") {
			t.Errorf("%s: exit status %d\n%.600s", hook, o.Status, said)
		}
	}
	o := w.Exec(`{"session_id":"s","prompt":"`+strings.Repeat("x", 64<<20)+`"}`, filepath.Join(repotest.Bin(t), "blind-review-stop"))
	contains(t, o.Stdout, "not reviewed", "the hook's input")
}

func TestTheSnapshotStoreIsBounded(t *testing.T) {
	t.Parallel()
	first := project(t)
	const files, sessions = 30, 7 // each session would keep 57 MB
	for i := range files {
		first.Write(fmt.Sprintf("large%02d.py", i), fmt.Sprintf("x = %d\n# %s\n", i, strings.Repeat("-", 1_900_000)))
	}
	bounded := func() {
		t.Helper()
		if size := store.Size(first.Path("../home/.local/share/blind-review/turns")); size > 256<<20 || size < 40<<20 {
			t.Fatalf("the store holds %d MB, want from 40 to 256", size>>20)
		}
	}
	var last *agent
	for i := range sessions {
		last = first.Agent(fmt.Sprint("session", i))
		capped(last, "baseline")
		bounded()
	}
	last.Sh("echo 'y = 2' >>large00.py")
	capped(last, "track", ranAShell)
	contains(t, capped(last, "stop"), "partial", "large00.py", "not recorded")
	bounded()

	// Sessions that have their copies change every file and are interrupted, so that both sides await review.
	last.Sh("for f in large*.py; do echo 'z = 3' >>$f; done")
	for i := range 3 {
		a := first.Agent(fmt.Sprint("session", i))
		capped(a, "track", ranAShell)
		capped(a, "baseline", repotest.Fields{"prompt_id": "next"})
		bounded()
	}
	contains(t, capped(first.Agent("session0"), "stop"), "partial", "large", "not recorded")
	bounded()
}
