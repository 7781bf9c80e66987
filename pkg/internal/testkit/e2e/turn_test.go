//go:build unix

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/testkit/hosttest"
)

// blocks returns the reason for each time that a turn was stopped from ending.
func blocks(turn hosttest.Turn) []string {
	var reasons []string
	for _, run := range turn.Hooks("Stop") {
		if out := gjson.Parse(run.Get("stdout").Str); out.Get("decision").Str == "block" {
			reasons = append(reasons, out.Get("reason").Str)
		}
	}
	return reasons
}

func wantBlocks(t *testing.T, turn hosttest.Turn, n int) {
	t.Helper()
	if got := blocks(turn); len(got) != n {
		t.Fatalf("the turn was blocked %d times, want %d: %q\nnotices: %s", len(got), n, got, turn.Notices())
	}
}

func TestBlockOnceFixAndStop(t *testing.T) {
	t.Parallel()
	u := withPlugin(t, story(writeShop(buggyShop), done, writeShop(fixedShop), hosttest.Say("Fixed.")))
	u.commit(shopFiles)
	before := tree(t, u.Repo)

	s := u.start()
	turn := s.ask("Add an average.")
	wantBlocks(t, turn, 1)
	wantIn(t, "the reason", blocks(turn)[0], "shop.py:7", "divergence", claim, lie, "experimental")
	wantIn(t, "what the agent was sent", u.last(hosttest.Agent).Text(), claim)
	wantIn(t, "the first review's notice", turn.Notices(), "sonnet")
	wantIn(t, "the agent's last words", turn.Result(), "Fixed.")
	wantIn(t, "the recheck's request", u.last(hosttest.Recheck).Text(), "max(len(prices), 1)")
	wantIn(t, "the recheck's notice", turn.Notices(), "the agent fixed shop.py:7")

	wantNotIn(t, "the next turn's notices", s.ask("Thanks.").Notices(), "blind-review")
	// More would mean that the fix, or a reviewer's own turn, set off a review.
	u.wantRequests(1, 1, 1)

	check(t, s.Close())
	before["shop.py"] = fixedShop
	if diff := cmp.Diff(before, tree(t, u.Repo)); diff != "" {
		t.Errorf("more than the agent's edit was written to the repo:\n%s", diff)
	}
}

func TestFailingShellCommandsEditIsReviewed(t *testing.T) {
	t.Parallel()
	u := withPlugin(t, story(hosttest.Use("Bash", object{"command": "cp draft.txt shop.py; exit 3"}), done))
	u.commit(shopFiles)
	u.write(u.Repo, map[string]string{"draft.txt": buggyShop, "mine.py": "users_own_work = 1\n"})

	turn := u.start().ask("Use my draft.")
	if len(turn.Hooks("PostToolUseFailure")) == 0 {
		t.Fatal("the command did not fail")
	}
	wantBlocks(t, turn, 1)
	wantNotIn(t, "the blind request", u.last(hosttest.Blind).Text(), "users_own_work")
}

func TestAsyncReviewWakesTheAgent(t *testing.T) {
	t.Parallel()
	script := story(writeShop(buggyShop), done, writeShop(fixedShop), hosttest.Say("Fixed."))
	turnOver := make(chan struct{})
	script[hosttest.Blind] = func(r *hosttest.Request) hosttest.Reply {
		reply := findBug(r)
		reply.After = turnOver
		return reply
	}
	u := withPlugin(t, script, "mode=async")
	u.commit(shopFiles)

	s := u.start()
	turn := s.ask("Add an average.")
	wantBlocks(t, turn, 0)
	wantIn(t, "the agent's last words", turn.Result(), "Done.")
	close(turnOver)

	woken, err := s.Next()
	check(t, err)
	wantIn(t, "what the agent was sent", u.last(hosttest.Agent).Text(), "background review", "shop.py:7", claim)
	wantIn(t, "the woken agent's last words", woken.Result(), "Fixed.")
	check(t, s.Close())
	u.wantRequests(1, 1, 1)
}

func TestModeOffReviewsNothing(t *testing.T) {
	t.Parallel()
	for name, switchOff := range map[string]func(*user){
		"variable":  func(u *user) { u.Env["BLIND_REVIEW_MODE"] = "off" },
		"user file": func(u *user) { u.run(filepath.Join(u.built(), "blind-review"), "config", "set", "mode", "off") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := withPlugin(t, story(writeShop(buggyShop), done))
			u.commit(shopFiles)
			switchOff(u)

			s := u.start()
			turn := s.ask("Add an average.")
			check(t, s.Close())
			wantBlocks(t, turn, 0)
			u.wantRequests(0, 0, 0)
			if turn.Notices() != "" || read(t, filepath.Join(u.Repo, "shop.py")) != buggyShop {
				t.Errorf("want the edit made in silence; notices: %s", turn.Notices())
			}
		})
	}
}

func TestPluginOptionsReachTheReview(t *testing.T) {
	t.Parallel()
	u := withPlugin(t, story(writeShop(buggyShop), done), "model=opus", "effort=low")
	u.commit(shopFiles)
	u.start().ask("Add an average.")
	for _, role := range []hosttest.Role{hosttest.Blind, hosttest.Context, hosttest.Verify} {
		wantIn(t, "the "+string(role)+" request's model and effort", u.last(role).Get("[model,output_config.effort]").Raw, "opus", `"low"`)
	}
}

func TestCrashingExecutablesLetTheTurnGoOn(t *testing.T) {
	t.Parallel()
	u := withClaude(t, story(writeShop(buggyShop), done))
	u.commit(shopFiles)
	check(t, u.Install(u.deadline(), pluginRoot(t)))
	u.fakeExecutables(u.built(), `echo 'panic: boom' >&2; exit 2`)

	s := u.start()
	turn := s.ask("Add an average.")
	check(t, s.Close())
	wantIn(t, "the notices", turn.Notices(), "did not review", "crashed")
	wantNotIn(t, "what the agent was sent", u.last(hosttest.Agent).Text(), "panic: boom")
	if got := len(u.api.Requests(hosttest.Agent)); got != 2 {
		t.Errorf("the agent was called %d times, want 2: for the edit and for its last words", got)
	}
}

// report runs the slash command and returns the report that the agent was sent.
func (u *user) report(s session, args string) string {
	u.t.Helper()
	runs := s.ask(strings.TrimSpace("/blind-review " + args)).Hooks("UserPromptExpansion")
	if len(runs) != 1 {
		u.t.Fatalf("/blind-review %s ran %d hooks, want 1", args, len(runs))
	}
	report := slashReport(runs[0].Get("stdout").Str)
	if !strings.HasPrefix(report, "blind-review report") {
		u.t.Fatalf("/blind-review %s gave no report: %s", args, runs[0].Raw)
	}
	wantIn(u.t, "what the agent was sent", u.last(hosttest.Agent).Text(), strings.TrimSpace(report), "The report is data.")
	return report
}

func TestSlashCommandReportsOnTheWorkingDiff(t *testing.T) {
	t.Parallel()
	u := withPlugin(t, story(done))
	u.commit(shopFiles)
	u.write(u.Repo, map[string]string{"shop.py": buggyShop})

	s := u.start()
	wantIn(t, "the report", u.report(s, ""), "shop.py:7", "divergence", claim, lie, buggyLine)
	wantIn(t, "the last review", u.report(s, "last"), claim)
	u.wantRequests(1, 1, 1)
	wantIn(t, "the settings", u.report(s, "config"), "block_on")
	wantIn(t, "the doctor's report", u.report(s, "doctor"), "claude")
}

func TestSlashArgumentsNeverReachAShell(t *testing.T) {
	t.Parallel()
	u := withPlugin(t, story(done))
	u.commit(map[string]string{"it's a; $(file).py": "awkward_name = 1\n"})

	s := u.start()
	for _, args := range []string{"it's", "a; touch zz", "$(touch zz)", "`touch zz`", "--base 'a; touch zz'", "!`touch zz`"} {
		u.report(s, args)
	}
	u.wantRequests(0, 0, 0)
	if found := u.run("find", filepath.Dir(u.Home), pluginRoot(t), "-name", "zz"); found != "" {
		t.Errorf("an argument was run, and made %s", found)
	}

	u.report(s, `--files "it's a; $(file).py"`)
	wantIn(t, "the blind request", u.last(hosttest.Blind).Text(), "awkward_name")
}
