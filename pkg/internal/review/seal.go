package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/exhibit"
)

// FirstCalls are the calls that a run is known by: those that were planned from the change, if there are any.
// Of a mechanical run they are its units, as in its out folder.
func (r *Result) FirstCalls() (first []*Call) {
	for _, c := range r.Calls {
		if c.Page.Files != nil && (!r.Mechanical || c.Pass.Listing == exhibit.Units) {
			first = append(first, c)
		}
	}
	if first == nil && !r.Mechanical {
		return r.Calls
	}
	return first
}

// RunID is the id that the ledger's format derives for a run.
func RunID(repo, baseSHA, headSHA, inputSHA256 string, startedAt int64) string {
	return store.Key(fmt.Sprintf("%s|%s|%s|%s|%d", repo, baseSHA, headSHA, inputSHA256, startedAt))
}

// FindingID is the id that it derives for a finding.
func FindingID(runID, path, unitHash, side string, line int, claim string) string {
	return store.Key(fmt.Sprintf("%s|%s|%s|%s%d|%s", runID, path, unitHash, side, line, claim))
}

// seal stamps the result and gives it and its findings their ids. A relayed review takes its times
// from its files, so that running it again gives the same ids.
func (r *Result) seal() {
	r.FinishedAt = time.Now().UnixMilli()
	var asked, answered []int64
	for _, c := range r.Calls {
		if !c.Answer.Asked.IsZero() {
			asked = append(asked, c.Answer.Asked.UnixMilli())
			answered = append(answered, c.Answer.Answered.UnixMilli())
		}
	}
	if len(asked) > 0 {
		r.StartedAt = slices.Min(asked)
		r.FinishedAt = max(r.StartedAt, slices.Max(answered))
	}
	var inputs []string
	for _, c := range r.FirstCalls() {
		inputs = append(inputs, c.InputSHA256())
	}
	slices.Sort(inputs)
	r.InputSHA256 = store.Sum(strings.Join(inputs, "\n"))
	r.RunID = RunID(r.Repo, r.BaseSHA, r.HeadSHA, r.InputSHA256, r.StartedAt)
	for _, list := range [][]Finding{r.Findings, r.Refuted, r.Advisory} {
		for i := range list {
			f := &list[i]
			f.ID = cmp.Or(f.ID, FindingID(r.RunID, f.Path, f.unitHash, f.Side, f.Line, f.Claim))
		}
	}
}
