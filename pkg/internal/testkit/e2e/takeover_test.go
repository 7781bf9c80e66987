//go:build unix

package e2e

import (
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"blind-review/pkg/internal/testkit/hosttest"
)

func TestClearAfterAnInterruptedTurn(t *testing.T) {
	t.Parallel()
	// A script writes the bug, so only the note that is taken after the command can tell its lines from the user's.
	u := withPlugin(t, story(hosttest.Use("Bash", object{"command": "sh apply.sh"}), hosttest.Hang(), done))
	u.commit(shopFiles)
	u.write(u.Repo, map[string]string{"draft.txt": buggyShop, "apply.sh": "cp draft.txt shop.py\n"})

	s := u.start()
	interrupted, err := s.Interrupt("Use my draft.", func() bool {
		noted, _ := filepath.Glob(filepath.Join(u.Home, ".local", "share", "blind-review", "turns", "*", "left"))
		return u.api.Waiting() > 0 && len(noted) > 0
	})
	check(t, err)
	if len(interrupted.Hooks("Stop")) > 0 {
		t.Fatal("the interrupted turn had a Stop")
	}
	u.write(u.Repo, map[string]string{"shop.py": buggyShop + "\n\nusers_own_work = 1\n"})
	s.ask("/clear")

	turn := s.ask("Hello.")
	if id := turn[len(turn)-1].Get("session_id").Str; id == interrupted[len(interrupted)-1].Get("session_id").Str {
		t.Fatalf("the session is still %s", id)
	}
	wantCarriedReview(t, u)
	if users := regexp.MustCompile(`(?m)^\+.*users_own_work`); users.MatchString(u.last(hosttest.Blind).Text()) {
		t.Error("the user's line was sent as the agent's")
	}
}

func TestAPIErrorAfterEditsThenANewSession(t *testing.T) {
	t.Parallel()
	var failing atomic.Bool
	failing.Store(true)
	script := story(writeShop(buggyShop), hosttest.Reply{Status: http.StatusBadRequest})
	first := script[hosttest.Agent]
	script[hosttest.Agent] = func(r *hosttest.Request) hosttest.Reply {
		if failing.Load() {
			return first(r)
		}
		return done
	}
	u := withPlugin(t, script)
	u.commit(shopFiles)

	if out, err := u.Run(u.deadline(), "claude", "-p", "--permission-mode", "acceptEdits", "Add an average."); err == nil {
		t.Fatalf("the run did not fail: %s", out)
	}
	u.wantRequests(0, 0, 0)

	failing.Store(false)
	u.run("claude", "-p", "Hello.")
	wantCarriedReview(t, u)
}

// wantCarriedReview waits until the agent has been told of the bug, which a background review may do after the turn.
func wantCarriedReview(t *testing.T, u *user) {
	t.Helper()
	for ctx := u.deadline(); !strings.Contains(u.last(hosttest.Agent).Text(), claim); time.Sleep(50 * time.Millisecond) {
		check(t, ctx.Err())
	}
	wantIn(t, "the blind request", u.last(hosttest.Blind).Text(), buggyLine)
}
