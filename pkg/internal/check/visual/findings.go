package visual

import (
	"cmp"
	"fmt"
	"slices"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/review"
)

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
