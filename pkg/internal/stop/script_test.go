package stop_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/testkit/repotest"
	"blind-review/pkg/internal/testkit/scripttest"
)

// TestScripts runs testdata/script. Beside the commands of package scripttest, these scripts have:
//
//	queue              keep the last edit's event for its background hook
//	wakes N            run the queued hooks at once; N must wake the agent, with their words on stderr, and the rest be silent
//	haschecklist PATH  check that a value of the last output starts with the checklist of the spot-blindness skill
func TestScripts(t *testing.T) {
	scripttest.Run(t, scripttest.Commands{"queue": queue, "wakes": wakes, "haschecklist": hasChecklist})
}

func queue(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) > 0 {
		ts.Fatalf("usage: queue")
	}
	ts.Check(ts.Exec("/bin/sh", "-ec", `cd "$WORK"; mkdir -p queue; cp hook-input.json "$(mktemp -d queue/XXXXXX)/event"`))
}

const runQueue = `for job in "$WORK"/queue/*; do
	{ blind-review-track types <"$job/event" >"$job/stdout" 2>"$job/stderr"; printf $? >"$job/status"; } &
done
wait`

func wakes(ts *testscript.TestScript, neg bool, args []string) {
	jobs, err := filepath.Glob(filepath.Join(ts.Getenv("WORK"), "queue", "*"))
	ts.Check(err)
	if neg || len(args) != 1 || len(jobs) == 0 {
		ts.Fatalf("usage: wakes N, after queue")
	}
	ts.Check(ts.Exec("/bin/sh", "-c", runQueue))
	woke := 0
	for _, job := range jobs {
		status, stdout, stderr := ts.ReadFile(job+"/status"), ts.ReadFile(job+"/stdout"), ts.ReadFile(job+"/stderr")
		switch {
		case status == "42":
			woke++
			fmt.Fprint(ts.Stderr(), stderr)
		case status != "0" || stdout+stderr != "":
			ts.Fatalf("a hook ended with status %s:\n%s%s", status, stdout, stderr)
		}
		ts.Check(os.RemoveAll(job))
	}
	if strconv.Itoa(woke) != args[0] {
		ts.Fatalf("%d hooks woke the agent", woke)
	}
}

func hasChecklist(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 1 {
		ts.Fatalf("usage: haschecklist PATH")
	}
	checklist := ts.ReadFile(filepath.Join(repotest.Checkout(), "skills", "spot-blindness", "checklist.md"))
	if checklist == "" || !strings.HasPrefix(gjson.Get(ts.ReadFile("stdout"), args[0]).Str, checklist) {
		ts.Fatalf("%s does not start with the checklist", args[0])
	}
}
