package stop

import (
	"context"
	"fmt"
	"slices"

	"blind-review/pkg/internal/app"
	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/check/recheck"
	"blind-review/pkg/internal/ledger/agenteval"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/turn"
)

// recheckAll handles the Stop that answers our block, which gave the findings with these ids. Work in a root that had
// none of them, such as the answer to a suggestion, gets a full review. Work from before the block stays pending.
func (t *turnEnd) recheckAll(ctx context.Context, pending []*turn.Work, given []string) {
	var roots []string
	byRoot := map[string][]*recheck.Finding{}
	for _, r := range t.reported {
		if !slices.Contains(given, r.ID) || t.dismissed()[r.ID] {
			continue
		}
		if byRoot[r.Root] == nil {
			roots = append(roots, r.Root)
		}
		byRoot[r.Root] = append(byRoot[r.Root], &recheck.Finding{Finding: findingOf(r), LineCode: r.LineCode, NotCode: r.NotCode})
	}
	for _, root := range roots {
		if i := slices.IndexFunc(pending, func(w *turn.Work) bool { return w.Change.Root == root }); i >= 0 {
			t.recheck(ctx, pending[i], byRoot[root])
		} else {
			t.tellOutcomes(root, byRoot[root], false)
		}
	}
	for _, work := range pending {
		if byRoot[work.Change.Root] == nil && (hasLatest(work) || work.Unsure) {
			t.review(ctx, work)
		}
	}
}

// recheck has one call made over what the agent wrote in one root since the block.
func (t *turnEnd) recheck(ctx context.Context, work *turn.Work, findings []*recheck.Finding) {
	a := t.run(ctx, app.Job{Change: work.Latest, Checks: []*review.Check{recheck.Check(findings)}})
	if ctx.Err() != nil {
		return
	}
	if a == nil {
		t.keep(work, nil)
		return
	}
	result := a.result
	if result.Set == nil && hasLatest(work) { // the check did not run
		for _, f := range findings {
			f.Outcome = recheck.Unjudged
		}
	}
	carryUnseen(result)
	t.tellOutcomes(result.Repo, findings, result.Set != nil && len(result.Set.WordsOnly) > 0)
	if len(result.Calls) > 0 {
		recordRecheck(a, findings)
	}
	t.gate(result, a.Settings)
	if result.Unfinished && hasLatest(work) {
		t.reply.Tell("the recheck did not finish: %s.", result.Reason)
	}
	t.tellCarried(result)
	t.tellNamed(result, work)
	t.tellWarnings(a)

	// Only the check that took the pictures can tell whether the edit mended them.
	onPictures := slices.ContainsFunc(findings, func(f *recheck.Finding) bool { return len(f.Images) > 0 })
	tries := carriedAsItWas(work, result)
	for _, f := range work.Change.Files {
		if work.Earlier(f.Path) || onPictures {
			tries[f.Path] = work.Tries(f.Path)
		}
	}
	t.keep(work, tries)
}

// carryUnseen leaves for a full review each file that one could read, and the recheck did not.
func carryUnseen(r *review.Result) {
	if r.Set == nil {
		return
	}
	listed := map[string]bool{}
	for _, f := range r.Set.Listed() {
		listed[f.Path], listed[f.BasePath] = true, true
	}
	for i, account := range r.Accounts {
		if listed[account.Path] && account.State != change.Reviewed && account.State != change.Carried {
			r.Accounts[i] = change.Account{Path: account.Path, State: change.Carried, Reason: "the recheck could not see its change"}
		}
	}
}

// recordRecheck logs the verdicts. The findings that are not fixed are kept with the new ones, so that `last` still shows them.
func recordRecheck(a *attempt, findings []*recheck.Finding) {
	fresh := len(a.result.Findings)
	var verdicts []agenteval.Recheck
	for _, f := range findings {
		if f.Outcome == recheck.Fixed || f.Outcome == recheck.Open {
			verdicts = append(verdicts, agenteval.Recheck{FindingID: f.ID, Fixed: f.Outcome == recheck.Fixed, Reason: inert.Cut(f.Why, 1000)})
		}
		if f.Outcome == recheck.Open && f.Why != "" {
			f.Reason = "Still open after the agent's edit: " + inert.Cut(f.Why, 1000)
		}
		if f.Outcome != recheck.Fixed {
			a.result.Findings = append(a.result.Findings, f.Finding)
		}
	}
	record(a.Job, a.result, verdicts...)
	a.result.Findings = a.result.Findings[:fresh]
}

// tellOutcomes says what became of each finding, and forgets the fixed ones, so that they block if they come back.
func (t *turnEnd) tellOutcomes(root string, findings []*recheck.Finding, commentsChanged bool) {
	var fixed, open, standing, untrue, unjudged []string
	for _, f := range findings {
		i := slices.IndexFunc(t.reported, func(r turn.Reported) bool { return r.ID == f.ID })
		kept := &t.reported[i]
		if line := lineNow(*kept); line > 0 {
			kept.Line, f.Line = line, line
		}
		kept.Argued = kept.Argued || commentsChanged
		place := t.place(root, f.Finding)
		switch {
		case f.Outcome == recheck.Fixed:
			fixed = append(fixed, place)
			t.reported = slices.Delete(t.reported, i, i+1)
		case f.Outcome == recheck.Unjudged:
			unjudged = append(unjudged, place)
		case isAgainstClosing(f.Finding): // the agent may have taken its words back, which is no change to the code
			untrue = append(untrue, fmt.Sprintf("%s (%s)", inert.Quote(f.Against.Quote, 140), place))
		case f.Outcome == recheck.Stands:
			standing = append(standing, place)
		case f.Why != "":
			open = append(open, place+" "+inert.Quote(f.Why, 200))
		default:
			open = append(open, place)
		}
	}
	why := "The agent did not change that code"
	if commentsChanged {
		why = "The agent changed comments, not that code"
	}
	verb := "the finding stands"
	if len(standing) > 1 {
		verb = "the findings stand"
	}
	t.tellList(fixed, "the agent fixed %s.")
	t.tellList(open, "still open: %s.")
	t.tellList(standing, "still open: %s. "+why+", so "+verb+"; see `/blind-review last`.")
	t.tellList(untrue, "the code still does not bear out what the agent said before: %s.")
	t.tellList(unjudged, "not rechecked, so perhaps not fixed: %s.")
}
