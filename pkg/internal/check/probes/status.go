package probes

import (
	"slices"

	"blind-review/pkg/internal/ledger/agenteval"
)

// Decide applies people's verdicts from the ledger: the one on the finding itself, or else the last on
// the same probe's finding on the same code in another run. A finding with neither keeps its status.
func (r Record) Decide() (warnings []string) {
	if len(r.findings()) == 0 {
		return nil
	}
	l, err := agenteval.Read()
	if err != nil {
		return []string{"verdicts were not read from the ledger: " + err.Error()}
	}
	byID, byCode := map[string]*agenteval.Verdict{}, map[string]*agenteval.Verdict{}
	for _, f := range l.Findings {
		if v := f.Decision; v != nil && !v.Auto {
			code := f.Bucket + f.Fingerprint
			if byID[f.ID] = v; f.Repo == r[0].Run.Repo && v.Verdict != agenteval.Duplicate && v.Beats(byCode[code]) {
				byCode[code] = v
			}
		}
	}
	for _, p := range r {
		for _, f := range p.Findings {
			v := byID[f.ID]
			if other := byCode[p.Name+f.Fingerprint]; v == nil && other != nil && !r.has(other.FindingID) {
				v = other
			}
			f.decide(v)
		}
	}
	return l.Warnings
}

func (f *Finding) decide(v *agenteval.Verdict) {
	switch {
	case v == nil:
	case v.Verdict == agenteval.NotUseful:
		f.Status = WontFix
	case v.Verdict == agenteval.FalsePositive:
		f.Status = FalsePositive
	case f.Status != Reconciled:
		f.Status = Open
	}
}

func (r Record) has(id string) bool {
	return slices.ContainsFunc(r.findings(), func(f *Finding) bool { return f.ID == id })
}
