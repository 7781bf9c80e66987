package visual

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/draw"
	"image/png"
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
		if r.relay != "" && last.Relay == r.relay {
			// The answers are read again, though not scored, as a relayed run takes its id from them.
			t.round = last
			if r.question(t) != nil {
				t.calls = nil
			}
		}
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
		shots, err := b.takeBoth(ctx, sources, view)
		if err != nil {
			return err
		}
		images, err := encodeBoth(shots, sources, view)
		if err != nil {
			return err
		}
		t.round.Notes = append(t.round.Notes, shotNotes(shots, view)...)
		theirs := shots[reference]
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

// maxImage is the largest file that stays, in base64, under the 5 MB that the Claude API takes.
const maxImage = 5 << 20 * 3 / 4

// decode keeps a PNG's pixels and nothing else. What is transparent shows white, as on a page.
func decode(data []byte, name string) (*image.RGBA, error) {
	size, err := png.DecodeConfig(bytes.NewReader(data))
	if err == nil && max(size.Width, size.Height) > maxSide {
		return nil, fmt.Errorf("%s is %d×%d, more than a model takes; export it with no side over %d pixels", name, size.Width, size.Height, maxSide)
	}
	var given image.Image
	if err == nil {
		given, err = png.Decode(bytes.NewReader(data))
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a readable PNG (%w); export it again, or fetch it if Git LFS holds it", name, err)
	}
	pixels := image.NewRGBA(given.Bounds())
	draw.Draw(pixels, pixels.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(pixels, pixels.Rect, given, image.Point{}, draw.Over)
	return pixels, nil
}

// encode writes both sides the same way, so that the files differ only where the pictures do.
func encode(pixels *image.RGBA, name string) ([]byte, error) {
	var buf bytes.Buffer
	if err := png.Encode(&buf, pixels); err != nil {
		return nil, err
	}
	if buf.Len() > maxImage {
		return nil, fmt.Errorf("%s makes a PNG of %.1f MB, more than a model takes; use a smaller image or viewport", name, float64(buf.Len())/(1<<20))
	}
	return buf.Bytes(), nil
}

// encodeBoth shortens both sides while either is too large for a model, though never to less than the viewport.
func encodeBoth(shots map[string]*shot, sources map[string]source, view viewport) (map[string][]byte, error) {
	images := map[string][]byte{}
	for _, side := range []string{candidate, reference} {
		data, err := encode(shots[side].pixels, sources[side].String())
		height := shots[side].heightAt(view)
		if err != nil && height <= view.Height {
			return nil, err
		}
		if err != nil {
			for _, s := range shots {
				s.cut(view, max(view.Height, height*3/4))
			}
			return encodeBoth(shots, sources, view)
		}
		images[side] = data
	}
	return images, nil
}

func isBlank(pixels *image.RGBA) bool {
	return bytes.Equal(pixels.Pix[4:], pixels.Pix[:len(pixels.Pix)-4])
}

// alike lets one pixel in a thousand differ, which is about what a clock on the page changes.
func alike(a, b *image.RGBA) bool {
	if a.Rect != b.Rect {
		return false
	}
	differ := 0
	for i := 0; i < len(a.Pix); i += 4 {
		if [4]byte(a.Pix[i:]) != [4]byte(b.Pix[i:]) {
			differ++
		}
	}
	return differ*1000 <= len(a.Pix)/4
}
