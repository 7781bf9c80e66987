package visual

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/testkit/repotest"
)

func pngOf(pixels image.Image) string {
	var buf bytes.Buffer
	_ = png.Encode(&buf, pixels)
	return buf.String()
}

func TestTheWholePageIsCaptured(t *testing.T) {
	t.Parallel()
	program := chromium(t)
	w := repotest.New(t)
	policy := access.NewPolicy(t.Context(), &change.Change{Root: w.Dir}, nil)
	b := newBrowser(t.Context(), program, newBounds(t.Context(), w.Dir, policy, &config.Config{}))
	t.Cleanup(func() { b.close() })

	const top = `<!doctype html><body style="margin:0">`
	long := func(height int, footer string) string {
		return fmt.Sprintf(`<div style="height:%dpx">Seed swap</div><footer style="height:100px;background:%s"></footer>`, height-100, footer)
	}
	w.Write("red.html", top+long(900, "red"), "blue.html", top+long(900, "blue"), "short.html", top+long(600, "blue"), "endless.html", top+long(9000, "red"),
		"hero.html", top+`<div style="height:100vh"></div>`+long(700, "red"),
		"panel.html", top+`<main style="height:100vh;overflow:auto">`+long(900, "red")+`</main>`,
		"reveal.html", top+long(900, "blue")+`<script>const footer = document.querySelector("footer");
			new IntersectionObserver(([e]) => { if (e.isIntersecting) footer.style.background = "red" }).observe(footer)</script>`,
		"screen.png", pngOf(image.NewGray(image.Rect(0, 0, 320, 200))), "double.png", pngOf(image.NewGray(image.Rect(0, 0, 640, 400))),
		"page.png", pngOf(image.NewGray(image.Rect(0, 0, 320, 800))), "endless.png", pngOf(image.NewGray(image.Rect(0, 0, 320, 5000))))

	red, blue, white := color.RGBA{255, 0, 0, 255}, color.RGBA{0, 0, 255, 255}, color.RGBA{255, 255, 255, 255}
	for _, c := range []struct {
		candidate, reference string
		heights              [2]int
		foot                 color.RGBA // the candidate's last pixel
		notes                []string
	}{
		{"red.html", "blue.html", [2]int{900, 900}, red, nil},
		{"blue.html", "short.html", [2]int{900, 600}, blue, nil},
		{"hero.html", "page.png", [2]int{900, 800}, red, nil},
		{"panel.html", "page.png", [2]int{900, 800}, red, nil},
		{"reveal.html", "page.png", [2]int{900, 800}, red, nil},
		{"endless.html", "endless.png", [2]int{4000, 4000}, white, []string{
			"the candidate was cut at small: it is 9000 pixels tall, and only the top 4000", "the reference was cut at small: it is 5000"}},
		{"red.html", "screen.png", [2]int{200, 200}, white, []string{"it is 900 pixels tall, and only the top 200", "!the reference"}},
		{"red.html", "double.png", [2]int{200, 400}, white, []string{"only the top 200", "the reference 640×400"}},
	} {
		shots, err := b.takeBoth(t.Context(), map[string]source{candidate: {File: c.candidate}, reference: {File: c.reference}}, small)
		check(t, err)
		ours := shots[candidate].pixels
		heights, foot := [2]int{ours.Rect.Dy(), shots[reference].pixels.Rect.Dy()}, ours.RGBAAt(small.Width-1, ours.Rect.Dy()-1)
		notes := strings.Join(shotNotes(shots, small), "\n")
		if heights != c.heights || foot != c.foot || c.notes == nil && notes != "" {
			t.Errorf("%s against %s: heights %v, last pixel %v, notes %q", c.candidate, c.reference, heights, foot, notes)
		}
		repotest.Contains(t, notes, c.notes...)
	}
}

func TestTheCriticIsSentWhatIsBelowTheFold(t *testing.T) {
	t.Parallel()
	program := chromium(t)
	below := func(footer string) string {
		return webPage(8) + `<div style="height:1200px"></div><h2>` + footer + `</h2><div style="height:5000px"></div>`
	}
	w := project(t, "design/home.html", below("Total: £12"),
		MapFile, `{"pairs": [{"id": "home", "reference": {"file": "design/home.html"}, "candidate": {"file": "home.html"}}]}`)
	w.Set("BLIND_REVIEW_BROWSER=" + program)
	w.Write("home.html", below("Total: £NaN"))
	expect(w, critique("--out", w.Path("../out")), 0, "the candidate was cut at desktop", "only the top 4000 were judged")
	if images := wantCalls(w, 2)[0].Images; images[0] == images[1] {
		t.Error("two pages that differ below the fold gave one picture")
	}
	if dir := os.Getenv("SCREENSHOTS"); dir != "" {
		w.Write(filepath.Join(dir, "critic.html"), w.Read("../out/report.html"))
	}
}

func TestAPageTooHeavyForAModelIsCutShorter(t *testing.T) {
	t.Parallel()
	view := viewport{"desktop", 1000, 800}
	noise := image.NewRGBA(image.Rect(0, 0, 1000, 1200))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	shots := map[string]*shot{candidate: {pixels: noise, height: 1200}, reference: {pixels: image.NewRGBA(noise.Rect), height: 1200}}
	images, err := encodeBoth(shots, nil, view)
	check(t, err)
	if len(images[candidate]) > maxImage || shots[candidate].pixels.Rect != shots[reference].pixels.Rect {
		t.Errorf("%d bytes, %v against %v", len(images[candidate]), shots[candidate].pixels.Rect, shots[reference].pixels.Rect)
	}
	repotest.Contains(t, strings.Join(shotNotes(shots, view), "\n"), "the candidate was cut at desktop: it is 1200 pixels tall, and only the top 900")
}
