// Package visual judges a built page against its design by blind A/B. The model is sent two
// anonymous images and a lens; the key to which is which is opened only after it has answered.
package visual

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"os"
	"slices"
	"strings"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/review"
)

const (
	checkName       = "visual" // also that of its pass, and of its findings' bucket
	enabledVariable = "DEEP_VISUAL_CRITIC_ENABLED"
)

//go:embed prompts/critic.md
var systemPrompt string

var critic = &review.Pass{Name: checkName, System: systemPrompt}

// Check judges one round of each pair of pages that the change touches. What needs work becomes findings, and the rest notes.
var Check = Reporting(func(*Report) {})

// Reporting is Check that also hands over its own report.
func Reporting(to func(*Report)) *review.Check {
	return &review.Check{Name: checkName, Doc: "judge built pages against their designs", Run: func(ctx context.Context, r *review.Review) error {
		if r.DryRun {
			r.Warn("a dry run captures no page, so the visual check's requests are not shown")
			return nil
		}
		report, err := judgePairs(ctx, r)
		if err != nil {
			return err
		}
		if report.Verdict == NeedsWork && r.Change.Origin == change.Turn && r.Settings.Mode == config.Sidecar {
			r.Warn(report.Summary)
		}
		report.addTo(r)
		to(report)
		return nil
	}}
}

func (r *Report) addTo(to *review.Review) {
	work := make([]review.Work, len(r.Pairs))
	for i, p := range r.Pairs {
		work[i].Files = p.Touched
		if p.err != nil {
			work[i].Err = fmt.Errorf("the visual check failed: pair %s: %w", p.ID, p.err)
		}
	}
	to.Conclude(critic, work)
	to.Skip(critic, r.Summary)
	needsWork, _ := review.Gate{Threshold: review.High}.Split(r.Findings())
	to.Report(needsWork...)
	to.Warn(r.notes()...)
}

// SwitchedOff returns the report of a critic that the environment has switched off, or nil.
func SwitchedOff() *Report {
	if value := strings.TrimSpace(os.Getenv(enabledVariable)); slices.Contains([]string{"0", "false", "no", "off"}, strings.ToLower(value)) {
		return skipped(enabledVariable + "=" + value)
	}
	return nil
}

// perPair is how many of a pair's faults become findings, so that one page cannot crowd out the code's.
const perPair = 3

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
				Bucket: checkName, Path: MapFile, Side: "+", Line: p.pair.line, Code: p.pair.text, Severity: review.Low, Confidence: "medium",
				Category: checkName, Claim: claim, Passes: []string{checkName}, Verdict: review.Unverified,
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
