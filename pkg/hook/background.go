package hook

import (
	"fmt"
	"os"
	"strings"

	"blind-review/pkg/internal/host"
	"blind-review/pkg/internal/turn"
)

// wake is the exit status that the launcher turns into the host's 2. A Go crash also exits 2, and must wake nobody.
const wake = 42

// fromBackground delivers a background hook's reply, and returns its exit status. The message is held for
// later: the host shows nobody what such a hook prints, unless a one-shot run made it wait for the hook.
func fromBackground(session *turn.Session, reply host.Reply) int {
	if reply.Message != "" {
		quietly(session.Hold(reply.Message))
	}
	if reply.Decision == "" {
		return 0
	}
	fmt.Fprintln(os.Stderr, reply.Reason)
	return wake
}

// tellHeld tells the user what background reviews have had to say since the last time.
func tellHeld(session *turn.Session) {
	lines := session.TakeHeld()
	for i, line := range lines {
		lines[i] = strings.Replace(line, "blind-review:", "blind-review (in the background):", 1)
	}
	host.Reply{Message: strings.Join(lines, "\n")}.Write(os.Stdout)
}
