package review

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/exhibit"
	"blind-review/pkg/internal/reviewer"
)

// outcome is what is known of one pass.
type outcome struct {
	pass      *Pass
	calls     []*Call
	kept      int    // claims
	idle      string // why it had nothing to do, if its check has said
	work      []Work
	concluded bool // its check gave the work, which otherwise is its calls
}

func (r *Review) outcome(pass *Pass) *outcome {
	if i := slices.IndexFunc(r.outcomes, func(o *outcome) bool { return o.pass == pass }); i >= 0 {
		return r.outcomes[i]
	}
	o := &outcome{pass: pass}
	r.outcomes = append(r.outcomes, o)
	return o
}

// tally counts the work that was done, and finds the first failure.
func (o *outcome) tally() (done int, failure error, waiting bool) {
	for _, w := range o.work {
		switch err := w.Err; {
		case err == nil:
			done++
		case errors.Is(err, reviewer.ErrWaiting):
			waiting = true
		default:
			failure = cmp.Or(failure, err)
		}
	}
	return done, failure, waiting
}

func (o *outcome) report(findings []Finding) Outcome {
	out := Outcome{Name: o.pass.Name, State: Skipped, Optional: o.pass.Role == Optional, Claims: o.kept, Dropped: -o.kept}
	for _, c := range o.calls {
		out.Cost.Add(c.Answer.Cost)
		out.Dropped += len(c.Claims)
	}
	for _, f := range findings {
		if o.concluded && f.Bucket == o.pass.Name {
			out.Claims++
		}
	}
	switch done, failure, waiting := o.tally(); {
	case waiting:
		out.State = Waiting
	case failure == nil && done > 0:
		out.State = Ran
	case failure == nil:
		out.Reason = cmp.Or(o.idle, "nothing to send it")
	case errors.Is(failure, reviewer.ErrBudget) && done == 0:
		out.Reason = failure.Error()
	default:
		out.State, out.Reason = Failed, failure.Error()
	}
	return out
}

// conclude sets the state of each pass and of the review.
func (r *Review) conclude() {
	result := r.result
	result.Set = r.Set
	for _, o := range r.outcomes {
		if !o.concluded {
			for _, c := range o.calls {
				w := Work{Err: c.Err}
				for _, f := range c.Page.Files {
					w.Files = append(w.Files, f.Path)
				}
				o.work = append(o.work, w)
			}
		}
		report := o.report(result.Findings)
		result.Passes = append(result.Passes, report)
		result.Cost.Add(report.Cost)
	}
	for _, c := range result.Calls {
		result.Payer = cmp.Or(result.Payer, c.Answer.Payer)
		if c.Answer.Fallback != "" {
			result.Model, result.Refused = c.Answer.Fallback, r.Settings.Model
		}
	}
	for _, g := range r.gaps {
		result.Unreviewed = append(result.Unreviewed, g.Gap)
	}
	if !r.DryRun {
		slices.SortStableFunc(result.Unreviewed, func(a, b exhibit.Gap) int { return cmp.Compare(a.Path, b.Path) })
	}
	slices.Sort(result.Files)
	result.Files = slices.Compact(result.Files)
	result.State, result.Reason = r.state()
	result.Accounts = r.accounts()
	if result.State == Waiting { // a rerun gives them again
		result.Findings, result.Refuted, result.Advisory = []Finding{}, []Finding{}, nil
	}
	for _, list := range [][]Finding{result.Findings, result.Refuted, result.Advisory} {
		slices.SortStableFunc(list, func(a, b Finding) int {
			return cmp.Or(b.Severity.Rank()-a.Severity.Rank(), cmp.Compare(a.Path, b.Path), a.Line-b.Line)
		})
	}
}

// state weighs the passes' outcomes. It also marks the result unfinished, and warns of failures that the reason leaves out.
func (r *Review) state() (State, string) {
	hasOtherWork := slices.ContainsFunc(r.outcomes, func(o *outcome) bool {
		done, _, _ := o.tally()
		return done > 0 || o.pass.Role != Optional && len(o.work) > 0
	})
	var first *outcome
	var cause error
	var answered, anyWaiting bool
	overBudget := true
	for _, o := range r.outcomes {
		done, failure, waiting := o.tally()
		role := o.pass.Role
		anyWaiting = anyWaiting || waiting
		answered = answered || done > 0 && (role == Required || role == Optional)
		if failure == nil || role == Advisory {
			continue
		}
		if role == Optional && hasOtherWork {
			r.Warn(fmt.Sprintf("the optional %s pass failed: %v", o.pass.Name, failure))
			continue
		}
		r.result.Unfinished = r.result.Unfinished || role != FollowUp
		overBudget = overBudget && errors.Is(failure, reviewer.ErrBudget)
		if first == nil {
			first, cause = o, failure
		} else if o.concluded {
			r.Warn(failure.Error() + ".")
		}
	}
	switch {
	case anyWaiting:
		r.result.Unfinished = true
		return Waiting, reviewer.ErrWaiting.Error()
	case first == nil:
		return r.stateWithoutFailure()
	case !answered && overBudget:
		return Skipped, cause.Error()
	case !answered:
		return Failed, cause.Error()
	case first.concluded:
		return Partial, cause.Error()
	}
	return Partial, fmt.Sprintf("the %s pass failed: %v", first.pass.Name, cause)
}

func (r *Review) stateWithoutFailure() (State, string) {
	gaps := r.result.Unreviewed
	if i := slices.IndexFunc(gaps, func(g exhibit.Gap) bool { return g.Fault }); i >= 0 {
		advice := "review it with --files or by eye, or add it to exclude"
		if gaps[i].Skip != change.NoBaseline && !gaps[i].Retry { // --files would meet the same limit
			advice = "read it by eye, or add it to exclude"
		}
		if gaps[i].Retry && r.Change.Origin == change.Turn {
			advice = "it goes with the next review"
		}
		return Partial, fmt.Sprintf("%s was left out (%s); %s", gaps[i].Path, gaps[i].Reason, advice)
	}
	switch {
	case slices.ContainsFunc(r.outcomes, func(o *outcome) bool { return len(o.work) > 0 }):
		return Reviewed, ""
	case len(r.outcomes) == 1 && r.outcomes[0].idle != "" && len(gaps) == 0:
		return Skipped, r.outcomes[0].idle
	case len(gaps)+len(r.result.Files) > 0:
		return Skipped, "no changed code could be sent for review"
	}
	for _, rule := range r.Set.Exempt {
		if !rule.Obvious() {
			return Skipped, "no changed file needs a review"
		}
	}
	return Skipped, "no code changed"
}
