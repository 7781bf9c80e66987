package hook

import (
	"os"

	"blind-review/pkg/internal/host"
	"blind-review/pkg/internal/host/caller"
	"blind-review/pkg/internal/host/claudecode"
	"blind-review/pkg/internal/turn"
)

// wake is the exit status that the launcher turns into the host's 2. A Go crash also exits 2, and must wake nobody.
const wake = 42

// fromBackground delivers a background hook's reply, and returns its exit status. The user's line is held for
// later: the host shows nobody what such a hook prints, unless a one-shot run made it wait for the hook.
func fromBackground(session *turn.Session, reply host.Reply) int {
	if line := reply.BackgroundLine(); line != "" {
		logFailure(session.Hold(line))
	}
	if reply.Block == "" {
		return 0
	}
	claudecode.WriteWake(os.Stderr, reply)
	return wake
}

// tellHeld tells the user what background reviews have had to say since the last time.
func tellHeld(session *turn.Session) {
	caller.WriteLines(os.Stdout, session.TakeHeld())
}
