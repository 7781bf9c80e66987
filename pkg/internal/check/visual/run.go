package visual

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/reviewer"
)

// judgePairs judges one round of each pair that the change touches. An error is a fault in the map, a
// lens or the settings, found before any work; whatever goes wrong later is in the report.
func judgePairs(ctx context.Context, rev *review.Review) (*Report, error) {
	if off := SwitchedOff(); off != nil {
		return off, nil
	}
	r, c := &run{Review: rev, bounds: newBounds(ctx, rev.Change.Root, rev.Policy, rev.Settings)}, rev.Change
	data, err := r.read(ctx, MapFile)
	if err != nil {
		return nil, err
	}
	if data == nil {
		return skipped("no map at " + MapFile), nil
	}
	pairs, err := parseMap(data)
	if err != nil {
		return nil, err
	}
	if len(pairs) == 0 {
		return skipped("the map has no pairs; write one with `blind-review critic add`"), nil
	}
	for _, p := range pairs {
		t := &trial{Result: &Result{ID: p.ID, pair: p, Views: []View{}}}
		for _, f := range c.Files {
			if p.touches(f.Path) && !r.isOutput(f.Path) {
				t.Touched = append(t.Touched, f.Path)
			}
		}
		if len(t.Touched) > 0 {
			r.trials = append(r.trials, t)
		}
	}
	if len(r.trials) == 0 {
		return r.withRedrawn(skipped("no changed file touches a pair"), pairs), nil
	}
	if c.Pinned() {
		report := skipped("pages are captured from the work tree, not from a commit; check it out and use --base")
		report.Warnings = []string{report.Summary}
		return report, nil
	}
	if err := r.admit(ctx); err != nil {
		return nil, err
	}
	return r.withRedrawn(r.judge(ctx), pairs), nil
}

type run struct {
	*review.Review
	trials []*trial
	bounds *bounds
	rounds *rounds
	relay  string // empty for any other reviewer
}

// trial is one pair on its way through a run. It is over once it has a state.
type trial struct {
	*Result
	lens  string
	round *round
	calls [][]*review.Call // by viewport
}

func (t *trial) fail(err error) {
	t.State, t.Reason, t.err, t.Views = review.Failed, err.Error(), err, []View{}
	if errors.Is(err, reviewer.ErrWaiting) {
		t.State = review.Waiting
	}
}

// read returns the map or a lens. A turn is judged by them as they stood before it, and so cannot call off its own check.
func (r *run) read(ctx context.Context, name string) ([]byte, error) {
	if f := r.Change.File(name); f != nil && r.Change.Origin == change.Turn {
		if data, _ := r.Change.Before(ctx, name); data != nil || f.Skip == "" {
			return data, nil
		}
	}
	return r.bounds.readOwn(name)
}

// isOutput reports whether a run wrote the file, which then is no change to a page.
func (r *run) isOutput(file string) bool {
	rel, inside := change.Within(change.Real(r.Out), filepath.Join(r.Change.Root, file))
	return r.Out != "" && inside && (rel == "report.html" || store.IsOutput(rel))
}

func (r *run) admit(ctx context.Context) (err error) {
	for _, t := range r.trials {
		t.lens, err = loadLens(t.pair.Lens, func(name string) ([]byte, error) { return r.read(ctx, name) })
		if err := cmp.Or(err, r.bounds.admit(t.pair)); err != nil {
			return err
		}
	}
	if r.Settings.Reviewer == "relay" {
		r.relay = change.Real(r.Out)
	}
	return nil
}

func (r *run) judge(ctx context.Context) *Report {
	report := &Report{SchemaVersion: 1}
	for _, t := range r.trials {
		report.Pairs = append(report.Pairs, t.Result)
	}
	rounds, unlock, err := openRounds(ctx, r.Change.Root, r.Session, r.Settings.Timeout)
	if err != nil {
		for _, t := range r.trials {
			t.fail(cmp.Or(context.Cause(ctx), err))
		}
		report.conclude()
		return report
	}
	defer unlock()
	r.rounds = rounds

	r.prepare(ctx)
	var calls []*review.Call
	for _, t := range r.trials {
		if t.State == "" || t.Unchanged {
			calls = append(calls, slices.Concat(t.calls...)...)
		}
	}
	r.Ask(ctx, calls...)
	for _, c := range calls {
		report.Cost.Add(c.Answer.Cost)
	}
	var unsaved []error
	for _, t := range r.trials {
		if t.State == "" {
			unsaved = append(unsaved, r.score(t))
		}
	}
	report.conclude()
	if slices.ContainsFunc(report.Pairs, func(p *Result) bool { return p.Verdict != "" }) {
		page := filepath.Join(r.rounds.dir, "report.html")
		err := report.saveHTML(page)
		unsaved = append(unsaved, err)
		if err == nil {
			report.Page = page
		}
	}
	if err := cmp.Or(r.rounds.save(), cmp.Or(unsaved...)); err != nil {
		report.Warnings = append(report.Warnings, fmt.Sprintf("the visual round could not be saved (%v); check that %s is writable", err, store.Path()))
	}
	return report
}

// score ends a trial. Only one with every answer in hand spends its round. The error is a failure to record it.
func (r *run) score(t *trial) error {
	for i, view := range t.pair.Viewports {
		v, err := unblind(r.rounds.folder(t.round.Number, t.pair, view), view, t.calls[i])
		if err != nil {
			t.fail(err)
			return nil
		}
		t.Views = append(t.Views, v)
	}
	worst, previous := t.worst(), 0.0
	if t.round.Number > 1 {
		previous = r.rounds.Judged[t.ID].Result.worst().Score.Candidate
	}
	t.State, t.Round, t.Winner, t.JudgedAt = review.Reviewed, t.round.Number, worst.Winner, time.Now().UnixMilli()
	t.Verdict, t.Reason = ruleOfRounds(t.Winner, t.Round, worst.Score.Candidate, previous)
	for _, v := range t.Views {
		for i := range v.Findings {
			if t.Verdict == Pass || v.Winner != reference {
				v.Findings[i].Severity = "advisory"
			}
		}
	}
	t.round.Result = t.Result
	r.rounds.Judged[t.ID] = t.round
	delete(r.rounds.Open, t.ID)
	return record(Score{r.Change.Root, t.ID, t.JudgedAt, t.Round, worst.Score.Candidate, worst.Score.Reference, t.Winner, t.Verdict})
}

// withRedrawn adds a warning if the turn changed a reference, as a copy of the page in its place
// would pass. An untouched pair counts too, since its next round is held against the new file.
func (r *run) withRedrawn(report *Report, pairs []*pair) *Report {
	if r.Change.Origin != change.Turn {
		return report
	}
	var ids, changed []string
	for _, p := range pairs {
		for _, file := range r.referenceFiles(p) {
			if rel, inside := change.Within(r.Change.Root, file); inside && r.Change.File(rel) != nil {
				ids, changed = append(ids, p.ID), append(changed, rel)
			}
		}
	}
	if len(ids) > 0 {
		report.Warnings = append(report.Warnings, fmt.Sprintf(
			"this turn changed the reference of %s (%s), and pages are judged against the new one; check that you meant it to.", few(ids), few(changed)))
	}
	return report
}

// referenceFiles are the file that the map names, where that leads, and what it loaded when last captured.
func (r *run) referenceFiles(p *pair) []string {
	if p.Reference.File == "" {
		return nil
	}
	named := r.bounds.locate(p.Reference.File)
	files := []string{filepath.Join(change.Real(filepath.Dir(named)), filepath.Base(named)), change.Real(named)}
	if r.rounds != nil && r.rounds.Judged[p.ID] != nil {
		return slices.Concat(files, r.rounds.Judged[p.ID].ReferenceFiles)
	}
	return files
}
