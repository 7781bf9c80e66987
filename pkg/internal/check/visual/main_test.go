package visual

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"testing"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/reviewer"
	"blind-review/pkg/internal/testkit/repotest"
)

// The test binary is also the reviewer. It has only the request to go on, and reads each image's
// score from the red of its first pixel, so a test that gets the right verdict has unblinded rightly.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "judge" {
		var r reviewer.Request
		if err := store.ReadJSON(os.Args[2], &r); err != nil {
			panic(err)
		}
		_ = json.NewEncoder(os.Stdout).Encode(judgeByColour(r.Images))
		return
	}
	m.Run()
}

func judgeByColour(images []string) map[string]any {
	score := map[string]float64{}
	for i, letter := range []string{"A", "B"} {
		data, _ := base64.StdEncoding.DecodeString(images[i])
		pixels, err := decode(data, letter)
		if err != nil {
			panic(err)
		}
		score[letter] = min(10, float64(pixels.Pix[0])/10)
	}
	winner, weaker, findings := tie, "", []any{}
	if score["A"] > score["B"] {
		winner, weaker = "A", "B"
	} else if score["B"] > score["A"] {
		winner, weaker = "B", "A"
	}
	if winner != tie {
		findings = []any{
			map[string]string{"dimension": "density", "weaker": weaker, "observation": "The footer is cramped.", "severity": "advisory"},
			map[string]string{"dimension": "spacing", "weaker": weaker, "observation": "In image " + weaker + " the cards overlap.", "severity": blocking},
			map[string]string{"dimension": "states", "weaker": winner, "observation": "The winner has a smudge.", "severity": blocking},
		}
	}
	return map[string]any{"winner": winner, "score": score, "findings": findings}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// picture is a PNG that the reviewer gives this score.
func picture(score float64) string {
	pixels := image.NewRGBA(image.Rect(0, 0, 40, 30))
	draw.Draw(pixels, pixels.Rect, image.NewUniform(color.RGBA{uint8(math.Round(score * 10)), 200, 200, 255}), image.Point{}, draw.Src)
	var buf bytes.Buffer
	_ = png.Encode(&buf, pixels)
	return buf.String()
}

// webPage is a page that the reviewer gives this score.
func webPage(score float64) string {
	return fmt.Sprintf(`<!doctype html><body style="background:rgb(%.0f,200,200)"><h1>Seed swap</h1>`, score*10)
}

const pngMap = `{"pairs": [
  {"id": "home", "lens": "ui", "paths": ["site/**"],
   "reference": {"file": "design/home.png"}, "candidate": {"file": "site/home.png"}}
]}`

// brokenBrowser leaves a mark beside itself, and fails.
const brokenBrowser = "#!/bin/sh\n: >\"$0.started\"\necho no display >&2\nexit 1\n"

// project is a repo with one pair of PNGs, of which the reference scores 8. Its browser leaves a
// mark if it is ever started.
func project(t *testing.T, files ...string) *repotest.World {
	t.Helper()
	w := repotest.Repo(t, append([]string{MapFile, pngMap, "design/home.png", picture(8)}, files...)...)
	self, err := os.Executable()
	check(t, err)
	w.Script(checkName, fmt.Sprintf(`exec '%s' judge "$1"`, self))
	w.Program("../bin/marker", brokenBrowser)
	w.Set("BLIND_REVIEW_BROWSER="+w.Path("../bin/marker"), "CLAUDE_CODE_SESSION_ID=one")
	return w
}

func chromium(t *testing.T) string {
	t.Helper()
	program, err := FindBrowser("")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("needs Chromium or Chrome on PATH")
	}
	check(t, err)
	return program
}

// expect runs the command line, and checks its exit status and output.
func expect(w *repotest.World, args []string, status int, parts ...string) string {
	w.T.Helper()
	o := w.CLI(args...)
	if o.Status != status {
		w.T.Fatalf("%q: exit status %d, want %d\n%s%s", args, o.Status, status, o.Stdout, o.Stderr)
	}
	repotest.Contains(w.T, o.Stdout+o.Stderr, parts...)
	return o.Stdout
}

func critique(args ...string) []string { return append([]string{"critic", "run"}, args...) }

func wantCalls(w *repotest.World, want int) []reviewer.Request {
	w.T.Helper()
	sent := w.Sent()[checkName]
	if len(sent) != want {
		w.T.Fatalf("the critic was asked %d times, want %d", len(sent), want)
	}
	return sent
}

func matching(elem ...string) []string {
	paths, _ := filepath.Glob(filepath.Join(elem...))
	return paths
}

func stateFiles(w *repotest.World, pattern string) []string {
	return matching(w.Home, ".local/share/blind-review/critic/sessions/*", pattern)
}
