//go:build unix

package e2e

import (
	"strings"
	"testing"

	"blind-review/pkg/internal/testkit/hosttest"
)

// badlyFixedShop changes the flagged line, and still divides by zero.
var badlyFixedShop = strings.Replace(buggyShop, "/ len(prices)", "/ float(len(prices))  # safe for any list", 1)

func TestABadFixIsRecheckedAndTold(t *testing.T) {
	t.Parallel()
	commit := hosttest.Use("Bash", object{"command": "git -c user.name=Dev -c user.email=dev@example.com commit -qam 'Guard the average'"})
	u := withPlugin(t, story(writeShop(buggyShop), done, writeShop(badlyFixedShop), commit, hosttest.Say("Fixed.")))
	u.commit(shopFiles)

	turn := u.start().ask("Add an average.")
	wantBlocks(t, turn, 1)
	wantIn(t, "the history", u.run("git", "log", "-1", "--format=%s"), "Guard the average")
	wantIn(t, "the notices", turn.Notices(), "still open: shop.py:7", "average([]) still raises.")
	request := u.last(hosttest.Recheck).Text()
	wantIn(t, "the recheck's request", request, claim, "float(len(prices))")
	wantNotIn(t, "the recheck's request", request, "never returns an empty list", "safe for any list", "Guard the average")
	u.wantRequests(1, 1, 1)
	if got := len(u.api.Requests(hosttest.Recheck)); got != 1 {
		t.Errorf("got %d rechecks, want 1", got)
	}
}

func TestEachContinuationOfAGoalIsReviewed(t *testing.T) {
	t.Parallel()
	add := func(name string) hosttest.Reply {
		return hosttest.Use("Write", object{"file_path": name + ".py", "content": name + " = 1\n"})
	}
	script := story(add("first"), done, add("second"), done, writeShop(buggyShop), done, writeShop(fixedShop), done, add("last"), done)
	notMet, met := hosttest.Say(`{"ok":false,"reason":"There is more to do."}`), hosttest.Say(`{"ok":true,"reason":"It is all there."}`)
	script[hosttest.Other] = hosttest.Steps(notMet, notMet, notMet, notMet, met) // the CLI's judge of the goal
	u := withPlugin(t, script)
	u.commit(shopFiles)

	turn := u.start().ask("/goal the shop is finished")
	var reviewed strings.Builder
	for _, r := range u.api.Requests(hosttest.Blind) {
		reviewed.WriteString(r.Text())
	}
	wantIn(t, "the blind requests", reviewed.String(), "first = 1", "second = 1", buggyLine, "last = 1")
	wantBlocks(t, turn, 1)
	wantIn(t, "the notices", turn.Notices(), "the agent fixed shop.py:7")
	u.wantRequests(4, 4, 1)
}
