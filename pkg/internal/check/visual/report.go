package visual

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/reviewer"
)

// Decision is what the rule of rounds made of a judgement. It is empty where there was none.
type Decision string

// The decisions.
const (
	Pass      Decision = "pass"
	NeedsWork Decision = "needs_work"
	Skip      Decision = "skip"
)

// Report is one run of the critic. Its JSON is public.
type Report struct {
	SchemaVersion int           `json:"schema_version"`
	State         review.State  `json:"state"`
	Verdict       Decision      `json:"verdict,omitempty"`
	Summary       string        `json:"summary"`          // the first line of the text form
	Reason        string        `json:"reason,omitempty"` // for any state but reviewed: the cause, and the fix
	Pairs         []*Result     `json:"pairs"`
	Cost          reviewer.Cost `json:"cost"`
	Page          string        `json:"html,omitempty"` // the path of the HTML form
	Warnings      []string      `json:"warnings,omitempty"`
}

// Result is how one touched pair fared.
type Result struct {
	ID        string       `json:"id"`
	State     review.State `json:"state"`
	Verdict   Decision     `json:"verdict,omitempty"`
	Reason    string       `json:"reason"`
	Round     int          `json:"round,omitempty"`
	Winner    string       `json:"winner,omitempty"`
	Unchanged bool         `json:"unchanged,omitempty"` // this is an earlier run's result, and the files are as they were
	JudgedAt  int64        `json:"judged_at,omitempty"` // epoch milliseconds
	Touched   []string     `json:"touched"`
	Views     []View       `json:"viewports"`
	Notes     []string     `json:"notes,omitempty"`

	pair *pair
	err  error
}

// View is the judgement at one viewport.
type View struct {
	viewport
	Winner   string         `json:"winner"`
	Answers  []string       `json:"answers"` // the winner of each ask
	Score    Sides[float64] `json:"score"`
	Images   Sides[string]  `json:"images"`
	Findings []Fault        `json:"findings"` // the candidate's faults, gravest first
}

// Sides is a value for each side.
type Sides[T any] struct {
	Candidate T `json:"candidate"`
	Reference T `json:"reference"`
}

// Fault is something that the critic saw wrong in the candidate.
type Fault struct {
	Dimension   string `json:"dimension"`
	Observation string `json:"observation"`
	Severity    string `json:"severity"` // blocking or advisory
}

func (f Fault) rank() int {
	if f.Severity == blocking {
		return 1
	}
	return 0
}

func standing(winner string) int { return slices.Index([]string{reference, tie, candidate}, winner) }

// worseFirst puts a viewport that was lost before any other, and then the lowest scored.
func worseFirst(a, b View) int {
	return cmp.Or(standing(a.Winner)-standing(b.Winner), cmp.Compare(a.Score.Candidate, b.Score.Candidate))
}

// worst is the viewport that speaks for the pair.
func (r *Result) worst() View { return slices.MinFunc(r.Views, worseFirst) }

// Scored is a judged pair's round and scores, in words.
func (r *Result) Scored() string {
	v := r.worst()
	return fmt.Sprintf("round %d, scored %g against the reference's %g", r.Round, v.Score.Candidate, v.Score.Reference)
}

func skipped(reason string) *Report {
	return &Report{SchemaVersion: 1, State: review.Skipped, Verdict: Skip, Summary: "VISUAL_SKIP:" + reason, Reason: reason, Pairs: []*Result{}}
}

// conclude sets the state and the verdict. A run in which any pair went unjudged never passes.
func (r *Report) conclude() {
	var wanting, failures []string
	var judged, waiting bool
	for _, p := range r.Pairs {
		switch p.State {
		case review.Waiting:
			waiting = true
		case review.Failed:
			failures = append(failures, fmt.Sprintf("pair %s: %s", p.ID, p.Reason))
		default:
			judged = true
		}
		if p.Verdict == NeedsWork {
			summary := fmt.Sprintf("%s (%s)", p.ID, p.Scored())
			if faults := p.worst().Findings; len(faults) > 0 {
				summary += ": " + inert.Quote(faults[0].Observation, 160)
			}
			wanting = append(wanting, summary)
		}
	}
	if len(failures) > 0 {
		r.Reason = failures[0]
	}
	switch {
	case waiting:
		r.State, r.Reason = review.Waiting, reviewer.ErrWaiting.Error()
		r.Summary = "The visual check is " + r.Reason
		return
	case len(failures) == 0:
		r.State, r.Verdict, r.Summary = review.Reviewed, Pass, "VISUAL_PASS"
	case judged:
		r.State, r.Summary = review.Partial, "The visual check is partial: "+r.Reason
	default:
		r.State, r.Summary = review.Failed, "The visual check failed: "+r.Reason
	}
	if len(wanting) > 0 {
		r.Verdict, r.Summary = NeedsWork, "VISUAL_NEEDS_WORK:"+strings.Join(wanting, "; ")
	}
}
