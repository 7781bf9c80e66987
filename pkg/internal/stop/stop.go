// Package stop decides what happens at the end of a turn: it has the pending work reviewed, applies
// the gate, and words the reply.
package stop

import (
	"context"
	"slices"
	"time"

	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/exhibit"
	"blind-review/pkg/internal/host"
	"blind-review/pkg/internal/ledger"
	"blind-review/pkg/internal/report"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/turn"
)

const (
	hookLimit = 840 * time.Second // inside the hook's own timeout
	carried   = "The change is kept for the next review"
)

// Handle answers one Stop event. Unless a review finishes with the pending work, it stays pending.
func Handle(ctx context.Context, e host.Event) (reply host.Reply) {
	began := time.Now()
	session, again := e.Session(), e.AfterBlock
	root, settings, settingsErr := session.Settings(e.Place())
	wait := min(settings.Timeout+10*time.Second, hookLimit/2)
	if again {
		wait = time.Second
	}
	release, err := session.LockReview(ctx, wait)
	if err != nil {
		if !again {
			reply.Tell("review skipped: an earlier one has not finished. %s.", carried)
		}
		return reply
	}
	defer release()

	work, lost := session.Pending(ctx)
	if lost != nil {
		reply.Tell("partial review: %v. Run `/blind-review` to review all uncommitted work.", lost)
	}
	if work == nil {
		return reply
	}
	sidecar, open := settings.Mode == config.Sidecar, session.Reported()
	if !sidecar {
		open = follow(ctx, open, work.Change, &reply)
	}
	defer func() { _ = session.SetReported(open) }() // at worst a finding is repeated
	if again {
		return reply
	}
	if work.Change.Root != root { // another checkout has its own settings, which this turn must not have changed
		mode := settings.Mode
		file, _ := work.Change.Before(ctx, config.RepoFile)
		settings, settingsErr = config.Load(file)
		if settings.Mode == config.Off {
			_ = work.Done()
			return reply
		}
		settings.Mode = mode
	}
	if sidecar {
		settings.Checks = ledger.WithPair(settings.Checks)
	}
	settings.Timeout = min(settings.Timeout, hookLimit-time.Since(began))
	j := job(e, work.Change, settings)
	var result *review.Result
	if err = settingsErr; err == nil {
		result, err = j.Run(ctx)
	}
	if result == nil {
		reply.Tell("review failed: %v. %s.", err, carried)
		return reply
	}
	if ctx.Err() != nil {
		return host.Reply{} // cancelled: nobody is listening
	}
	if result.State == review.Waiting {
		result.Reason += " in " + j.Out
	}
	recorded := record(j, result)
	kept, err := finish(work, result)
	quiet := sidecar && result.State == review.Reviewed
	if quiet && len(reply.Notes) == 0 {
		reply.Headline = ledger.SidecarLine(result, recorded)
	}
	tellState(&reply, result, work, kept, quiet)
	notes := result.Warnings
	if !sidecar {
		open = gate(&reply, result, settings, open)
		suggest(&reply, session, result)
		notes = append(notes, ledger.Notice(result, settings))
	}
	if err != nil {
		reply.Tell("%v.", err)
	}
	tellNotes(&reply, notes)
	return reply
}

// finish drops the work or carries it. Work that one pass did review gets one more try, since a
// pass that always fails would otherwise have the other billed for it at every turn.
func finish(work *turn.Work, r *review.Result) (kept bool, err error) {
	if r.Unfinished {
		return work.Carry(r.State == review.Partial)
	}
	return false, work.Done()
}

// tellState says what went wrong and, unless it is to be quiet, what was left out on purpose.
func tellState(reply *host.Reply, r *review.Result, work *turn.Work, kept, quiet bool) {
	switch {
	case r.State == review.Partial:
		reply.Tell("partial review: %s.", r.Reason)
	case r.State == review.Waiting:
		reply.Tell("%s.", r.Reason)
	case r.Unfinished || r.State == review.Failed:
		reply.Tell("review %s: %s.", r.State, r.Reason)
	}
	// Nobody expects an image or a build product to be reviewed. The report still names them.
	gaps := slices.DeleteFunc(slices.Clone(r.Unreviewed), func(g exhibit.Gap) bool { return g.Skip == change.Binary && !g.Fault })
	if kept {
		reply.Tell("%s.", carried)
	} else if len(gaps) > 0 && !quiet {
		reply.Tell("not fully reviewed: %s.", report.Gaps(gaps, 4))
	}
	if work.Unsure {
		reply.Tell("partial review: the start of this turn was not recorded, so edits made by commands may be missed. Run `/blind-review` to review all uncommitted work.")
	}
	if len(work.Others) > 0 && !quiet {
		reply.Tell("changes in %s wait for the next review.", work.Others[0])
	}
}

// gate blocks on the findings that call for it, counts the rest, and returns the open findings with the new ones added.
func gate(reply *host.Reply, r *review.Result, settings *config.Config, open []turn.Reported) []turn.Reported {
	known := map[string]bool{}
	for _, f := range open {
		known[f.Fingerprint] = known[f.Fingerprint] || f.Root == r.Repo
	}
	for _, f := range r.Findings { // a second copy of reported code is news
		if known[f.Fingerprint] && f.Side == "+" && r.Set.File(f.Path) != nil && r.Set.File(f.Path).Repeats(f.Line) {
			delete(known, f.Fingerprint)
		}
	}
	defects := slices.DeleteFunc(slices.Clone(r.Findings), func(f review.Finding) bool { return f.Suggestion || f.Dismissed })
	block, rest := review.Gate{Threshold: review.Severity(settings.BlockOn), Known: func(f review.Finding) bool { return known[f.Fingerprint] }}.Split(defects)
	if len(rest) > 0 {
		reply.Tell("%s did not block (minor, uncertain or already reported); see `/blind-review last`.", report.Count(len(rest), "finding"))
	}
	if len(block) == 0 {
		return open
	}
	reason, shown := report.Reason(block)
	reply.Block = reason
	for _, f := range block[:shown] {
		open = append(open, turn.Reported{ID: f.ID, Fingerprint: f.Fingerprint, Root: r.Repo, Path: f.Path, Side: f.Side, Line: f.Line})
	}
	return open
}
