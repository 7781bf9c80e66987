package ledger

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/ledger/agenteval"
	"blind-review/pkg/internal/report"
	"blind-review/pkg/internal/review"
)

// ByID returns the review that has that id or holds that finding, and its folder. The start of an id is enough.
func ByID(id string) (r *review.Result, dir string, err error) {
	l, err := agenteval.Read()
	if err != nil {
		return nil, "", err
	}
	kept := keptReviews()
	runs := map[string]bool{}
	starts := func(whole string) bool {
		return id != "" && strings.HasPrefix(strings.ToLower(whole), strings.ToLower(id))
	}
	for runID := range kept {
		runs[runID] = starts(runID)
	}
	for _, run := range l.Runs {
		runs[run.ID] = starts(run.ID)
	}
	for _, f := range l.Findings {
		runs[f.RunID] = runs[f.RunID] || starts(f.ID)
	}
	maps.DeleteFunc(runs, func(_ string, matches bool) bool { return !matches })
	matches := slices.Collect(maps.Keys(runs))
	switch {
	case len(matches) == 0:
		return nil, "", fmt.Errorf("no review or finding has an id that starts with %.70q; `blind-review findings --status all` lists them", id)
	case len(matches) > 1:
		return nil, "", fmt.Errorf("id %q is ambiguous: it fits %d reviews; give more of it", id, len(matches))
	}
	stored := kept[matches[0]].read()
	if stored == nil {
		return nil, "", fmt.Errorf("review %.70s is no longer kept: only the last %d are, for %d days. `blind-review findings --status all` still lists its findings",
			matches[0], keepRuns, keepFor/(24*time.Hour))
	}
	return stored, kept[matches[0]].dir, nil
}

// keptReview is a stored review, which is read when it is first wanted.
type keptReview struct {
	dir    string
	result *review.Result
	views  map[string]report.View
}

type keptByRun map[string]*keptReview

func keptReviews() keptByRun {
	kept := keptByRun{}
	for _, dir := range slices.Backward(newestFirst()) {
		_, runID, _ := strings.Cut(filepath.Base(dir), "-")
		kept[runID] = &keptReview{dir: dir}
	}
	return kept
}

// read returns nil if the review is not there.
func (k *keptReview) read() *review.Result {
	if k == nil {
		return nil
	}
	if k.result == nil {
		_ = store.ReadJSON(filepath.Join(k.dir, "report.json"), &k.result)
		k.views = Views(k.dir)
	}
	return k.result
}

// finding is a logged finding in full, with the code around it, for as long as its review is kept.
func (kept keptByRun) finding(f *agenteval.Finding) (review.Finding, report.View) {
	if r := kept[f.RunID].read(); r != nil {
		if i := slices.IndexFunc(r.Findings, func(whole review.Finding) bool { return whole.ID == f.ID }); i >= 0 {
			return r.Findings[i], kept[f.RunID].views[f.ID]
		}
	}
	return logged(f), report.View{}
}
