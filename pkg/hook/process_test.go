package hook_test

import (
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"blind-review/pkg/internal/testkit/repotest"
)

type agent = repotest.Agent

// flagged is a session in which the agent has written a defect that the blind pass finds.
func flagged(t *testing.T) *agent {
	t.Parallel()
	a := repotest.Repo(t).Agent("one")
	a.Answer("blind", repotest.Finding("m.py", 2, "return sum(xs) / len(xs)", "divides by zero"))
	a.Prompt()
	a.Edit("m.py", "def mean(xs):\n    return sum(xs) / len(xs)\n")
	return a
}

func TestAKilledReviewLeavesNoChild(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			a := flagged(t)
			a.Script("context", "trap '' TERM; $(command -v setsid) sleep 60 & echo $! >"+a.Path("../pid")+"; wait")
			cmd := a.Command(a.Input(), filepath.Join(repotest.Bin(t), "blind-review-stop"))
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			eventually(t, "the reviewer starts", func() bool { return strings.HasSuffix(a.Read("../pid"), "\n") })
			_ = cmd.Process.Signal(signal)
			_ = cmd.Wait()
			pid, _ := strconv.Atoi(strings.TrimSpace(a.Read("../pid")))
			eventually(t, "its child ends", func() bool {
				state := strings.TrimSpace(a.Exec("", "ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Stdout)
				return state == "" || state[0] == 'Z'
			})
			a.Answer("context", `{"findings":[]}`)
			a.Prompt()
			repotest.Contains(t, a.Stop().Reason, "divides by zero")
		})
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}
