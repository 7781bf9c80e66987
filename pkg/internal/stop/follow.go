package stop

import (
	"bytes"
	"slices"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/source"
	"blind-review/pkg/internal/turn"
)

// follow looks at what a reviewed change did about the kept findings. One that is fixed is forgotten, so that it blocks if it
// comes back. One that was answered with a comment alone stays, and the user is told once, unless they have dismissed it.
func (t *turnEnd) follow(result *review.Result, work *turn.Work) {
	if result.Set == nil {
		return
	}
	var still []turn.Reported
	var argued []string
	for _, r := range t.reported {
		file := result.Set.File(r.Path)
		if r.Root != result.Repo || file == nil {
			still = append(still, r)
			continue
		}
		if r.Side == "+" {
			r.Line = lineIn(file.New, r)
		}
		if wasFixed(r, file, result, work) {
			continue
		}
		if !r.Argued && !r.Undelivered && !r.NotCode && file.OnlyArgues(r.Line) && !t.dismissed()[r.ID] {
			r.Argued, argued = true, append(argued, t.place(r.Root, findingOf(r)))
		}
		still = append(still, r)
	}
	t.reported = still
	if len(argued) > 0 {
		t.reply.Tell("still open: %s. The agent changed only a comment there, not the code; see `/blind-review last`.", list(argued))
	}
}

// wasFixed reports whether a kept finding in a changed file has been fixed, by this change or before it.
func wasFixed(r turn.Reported, file *source.File, result *review.Result, work *turn.Work) bool {
	// The earlier side of a carried file may be from before the finding, and then says nothing of it.
	isNew := !work.Carried(r.Path)
	if r.Side == "-" {
		return isNew && (file.ChangesCode() || r.NotCode)
	}
	if r.Line == 0 || isNew && (lineIn(file.Old, r) == 0 || isPutBack(r, file)) {
		return true
	}
	// A fix may leave the line alone, as a guard above it does.
	reviewed := slices.Contains(result.Accounts, change.Account{Path: r.Path, State: change.Reviewed})
	raisedAgain := slices.ContainsFunc(result.Findings, func(f review.Finding) bool { return f.Fingerprint == r.Fingerprint })
	return isNew && reviewed && !raisedAgain && !r.Undelivered && file.ChangesAround(r.Line)
}

// isPutBack reports whether the change returns a finding's surroundings to what they were when it was found.
// It then undoes a fix that no review saw, such as a guard of the user's.
func isPutBack(r turn.Reported, file *source.File) bool {
	if r.NotCode || !file.ChangesAround(r.Line) {
		return false
	}
	asFound := func(text *source.Text) bool {
		return text.Anchor(lineIn(text, r)).Store(r.Path, r.Side).Above == r.Above
	}
	return store.Sum(file.Head) == r.FileSum || asFound(file.New) && !asFound(file.Old)
}

// dropUndone takes out the findings about edits that were undone while a background review ran.
func dropUndone(result *review.Result, work *turn.Work) {
	undone := func(f change.File) bool {
		now, skip := change.ReadWithin(result.Repo, f.Path)
		return skip == "" && f.Skip == "" && !work.Elsewhere(f.Path) && bytes.Equal(now, f.Base)
	}
	if len(result.Findings) == 0 {
		return
	}
	allUndone := !slices.ContainsFunc(work.Change.Files, func(f change.File) bool { return !undone(f) })
	result.Findings = slices.DeleteFunc(result.Findings, func(f review.Finding) bool {
		file := work.Change.File(f.Path)
		if file == nil || f.Text == nil || work.Elsewhere(f.Path) {
			return allUndone
		}
		now, _ := change.ReadWithin(result.Repo, f.Path)
		if bytes.Equal(now, file.Head) {
			return false
		}
		text, _ := source.Read(f.Path, now)
		if f.Side == "-" { // the line is back
			same := f.Text.Anchor(f.Line).SameCode
			return undone(*file) || text.Count(same) > f.After.Count(same)
		}
		return undone(*file) || lineIn(text, toReport(result, f)) == 0
	})
}
