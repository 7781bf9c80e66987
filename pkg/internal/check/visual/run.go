package visual

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/reviewer"
)

// Jobs is how many calls are made at once unless the user says otherwise: four pairs, each both ways.
const Jobs = 8

const enabledVariable = "DEEP_VISUAL_CRITIC_ENABLED"

// Options say how to judge.
type Options struct {
	Settings *config.Config
	Session  string    // Claude Code's id for it; empty outside one
	Out      string    // the run's own folder, if any, where the relay reviewer keeps its files
	Jobs     int       // zero for Jobs
	Began    time.Time // when the timeout started to run, if earlier than now
	Before   bool      // the map and lenses are read as they stood before the change, which so cannot call off its own check
}

// limit returns a context that ends with the timeout.
func (o Options) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithDeadlineCause(ctx, cmp.Or(o.Began, time.Now()).Add(o.Settings.Timeout),
		fmt.Errorf("timed out (timeout is %s); try again, or raise timeout with `blind-review config set`", o.Settings.Timeout))
}

func (o Options) desk() (*reviewer.Pool, error) {
	asker, err := reviewer.New(o.Settings, o.Out)
	return reviewer.NewPool(asker, o.Settings, cmp.Or(o.Jobs, Jobs)), err
}

// SwitchedOff returns the report of a critic that the environment has switched off, or nil.
func SwitchedOff() *Report {
	if value := strings.TrimSpace(os.Getenv(enabledVariable)); slices.Contains([]string{"0", "false", "no", "off"}, strings.ToLower(value)) {
		return skipped(enabledVariable + "=" + value)
	}
	return nil
}

// Run judges one round of each pair that the change touches. An error is a fault in the map, a
// lens or the settings, found before any work; whatever goes wrong later is in the report.
func Run(ctx context.Context, c *change.Change, o Options) (*Report, error) {
	if off := SwitchedOff(); off != nil {
		return off, nil
	}
	ctx, cancel := o.limit(ctx)
	defer cancel()
	r := &run{change: c, Options: o}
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
	Options
	change *change.Change
	trials []*trial
	bounds *bounds
	asker  *reviewer.Pool
	rounds *rounds
	relay  string // empty for any other reviewer
}

// trial is one pair on its way through a run. It is over once it has a state.
type trial struct {
	*Result
	lens  string
	round *round
	calls [][]*reviewer.Call // by viewport
}

func (t *trial) fail(err error) {
	t.State, t.Reason, t.err, t.Views = review.Failed, err.Error(), err, []View{}
	if errors.Is(err, reviewer.ErrWaiting) {
		t.State = review.Waiting
	}
}

// read returns the map or a lens.
func (r *run) read(ctx context.Context, name string) ([]byte, error) {
	f := r.change.File(name)
	if !r.Before || f == nil {
		return readOwn(r.change.Root, name)
	}
	if f.Skip == "" {
		return f.Base, nil
	}
	// A turn keeps no copy of prose or of ignored files, so the last commit is the nearest thing.
	if repo := (git.Repo{Dir: r.change.Root}); f.Skip != change.Link && r.change.HeadSHA != "" {
		blobs := repo.Blobs(ctx, change.MaxFile)
		defer blobs.Close()
		if data, _ := blobs.At(r.change.HeadSHA, name); data != nil {
			return data, nil
		}
	}
	return readOwn(r.change.Root, name)
}

// isOutput reports whether a run wrote the file, which then is no change to a page.
func (r *run) isOutput(file string) bool {
	if r.Out == "" {
		return false
	}
	rel, inside := change.Within(change.Real(r.Out), filepath.Join(r.change.Root, file))
	first, _, _ := strings.Cut(rel, "/")
	return inside && (slices.Contains([]string{"report.json", "report.html", "requests", "answers"}, first) || strings.HasPrefix(first, "tree-"))
}

func (r *run) admit(ctx context.Context) (err error) {
	if r.bounds, err = newBounds(r.change, r.Settings); err != nil {
		return err
	}
	for _, t := range r.trials {
		t.lens, err = loadLens(t.pair.Lens, func(name string) ([]byte, error) { return r.read(ctx, name) })
		if err := cmp.Or(err, r.bounds.admit(t.pair)); err != nil {
			return err
		}
	}
	if r.Settings.Reviewer == "relay" {
		r.relay = change.Real(r.Out)
	}
	r.asker, err = r.desk()
	return err
}

func (r *run) judge(ctx context.Context) *Report {
	report := &Report{SchemaVersion: 1}
	for _, t := range r.trials {
		report.Pairs = append(report.Pairs, t.Result)
	}
	var unlock func()
	var err error
	if r.rounds, unlock, err = openRounds(ctx, r.change.Root, r.Session, r.Settings.Timeout); err != nil {
		for _, t := range r.trials {
			t.fail(cmp.Or(context.Cause(ctx), err))
		}
		report.conclude()
		return report
	}
	defer unlock()

	r.prepare(ctx)
	for _, t := range r.trials {
		if t.State == "" {
			report.calls = append(report.calls, slices.Concat(t.calls...)...)
		}
	}
	r.asker.Ask(ctx, report.calls...)
	for _, c := range report.calls {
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
		if unsaved = append(unsaved, err); err == nil {
			report.Page = page
		}
	}
	if err := cmp.Or(r.rounds.save(), cmp.Or(unsaved...)); err != nil {
		report.Warnings = append(report.Warnings, fmt.Sprintf("the visual round could not be saved (%v); check that %s is writable", err, store.Path()))
	}
	return report
}

// prepare gives each trial its calls, unless an earlier result stands or its pages cannot be captured.
func (r *run) prepare(ctx context.Context) {
	// Outside git, or if it fails, the touched files are all that is known of a pair.
	var listed []string
	if git.IsTop(r.change.Root) {
		listed, _ = git.Repo{Dir: r.change.Root}.Unignored(ctx, ".")
	}
	b := newBrowser(ctx, r.Settings.Browser, r.bounds)
	defer func() { b.close() }()
	var wg sync.WaitGroup
	for _, t := range r.trials {
		wg.Go(func() {
			if err := r.prepareOne(ctx, b, t, listed); err != nil {
				t.fail(err)
			}
		})
	}
	wg.Wait()
	for _, t := range r.trials {
		if delete(r.rounds.Open, t.ID); t.State == "" && r.relay != "" {
			r.rounds.Open[t.ID] = t.round
		}
	}
}

func (r *run) prepareOne(ctx context.Context, b *browser, t *trial, listed []string) error {
	p := t.pair
	var files []string
	for _, file := range slices.Concat(listed, t.Touched) {
		if p.touches(file) && !r.isOutput(file) {
			files = append(files, filepath.Join(r.change.Root, file))
		}
	}
	if p.Candidate.File != "" {
		files = append(files, r.bounds.locate(p.Candidate.File))
	}
	now := digest([]any{p, t.lens}, files)
	sameReference := func(old *round) bool { return old != nil && old.Reference == digest(p.Reference, old.ReferenceFiles) }
	last, open := r.rounds.Judged[t.ID], r.rounds.Open[t.ID]
	if !sameReference(last) || last.Result == nil || len(last.Result.Views) == 0 {
		last = nil
	}
	switch {
	// Asking the same relay again would only read the same answers, and count them as a plateau.
	case last != nil && last.Files == now && (last.Result.Verdict == Pass || r.relay != "" && last.Relay == r.relay):
		touched := t.Touched
		*t.Result = *last.Result
		t.pair, t.Touched, t.Unchanged = p, touched, true
		return nil
	case sameReference(open) && open.Files == now && r.relay != "" && open.Relay == r.relay:
		if t.round = open; r.question(t) == nil {
			return nil
		}
	}
	t.round = &round{Number: 1, Files: now, Relay: r.relay}
	if err := r.shoot(ctx, b, t, last); err != nil {
		return err
	}
	return r.question(t)
}

// shoot captures both sides at every viewport, and draws them into the folders of the next round.
func (r *run) shoot(ctx context.Context, b *browser, t *trial, last *round) error {
	p := t.pair
	sources := map[string]source{reference: p.Reference, candidate: p.Candidate}
	var drawn []map[string][]byte
	for _, view := range p.Viewports {
		var ours, theirs *shot
		var ourErr, theirErr error
		var wg sync.WaitGroup
		wg.Go(func() { ours, ourErr = b.take(ctx, p.Candidate, view) })
		theirs, theirErr = b.take(ctx, p.Reference, view)
		wg.Wait()
		if err := cmp.Or(ourErr, theirErr); err != nil {
			return err
		}
		images := map[string][]byte{}
		for side, s := range map[string]*shot{candidate: ours, reference: theirs} {
			var err error
			if images[side], err = encode(s.pixels, sources[side].String()); err != nil {
				return err
			}
			for _, note := range s.notes {
				t.round.Notes = append(t.round.Notes, "the "+side+" "+note)
			}
		}
		if a, b := ours.pixels.Rect.Size(), theirs.pixels.Rect.Size(); a != b {
			t.round.Notes = append(t.round.Notes, fmt.Sprintf(
				"the candidate is %d×%d and the reference %d×%d, which the critic can see; give the viewport the size of the PNG", a.X, a.Y, b.X, b.Y))
		}
		if last != nil && p.Reference.URL != "" && !last.showed(view, theirs) {
			last = nil
		}
		drawn, t.round.ReferenceFiles = append(drawn, images), append(t.round.ReferenceFiles, theirs.files...)
	}
	if p.Reference.File != "" { // by the name in the map too, which may be a link
		t.round.ReferenceFiles = append(t.round.ReferenceFiles, r.bounds.locate(p.Reference.File))
	}
	t.round.Notes = slices.Compact(slices.Sorted(slices.Values(t.round.Notes)))
	t.round.Reference = digest(p.Reference, t.round.ReferenceFiles)
	if last != nil {
		t.round.Number = last.Number + 1
	}
	for i, view := range p.Viewports {
		if err := drawSides(r.rounds.folder(t.round.Number, p, view), drawn[i]); err != nil {
			return fmt.Errorf("cannot save the captures (%w); check that %s is writable", err, store.Path())
		}
	}
	return nil
}

// showed reports whether a served reference still looks as it did in this round, as far as can be told.
func (old *round) showed(view viewport, now *shot) bool {
	i := slices.IndexFunc(old.Result.Views, func(v View) bool { return v.viewport == view })
	if i < 0 {
		return true
	}
	data, _ := os.ReadFile(old.Result.Views[i].Images.Reference)
	then, err := decode(data, "")
	return err != nil || alike(then, now.pixels)
}

func (r *run) question(t *trial) error {
	t.calls, t.Notes = nil, t.round.Notes
	for _, view := range t.pair.Viewports {
		calls, err := questions(r.rounds.folder(t.round.Number, t.pair, view), t.lens)
		if err != nil {
			return fmt.Errorf("cannot read the captures back (%w); run the critic again", err)
		}
		t.calls = append(t.calls, calls)
	}
	return nil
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
	t.Verdict, t.Reason = decide(t.Winner, t.Round, worst.Score.Candidate, previous)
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
	return record(r.change.Root, t.ID, Score{t.JudgedAt, t.Round, worst.Score.Candidate, worst.Score.Reference, t.Winner, string(t.Verdict)})
}
