package ledger

import (
	"cmp"
	"fmt"
	"slices"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/check/pair"
	"blind-review/pkg/internal/ledger/agenteval"
	"blind-review/pkg/internal/report"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/source"
)

type pairRecord struct {
	RunID           string            `json:"run_id"`
	RepetitionIndex int               `json:"repetition_index"`
	Repo            string            `json:"repo"`
	Base            string            `json:"base"`
	Target          string            `json:"target"`
	DiffHash        string            `json:"diff_hash"`
	ManifestRef     *string           `json:"strip_manifest_ref"`
	Notes           string            `json:"notes"`
	GraderBlinded   bool              `json:"grader_blinded"`
	BlindMode       string            `json:"blind_mode"`
	Models          map[string]string `json:"models"`
	Cost            map[string]int64  `json:"cost"`
	Traps           [0]struct{}       `json:"traps"`
	BlindFindings   []pairFinding     `json:"blind_findings"`
	ContextFindings []pairFinding     `json:"context_findings"`
	Buckets         agenteval.Buckets `json:"buckets"`
	State           review.State      `json:"state"` // reviewed only if both passes ran
}

// pairFinding has no trap and no grade, as nobody plants defects in a real change.
type pairFinding struct {
	FileLine      string  `json:"file_line"`
	Claim         string  `json:"claim"`
	MatchedTrapID *string `json:"matched_trap_id"`
	Verdict       *string `json:"verdict"`
	FindingID     string  `json:"finding_id"`
}

// SidecarLine is all that a whole review says in sidecar mode.
func SidecarLine(r *review.Result, done Recorded) string {
	b, logged := buckets(r), "logged"
	if !done.Logged {
		logged = "not logged"
	}
	line := fmt.Sprintf("blind-review sidecar: %d blind-only, %d divergence: %s", b.BlindOnly, b.Divergence, logged)
	others := slices.DeleteFunc(slices.Clone(r.Findings), func(f review.Finding) bool {
		return f.Dismissed || f.Bucket == pair.BlindOnly || f.Bucket == pair.Divergence
	})
	if len(others) == 0 {
		return line
	}
	return fmt.Sprintf("%s; %s (top severity: %s)", line, report.Count(len(others), "other finding"), others[0].Severity)
}

// WithPair is the checks with the pair among them, which sidecar mode is there to log.
func WithPair(checks []string) []string {
	if slices.Contains(checks, "pair") {
		return checks
	}
	return append([]string{"pair"}, checks...)
}

// buckets counts the pair's findings that are not dismissed.
func buckets(r *review.Result) (b agenteval.Buckets) {
	counts := map[string]*int{pair.Both: &b.Both, pair.BlindOnly: &b.BlindOnly, pair.ContextOnly: &b.ContextOnly, pair.Divergence: &b.Divergence}
	for _, f := range r.Findings {
		if n := counts[f.Bucket]; n != nil && !f.Dismissed {
			*n++
		}
	}
	return b
}

func logPair(r *review.Result) error {
	record := pairRecord{
		RunID: r.RunID, Repo: r.Repo, Base: r.Base, Target: r.Target, DiffHash: diffHash(r), Notes: r.Reason, BlindMode: mode(r),
		GraderBlinded: true, // the verifier is not told which pass made a claim
		Models:        map[string]string{}, Cost: map[string]int64{}, Buckets: buckets(r), State: r.State,
		BlindFindings: foundBy(r, pair.Blind), ContextFindings: foundBy(r, pair.Context),
	}
	for _, o := range r.Passes {
		if o.Name != pair.Blind && o.Name != pair.Context {
			continue
		}
		var models []string
		for _, c := range r.Calls {
			if c.Request.Pass == o.Name {
				models = append(models, c.Answer.Models...)
			}
		}
		record.Models[o.Name], record.Cost[o.Name+"_tokens"] = cmp.Or(agenteval.JoinModels(models), r.Model), o.Cost.Tokens()
		if o.State != review.Ran && record.State == review.Reviewed {
			record.State, record.Notes = review.Partial, fmt.Sprintf("the %s pass did not run: %s", o.Name, o.Reason)
		}
	}
	if len(record.Models) == 0 { // only other checks were asked for
		return nil
	}
	data, err := store.Marshal(record)
	if err != nil {
		return err
	}
	return agenteval.AppendPair(data, true)
}

func foundBy(r *review.Result, pass string) []pairFinding {
	found := []pairFinding{}
	for _, f := range r.Findings {
		if pair.IsBucket(f.Bucket) && !f.Dismissed && slices.Contains(f.Passes, pass) {
			found = append(found, pairFinding{FileLine: fmt.Sprintf("%s:%d", f.Path, f.Line), Claim: f.Claim, FindingID: f.ID})
		}
	}
	return found
}

// diffHash is the same for two reviews of the same change. It is no help in guessing a masked value.
func diffHash(r *review.Result) string {
	var sums []string
	if r.Set != nil {
		for _, f := range r.Set.Files {
			sums = append(sums, f.Path+"\x00"+store.Sum(source.Masked(f.Path, f.Base))+store.Sum(source.Masked(f.Path, f.Head)))
		}
	}
	slices.Sort(sums)
	return store.Sum(fmt.Sprint(sums))
}
