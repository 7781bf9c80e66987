package probes

import "blind-review/pkg/internal/review"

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
