// Package stop decides what happens at the end of a turn: it has the pending work reviewed, or the answer to a
// block rechecked, and words the reply.
package stop

import (
	"context"
	"slices"
	"sync"
	"time"

	"blind-review/pkg/internal/access/mask"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/host"
	"blind-review/pkg/internal/ledger"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/turn"
)

const hookLimit = 840 * time.Second // inside the hook's own timeout

// turnEnd is one Stop, while it is being handled.
type turnEnd struct {
	event       host.Event
	session     *turn.Session
	root        string
	settings    *config.Config // those of root, as the turn began
	settingsErr error
	deadline    time.Time
	mayBlock    bool
	dismissed   func() map[string]bool // by finding id

	reported []turn.Reported
	found    []string         // the ids that this Stop has added to reported
	minor    []review.Finding // to go along with a block
	results  []*review.Result // of this Stop's reviews
	reply    host.Reply
}

// Handle answers one Stop event. Unless a review finishes with a pending file, it stays pending.
func Handle(ctx context.Context, e host.Event) host.Reply {
	t := &turnEnd{event: e, session: e.Session(), deadline: time.Now().Add(hookLimit), dismissed: sync.OnceValue(ledger.DismissedByUser)}
	t.root, t.settings, t.settingsErr = t.session.Settings(e.Place())
	// This comes before the wait, in which a background review may give a block that this Stop cannot have answered.
	given, answersBlock := t.session.TakeBlock(e.AfterBlock)
	t.mayBlock = !answersBlock && !e.Planning && !t.sidecar()

	release, err := t.session.LockReview(ctx, min(t.settings.Timeout+10*time.Second, hookLimit/2))
	if err != nil {
		t.reply.Tell("review skipped: an earlier one has not finished. The change is kept for the next review.")
		return t.reply
	}
	defer release()
	pending, lost := t.session.Pending(ctx)
	if lost != nil {
		t.reply.Tell("partial review: %v. Run `/blind-review` to review all uncommitted work.", lost)
	}
	t.session.AddWords(ctx, pending, e.PromptID, mask.Text)
	t.reported = t.session.Reported()

	switch {
	case answersBlock:
		t.recheckAll(ctx, pending, given)
	case e.Attended && !t.background() && !slices.ContainsFunc(pending, hasLatest):
		for _, work := range pending {
			t.postpone(ctx, work)
		}
	default:
		for _, work := range pending {
			t.review(ctx, work)
		}
	}
	if ctx.Err() != nil {
		return host.Reply{} // cancelled: nobody is listening
	}
	if !t.session.HasPending() {
		dropAnswers(t.session)
	}
	t.deliver()
	t.saveReported()
	return t.reply
}

func hasLatest(w *turn.Work) bool { return len(w.Latest.Files) > 0 }

func (t *turnEnd) sidecar() bool { return t.settings.Mode == config.Sidecar }

func (t *turnEnd) background() bool { return t.event.InBackground(t.settings.Mode) }

func (t *turnEnd) saveReported() { _ = t.session.SetReported(t.reported) } // at worst a finding is repeated
