package review

import (
	"cmp"
	"slices"

	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/exhibit"
)

// accounts gives each changed file its fate. One that nothing has claimed is named, so that none can pass unseen.
func (r *Review) accounts() []change.Account {
	known := map[string]change.Account{}
	set := func(path string, fate change.Fate, reason string) {
		known[path] = change.Account{Path: path, State: fate, Reason: reason}
	}
	for path, rule := range r.Set.Exempt {
		set(path, change.Exempt, string(rule))
	}
	for _, f := range r.Set.Listed() {
		set(f.Path, change.Exempt, string(change.NoCheckApplies))
	}
	var unfinished []exhibit.Gap
	for _, o := range r.outcomes {
		for _, w := range o.work {
			for _, path := range w.Files {
				switch role := o.pass.Role; {
				case role == Advisory || role == FollowUp:
				case w.Err == nil:
					set(path, change.Reviewed, "")
				case role == Required || r.result.Unfinished:
					unfinished = append(unfinished, exhibit.Gap{Path: path, Reason: w.Err.Error(), Retry: true})
				}
			}
		}
	}
	for _, g := range slices.Concat(r.Set.Gaps, r.result.Unreviewed, unfinished) {
		if was := known[g.Path]; was.State != change.Carried && (was.State != change.Named || g.Retry) {
			known[g.Path] = accountFor(r.Change, g)
		}
	}
	for _, f := range slices.Concat(r.Set.Listed(), r.Set.Quiet) {
		if renamed := known[f.Path]; f.BasePath != "" {
			renamed.Path = f.BasePath
			known[f.BasePath] = renamed
		}
	}
	all := []change.Account{}
	for _, f := range r.Change.Files {
		all = append(all, cmp.Or(known[f.Path], change.Account{Path: f.Path, State: change.Named, Reason: "it was not reviewed"}))
	}
	return all
}

func accountFor(c *change.Change, g exhibit.Gap) change.Account {
	switch {
	case g.Skip == change.Binary && !g.Fault:
		return change.Account{Path: g.Path, State: change.Exempt, Reason: string(change.NotText)}
	case g.Retry && c.Origin == change.Turn:
		return change.Account{Path: g.Path, State: change.Carried, Reason: g.Reason}
	}
	return change.Account{Path: g.Path, State: change.Named, Reason: g.Reason, Standing: !g.Retry && !g.Fault && !g.Edit}
}

// Accounted returns the accounts with one fate.
func (r *Result) Accounted(fate change.Fate) []change.Account {
	return slices.DeleteFunc(slices.Clone(r.Accounts), func(a change.Account) bool { return a.State != fate })
}
