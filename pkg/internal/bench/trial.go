package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/app"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/reviewer"
)

// trial is one repetition of one case, in every arm.
type trial struct {
	*Case
	rep     int
	results []*armResult
	grader  []*exchange
	graded  bool
	skipped string // why the case cannot be scored
	scored  bool   // every arm answered
	waiting bool
	errs    []error
}

// armResult is what one arm made of a trial.
type armResult struct {
	arm      string
	findings []finding
	files    []string
	briefs   []string
	inputs   []string // a hash of each request that was planned from the change
	client   *client
}

type finding struct {
	review.Finding
	blocks bool   // the gate would stop a turn for it
	means  string // the id of the trap that the grader took it for
}

// try runs a trial. Its error is one that ends the whole run.
func (r *runner) try(ctx context.Context, t *trial) error {
	work, release, err := t.open(ctx)
	if err != nil {
		return fmt.Errorf("case %s: %w", t.ID, err)
	}
	defer release()
	t.skipped, err = t.unusable(ctx, work, r.mechanicalOnly())
	if err != nil || t.skipped != "" {
		if err == nil && !r.Private {
			err = fmt.Errorf("case %s cannot be scored: %s; leave it out with --case", t.ID, t.skipped)
		}
		return err
	}
	arms, err := armsFor(r.arms, r.Settings)
	if err != nil {
		return err
	}
	for _, a := range arms {
		// Arms are compared on the same trials, so after one fails the rest would be paid for in vain.
		if len(t.errs) == 0 || r.cache.relay != "" {
			t.note(r.review(ctx, t, a, work))
		}
	}
	t.scored = !t.waiting && len(t.errs) == 0
	if t.scored && !r.NoGrade {
		t.note(r.grade(ctx, t, t.withFiles(ctx, work)))
	}
	return nil
}

func (t *trial) note(err error) {
	if errors.Is(err, reviewer.ErrWaiting) {
		t.waiting = true
	} else if err != nil {
		t.errs = append(t.errs, err)
	}
}

func (r *runner) review(ctx context.Context, t *trial, a arm, work *change.Change) error {
	c := &client{cache: r.cache, reviewing: t.Case}
	if len(a.checks) == 0 {
		t.results = append(t.results, &armResult{arm: a.name, client: c})
		return nil
	}
	// Trials run side by side, so a review's own calls go one after another and each needs its time.
	s := *r.Settings
	s.Timeout *= time.Duration(len(a.checks) * (3 + len(work.Files)))
	job := app.Job{
		Change: work, Settings: &s, Checks: a.checks, Reviewer: c, Jobs: 1, Repetition: t.rep,
		Policy: access.NewPolicy(ctx, work, nil), // deny rules differ from one machine to the next
	}
	result, err := job.Run(ctx)
	if err != nil {
		return err
	}
	gate := review.Gate{Threshold: review.Severity(s.BlockOn)}
	if a.byPass {
		for _, pass := range result.Passes {
			t.results = append(t.results, newArmResult(pass.Name, c.only(pass.Name), result, gate, pass.Name))
		}
	} else {
		t.results = append(t.results, newArmResult(a.name, c, result, gate, ""))
	}
	known := len(t.errs)
	for _, call := range result.Calls {
		t.note(call.Err)
	}
	// A real change may be more than one review takes in. What is left out is then the review's own miss.
	incomplete := t.Repo == "" && (result.State == review.Partial || len(result.Files) == 0)
	if len(t.errs) == known && (result.State == review.Failed || incomplete) {
		return errors.New(cmp.Or(result.Reason, "nothing was reviewed"))
	}
	return nil
}

// newArmResult takes from a review what one pass made of it or, if pass is empty, everything.
func newArmResult(arm string, c *client, r *review.Result, gate review.Gate, pass string) *armResult {
	a := &armResult{arm: arm, client: c}
	for _, call := range r.Calls {
		if pass == "" || call.Pass.Name == pass {
			a.briefs = append(a.briefs, call.Request.System)
			for _, f := range call.Page.Files {
				a.files = append(a.files, f.Path)
			}
		}
	}
	for _, call := range r.FirstCalls() {
		if pass == "" || call.Pass.Name == pass {
			a.inputs = append(a.inputs, call.InputSHA256())
		}
	}
	for _, f := range r.Findings {
		if pass == "" || f.Bucket == pass {
			a.findings = append(a.findings, finding{Finding: f, blocks: gate.Blocks(f)})
		}
	}
	return a
}

// exchanges is every call that the trial needed.
func (t *trial) exchanges() []*exchange {
	all := slices.Clone(t.grader)
	for _, l := range t.results {
		all = append(all, l.client.used...)
	}
	return all
}
