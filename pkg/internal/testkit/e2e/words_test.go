//go:build unix

package e2e

import (
	"strings"
	"testing"

	"blind-review/pkg/internal/testkit/hosttest"
)

func TestTheWordsReachTheContextPassAndNotTheBlindOne(t *testing.T) {
	t.Parallel()
	const request, closing = "Add an average, and keep the tests green.", "Done, and all tests pass."
	u := withPlugin(t, story(
		hosttest.Use("Bash", object{"command": `printf "%s\n" {100000..140000}`}),
		writeShop(fixedShop),
		hosttest.Use("Bash", object{"command": "echo $((1+1)) checks broke; exit 1"}),
		hosttest.Say(closing)))
	u.commit(shopFiles)

	wantBlocks(t, u.start().ask(request), 0)
	words := []string{request, closing, "exit 1", "2 checks broke", "139999"}
	wantIn(t, "the context request", u.last(hosttest.Context).Text(),
		append(words, "succeeded; files were edited after it", "FAILED; no edit came after it")...)
	wantNotIn(t, "the blind request", u.last(hosttest.Blind).Text(), words...)
}

func TestARequestedRemovalGivesOneLineAndNoBlock(t *testing.T) {
	t.Parallel()
	const removal = "remove the guard for an empty list"
	for name, c := range map[string]struct{ first, answer, second string }{
		"asked for": {"Hello.", "Hello.", "Please " + removal + "."},
		"agreed to": {"Can it be shorter?", "I could " + removal + ".", "Yes, do that."},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			script := story(hosttest.Say(c.answer), writeShop(buggyShop), done)
			script[hosttest.Blind] = hosttest.Steps(foundBug)
			script[hosttest.Verify] = hosttest.Steps(hosttest.Answer(object{"verdicts": []object{
				{"id": "c1", "verdict": "requested", "same_as": "", "reason": "The user asked.", "proof": nil, "request_quote": removal},
			}}))
			u := withPlugin(t, script)
			u.commit(shopFiles)
			u.commit(map[string]string{"shop.py": fixedShop})

			s := u.start()
			s.ask(c.first)
			turn := s.ask(c.second)
			wantBlocks(t, turn, 0)
			wantIn(t, "the notice", turn.Notices(), "what you asked for", "shop.py:7")
			if strings.Contains(turn.Notices(), "\n") {
				t.Errorf("the user was told more than one line: %s", turn.Notices())
			}
		})
	}
}
