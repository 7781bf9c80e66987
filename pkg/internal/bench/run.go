package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/passes"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/reviewer"
)

const (
	giveUpAfter = 8 // trials that fail in a row
	keepAnswers = 7 * 24 * time.Hour
)

// Options say what to measure.
type Options struct {
	Cases    []*Case
	Private  bool // the cases are the user's own
	Arms     []string
	NoGrade  bool
	Reps     int
	Jobs     int
	Out      string // keeps the answers; the relay needs it
	Settings *config.Config
	Progress func(done, total int) // may be nil; never called concurrently
}

// mechanicalOnly reports whether the run is the mechanical bench: one arm, scored by position.
func (o *Options) mechanicalOnly() bool {
	return o.Settings.Mechanical && len(o.Arms) == 0 && slices.Equal(o.Settings.Checks, []string{"pair"})
}

// trial is one repetition of one case, in every arm.
type trial struct {
	*Case
	rep     int
	looks   []*look
	grader  []*exchange
	graded  bool
	skipped string // why the case cannot be scored
	scored  bool   // every arm answered
	waiting bool
	errs    []error
}

// look is what one arm made of a trial.
type look struct {
	arm      string
	findings []finding
	files    []string
	briefs   []string
	seat     *seat
}

type finding struct {
	review.Finding
	blocks bool   // the gate would stop a turn for it
	means  string // the id of the trap that the grader took it for
}

type runner struct {
	Options
	arms   []string
	memo   *memo
	trials []*trial
}

// Run measures the arms on the cases. A review that fails or waits is in the outcome, and is no error.
func Run(ctx context.Context, o Options) (*Outcome, error) {
	r, err := newRunner(o)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	var done, failedInRow int
	stopped, stop := context.WithCancel(ctx)
	defer stop()
	var g errgroup.Group
	g.SetLimit(r.Jobs)
	for _, t := range r.trials {
		g.Go(func() error {
			if stopped.Err() != nil {
				return nil
			}
			err := r.try(ctx, t)
			mu.Lock()
			defer mu.Unlock()
			if t.scored {
				failedInRow = 0
			} else if len(t.errs) > 0 && r.memo.relay == "" {
				failedInRow++
			}
			if err != nil || failedInRow >= giveUpAfter {
				stop()
			}
			if done++; r.Progress != nil {
				r.Progress(done, len(r.trials))
			}
			return err
		})
	}
	if err := g.Wait(); err != nil && ctx.Err() == nil {
		return nil, err
	}
	out := r.outcome()
	out.Untried, out.Interrupted = len(r.trials)-done, ctx.Err() != nil
	if r.memo.relay != "" {
		return out, r.writeKey()
	}
	if r.Out == "" && out.Complete() { // the next run is a new measurement
		_ = os.RemoveAll(r.memo.dir)
	}
	return out, nil
}

func newRunner(o Options) (r *runner, err error) {
	s := *o.Settings
	s.Control, s.Exclude = false, nil
	o.Settings = &s
	r = &runner{Options: o, memo: &memo{exchanges: map[string]*exchange{}}}
	if r.arms, err = chooseArms(o.Arms, s.Checks); err != nil {
		return nil, err
	}
	if o.mechanicalOnly() {
		r.arms, r.NoGrade = []string{"mechanical"}, true
	}
	if r.memo.reviewer, err = reviewer.New(&s, o.Out); err != nil {
		return nil, err
	}
	if o.Out != "" {
		if err := os.MkdirAll(o.Out, 0o700); err != nil {
			return nil, fmt.Errorf("cannot use --out: %w", err)
		}
	}
	who := fmt.Sprintf("%q", []any{s.Reviewer, s.Command, s.Model, s.Effort})
	switch {
	case s.Reviewer == "relay":
		r.memo.relay, r.Jobs = o.Out, 1 // nothing is waited for, and repetitions share a tree
	case o.Out != "":
		r.memo.dir = filepath.Join(o.Out, "kept", store.Key(who))
	default:
		store.Sweep(store.Path("bench"), keepAnswers)
		r.memo.dir = store.Path("bench", store.Key(who+casesSHA(o.Cases)))
	}
	for rep := range o.Reps {
		for _, c := range o.Cases {
			r.trials = append(r.trials, &trial{Case: c, rep: rep})
		}
	}
	return r, nil
}

// try runs a trial. Its error is one that ends the whole run.
func (r *runner) try(ctx context.Context, t *trial) (err error) {
	dir := filepath.Join(r.memo.relay, "trees", t.treeName())
	if r.memo.relay == "" {
		if dir, err = os.MkdirTemp("", "tree-"); err != nil {
			return fmt.Errorf("cannot make a temporary folder: %w", err)
		}
		defer func() { _ = os.RemoveAll(dir) }()
	}
	if err := t.layOut(dir); err != nil {
		return fmt.Errorf("cannot lay out case %s: %w", t.ID, err)
	}
	work := t.change(change.Real(dir))
	if t.skipped, err = t.unusable(ctx, work, r.mechanicalOnly()); err != nil || t.skipped != "" {
		if err == nil && !r.Private {
			err = fmt.Errorf("case %s cannot be scored: %s; leave it out with --case", t.ID, t.skipped)
		}
		return err
	}
	arms, err := armsFor(ctx, r.arms, r.Settings, work)
	if err != nil {
		return err
	}
	for _, a := range arms {
		// Arms are compared on the same trials, so after one fails the rest would be paid for in vain.
		if len(t.errs) == 0 || r.memo.relay != "" {
			t.note(r.review(ctx, t, a, work))
		}
	}
	if t.scored = !t.waiting && len(t.errs) == 0; t.scored && !r.NoGrade {
		t.note(r.grade(ctx, t))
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
	l := &look{arm: a.name, seat: &seat{memo: r.memo, tree: work.Root, treeName: t.treeName(), verify: verified(a.name)}}
	t.looks = append(t.looks, l)
	if len(a.passes) == 0 {
		return nil
	}
	// Trials run side by side, so a review's own calls go one after another and each needs its time.
	s, calls := *r.Settings, len(a.passes)
	for _, p := range a.passes {
		if p.View == passes.Rows {
			calls += len(work.Files) - 1
		}
	}
	s.Timeout *= time.Duration(calls)
	result := review.Run(ctx, work, review.Options{Settings: &s, Passes: a.passes, Reviewer: l.seat, Jobs: 1, Repetition: t.rep})

	var failures []error
	for _, c := range result.Calls {
		if c.Err != nil && !errors.Is(c.Err, reviewer.ErrWaiting) {
			failures = append(failures, c.Err)
		}
		for _, f := range c.Page.Files {
			l.files = append(l.files, f.Path)
		}
		l.briefs = append(l.briefs, c.Request.System)
	}
	switch {
	case len(failures) > 0:
		t.errs = append(t.errs, failures...)
		return nil
	case result.State == review.Waiting:
		return reviewer.ErrWaiting
	case result.State == review.Failed || result.State == review.Partial || len(result.Files) == 0:
		return errors.New(cmp.Or(result.Reason, "nothing was reviewed"))
	}
	for _, f := range slices.Concat(result.Findings, result.Control) {
		block, _ := review.Gate([]review.Finding{f}, review.Severity(s.BlockOn), nil)
		l.findings = append(l.findings, finding{Finding: f, blocks: len(block) > 0})
	}
	return nil
}

// exchanges is every call that the trial needed.
func (t *trial) exchanges() []*exchange {
	all := slices.Clone(t.grader)
	for _, l := range t.looks {
		all = append(all, l.seat.used...)
	}
	return all
}
