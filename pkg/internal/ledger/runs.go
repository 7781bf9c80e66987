// Package ledger is what becomes of a review: it goes in the ledger and the pair log, and is kept for a
// while with what was sent and answered.
package ledger

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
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
