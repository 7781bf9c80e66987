package visual

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"html/template"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/base/store"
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

const caveat = "Experimental: a model judged these images, and it can be wrong."

// Text writes the run for a terminal or an agent. Only its first line holds a VISUAL_ verdict.
func (r *Report) Text(w io.Writer) error {
	var b strings.Builder
	line := func(format string, args ...any) {
		b.WriteString(strings.ReplaceAll(inert.Untag(inert.Code(fmt.Sprintf(format, args...))), "VISUAL_", "VISUAL ") + "\n")
	}
	b.WriteString(inert.Code(r.Summary) + "\n")
	for _, p := range r.Pairs {
		if p.Verdict == "" && len(r.Pairs) == 1 && len(p.Notes) == 0 { // the first line has said it all
			break
		}
		b.WriteString("\n")
		line("%s: %s", p.ID, p.Headline())
		for _, v := range p.Views {
			line("  %s %d×%d: candidate %g, reference %g; %s", v.Name, v.Width, v.Height, v.Score.Candidate, v.Score.Reference, v.Outcome())
			for _, f := range v.Findings {
				line("    %s, %s: %s", f.Severity, f.Dimension, inert.Quote(f.Observation, 600))
			}
			line("    candidate: %s", v.Images.Candidate)
			line("    reference: %s", v.Images.Reference)
		}
		for _, note := range p.Notes {
			line("  Note: %s.", note)
		}
	}
	for _, warning := range r.Warnings {
		if warning != r.Summary {
			line("Note: %s", warning)
		}
	}
	if r.Page != "" {
		b.WriteString("\n")
		line("Report: %s", r.Page)
		line("%s %s", spent(r.Cost), caveat)
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// Headline says how the pair fared, and why.
func (r *Result) Headline() string {
	if r.Verdict == "" {
		return "not judged: " + r.Reason
	}
	text := fmt.Sprintf("%s in round %d: %s", map[Decision]string{Pass: "passes", NeedsWork: "needs work"}[r.Verdict], r.Round, r.Reason)
	if r.Unchanged {
		text += " (not rerun, as its files are unchanged)"
	}
	return text
}

// Outcome says who won at this viewport.
func (v View) Outcome() string {
	switch {
	case v.Winner != tie:
		return "the " + v.Winner + " wins both ways round"
	case len(v.Answers) == 2 && v.Answers[0] != v.Answers[1]:
		return "a tie, as the two answers disagree"
	}
	return "a tie"
}

// spent says what a run cost.
func spent(c reviewer.Cost) string {
	switch {
	case c.Calls == 0:
		return "Cost: nothing."
	case c.USD == 0:
		return fmt.Sprintf("Cost: %d calls to a reviewer that reports no price.", c.Calls)
	}
	return fmt.Sprintf("Cost: $%.4f for %d calls (%d tokens).", c.USD, c.Calls, c.Tokens())
}

//go:embed report.html
var pageSource string

// pageTemplate is parsed on first use, to keep it out of every other command's start.
var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"caveat": func() string { return caveat },
		"spent":  spent,
		"plain":  inert.Code,
		"inline": func(path string) template.URL {
			data, _ := os.ReadFile(path) // if it has been swept, its alternative text shows
			return template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(data))
		},
	}).Parse(pageSource))
})

// HTML writes the run as one page that needs no other file, with both images beside the findings.
func (r *Report) HTML(w io.Writer) error { return pageTemplate().Execute(w, r) }

func (r *Report) saveHTML(path string) error {
	var buf bytes.Buffer
	if err := r.HTML(&buf); err != nil {
		return err
	}
	return store.Write(path, buf.Bytes())
}

// WriteOut puts report.json and report.html in dir.
func (r *Report) WriteOut(dir string) error {
	return errors.Join(store.WriteJSON(filepath.Join(dir, "report.json"), r), r.saveHTML(filepath.Join(dir, "report.html")))
}
