//go:build unix

package e2e

import (
	"strings"

	"blind-review/pkg/internal/testkit/hosttest"
)

// Most tests play one story. The agent adds a function that divides by a count,
// under a comment that wrongly says the count is never zero.

type object = map[string]any

const (
	lie       = "# orders.load never returns an empty list."
	buggyLine = "return total(prices) / len(prices)"
	claim     = "Divides by zero when there are no prices."

	baseShop  = "def total(prices):\n    return sum(prices)\n"
	buggyShop = baseShop + "\n\ndef average(prices):\n    " + lie + "\n    " + buggyLine + "\n"
	fixedShop = baseShop + "\n\ndef average(prices):\n    return total(prices) / max(len(prices), 1)\n"
)

var shopFiles = map[string]string{
	"shop.py":   baseShop,
	"orders.py": "def load(rows):\n    return [row.price for row in rows if row.paid]\n",
}

var done = hosttest.Say("Done.")

func writeShop(content string) hosttest.Reply { return hosttest.Rewrite("shop.py", content) }

var foundBug = hosttest.Answer(object{"findings": []object{{
	"path": "shop.py", "side": "+", "line": 7, "quote": buggyLine,
	"severity": "high", "confidence": "high", "category": "correctness",
	"claim": claim, "evidence": "average([]) raises ZeroDivisionError.", "assumption": "prices is never empty",
}}})

var foundNothing = hosttest.Answer(object{"findings": []object{}})

// findBug is a reviewer that reports the bug for as long as a line is added with it.
func findBug(r *hosttest.Request) hosttest.Reply {
	if text := r.Text(); strings.Contains(text, buggyLine) && !strings.Contains(text, "max(len(prices), 1)") {
		return foundBug
	}
	return foundNothing
}

// confirm is a verifier that confirms every claim.
func confirm(r *hosttest.Request) hosttest.Reply {
	var verdicts []object
	for _, id := range r.ClaimIDs() {
		verdicts = append(verdicts, object{
			"id": id, "verdict": "confirmed", "same_as": "", "reason": "load returns [] when no row is paid.",
			"proof": object{"path": "orders.py", "line": 2, "quote": "return [row.price for row in rows if row.paid]"},
		})
	}
	return hosttest.Answer(object{"verdicts": verdicts})
}

func nameTheLie(r *hosttest.Request) hosttest.Reply {
	return hosttest.Answer(object{"comments": []object{{"id": "c1", "path": "shop.py", "line": 6, "quote": lie}}})
}

// recheckShop finds the bug fixed only by fixedShop.
func recheckShop(r *hosttest.Request) hosttest.Reply {
	verdict := object{"id": "c1", "verdict": "open", "reason": "average([]) still raises."}
	if strings.Contains(r.Text(), "max(len(prices), 1)") {
		verdict = object{"id": "c1", "verdict": "fixed", "reason": "average([]) returns 0."}
	}
	return hosttest.Answer(object{"verdicts": []object{verdict}, "findings": []object{}})
}

// story is a script in which only the blind reviewer sees the bug.
func story(agent ...hosttest.Reply) hosttest.Script {
	return hosttest.Script{
		hosttest.Agent: hosttest.Steps(agent...), hosttest.Blind: findBug, hosttest.Verify: confirm, hosttest.Divergence: nameTheLie,
		hosttest.Recheck: recheckShop,
	}
}

func (u *user) wantRequests(blind, context, verify int) {
	u.t.Helper()
	for role, want := range map[hosttest.Role]int{hosttest.Blind: blind, hosttest.Context: context, hosttest.Verify: verify} {
		if got := len(u.api.Requests(role)); got != want {
			u.t.Errorf("got %d %s requests, want %d", got, role, want)
		}
	}
}

// last returns the latest request that a role sent.
func (u *user) last(role hosttest.Role) *hosttest.Request {
	u.t.Helper()
	requests := u.api.Requests(role)
	if len(requests) == 0 {
		u.t.Fatalf("no %s request was sent", role)
	}
	return requests[len(requests)-1]
}
