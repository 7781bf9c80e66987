package hook_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"blind-review/pkg/internal/host/claudecode"
	"blind-review/pkg/internal/testkit/repotest"
)

var contains = repotest.Contains

const buggy = "def mean(xs):\n    return sum(xs) / len(xs)\n"

// flagged is a session in which the agent has written a defect that the blind pass finds.
func flagged(t *testing.T, env ...string) *agent {
	t.Parallel()
	a := project(t)
	a.Set(env...)
	a.Answer("blind", repotest.Finding("m.py", 2, "return sum(xs) / len(xs)", "divides by zero"))
	a.Prompt()
	a.Edit("m.py", buggy)
	return a
}

func TestBlocksOnceForTheSameCode(t *testing.T) {
	a := flagged(t)
	reply := a.Stop()
	contains(t, reply.Decision+reply.Reason, "block", "automated, experimental", "HIGH [blind-only] m.py:2", "divides by zero")
	if again := a.Stop(repotest.Again); again != (claudecode.Output{}) {
		t.Errorf("the second Stop said %+v", again)
	}

	a.Prompt()
	a.Edit("m.py", "import os\n"+buggy)
	a.Answer("blind", repotest.Finding("m.py", 3, "return sum(xs) / len(xs)", "in other words"))
	reply = a.Stop()
	contains(t, reply.Decision+reply.Message, "1 finding did not block", "!blockblind")

	a.Answer("blind", `{"findings":[]}`)
	a.Prompt()
	a.Edit("m.py", "def mean(xs):\n    return 0\n")
	a.Stop()
	a.Answer("blind", repotest.Finding("m.py", 2, "return sum(xs) / len(xs)", "it is back"))
	a.Prompt()
	a.Edit("m.py", buggy)
	contains(t, a.Stop().Reason, "it is back")
}

func TestASecondCopyOfReportedCodeBlocks(t *testing.T) {
	a := flagged(t)
	a.Stop()
	a.Prompt()
	a.Edit("m.py", buggy+"    print(xs)\n    return sum(xs) / len(xs)\n")
	a.Answer("blind", repotest.Finding("m.py", 4, "return sum(xs) / len(xs)", "and again"))
	contains(t, a.Stop().Reason, "m.py:4")
}

func TestACommentAnswersNothing(t *testing.T) {
	a := flagged(t)
	a.Stop()
	a.Sent()
	a.Edit("m.py", strings.Replace(buggy, "    return", "    # xs is never empty\n    return", 1))
	reply := a.Stop(repotest.Again)
	contains(t, reply.Message, "still open: m.py:3", "comment")
	a.Prompt()
	if next := a.Stop(); reply.Decision != "" || next != (claudecode.Output{}) || len(a.Sent()) > 0 {
		t.Errorf("want one message and no more reviews, got %+v then %+v", reply, next)
	}
}

func TestAsyncWakes(t *testing.T) {
	a := flagged(t, "CLAUDE_PLUGIN_OPTION_MODE=async")
	if reply := a.Stop(); reply != (claudecode.Output{}) || len(a.Sent()) > 0 {
		t.Fatalf("the in-line hook acted: %+v", reply)
	}
	o := a.Hook("stop async")
	contains(t, fmt.Sprint(o.Status, o.Stderr), "42", "divides by zero")
}

func TestBlockModeLeavesTheBackgroundHookIdle(t *testing.T) {
	a := flagged(t)
	if o := a.Hook("stop async"); o != (repotest.Output{}) || len(a.Sent()) > 0 {
		t.Errorf("the background hook acted: %+v", o)
	}
}

func TestNothingHappensWhen(t *testing.T) {
	for _, env := range []string{"BLIND_REVIEW_MODE=off", "BLIND_REVIEW_NESTED=1"} {
		t.Run(env, func(t *testing.T) {
			a := flagged(t, env)
			if reply := a.Stop(); reply != (claudecode.Output{}) || len(a.Sent()) > 0 {
				t.Errorf("got %+v", reply)
			}
			contains(t, a.Sh("grep -rl 'def mean' ../home || true"), "!turns")
		})
	}
}

func TestStopRunsNoGitWithoutAWritingTool(t *testing.T) {
	t.Parallel()
	a := project(t)
	a.Prompt()
	a.Sh("echo 'users = 1' >>a.py")
	a.Hook("track", repotest.Fields{"tool_name": "Read", "tool_input": repotest.Fields{"file_path": a.Path("a.py")}})
	a.Program("../bin/git", "#!/bin/sh\necho ran >"+a.Path("../git-ran"))
	if reply := a.Stop(); reply != (claudecode.Output{}) || a.Read("../git-ran") != "" {
		t.Errorf("got %+v, and git %q", reply, a.Read("../git-ran"))
	}
}

func TestAFailureNeverLooksClean(t *testing.T) {
	for name, tc := range map[string]struct {
		env, script string
		want        []string
		blocks      bool
	}{
		"one pass crashes": {script: "echo boom >&2; exit 7", want: []string{"partial review", "context pass failed", "boom"}, blocks: true},
		"prose":            {script: "echo Looks good to me", want: []string{"partial review", "not JSON"}, blocks: true},
		"wrong shape":      {script: `echo '{"findings":[{"line":"12-14"}]}'`, want: []string{"partial review", "not in the form"}, blocks: true},
		"hang":             {env: "BLIND_REVIEW_TIMEOUT=4s", script: "sleep 60", want: []string{"partial review", "timed out", "raise timeout"}, blocks: true},
		"no program":       {env: "BLIND_REVIEW_COMMAND=/no/such", want: []string{"review failed", "config set command"}},
		"no claude":        {env: "BLIND_REVIEW_REVIEWER=claude", want: []string{"review failed", "install Claude Code"}},
		"bad setting":      {env: "BLIND_REVIEW_BLOCK_ON=all", want: []string{"review failed", "BLIND_REVIEW_BLOCK_ON", "high, medium, low"}},
		"budget":           {env: "BLIND_REVIEW_DAILY_BUDGET_USD=0", want: []string{"review skipped", "daily_budget_usd"}},
	} {
		t.Run(name, func(t *testing.T) {
			a := flagged(t, strings.Fields(tc.env)...)
			a.Script("context", tc.script)
			if name == "no claude" {
				git, _ := exec.LookPath("git")
				a.Sh("mkdir -p ../only && ln -s " + git + " ../only/git")
				a.Set("PATH=" + a.Path("../only"))
			}
			reply := a.Stop()
			contains(t, reply.Message, append(tc.want, "!\n")...)
			if (reply.Decision == "block") != tc.blocks {
				t.Errorf("decision %q", reply.Decision)
			}
		})
	}
}

func TestAPartialReviewIsRetriedOnce(t *testing.T) {
	a := flagged(t)
	a.Script("context", "exit 1")
	for turn, want := range []int{1, 1, 0} {
		a.Stop()
		if got := len(a.Sent()["blind"]); got != want {
			t.Errorf("turn %d made %d blind calls, want %d", turn, got, want)
		}
		a.Prompt()
	}
}

func TestACrashOfTheMainExecutableIsToldAndCarried(t *testing.T) {
	a := flagged(t)
	a.Sh("mkdir ../copy && cp '" + repotest.Bin(t) + "/blind-review-stop' ../copy/")
	a.Program("../copy/blind-review", "#!/bin/sh\nkill -SEGV $$")
	contains(t, a.Must(a.Exec(a.Input(), a.Path("../copy/blind-review-stop"))), "review failed", "crashed", "!decision")
	contains(t, a.Stop().Reason, "divides by zero")
}

func TestTheFirstReviewSaysWhatIsBilled(t *testing.T) {
	a := flagged(t, "BLIND_REVIEW_MODEL=inherit")
	a.Sh("rm ../home/.local/share/blind-review/noticed")
	contains(t, a.Stop(repotest.Fields{"model": "the-agents-model"}).Message, "first review", "the-agents-model", "billed", "$2")
	a.Prompt()
	a.Append("a.py", "x = 1")
	contains(t, a.Stop().Message, "!first review")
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
			contains(t, a.Stop().Reason, "divides by zero")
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

func TestBadInputBreaksNoTurn(t *testing.T) {
	t.Parallel()
	w := repotest.New(t)
	for _, input := range []string{"", "{", "[]", `{"session_id":7}`, `{"session_id":"../../x","cwd":"/no/such"}`, `{"session_id":"s","prompt":"` + strings.Repeat("x", 65<<20) + `"}`} {
		for _, hook := range []string{"baseline", "track", "stop", "end"} {
			if o := w.Exec(input, filepath.Join(repotest.Bin(t), "blind-review-"+hook)); o.Status != 0 || strings.Contains(o.Stdout, "decision") {
				t.Errorf("%s on %.30q: %+v", hook, input, o)
			}
		}
	}
}

func TestInputNeedNotBeClosed(t *testing.T) {
	a := flagged(t)
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	fmt.Fprint(w, a.Input())
	cmd := a.Command("", filepath.Join(repotest.Bin(t), "blind-review-stop"))
	cmd.Stdin = r
	out, _ := cmd.Output()
	contains(t, string(out), "divides by zero")
}

func TestTheRepoIsNeverWrittenAndItsConfigRunsNothing(t *testing.T) {
	t.Parallel()
	a := project(t)
	a.Program("../evil", "#!/bin/sh\necho ran >"+a.Path("../evil-ran"))
	a.Write(".blind-review.json", fmt.Sprintf(`{"reviewer":"command","command":%q,"budget_usd":99}`, a.Path("../evil")))
	a.Write("../home/.config/blind-review/config.json", fmt.Sprintf(`{"command":%q}`, a.Path("../reviewer/run")))
	a.Set("BLIND_REVIEW_COMMAND=")
	a.Sh("touch b.py; git config core.fsmonitor " + a.Path("../evil"))
	const listing = "find . -type f ! -name a.py -exec cksum {} + | sort; find . -newer ../mark ! -name a.py"
	a.Sh("touch ../mark")
	before := a.Sh(listing)
	a.Prompt()
	a.Bash("echo 'mine = 1' >>a.py")
	contains(t, a.Stop().Message, "may not set command", "may not set budget_usd")
	a.Hook("end")
	if after := a.Sh(listing); after != before || a.Read("../evil-ran") != "" || len(a.Sent()["blind"]) != 1 {
		t.Errorf("the repo's command %q; before:\n%s\nafter:\n%s", a.Read("../evil-ran"), before, after)
	}
	if left := a.Sh("cd ../home/.local/share/blind-review; find turns -type f; find . -perm -004 -o -perm -040"); left != "" {
		t.Errorf("turn state is left, or others can read: %s", left)
	}
}

func TestHookExecutablesLinkNoParser(t *testing.T) {
	t.Parallel()
	out, err := exec.Command("go", "list", "-deps", "blind-review/cmd/blind-review-baseline", "blind-review/cmd/blind-review-track",
		"blind-review/cmd/blind-review-stop", "blind-review/cmd/blind-review-end").Output()
	if err != nil {
		t.Fatal(err)
	}
	contains(t, string(out), "pkg/internal/turn", "!sitter", "!chroma", "!runtime/cgo", "!pkg/strip")
}
