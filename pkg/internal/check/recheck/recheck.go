// Package recheck looks at what an agent wrote in answer to findings: one call, on the code alone, says which of them
// are fixed, and whether the fix has a defect of its own.
package recheck

import (
	"context"
	_ "embed"
	"slices"
	"strings"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/exhibit"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/source"
)

// Name is that of the check, its pass and the bucket of its findings.
const Name = "recheck"

//go:embed prompt.md
var system string

// Outcome is what became of a finding.
type Outcome int

// The outcomes.
const (
	Stands   Outcome = iota // nothing that could fix it has changed
	Open                    // code changed, and the defect is still there
	Fixed                   // code changed, and the defect is gone
	Unjudged                // its answer may be in what the recheck could not see
)

// Finding is one that the agent was given.
type Finding struct {
	review.Finding
	LineCode string // its line without comments
	NotCode  bool   // it is about something that the code-only view lacks

	// The check sets these.
	Outcome Outcome
	Why     string // the reviewer's reason, if it gave one
}

// Check rules on the findings, and reports new defects. It makes no call if no code that it can read has changed.
func Check(findings []*Finding) *review.Check {
	return &review.Check{Name: Name, Doc: "see whether findings were fixed", Run: func(ctx context.Context, r *review.Review) error {
		run(ctx, r, findings)
		return nil
	}}
}

func run(ctx context.Context, r *review.Review, findings []*Finding) {
	var asked []*Finding
	for _, f := range findings {
		switch {
		case answerIsUnseen(r, f):
			f.Outcome = Unjudged
		case !f.NotCode:
			asked = append(asked, f)
		}
	}
	pass := &review.Pass{
		Name: Name, System: system, Listing: exhibit.Stripped, Tree: access.CodeOnly, Schema: schema(len(asked)),
		Brief: func([]*source.File) string { return claims(r.Set, asked) },
	}
	calls := r.Plan(pass, flaggedFirst(r.Set.Files, findings), 1)
	r.ReportEach(r.Find(ctx, calls))
	switch {
	case len(calls) > 0:
		rule(calls[0], asked)
	case len(r.Set.Files) > 0: // code changed, but none of it can be sent
		for _, f := range asked {
			f.Outcome = Unjudged
		}
	}
	for _, f := range asked {
		// A request or a rule may call for a document, which no code shows.
		if f.Outcome != Fixed && f.Against != nil && f.Against.Source != review.FromClosing && len(r.Set.Docs) > 0 {
			f.Outcome = Unjudged
		}
	}
}

// answerIsUnseen reports whether the agent has edited what a finding is about, where the code-only view does not show it.
func answerIsUnseen(r *review.Review, f *Finding) bool {
	if f.NotCode && len(r.Set.Files) > 0 || len(f.Images) > 0 && len(r.Change.Files) > 0 { // the answer may be in any file
		return true
	}
	if r.Change.File(f.Path) == nil {
		return false
	}
	file := r.Set.File(f.Path)
	leftOut := file == nil && slices.ContainsFunc(r.Set.Gaps, func(g exhibit.Gap) bool { return g.Path == f.Path })
	return f.NotCode || leftOut || file != nil && file.Unstripped() != nil
}

// flaggedFirst gives the one page to the findings' files before any other.
func flaggedFirst(files []*source.File, findings []*Finding) []*source.File {
	var flagged, others []*source.File
	for _, file := range files {
		if slices.ContainsFunc(findings, func(f *Finding) bool { return f.Path == file.Path }) {
			flagged = append(flagged, file)
		} else {
			others = append(others, file)
		}
	}
	return append(flagged, others...)
}

// rule gives each finding its outcome. One that the answer passes over, or rules on both ways, is open.
func rule(call *review.Call, asked []*Finding) {
	var answer struct {
		Verdicts []struct{ ID, Verdict, Reason string }
	}
	answered := call.Decode(&answer)
	for i, f := range asked {
		f.Outcome = Open
		if !answered {
			f.Outcome = Unjudged
			continue
		}
		for _, v := range answer.Verdicts {
			if v.ID != label(i) {
				continue
			}
			f.Outcome, f.Why = Fixed, strings.TrimSpace(v.Reason)
			if v.Verdict != "fixed" {
				f.Outcome = Open
				break
			}
		}
	}
}
