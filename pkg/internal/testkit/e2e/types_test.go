//go:build unix

package e2e

import (
	"testing"

	"blind-review/pkg/internal/testkit/hosttest"
)

func TestATypeSuggestionWakesTheAgent(t *testing.T) {
	t.Parallel()
	const suggestion = "Consider a Lookup type."
	turnOver := make(chan struct{})
	u := withPlugin(t, hosttest.Script{
		hosttest.Agent: hosttest.Steps(writeShop("def find(key):\n    return None\n"), done, hosttest.Say("Declined.")),
		hosttest.Blind: func(*hosttest.Request) hosttest.Reply { // the judge has no tools either
			reply := hosttest.Answer(object{"findings": []object{{
				"path": "shop.py", "side": "+", "line": 2, "quote": "return None", "severity": "low", "confidence": "high",
				"category": "absence", "claim": suggestion, "evidence": "None does not say why.",
			}}})
			reply.After = turnOver
			return reply
		},
	})
	u.Env["BLIND_REVIEW_CHECKS"], u.Env["BLIND_REVIEW_TYPES_ON"] = "types", "edit"
	u.commit(shopFiles)

	s := u.start()
	turn := s.ask("Add a lookup.")
	wantBlocks(t, turn, 0)
	close(turnOver)

	woken, err := s.Next()
	check(t, err)
	wantIn(t, "what the agent was sent", u.last(hosttest.Agent).Text(), "background check", "shop.py:2", suggestion, "optional")
	wantIn(t, "the woken agent's last words", woken.Result(), "Declined.")
	check(t, s.Close())
	u.wantRequests(1, 0, 0)
}
