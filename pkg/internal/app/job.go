package app

import (
	"cmp"
	"context"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/ledger"
	"blind-review/pkg/internal/ledger/agenteval"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/reviewer"
)

// defaultJobs is how many calls are made at once unless the user says otherwise.
const defaultJobs = 4

// Job is one review to run.
type Job struct {
	Change     *change.Change
	Settings   *config.Config
	Session    string // the host's id for it; empty outside one
	Out        string // the run's own folder, if any
	Jobs       int
	Background bool // nobody is waiting
	DryRun     bool

	Checks     []*review.Check   // if set, in place of the settings'
	Reviewer   reviewer.Reviewer // likewise
	Policy     *access.Policy    // if set, in place of the one that the deny rules give
	Repetition int
}

// Run reviews the change. An error is a fault in the set-up. If there is a result beside it, the result names it too.
func (j Job) Run(ctx context.Context) (result *review.Result, err error) {
	o := review.Options{
		Settings: j.Settings, Checks: j.Checks, Reviewer: j.Reviewer, Policy: j.Policy, Jobs: cmp.Or(j.Jobs, defaultJobs),
		Repetition: j.Repetition, Session: j.Session, Out: j.Out,
	}
	if o.Checks == nil {
		if o.Checks, err = Checks(j.Settings); err != nil {
			return nil, err
		}
	}
	if o.Reviewer == nil && !j.DryRun {
		if o.Reviewer, err = j.reviewer(ctx); err != nil {
			return nil, err
		}
	}
	if o.Policy == nil {
		if o.Policy, err = Policy(ctx, j.Change); err != nil {
			return review.Failure(j.Change, j.Settings, err), err
		}
	}
	return review.Run(ctx, j.Change, o)
}

// Record marks the result's dismissed findings, logs it and keeps it for `last`.
func (j Job) Record(r *review.Result, rechecks ...agenteval.Recheck) ledger.Recorded {
	info := ledger.RunInfo{Session: j.Session, Background: j.Background, Pinned: j.Change.Pinned(), Rechecks: rechecks}
	if len(r.Findings) > 0 {
		info.Project = ledger.ProjectBefore(context.Background(), j.Change) // a review that ran out of time is still recorded
	}
	return ledger.Record(r, info)
}
