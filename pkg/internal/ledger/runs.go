// Package ledger is what becomes of a review: it goes in the ledger and the pair log, and is kept for a
// while with what was sent and answered.
package ledger

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/ledger/agenteval"
	"blind-review/pkg/internal/report"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/reviewer"
)

const (
	keepFor  = 14 * 24 * time.Hour
	keepRuns = 200
)

// Exchange is a stored call.
type Exchange struct {
	Request reviewer.Request `json:"request"`
	Answer  json.RawMessage  `json:"answer,omitempty"`
	Error   string           `json:"error,omitempty"`
}

// save stores a review, and sweeps old ones. One of no change at all is not kept.
func save(r *review.Result) error {
	if r.State == review.Skipped && len(r.Accounts) == 0 {
		return nil
	}
	exchanges := []Exchange{}
	for _, c := range r.Calls {
		e := Exchange{Request: c.Request}
		if json.Valid(c.Answer.JSON) {
			e.Answer = c.Answer.JSON
		}
		if c.Err != nil {
			e.Error = c.Err.Error()
		}
		exchanges = append(exchanges, e)
	}
	sweep()
	dir := store.Path("runs", fmt.Sprintf("%013d-%s", time.Now().UnixMilli(), r.RunID))
	err := store.WriteJSON(filepath.Join(dir, "sent.json"), exchanges)
	if err == nil && len(r.Findings) > 0 {
		err = store.WriteJSON(filepath.Join(dir, "views.json"), report.Views(r))
	}
	if err == nil {
		err = store.WriteJSON(filepath.Join(dir, "report.json"), r)
	}
	if err != nil {
		return fmt.Errorf("the review could not be saved (%w); free some space, or check that %s is writable", err, store.Path())
	}
	return nil
}

func sweep() {
	store.Sweep(store.Path("runs"), keepFor)
	store.Sweep(store.Path("relay"), keepFor)
	store.Sweep(store.Path("spend"), 3*keepFor)
	store.Sweep(store.Path("tmp"), 24*time.Hour)
	dirs := newestFirst()
	for _, dir := range dirs[min(len(dirs), keepRuns-1):] {
		_ = os.RemoveAll(dir)
	}
}

func newestFirst() (dirs []string) {
	entries, _ := os.ReadDir(store.Path("runs"))
	for _, e := range slices.Backward(entries) {
		dirs = append(dirs, store.Path("runs", e.Name()))
	}
	return dirs
}

// ErrNone means that no review is stored.
var ErrNone = errors.New("no review is stored yet; run `blind-review review`, or let an agent finish a turn that changes code")

// Last returns the newest review of repo and its folder. If repo has none, it is the newest of any.
// A turn that only wrote docs does not hide the review before it.
func Last(repo string) (last *review.Result, dir string, err error) {
	for _, d := range newestFirst() {
		var r review.Result
		if store.ReadJSON(filepath.Join(d, "report.json"), &r) != nil {
			continue
		}
		if r.Repo == repo && !isTrivial(&r) {
			return &r, d, nil
		}
		if last == nil || last.Repo != repo && r.Repo == repo {
			last, dir = &r, d
		}
	}
	if last == nil {
		return nil, "", ErrNone
	}
	return last, dir, nil
}

func isTrivial(r *review.Result) bool {
	return r.State == review.Skipped && len(r.Accounts) > 0 &&
		!slices.ContainsFunc(r.Accounts, func(a change.Account) bool { return a.State != change.Exempt || !change.Rule(a.Reason).Obvious() })
}

// Sent returns the calls of the review stored in dir.
func Sent(dir string) (exchanges []Exchange, err error) {
	err = store.ReadJSON(filepath.Join(dir, "sent.json"), &exchanges)
	return exchanges, err
}

// Views returns the code around the findings of the review stored in dir, if that was kept.
func Views(dir string) (views map[string]report.View) {
	_ = store.ReadJSON(filepath.Join(dir, "views.json"), &views)
	return views
}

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
