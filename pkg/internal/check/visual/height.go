package visual

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"image"
	"sync"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

// pageLimit is how far down a page is captured, unless the viewport is taller. A model scales an image down to a fixed size,
// so each further screen costs detail in all the others.
const pageLimit = 4000

//go:embed scroll.js
var scrollScript string

// frame takes pictures of one page, from its top down to a limit.
type frame struct {
	view   viewport
	limit  int
	grown  bool // the window has been made tall enough for a panel that scrolls
	height int  // of the whole page, when it was last measured
}

func (f *frame) screenshot(tab context.Context) ([]byte, error) {
	type size struct{ Page, Hidden int }
	measured, err := chromedp.Run(tab, chromedp.Evaluate[size](fmt.Sprintf("(%s)(%d)", scrollScript, f.limit), chromedp.EvalAwaitPromise))
	if err != nil {
		return nil, err
	}
	f.height = measured.Page + measured.Hidden
	if measured.Hidden > 0 && !f.grown {
		f.grown = true
		if err := chromedp.Do(tab, chromedp.EmulateViewport(int64(f.view.Width), int64(min(f.height, f.limit)))); err != nil {
			return nil, err
		}
		return f.screenshot(tab)
	}
	height := min(measured.Page, f.limit)
	if height <= f.view.Height {
		return chromedp.Run(tab, chromedp.CaptureScreenshot())
	}
	taken, err := chromedp.Call(tab, page.CaptureScreenshot, page.CaptureScreenshotParams{
		CaptureBeyondViewport: new(true), Clip: &page.Viewport{Width: float64(f.view.Width), Height: float64(height), Scale: 1},
	})
	return taken.Data, err
}

// takeBoth returns both sides, down to the same limit. Two PNGs are used as given.
func (b *browser) takeBoth(ctx context.Context, sources map[string]source, view viewport) (map[string]*shot, error) {
	shots, limit := map[string]*shot{}, max(pageLimit, view.Height)
	for _, side := range []string{candidate, reference} {
		if !isPNG(sources[side].File) {
			continue
		}
		s, err := b.take(ctx, sources[side], view, limit)
		if err != nil {
			return nil, err
		}
		shots[side] = s
		if s.heightAt(view) <= view.Height { // it is a picture of one screen, and says nothing of what is below
			limit = view.Height
		}
	}
	if len(shots) == len(sources) {
		return shots, nil
	}
	ours, theirs := shots[candidate], shots[reference]
	var ourErr, theirErr error
	var wg sync.WaitGroup
	if ours == nil {
		wg.Go(func() { ours, ourErr = b.take(ctx, sources[candidate], view, limit) })
	}
	if theirs == nil {
		theirs, theirErr = b.take(ctx, sources[reference], view, limit)
	}
	wg.Wait()
	if err := cmp.Or(ourErr, theirErr); err != nil {
		return nil, err
	}
	ours.cut(view, limit)
	theirs.cut(view, limit)
	return map[string]*shot{candidate: ours, reference: theirs}, nil
}

// heightAt is the picture's height if it were as wide as the viewport, as a PNG exported at twice the size is not.
func (s *shot) heightAt(view viewport) int {
	return s.pixels.Rect.Dy() * view.Width / s.pixels.Rect.Dx()
}

// cut keeps the top of the picture, down to a height in the viewport's pixels.
func (s *shot) cut(view viewport, height int) {
	if s.heightAt(view) <= height {
		return
	}
	width := s.pixels.Rect.Dx()
	rows := max(1, height*width/view.Width)
	s.pixels = &image.RGBA{Pix: s.pixels.Pix[:rows*s.pixels.Stride], Stride: s.pixels.Stride, Rect: image.Rect(0, 0, width, rows)}
}

// shotNotes are the ways in which the two pictures are not the two whole pages.
func shotNotes(shots map[string]*shot, view viewport) (notes []string) {
	for side, s := range shots {
		for _, note := range s.notes {
			notes = append(notes, "the "+side+" "+note)
		}
		if judged := s.pixels.Rect.Dy(); judged < s.height {
			notes = append(notes, fmt.Sprintf("the %s was cut at %s: it is %d pixels tall, and only the top %d were judged", side, view.Name, s.height, judged))
		}
	}
	// Whole pages may well differ in length, but none is narrower or shorter than its viewport.
	a, b := shots[candidate].pixels.Rect.Size(), shots[reference].pixels.Rect.Size()
	if a.X != b.X || a.Y != b.Y && min(a.Y, b.Y) < view.Height {
		notes = append(notes, fmt.Sprintf(
			"the candidate is %d×%d and the reference %d×%d, which the critic can see; give the viewport the size of the PNG", a.X, a.Y, b.X, b.Y))
	}
	return notes
}
