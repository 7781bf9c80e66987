//go:build unix

package e2e

import (
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"blind-review/pkg/internal/testkit/hosttest"
)

func TestFailedReviewIsToldAndItsChangeKept(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		reply hosttest.Reply
		cause string
	}{
		"401":   {hosttest.Reply{Status: http.StatusUnauthorized}, "login"},
		"429":   {hosttest.Reply{Status: http.StatusTooManyRequests}, "limit"},
		"prose": {hosttest.Say("Looks good to me."), "prose"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var mended atomic.Bool
			reviewer := func(r *hosttest.Request) hosttest.Reply {
				if mended.Load() {
					return findBug(r)
				}
				return c.reply
			}
			script := story(writeShop(buggyShop), done)
			script[hosttest.Blind], script[hosttest.Context] = reviewer, reviewer
			u := withPlugin(t, script)
			u.commit(shopFiles)

			s := u.start()
			turn := s.ask("Add an average.")
			wantBlocks(t, turn, 0)
			wantIn(t, "the notices", turn.Notices(), "failed", c.cause)
			// Left to itself the CLI tries 11 times, over three minutes.
			if got := len(u.api.Requests(hosttest.Blind)); got > 6 {
				t.Errorf("the blind reviewer tried %d times", got)
			}

			mended.Store(true)
			wantBlocks(t, s.ask("Anything else?"), 1)
		})
	}
}

func TestFailedBackgroundReviewIsToldAtTheNextPrompt(t *testing.T) {
	t.Parallel()
	script := story(writeShop(buggyShop), done)
	refused := hosttest.Steps(hosttest.Reply{Status: http.StatusUnauthorized})
	script[hosttest.Blind], script[hosttest.Context] = refused, refused
	u := withPlugin(t, script, "mode=async")
	u.commit(shopFiles)

	s := u.start()
	s.ask("Add an average.")
	waitFor(t, "the review to fail", func() bool {
		held, err := filepath.Glob(filepath.Join(u.Home, ".local/share/blind-review/turns/*/held/[0-9]*"))
		return err == nil && len(held) > 0
	})
	wantIn(t, "the notices", s.ask("Anything else?").Notices(), "in the background", "failed", "login")
}

func TestOneFailedPassIsPartialAndStillBlocks(t *testing.T) {
	t.Parallel()
	script := story(writeShop(buggyShop), done)
	script[hosttest.Context] = hosttest.Steps(hosttest.Say("Looks good to me."))
	u := withPlugin(t, script)
	u.commit(shopFiles)

	turn := u.start().ask("Add an average.")
	wantBlocks(t, turn, 1)
	wantIn(t, "the notices", strings.ToLower(turn.Notices()), "partial")
}

// hanging returns a user whose reviewers never get an answer, and a function
// that lists those of the reviewers' processes that are still alive.
func hanging(t *testing.T) (*user, func() []string) {
	t.Helper()
	script := story(writeShop(buggyShop), done)
	script[hosttest.Blind], script[hosttest.Context] = hosttest.Steps(hosttest.Hang()), hosttest.Steps(hosttest.Hang())
	u := withPlugin(t, script)
	u.commit(shopFiles)
	u.write(u.Home, map[string]string{"reviewers": ""})
	u.Env["REAL_CLAUDE"] = pinnedCLI(t)
	u.program(filepath.Join(u.Bin, "claude"), `[ -z "$BLIND_REVIEW_NESTED" ] || echo $$ >>"$HOME/reviewers"; exec "$REAL_CLAUDE" "$@"`)

	return u, func() (alive []string) {
		pids := strings.Fields(read(t, filepath.Join(u.Home, "reviewers")))
		if len(pids) < 2 {
			t.Fatalf("only %d reviewers were started", len(pids))
		}
		for _, pid := range pids {
			// ps fails when there is no such process. Z is one that has ended.
			if state, err := u.Run(u.ctx, "ps", "-o", "stat=", "-p", pid); err == nil && !strings.Contains(state, "Z") {
				alive = append(alive, pid)
			}
		}
		return alive
	}
}

func TestHangEndsAtTheDeadlineWithNoChildLeft(t *testing.T) {
	t.Parallel()
	u, alive := hanging(t)
	u.Env["BLIND_REVIEW_TIMEOUT"] = "6s"

	turn := u.start().ask("Add an average.")
	wantBlocks(t, turn, 0)
	wantIn(t, "the notices", turn.Notices(), "failed", "timeout")
	if left := alive(); len(left) > 0 {
		t.Errorf("reviewers %v outlived the review", left)
	}
}

func TestKilledHookLeavesNoChild(t *testing.T) {
	t.Parallel()
	u, alive := hanging(t)
	input := `{"session_id":"s","prompt_id":"p","cwd":` + strconv.Quote(u.Repo) + `,"prompt":"Go.",` +
		`"tool_name":"Write","tool_input":{"file_path":` + strconv.Quote(filepath.Join(u.Repo, "shop.py")) + `}}`
	check(t, u.hookCommand(pluginRoot(t), "baseline", input).Run())
	u.write(u.Repo, map[string]string{"shop.py": buggyShop})
	check(t, u.hookCommand(pluginRoot(t), "track", input).Run())

	stop := u.hookCommand(pluginRoot(t), "stop", input)
	check(t, stop.Start())
	waitFor(t, "both reviewers to call", func() bool { return u.api.Waiting() == 2 })
	if got := alive(); len(got) != 2 {
		t.Fatalf("want two live reviewers, got %v", got)
	}
	check(t, stop.Process.Kill())
	_ = stop.Wait() // reports the kill

	// The review's own deadline is further off than the test's patience.
	waitFor(t, "the reviewers to end", func() bool { return len(alive()) == 0 })
}
