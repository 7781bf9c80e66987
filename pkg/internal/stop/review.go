package stop

import (
	"context"
	"errors"
	"slices"
	"time"

	"blind-review/pkg/internal/app"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/ledger"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/reviewer"
	"blind-review/pkg/internal/turn"
)

// attempt is a job that has been run.
type attempt struct {
	app.Job
	result *review.Result // never nil
	fault  error          // in the set-up, which kept the review from beginning
}

// review has one root's work reviewed in full.
func (t *turnEnd) review(ctx context.Context, work *turn.Work) {
	a := t.run(ctx, app.Job{Change: work.Change})
	if ctx.Err() != nil {
		return
	}
	if a == nil {
		t.keep(work, nil)
		return
	}
	if t.background() {
		dropUndone(a.result, work)
	}
	tries := countTries(work, a)
	recorded := record(a.Job, a.result)
	if t.sidecar() && a.result.State == review.Reviewed && t.reply.Line() == "" {
		t.reply.Headline = ledger.SidecarLine(a.result, recorded)
	} else if t.sidecar() && a.result.State == review.Reviewed {
		t.reply.Tell("%s.", ledger.SidecarLine(a.result, recorded))
	}
	if t.isNews(a) {
		t.tellState(a.result)
		t.tellCarried(a.result)
	}
	t.tellNamed(a.result, work)
	if !t.sidecar() {
		t.follow(a.result, work)
		t.gate(a.result, a.Settings)
		t.results = append(t.results, a.result)
		t.reply.Tell("%s", ledger.Notice(a.result, a.Settings))
	}
	t.tellWarnings(a)
	t.keep(work, tries)
}

// postpone leaves earlier work for the next change, so that a turn that wrote nothing waits for no model.
// A dry run says which of its files need a review at all.
func (t *turnEnd) postpone(ctx context.Context, work *turn.Work) {
	if work.Told {
		return
	}
	a := t.run(ctx, app.Job{Change: work.Change, DryRun: true})
	if ctx.Err() != nil {
		return
	}
	if a == nil {
		t.keep(work, nil)
		return
	}
	if waiting := a.result.Accounted(change.Carried); len(waiting) > 0 {
		t.reply.Tell("earlier work is not reviewed yet: %s. It goes with the agent's next change, or run `/blind-review` now.", t.paths(a.result, waiting))
	}
	t.tellNamed(a.result, work)
	t.keep(work, carriedAsItWas(work, a.result))
}

// run runs a job under the settings of its root. It returns nil if they switch review off.
func (t *turnEnd) run(ctx context.Context, j app.Job) *attempt {
	settings, err := t.settingsFor(ctx, j.Change)
	if settings.Mode == config.Off {
		return nil
	}
	settings.Mode = t.settings.Mode
	if t.sidecar() {
		settings.Checks = ledger.WithPair(settings.Checks)
	}
	settings.Timeout = min(settings.Timeout, time.Until(t.deadline))
	a := &attempt{Job: job(t.event, j.Change, settings)}
	a.Checks, a.DryRun = j.Checks, j.DryRun
	if err == nil && !a.DryRun {
		a.Reviewer, err = keepingAnswers(t.session, a.Job)
	}
	if err == nil {
		a.result, err = a.Run(ctx)
	}
	if a.result == nil {
		a.result, a.fault = review.Failure(j.Change, settings, err), err
	}
	if a.result.State == review.Waiting {
		a.result.Reason += " in " + a.Out
	}
	return a
}

// settingsFor gives another checkout its own settings, which this turn must not have changed.
func (t *turnEnd) settingsFor(ctx context.Context, c *change.Change) (*config.Config, error) {
	if c.Root == t.root {
		settings := *t.settings
		return &settings, t.settingsErr
	}
	file, _ := c.Before(ctx, config.RepoFile)
	return t.session.SettingsOf(t.event.Place(), file)
}

// failedWith reports whether the attempt, or any of its calls, ended in the error.
func (a *attempt) failedWith(target error) bool {
	return errors.Is(a.fault, target) || slices.ContainsFunc(a.result.Calls, func(c *review.Call) bool { return errors.Is(c.Err, target) })
}

// isNews is false for a failure that will last until the user acts, once they have been told of it.
func (t *turnEnd) isNews(a *attempt) bool {
	return !a.failedWith(reviewer.ErrStanding) || t.session.FirstTime(a.result.Reason)
}

// tellState says what went wrong.
func (t *turnEnd) tellState(r *review.Result) {
	switch {
	case r.State == review.Partial:
		t.reply.Tell("partial review: %s.", r.Reason)
	case r.State == review.Waiting:
		t.reply.Tell("%s.", r.Reason)
	case r.Unfinished || r.State == review.Failed:
		t.reply.Tell("review %s: %s.", r.State, r.Reason)
	}
}

// tellWarnings gives those about the settings once a session.
func (t *turnEnd) tellWarnings(a *attempt) {
	for _, warning := range a.result.Warnings {
		if !slices.Contains(a.Settings.Warnings, warning) || t.session.FirstTime(warning) {
			t.reply.Tell("%s", warning)
		}
	}
}
