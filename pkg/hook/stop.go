package hook

import (
	"context"
	"os"
	"slices"
	"time"

	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/host"
	"blind-review/pkg/internal/turn"
)

// Stop handles Stop. It is wired twice, in line and (with the argument "async") in the background,
// so that the mode is a matter of settings alone. Exactly one of the two acts.
func Stop(args []string) int {
	background := slices.Contains(args, "async")
	var reply host.Reply
	var session *turn.Session
	mine := !background // input that cannot be read is reported in line
	err := handle(880*time.Second, func(ctx context.Context, e host.Event) error {
		session = e.Session()
		tasksLeft := len(e.Get("background_tasks").Array()) > 0
		if session.Idle(tasksLeft) {
			if !background { // the background hook may run after the next prompt has begun
				session.Rest()
				tellHeld(session)
			}
			return nil
		}
		_, settings, _ := session.Settings(e.Place()) // the review reports bad settings, if there is anything to review
		if mine = settings.Mode != config.Off && background == settings.Mode.InBackground(); !mine {
			if !background {
				tellHeld(session)
			}
			return nil
		}
		if err := session.Stop(ctx, e.Place(), tasksLeft); err != nil {
			return err
		}
		if !session.HasPending() || e.Get("stop_hook_active").Bool() && !session.HasReported() {
			return nil
		}
		return delegate(ctx, "turn", e, &reply)
	})
	switch {
	case !mine:
		return 0
	case err != nil:
		reply = host.Reply{}
		reply.Tell("review failed, so this turn is not reviewed: %.400s. Run `/blind-review doctor`.", err.Error())
	}
	if background && fromBackground(session, reply) == wake {
		return wake
	}
	reply.Write(os.Stdout)
	return 0
}
