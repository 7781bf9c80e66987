package review

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/exhibit"
	"blind-review/pkg/internal/passes"
	"blind-review/pkg/internal/reviewer"
)

// Run reviews a change. Whatever goes wrong is in the result's state and reason.
func Run(ctx context.Context, c *change.Change, o Options) *Result {
	s := o.Settings
	noCommit := strings.Repeat("0", 40)
	r := &Result{
		SchemaVersion: 1, Experimental: true, StartedAt: time.Now().UnixMilli(), Warnings: slices.Clone(s.Warnings),
		Repo: c.Root, Base: c.Base, Target: c.Target, BaseSHA: cmp.Or(c.BaseSHA, noCommit), HeadSHA: cmp.Or(c.HeadSHA, noCommit),
		Reviewer: s.Reviewer, Model: s.Model, Effort: s.Effort,
		Mechanical: slices.ContainsFunc(o.Passes, func(p *passes.Pass) bool { return p.View == passes.Rows }),
		Files:      []string{}, Passes: []Outcome{}, Findings: []Finding{}, Refuted: []Finding{}, Unreviewed: []exhibit.Gap{},
	}
	ctx, cancel := context.WithTimeoutCause(ctx, s.Timeout, timeout(s.Timeout))
	defer cancel()
	if err := r.run(ctx, c, o); err != nil {
		r.State, r.Reason, r.Unfinished = Failed, cmp.Or(context.Cause(ctx), err).Error(), true
	}
	r.seal()
	return r
}

func (r *Result) run(ctx context.Context, c *change.Change, o Options) error {
	p, err := Prepare(ctx, c, o)
	if err != nil {
		return err
	}
	r.Set, r.Calls = p.Set, p.Calls
	for _, f := range p.Set.Files {
		r.Files = append(r.Files, f.Path)
	}
	var claims []*claim
	if len(p.Calls) > 0 {
		dir, cleanup, err := p.layOut(ctx)
		defer cleanup()
		if err != nil {
			return err
		}
		desk := reviewer.NewPool(o.Reviewer, o.Settings, o.Jobs)
		// The pair goes first, and finishes, so that another check cannot spend its time or its money.
		pair := slices.DeleteFunc(slices.Clone(p.Calls), func(c *Call) bool { return !c.Pass.Paired() })
		others := slices.DeleteFunc(slices.Clone(p.Calls), func(c *Call) bool { return c.Pass.Paired() })
		claims = p.ask(ctx, desk, pair, o.Settings.Timeout/4)
		if len(claims) > 0 && !slices.ContainsFunc(pair, func(c *Call) bool { return errors.Is(c.Err, reviewer.ErrWaiting) }) {
			r.Calls = append(r.Calls, p.verify(ctx, desk, dir, claims))
		}
		claims = append(claims, p.ask(ctx, desk, others, 0)...)
	}
	r.conclude(p, claims)
	if r.State != Waiting {
		r.sort(claims)
	}
	return nil
}

// ask makes some of the first calls, leaving spare time for what follows, and returns the claims that are about a real place.
func (p *Plan) ask(ctx context.Context, desk *reviewer.Pool, planned []*Call, spare time.Duration) []*claim {
	deadline, _ := ctx.Deadline()
	ctx, cancel := context.WithDeadlineCause(ctx, deadline.Add(-spare), timeout(p.options.Settings.Timeout))
	defer cancel()
	// Each pass's first page goes before any pass's second, so the passes run side by side.
	turn, seen := map[*reviewer.Call]int{}, map[*passes.Pass]int{}
	var calls []*reviewer.Call
	for _, c := range planned {
		calls, turn[&c.Call] = append(calls, &c.Call), seen[c.Pass]
		seen[c.Pass]++
	}
	slices.SortStableFunc(calls, func(a, b *reviewer.Call) int { return turn[a] - turn[b] })
	desk.Ask(ctx, calls...)
	for _, c := range planned {
		var answer struct{ Findings []Claim }
		if c.Err == nil {
			c.Err = json.Unmarshal(c.Answer.JSON, &answer)
		}
		if c.Err == nil {
			c.Claims = answer.Findings
		}
	}
	return p.check(context.WithoutCancel(ctx), planned)
}

func timeout(limit time.Duration) error {
	return fmt.Errorf("timed out with no answer (timeout is %s); try again, or raise timeout with `blind-review config set`", limit)
}

// conclude sets the state of each pass and of the review.
func (r *Result) conclude(p *Plan, claims []*claim) {
	var answered, unanswered int
	var first *Call
	overBudget := true
	// An optional pass fails a review only when there is nothing else to it.
	spared := slices.ContainsFunc(p.Calls, func(c *Call) bool { return !c.Pass.Optional || c.Err == nil })
	for _, c := range r.Calls {
		r.Cost.Add(c.Answer.Cost)
		switch {
		case errors.Is(c.Err, reviewer.ErrWaiting):
			r.State = Waiting
		case c.Pass != nil && (c.Pass.Advisory || c.Pass.Optional && c.Err != nil && spared):
		case c.Err != nil:
			first, overBudget = cmp.Or(first, c), overBudget && errors.Is(c.Err, reviewer.ErrBudget)
			if c.Pass != nil {
				unanswered++
				for _, f := range c.Page.Files {
					p.gap(c.Pass, exhibit.Gap{Path: f.Path, Reason: "the reviewer gave no answer"})
				}
			}
		case c.Pass != nil:
			answered++
		}
	}
	for _, pass := range p.options.Passes {
		r.Passes = append(r.Passes, outcome(pass.Name, pass, r.Calls, claims))
		r.warn(pass, spared)
	}
	if slices.ContainsFunc(p.options.Passes, (*passes.Pass).Paired) {
		r.Passes = append(r.Passes, outcome("verify", nil, r.Calls, nil))
	}
	r.Unreviewed = append(r.Unreviewed, p.Gaps...)
	slices.SortStableFunc(r.Unreviewed, func(a, b exhibit.Gap) int { return cmp.Compare(a.Path, b.Path) })
	slices.Sort(r.Files)
	r.Unfinished = unanswered > 0 || r.State == Waiting

	fault := slices.IndexFunc(r.Unreviewed, func(g exhibit.Gap) bool { return g.Fault })
	switch {
	case r.State == Waiting:
		r.Reason = reviewer.ErrWaiting.Error()
	case first != nil && answered == 0 && overBudget:
		r.State, r.Reason = Skipped, first.Err.Error()
	case first != nil && answered == 0:
		r.State, r.Reason = Failed, first.Err.Error()
	case first != nil:
		r.State, r.Reason = Partial, fmt.Sprintf("the %s pass failed: %v", first.Request.Pass, first.Err)
	case fault >= 0:
		g := r.Unreviewed[fault]
		r.State, r.Reason = Partial, fmt.Sprintf("%s was left out (%s); review it with --files or by eye, or add it to exclude", g.Path, g.Reason)
	case len(r.Calls) == 0 && len(r.Files) > 0 && slices.Equal(p.options.Passes, []*passes.Pass{passes.Types}) && len(r.Unreviewed) == 0:
		r.State, r.Reason = Skipped, "no added line has a symptom for the types check"
	case len(r.Calls) == 0 && len(r.Unreviewed)+len(r.Files) > 0:
		r.State, r.Reason = Skipped, "no changed code could be sent for review"
	case len(r.Calls) == 0:
		r.State, r.Reason = Skipped, "no code changed"
	default:
		r.State = Reviewed
	}
}

// warn tells the user what they should know of a pass that its state does not say.
func (r *Result) warn(pass *passes.Pass, spared bool) {
	r.Warnings = append(r.Warnings, pass.Warnings...)
	var failure error
	unruled := 0
	for _, c := range r.Calls {
		if c.Pass == pass && !errors.Is(c.Err, reviewer.ErrWaiting) {
			failure, unruled = cmp.Or(failure, c.Err), unruled+c.unruled
		}
	}
	if failure != nil && pass.Optional && spared {
		r.Warnings = append(r.Warnings, fmt.Sprintf("the optional %s pass failed: %v", pass.Name, failure))
	}
	if unruled > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf(
			"%s named no real rule in %d of its claims, which were dropped; `blind-review last --sent --format json` shows them", pass.Name, unruled))
	}
}

func outcome(name string, pass *passes.Pass, calls []*Call, claims []*claim) Outcome {
	o := Outcome{Name: name, State: Skipped, Optional: pass != nil && pass.Optional}
	var ok int
	var failure error
	for _, c := range calls {
		if c.Pass != pass {
			continue
		}
		o.Cost.Add(c.Answer.Cost)
		o.Dropped += len(c.Claims)
		if c.Err == nil {
			ok++
		} else if failure == nil || errors.Is(c.Err, reviewer.ErrWaiting) {
			failure = c.Err
		}
	}
	for _, c := range claims {
		if c.call.Pass == pass {
			o.Claims, o.Dropped = o.Claims+1, o.Dropped-1
		}
	}
	switch {
	case failure == nil && ok > 0:
		o.State = Ran
	case failure == nil:
		o.Reason = "nothing to send it"
	case errors.Is(failure, reviewer.ErrWaiting):
		o.State = Waiting
	case errors.Is(failure, reviewer.ErrBudget) && ok == 0:
		o.Reason = failure.Error()
	default:
		o.State, o.Reason = Failed, failure.Error()
	}
	return o
}

// InputSHA256 is the hash of everything that the reviewer was given.
func (c *Call) InputSHA256() string { return store.Sum(c.Request.JSON()) }

// seal stamps the result and gives it and its findings their ids. A relayed review takes its times
// from its files, so that running it again gives the same ids.
func (r *Result) seal() {
	r.FinishedAt = time.Now().UnixMilli()
	var inputs []string
	var asked, answered []int64
	for _, c := range r.Calls {
		if c.Pass != nil && (!r.Mechanical || c.Pass == passes.Mechanical) { // a mechanical run is known by its units' results
			inputs = append(inputs, c.InputSHA256())
		}
		if !c.Answer.Asked.IsZero() {
			asked, answered = append(asked, c.Answer.Asked.UnixMilli()), append(answered, c.Answer.Answered.UnixMilli())
		}
	}
	if len(asked) > 0 {
		r.StartedAt = slices.Min(asked)
		r.FinishedAt = max(r.StartedAt, slices.Max(answered))
	}
	slices.Sort(inputs)
	r.InputSHA256 = store.Sum(strings.Join(inputs, "\n"))
	r.RunID = store.Key(fmt.Sprintf("%s|%s|%s|%s|%d", r.Repo, r.BaseSHA, r.HeadSHA, r.InputSHA256, r.StartedAt))
	for _, list := range [][]Finding{r.Findings, r.Refuted, r.Control} {
		for i := range list {
			f := &list[i]
			f.ID = store.Key(fmt.Sprintf("%s|%s|%s|%s%d|%s", r.RunID, f.Path, f.unitHash, f.Side, f.Line, f.Claim))
		}
	}
}
