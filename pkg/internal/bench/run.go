package bench

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"blind-review/pkg/internal/app"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/config"
)

const (
	giveUpAfter = 8 // trials that fail in a row
	keepAnswers = 7 * 24 * time.Hour
)

// Options say what to measure.
type Options struct {
	Cases    []*Case
	Private  bool   // the cases are the user's own
	Repos    string // the folder of the clones, for cases that name commits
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

type runner struct {
	Options
	arms   []string
	cache  *cache
	trials []*trial
}

// Run measures the arms on the cases. A review that fails or waits is in the outcome, and is no error.
func Run(ctx context.Context, o Options) (*Outcome, error) {
	if err := findClones(ctx, o.Repos, o.Cases); err != nil {
		return nil, err
	}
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
			} else if len(t.errs) > 0 && r.cache.relay == "" {
				failedInRow++
			}
			if err != nil || failedInRow >= giveUpAfter {
				stop()
			}
			done++
			if r.Progress != nil {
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
	if r.cache.relay != "" {
		return out, r.writeKey()
	}
	if r.Out == "" && out.Complete() { // the next run is a new measurement
		_ = os.RemoveAll(r.cache.dir)
	}
	return out, nil
}

func newRunner(o Options) (r *runner, err error) {
	s := *o.Settings
	s.Control, s.Exclude, s.BlockOn = false, nil, config.Default().BlockOn
	o.Settings = &s
	r = &runner{Options: o, cache: &cache{exchanges: map[string]*exchange{}}}
	if r.arms, err = chooseArms(o.Arms, s.Checks); err != nil {
		return nil, err
	}
	if o.mechanicalOnly() {
		r.arms, r.NoGrade = []string{"mechanical"}, true
	}
	if r.cache.reviewer, err = app.Reviewer(&s, o.Out); err != nil {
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
		r.cache.relay, r.Jobs = o.Out, min(o.Jobs, runtime.GOMAXPROCS(0)) // nothing is waited for
	case o.Out != "":
		r.cache.dir = filepath.Join(o.Out, "kept", store.Key(who))
	default:
		store.Sweep(store.Path("bench"), keepAnswers)
		r.cache.dir = store.Path("bench", store.Key(who+casesSHA(o.Cases)))
	}
	for rep := range o.Reps {
		for _, c := range o.Cases {
			r.trials = append(r.trials, &trial{Case: c, rep: rep})
		}
	}
	return r, nil
}
