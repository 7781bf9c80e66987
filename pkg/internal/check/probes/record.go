package probes

import (
	"fmt"
	"slices"
	"strings"

	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/exhibit"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/reviewer"
)

// Status is how a finding stands.
type Status string

// The statuses.
const (
	Open          Status = "open"
	Reconciled    Status = "reconciled"
	WontFix       Status = "wontfix"
	FalsePositive Status = "false-positive"
)

// Record is the probes of one run, in the registry's order.
type Record []*Probe

// Probe is one probe's file.
type Probe struct {
	SchemaVersion int           `json:"schema_version"`
	Name          string        `json:"probe"`
	Required      bool          `json:"required"`
	State         review.State  `json:"state"` // skipped only if there was nothing to send
	Reason        string        `json:"reason,omitempty"`
	Findings      []*Entry      `json:"findings"`
	Dropped       int           `json:"dropped"`
	Coverage      []Coverage    `json:"coverage,omitempty"`
	Cost          reviewer.Cost `json:"cost"`
	Run           Run           `json:"run"`
}

// Run is what every probe's file says of the whole run, so that each can be read alone.
type Run struct {
	ID          string          `json:"id"`
	Repo        string          `json:"repo"`
	BaseSHA     string          `json:"base_sha"`
	HeadSHA     string          `json:"head_sha"`
	WorkTree    bool            `json:"work_tree"` // the uncommitted work on top of HeadSHA was reviewed too
	InputSHA256 string          `json:"input_sha256"`
	Reviewer    string          `json:"reviewer"`
	Model       string          `json:"model"`
	FailOn      review.Severity `json:"fail_on"`
	Probes      []string        `json:"probes"`
	Files       []string        `json:"files"`
	Unreviewed  []exhibit.Gap   `json:"unreviewed"`
	Warnings    []string        `json:"warnings,omitempty"`
}

// Entry is a finding as a probe's file holds it.
type Entry struct {
	ID         string          `json:"id"`
	Location   string          `json:"location"`                  // path:line, or a path
	Why        string          `json:"location_reason,omitempty"` // for a path alone
	Severity   review.Severity `json:"severity"`
	Status     Status          `json:"status"`
	Rule       string          `json:"rule,omitempty"`
	Summary    string          `json:"summary"`
	Evidence   string          `json:"evidence"`
	Assumption string          `json:"assumption,omitempty"`
	Duplicates []string        `json:"duplicates,omitempty"` // other probes' findings at this place

	Path        string `json:"path"`
	Side        string `json:"side"`
	Line        int    `json:"line,omitempty"`
	Code        string `json:"code,omitempty"`
	Fingerprint string `json:"fingerprint"`
	Trace       trace  `json:"trace"`
}

// New is the record of a review of c by the probes. Measure is nil without a coverage file.
func New(r *review.Result, c *change.Change, measure Measure, failOn review.Severity) (record Record) {
	run := Run{
		ID: r.RunID, Repo: r.Repo, BaseSHA: r.BaseSHA, HeadSHA: r.HeadSHA, WorkTree: !c.Pinned(), InputSHA256: r.InputSHA256,
		Reviewer: r.Reviewer, Model: r.Model, FailOn: failOn, Files: r.Files, Unreviewed: r.Unreviewed, Warnings: r.Warnings,
	}
	for _, pass := range r.Passes {
		run.Probes = append(run.Probes, pass.Name)
	}
	for _, pass := range r.Passes {
		p := &Probe{SchemaVersion: 1, Name: pass.Name, Required: !pass.Optional, Findings: []*Entry{}, Run: run}
		p.conclude(r, pass)
		if pass.Name == testCoverage && measure != nil {
			p.Coverage = measure.Of(r.Set.Files)
		}
		for _, f := range r.Findings {
			if f.Bucket == pass.Name {
				p.Findings = append(p.Findings, newEntry(f, r))
			}
		}
		record = append(record, p)
	}
	return record
}

// conclude says how the probe went. One that was kept from any of the code it should have read has not run.
func (p *Probe) conclude(r *review.Result, o review.Outcome) {
	p.State, p.Reason, p.Dropped, p.Cost = o.State, o.Reason, o.Dropped, o.Cost
	fault := slices.IndexFunc(r.Unreviewed, func(g exhibit.Gap) bool { return g.Fault })
	switch {
	case o.State == review.Skipped && slices.ContainsFunc(r.Calls, func(c *review.Call) bool { return c.Pass.Name == o.Name }):
		p.State = review.Failed // the budget was spent
	case fault >= 0 && (o.State == review.Ran || o.State == review.Skipped):
		g := r.Unreviewed[fault]
		p.State, p.Reason = review.Partial, fmt.Sprintf("%s was left out (%s); split the change, or add the file to exclude", g.Path, g.Reason)
	}
}

func newEntry(f review.Finding, r *review.Result) *Entry {
	found := &Entry{
		ID: f.ID, Why: f.WholeFile, Severity: f.Severity, Status: Open, Rule: f.Rule, Summary: f.Claim, Evidence: f.Evidence,
		Assumption: f.Assumption, Path: f.Path, Side: f.Side, Fingerprint: f.Fingerprint, Trace: traceOf(f, r.Set.Files),
	}
	if f.WholeFile == "" {
		found.Line, found.Code = f.Line, f.Code
	}
	if f.Dismissed {
		found.Status = WontFix // until Decide says which way
	}
	found.Location = found.location()
	for _, o := range r.Findings {
		if o.Bucket != f.Bucket && o.Path == f.Path && o.Side == f.Side && o.Line == f.Line && (o.WholeFile == "") == (f.WholeFile == "") {
			found.Duplicates = append(found.Duplicates, o.ID)
		}
	}
	return found
}

func (f *Entry) location() string {
	if f.Why != "" {
		return f.Path
	}
	return fmt.Sprintf("%s:%d", f.Path, f.Line)
}

func (r Record) findings() (all []*Entry) {
	for _, p := range r {
		all = append(all, p.Findings...)
	}
	return all
}

// Gate is the decision on a record.
type Gate struct {
	State    string   `json:"state"` // passed, failed or waiting
	Failures []string `json:"failures"`
	Warnings []string `json:"warnings"`
}

// The states of a gate.
const (
	Passed  = "passed"
	Failed  = "failed"
	Waiting = "waiting"
)

// Gate fails on a required probe that did not finish, and on an open finding at or above the run's threshold.
func (r Record) Gate() Gate {
	g := Gate{State: Passed, Failures: []string{}, Warnings: []string{}}
	for _, p := range r {
		switch {
		case p.State == review.Waiting:
			return Gate{State: Waiting, Failures: []string{}, Warnings: []string{}}
		case p.State == review.Ran || p.State == review.Skipped:
		case p.Required:
			g.Failures = append(g.Failures, fmt.Sprintf("the required probe %s failed: %s", p.Name, p.Reason))
		default:
			g.Warnings = append(g.Warnings, fmt.Sprintf("the optional probe %s failed: %s", p.Name, p.Reason))
		}
		for _, f := range p.Findings {
			if (review.Gate{Threshold: p.Run.FailOn}).Blocks(review.Finding{Severity: f.Severity, Dismissed: f.Status != Open}) {
				g.Failures = append(g.Failures, fmt.Sprintf("%s has an open %s finding at %s (id %.8s)", p.Name, f.Severity, f.Location, f.ID))
			}
		}
	}
	if len(g.Failures) > 0 {
		g.State = Failed
	}
	return g
}

// Tally counts the findings by status, and the duplicates among them.
func (r Record) Tally() string {
	count, seen, duplicates := map[Status]int{}, map[string]bool{}, 0
	for _, f := range r.findings() {
		count[f.Status]++
		seen[f.ID] = true
		if slices.ContainsFunc(f.Duplicates, func(id string) bool { return seen[id] }) {
			duplicates++
		}
	}
	var parts []string
	for _, s := range statuses {
		parts = append(parts, fmt.Sprintf("%d %s", count[s], s))
	}
	return fmt.Sprintf("Findings: %d (%s). Duplicates across probes, kept: %d.", len(seen), strings.Join(parts, ", "), duplicates)
}

var statuses = []Status{Open, Reconciled, WontFix, FalsePositive}

// Result is as much of the review as the record keeps, which is enough to look up verdicts on its findings.
func (r Record) Result() *review.Result {
	result := &review.Result{}
	for _, p := range r {
		result.RunID, result.Repo = p.Run.ID, p.Run.Repo
		for _, f := range p.Findings {
			result.Findings = append(result.Findings, review.Finding{
				ID: f.ID, Bucket: p.Name, Path: f.Path, Side: f.Side, Line: f.Line, Code: f.Code, Claim: f.Summary, Fingerprint: f.Fingerprint,
			})
		}
	}
	return result
}

// Decide gives findings, by id, the status that people have decided on. To hold a finding open does not undo its fix.
func (r Record) Decide(decided map[string]Status) {
	for _, f := range r.findings() {
		status, ok := decided[f.ID]
		if ok && (status != Open || f.Status != Reconciled) {
			f.Status = status
		}
	}
}
