package hook

import (
	"context"
	"time"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/host"
	"blind-review/pkg/internal/turn"
)

// burstGap is how long the agent must go without an edit for a burst to be over.
const burstGap = 2 * time.Second

// Types handles PostToolUse in the background, when types_on is edit. Of the hooks that a burst of
// edits starts, the last has the burst judged, and wakes the agent if there is a suggestion.
func Types() int {
	var reply host.Reply
	var session *turn.Session
	err := handle(880*time.Second, func(ctx context.Context, e host.Event) error {
		root, settings, _ := e.Session().Settings(e.Place())
		if settings.TypesOn != "edit" || settings.Mode == config.Off || e.Tool.Kind != host.EditsFile || e.InLineOnly {
			return nil
		}
		session = e.Session()
		isLatest, err := session.Burst().Add(ctx, root, e.Tool.Path, e.Tool.Before)
		if isLatest == nil || err != nil {
			return err
		}
		time.Sleep(burstGap)
		if !isLatest() {
			return nil
		}
		// Edits that come while the judge is busy wait here, and share its next call.
		unlock, err := store.Lock(ctx, session.Path("judge.lock"), settings.Timeout+10*time.Second)
		if err != nil {
			return err
		}
		defer unlock()
		if !isLatest() {
			return nil
		}
		return delegate(ctx, "burst", e, &reply)
	})
	if session == nil {
		return logFailure(err)
	}
	if err != nil {
		reply = host.Reply{}
		reply.Tell("the types check failed: %.400s. Run `/blind-review doctor`.", err.Error())
	}
	return fromBackground(session, reply)
}
