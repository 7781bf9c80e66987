package visual

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/base/store"
)

// prepare gives each trial its calls, unless an earlier result stands or its pages cannot be captured.
func (r *run) prepare(ctx context.Context) {
	// Outside git, or if it fails, the touched files are all that is known of a pair.
	var listed []string
	if git.IsTop(r.Change.Root) {
		listed, _ = git.Repo{Dir: r.Change.Root}.Unignored(ctx, ".")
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
		delete(r.rounds.Open, t.ID)
		if t.State == "" && r.relay != "" {
			r.rounds.Open[t.ID] = t.round
		}
	}
}

func (r *run) prepareOne(ctx context.Context, b *browser, t *trial, listed []string) error {
	p := t.pair
	var files []string
	for _, file := range slices.Concat(listed, t.Touched) {
		if p.touches(file) && !r.isOutput(file) {
			files = append(files, filepath.Join(r.Change.Root, file))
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
		t.round = open
		if r.question(t) == nil {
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
		calls, err := questions(r.Review, r.rounds.folder(t.round.Number, t.pair, view), t.lens)
		if err != nil {
			return fmt.Errorf("cannot read the captures back (%w); run the critic again", err)
		}
		t.calls = append(t.calls, calls)
	}
	return nil
}
