package hook

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/host"
	"blind-review/pkg/internal/host/caller"
	"blind-review/pkg/internal/turn"
)

// Stop handles Stop. It is wired twice, in line and (with the argument "async") in the background,
// so that the mode is a matter of settings alone. Exactly one of the two acts.
func Stop(args []string) int {
	background := slices.Contains(args, "async")
	var reply host.Reply
	var session *turn.Session
	acts := !background // input that cannot be read is reported in line
	err := handle(880*time.Second, func(ctx context.Context, e host.Event) error {
		if e.Subagent || background && e.InLineOnly {
			return nil
		}
		session = e.Session()
		if err := session.RecordUnheard(ctx, e.Place()); err != nil {
			return err
		}
		if session.Idle(e.TasksLeft) && !owesReply(session) {
			if !background { // the background hook may run after the next prompt has begun
				session.MarkStopped()
				tellHeld(session)
			}
			return nil
		}
		logFailure(session.NoteSettingsAfterTools(e.Place()))
		_, settings, _ := session.Settings(e.Place()) // the review reports bad settings, if there is anything to review
		acts = settings.Mode != config.Off && background == e.InBackground(settings.Mode)
		if !acts {
			if !background {
				tellHeld(session)
			}
			return nil
		}
		session.NoteClosing(e.PromptID, e.Closing)
		defer session.SweepWords(ctx, e.PromptID, time.Now())
		if err := session.Stop(ctx, e.Place(), e.TasksLeft); err != nil {
			return err
		}
		if !session.HasPending() && !owesReply(session) {
			return nil
		}
		return delegate(ctx, "turn", e, &reply)
	})
	switch {
	case !acts:
		return 0
	case err != nil:
		reply = host.Reply{}
		reply.Tell("review failed, so this turn is not reviewed: %.400s. Run `/blind-review doctor`.", err.Error())
	}
	if background {
		status := fromBackground(session, reply)
		if status == wake {
			return status
		}
	} else if session != nil {
		reply.Headline = strings.TrimSpace(strings.Join(append(session.TakeHeld(), reply.Headline), " "))
	}
	caller.WriteReply(os.Stdout, reply)
	return 0
}

// owesReply reports whether a Stop has something to say, even if nothing has changed.
func owesReply(s *turn.Session) bool { return s.HasBlock() || s.HasUndelivered() }
