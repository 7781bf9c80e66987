package stop

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/report"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/reviewer"
	"blind-review/pkg/internal/turn"
)

// maxTries is how many reviews may get no further with a file before it is named and let go.
// Without a limit, every later turn would wait for it and pay for it.
const maxTries = 2

// countTries returns the files that stay pending, with their tries. It turns the accounts of those that are let go to named.
func countTries(work *turn.Work, a *attempt) map[string]int {
	tries := carriedAsItWas(work, a.result)
	if a.fault != nil || a.failedWith(reviewer.ErrStanding) || a.failedWith(reviewer.ErrWaiting) {
		return tries // it is the user's move, and nobody waits or pays meanwhile
	}
	fruitless := fruitlessFor(work, a.result)
	for i, account := range a.result.Accounts {
		if account.State != change.Carried || !fruitless(account.Path) {
			continue
		}
		tries[account.Path]++
		if tries[account.Path] >= maxTries {
			delete(tries, account.Path)
			a.result.Accounts[i] = change.Account{Path: account.Path, State: change.Named, Reason: "let go after two tries; `/blind-review` tries again"}
		}
	}
	return tries
}

// carriedAsItWas returns the carried files, with no try added.
func carriedAsItWas(work *turn.Work, r *review.Result) map[string]int {
	tries := map[string]int{}
	for _, account := range r.Accounted(change.Carried) {
		tries[account.Path] = work.Tries(account.Path)
	}
	return tries
}

// fruitlessFor says whether a review got no further with a file that it carries. It did if a call about the file failed.
// A file that only did not fit is waiting for its turn, for as long as other files have theirs.
func fruitlessFor(work *turn.Work, r *review.Result) func(path string) bool {
	failed, sent := map[string]bool{}, map[string]bool{}
	for _, c := range r.Calls {
		for _, f := range c.Page.Files {
			for _, path := range []string{f.Path, f.BasePath} {
				sent[path] = true
				failed[path] = failed[path] || c.Err != nil && !errors.Is(c.Err, reviewer.ErrBudget)
			}
		}
	}
	var anyMoved, carriedMoved bool
	for _, account := range r.Accounts {
		if account.State == change.Reviewed || account.State == change.Named && sent[account.Path] || failed[account.Path] {
			anyMoved, carriedMoved = true, carriedMoved || work.Carried(account.Path)
		}
	}
	return func(path string) bool {
		// A file that is too long for any review is sent in part each time, beside whatever is new.
		return failed[path] || !anyMoved || work.Carried(path) && sent[path] && !carriedMoved
	}
}

// keep leaves these files pending, and ends the rest of the work. The findings are saved first, so that a kill loses neither.
func (t *turnEnd) keep(work *turn.Work, tries map[string]int) {
	t.saveReported()
	if err := work.Keep(tries); err != nil {
		t.reply.Tell("this change may be reviewed again: %v.", err)
	}
}

func (t *turnEnd) tellCarried(r *review.Result) {
	if carried := r.Accounted(change.Carried); len(carried) > 0 {
		t.reply.Tell("%s kept for the next review: %s.", report.Count(len(carried), "file"), t.paths(r, carried))
	}
}

// tellNamed names what no review will cover. A standing fact about a file is told once a session.
func (t *turnEnd) tellNamed(r *review.Result, work *turn.Work) {
	var named []string
	for _, account := range r.Accounted(change.Named) {
		path := t.path(r.Repo, account.Path)
		// One that is only counted has not been told.
		if len(named) >= maxListed || !account.Standing || t.session.FirstTime(path+"\x00"+account.Reason) {
			named = append(named, fmt.Sprintf("%s (%s)", inert.Line(path, 120), account.Reason))
		}
	}
	if len(named) > 0 {
		t.reply.Tell("not fully reviewed: %s.", list(named))
	}
	if work.Unsure {
		t.reply.Tell("partial review: the start of this turn was not recorded, so edits made by commands may be missed. Run `/blind-review` to review all uncommitted work.")
	}
}

// path is a file of some root as the user and the agent know it: in full, unless it is in the turn's own.
func (t *turnEnd) path(root, path string) string {
	if root == t.root {
		return path
	}
	return filepath.ToSlash(filepath.Join(root, path))
}

func (t *turnEnd) paths(r *review.Result, accounts []change.Account) string {
	var names []string
	for _, account := range accounts {
		names = append(names, inert.Line(t.path(r.Repo, account.Path), 120))
	}
	return list(names)
}

const maxListed = 4

// list gives the first few items, and counts the rest.
func list(items []string) string {
	if len(items) > maxListed {
		items = append(slices.Clone(items[:maxListed]), fmt.Sprintf("%d more", len(items)-maxListed))
	}
	return strings.Join(items, ", ")
}
