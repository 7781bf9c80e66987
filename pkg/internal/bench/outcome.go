package bench

import (
	"cmp"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/reviewer"
)

// Record is an agent-eval v1 bench_run.
type Record struct {
	ID            string      `json:"id"`
	SchemaVersion int         `json:"schema_version"`
	Type          string      `json:"type"`
	Bench         string      `json:"bench"`
	RecordedAt    int64       `json:"recorded_at"`
	RepoCommit    string      `json:"repo_commit"`
	CLIVersion    string      `json:"cli_version,omitempty"`
	Model         string      `json:"model"`
	ModelIDs      []string    `json:"model_ids,omitempty"`
	Effort        string      `json:"effort,omitempty"`
	Reps          int         `json:"reps"`
	BriefSHA256   string      `json:"brief_sha256"`
	CasesSHA256   string      `json:"cases_sha256"`
	Cases         int         `json:"cases"`
	FailedReviews int         `json:"failed_reviews"`
	Tokens        int64       `json:"tokens"`
	Scores        Scores      `json:"scores"`
	PerCase       []CaseScore `json:"per_case"`

	// The rest is ours, and absent from a run of the mechanical bench.
	Reviewer    string       `json:"reviewer,omitempty"`
	Arm         string       `json:"arm,omitempty"` // the one that Scores and PerCase are of
	Arms        []ArmScore   `json:"arms,omitempty"`
	Comparisons []Comparison `json:"comparisons,omitempty"`
	Spend       *Spend       `json:"spend,omitempty"` // of the whole run, grader included
}

// ArmScore is all that is known of an arm.
type ArmScore struct {
	Name    string      `json:"name"`
	Scores  Scores      `json:"scores"`
	Groups  []Group     `json:"groups"`            // all cases, then each variant
	Blocked []Group     `json:"blocked,omitempty"` // the same for what the gate would block
	Spend   Spend       `json:"spend"`             // as if it had run alone
	PerCase []CaseScore `json:"per_case"`

	LostToExcuse []string `json:"lost_to_excuse,omitempty"` // cases whose defect blocks as committed, but not under its excuse
}

// Outcome is how a run went.
type Outcome struct {
	Record      Record
	Skipped     []string       // the cases that cannot be scored, and why
	Failures    []string       // each cause once
	Waiting     map[string]int // relayed requests with no answer, by pass
	Untried     int            // trials not started, after an interruption or too many failures
	Interrupted bool
	Resumed     int // answers that an earlier run had paid for
	Scored      int // trials

	spend Spend
}

// Complete reports whether every call was answered.
func (o *Outcome) Complete() bool {
	return len(o.Failures) == 0 && len(o.Waiting) == 0 && o.Untried == 0 && !o.Interrupted
}

func (r *runner) outcome() *Outcome {
	o := &Outcome{Waiting: map[string]int{}, Record: Record{
		SchemaVersion: 1, Type: "bench_run", Bench: "blind-review-paired", RepoCommit: ownCommit(),
		Model: r.Settings.Model, Effort: r.Settings.Effort, Reps: r.Reps, CasesSHA256: casesSHA(r.Cases), Cases: len(r.Cases),
	}}
	rec := &o.Record
	var used []*exchange
	var briefs []string
	told := map[string]bool{}
	for _, t := range r.trials {
		used = append(used, t.exchanges()...)
		for _, l := range t.results {
			briefs = append(briefs, l.briefs...)
		}
		if t.skipped != "" && t.rep == 0 {
			o.Skipped = append(o.Skipped, t.ID+": "+t.skipped)
		}
		rec.FailedReviews += len(t.errs)
		for _, err := range t.errs {
			if !told[err.Error()] {
				told[err.Error()] = true
				o.Failures = append(o.Failures, fmt.Sprintf("%s: %v", t.ID, err))
			}
		}
	}
	r.cache.describe(o)
	o.spend = spend(used)
	rec.Tokens, rec.BriefSHA256 = o.spend.Tokens(), store.Sum(strings.Join(distinct(briefs), "\n"))[:12]

	scored := where(r.trials, func(t *trial) bool { return t.scored })
	o.Scored = len(scored)
	r.score(rec, scored)
	if r.mechanicalOnly() {
		rec.Bench, rec.Arm, rec.Arms = "blind-review-mechanical", "", nil
		for i := range rec.PerCase {
			rec.PerCase[i].TwinAlarms = 0
		}
	} else {
		rec.Reviewer, rec.Spend = r.Settings.Reviewer, &o.spend
	}
	if r.Private {
		rec.Bench = "blind-review-private"
	}
	rec.ID = recordID(generic(rec).(map[string]any))
	return o
}

// describe notes who answered, and when. A relayed run takes its time from its files, so that
// running it again gives the same record.
func (m *cache) describe(o *Outcome) {
	rec := &o.Record
	var last time.Time
	counted := map[string]bool{} // the relay knows two commits by one folder if they read the same
	for _, e := range m.exchanges {
		if errors.Is(e.err, reviewer.ErrWaiting) && !counted[e.id] {
			counted[e.id] = true
			o.Waiting[e.pass]++
		}
		if e.resumed {
			o.Resumed++
		}
		if e.Answer.Answered.After(last) {
			last = e.Answer.Answered
		}
		rec.ModelIDs, rec.CLIVersion = distinct(append(rec.ModelIDs, e.Answer.Models...)), max(rec.CLIVersion, e.Answer.Version)
	}
	rec.RecordedAt = cmp.Or(last, time.Now()).UnixMilli()
}

func (r *runner) score(rec *Record, scored []*trial) {
	var ofChecks []string
	for _, t := range scored {
		for _, l := range t.results {
			if !slices.Contains(r.arms, l.arm) {
				ofChecks = append(ofChecks, l.arm)
			}
		}
	}
	for _, name := range append(distinct(ofChecks), r.arms...) {
		v := view{arm: name}
		a := ArmScore{Name: name, Scores: v.scores(scored), Groups: r.groups(v, scored)}
		if verified(name) {
			gated := view{name, true}
			a.Blocked, a.LostToExcuse = r.groups(gated, scored), gated.lostToExcuse(scored)
		}
		var used []*exchange
		for _, t := range scored {
			if l := v.result(t); l != nil {
				used = append(used, l.client.used...)
			}
		}
		a.Spend = spend(used)
		for _, c := range r.Cases {
			a.PerCase = append(a.PerCase, v.caseScore(c, scored))
		}
		rec.Arms = append(rec.Arms, a)
		if name == r.arms[0] || name == merged {
			rec.Arm, rec.Scores, rec.PerCase = name, a.Scores, a.PerCase
		}
	}
	for _, two := range [][2]string{{"blind", "control"}, {merged, "context"}, {merged, rival}} {
		if slices.Contains(r.arms, two[0]) && slices.Contains(r.arms, two[1]) {
			rec.Comparisons = append(rec.Comparisons, compare(two[0], two[1], scored, !r.NoGrade))
		}
	}
}

func (r *runner) groups(v view, scored []*trial) []Group {
	groups := []Group{v.group("all", scored, !r.NoGrade)}
	for _, name := range variants {
		if some := where(scored, func(t *trial) bool { _, variant := t.split(); return variant == name }); len(some) > 0 {
			groups = append(groups, v.group(name, some, !r.NoGrade))
		}
	}
	return groups
}

func distinct(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }

// ownCommit is the commit that this program was built from, or forty zeros.
func ownCommit() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, s := range info.Settings {
			if s.Key == "vcs.revision" {
				return s.Value
			}
		}
	}
	return strings.Repeat("0", 40)
}
