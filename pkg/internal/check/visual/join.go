package visual

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/passes"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/reviewer"
)

// perPair is how many of a pair's faults become findings, so that one page cannot crowd out the code's.
const perPair = 3

var pass = &passes.Pass{Name: Check}

// Join runs the visual check, if the settings ask for it, on what a review has left of its time and
// money, and adds the outcome to that review. An error is one of Run's, and is in the review too.
func Join(ctx context.Context, r *review.Result, c *change.Change, o Options) (*Report, error) {
	if !slices.Contains(o.Settings.Checks, Check) {
		return nil, nil
	}
	left := *o.Settings
	left.BudgetUSD = max(0, tidy(left.BudgetUSD-r.Cost.USD))
	o.Settings = &left
	report, err := Run(ctx, c, o)
	if err != nil {
		report = &Report{State: review.Failed, Reason: err.Error()}
	}
	report.AddTo(r)
	return report, err
}

// AddTo makes the run one more pass of a review. What blocks becomes findings, and the rest notes.
func (r *Report) AddTo(to *review.Result) {
	if len(to.Passes) == 0 && to.State != review.Failed { // no code was to be reviewed, so none was left out
		to.State, to.Reason, to.Files, to.Unreviewed = review.Skipped, r.Summary, to.Files[:0], to.Unreviewed[:0]
	}
	findings, _ := review.Gate(r.Findings(), review.High, nil)
	outcome := review.Outcome{Name: Check, State: r.State, Reason: r.Reason, Claims: len(findings), Cost: r.Cost}
	nothingElse := to.State == review.Skipped && !to.Unfinished
	switch r.State {
	case review.Skipped:
		outcome.Reason = r.Summary
	case review.Waiting:
		to.State, to.Reason, to.Unfinished = review.Waiting, r.Reason, true
	case review.Reviewed:
		if outcome.State = review.Ran; nothingElse {
			to.State, to.Reason = review.Reviewed, ""
		}
	default:
		outcome.State = review.Failed
		r.failIn(to, nothingElse)
	}
	if (r.State == review.Reviewed || r.State == review.Partial) && to.Unfinished && (to.State == review.Failed || to.State == review.Skipped) {
		to.State = review.Partial
	}
	if to.State != review.Waiting { // a rerun gives them again
		to.Findings = append(to.Findings, findings...)
		slices.SortStableFunc(to.Findings, func(a, b review.Finding) int { return b.Severity.Rank() - a.Severity.Rank() })
	}
	to.Passes, to.Warnings = append(to.Passes, outcome), slices.Concat(to.Warnings, r.notes())
	to.Cost.Add(r.Cost)
	r.stamp(to)
}

// stamp adds the run's calls and files to a review, and brings its times and hashes up to date.
func (r *Report) stamp(to *review.Result) {
	alone, inputs := len(to.Calls) == 0, []string{to.InputSHA256}
	for _, c := range r.calls {
		call := &review.Call{Call: *c, Pass: pass}
		to.Calls, inputs = append(to.Calls, call), append(inputs, call.InputSHA256())
	}
	var judged []int64
	for _, p := range r.Pairs {
		if p.Verdict != "" {
			to.Files, judged = append(to.Files, p.Touched...), append(judged, p.JudgedAt)
		}
	}
	slices.Sort(to.Files)
	to.Files = slices.Compact(to.Files)
	switch {
	case to.Reviewer != "relay" && len(r.Pairs) > 0:
		slices.Sort(inputs)
		to.InputSHA256, to.FinishedAt = store.Sum(strings.Join(inputs, "\n")), time.Now().UnixMilli()
	case alone && len(judged) > 0: // a relayed review keeps its id from one run to the next
		to.StartedAt, to.FinishedAt, to.RunID = slices.Min(judged), slices.Max(judged), store.Key(fmt.Sprint(to.Repo, judged))
	}
}

func (r *Report) failIn(to *review.Result, nothingElse bool) {
	reason := "the visual check failed: " + r.Reason
	switch {
	case nothingElse && r.State == review.Failed:
		to.State, to.Reason = review.Failed, reason
		if len(r.Pairs) > 0 && !slices.ContainsFunc(r.Pairs, func(p *Result) bool { return !errors.Is(p.err, reviewer.ErrBudget) }) {
			to.State = review.Skipped
		}
	case nothingElse || to.State == review.Reviewed:
		to.State, to.Reason = review.Partial, reason
	default:
		to.Warnings = append(to.Warnings, reason+".")
	}
	to.Unfinished = to.Unfinished || len(r.Pairs) > 0 // with a bad map, another try would read the same map
}

// notes are what the user should hear of beside the findings.
func (r *Report) notes() []string {
	notes := slices.Clone(r.Warnings)
	for _, p := range r.Pairs {
		if p.Unchanged && p.Verdict == Pass {
			continue
		}
		for _, note := range p.Notes {
			notes = append(notes, fmt.Sprintf("in pair %s, %s.", p.ID, note))
		}
		if p.Verdict == Pass && p.Winner == reference {
			notes = append(notes, fmt.Sprintf("pair %s passes with advisory findings (%s): %s.", p.ID, p.Scored(), p.Reason))
		}
	}
	if r.Page != "" && (len(notes) > 0 || r.Verdict == NeedsWork) {
		notes = append(notes, "both images and all visual findings are in "+r.Page)
	}
	return notes
}

// Findings words the run for the gate. High is what blocks now, medium a pair that lost but that
// the rule of rounds lets pass, and low any other fault. A fault in a picture has no line of code,
// so each stands at its pair's line in the map.
func (r *Report) Findings() (findings []review.Finding) {
	for _, p := range r.Pairs {
		if p.Verdict == "" {
			continue
		}
		worst := p.worst()
		var grave, minor []string
		for _, v := range slices.SortedStableFunc(slices.Values(p.Views), worseFirst) {
			for _, f := range v.Findings {
				claim := fmt.Sprintf("%s at %s, %s: %s", p.ID, v.Name, f.Dimension, f.Observation)
				if f.Severity == blocking {
					grave = append(grave, claim)
				} else {
					minor = append(minor, claim)
				}
			}
		}
		claims, leading := slices.Concat(grave, minor), 0
		if p.Winner == reference {
			leading = cmp.Or(min(len(grave), perPair), 1)
			if len(claims) == 0 {
				claims = []string{fmt.Sprintf("%s at %s lost to its reference, though the critic named no fault", p.ID, worst.Name)}
			}
		}
		for i, claim := range claims {
			f := review.Finding{
				Bucket: Check, Path: MapFile, Side: "+", Line: p.pair.line, Code: p.pair.text, Severity: review.Low, Confidence: "medium",
				Category: Check, Claim: claim, Passes: []string{Check}, Verdict: review.Unverified,
				// No two rounds share one: it is the rule of rounds that stops a repeat.
				Fingerprint: store.Key(fmt.Sprint(worst.Images.Candidate, p.JudgedAt, " ", i)),
			}
			f.ID = store.Key(f.Fingerprint + claim)
			if i < leading && p.Verdict == NeedsWork {
				f.Severity, f.Claim = review.High, "VISUAL_NEEDS_WORK:"+claim
			} else if i < leading {
				f.Severity = review.Medium
			}
			if i == 0 {
				f.Images = []string{worst.Images.Reference, worst.Images.Candidate}
				f.Evidence = fmt.Sprintf("Seen in a screenshot (%s). Find the cause in the page, not the map; changed: %s. The page is %s, and the reference is beside it.",
					p.Scored(), few(p.Touched), worst.Images.Candidate)
			}
			findings = append(findings, f)
		}
	}
	return findings
}
