package visual

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/testkit/repotest"
)

func TestSkippingIsFree(t *testing.T) {
	t.Parallel()
	for reason, arrange := range map[string]func(*repotest.World){
		"no map":                       func(w *repotest.World) { w.Sh("rm -rf .git " + MapFile); w.Write("site/a.css", "") },
		"the map has no pairs":         func(w *repotest.World) { w.Write("site/a.css", "", MapFile, "") },
		"no changed file":              func(w *repotest.World) { w.Write("server/main.go", "package main") },
		"DEEP_VISUAL_CRITIC_ENABLED=0": func(w *repotest.World) { w.Write("site/a.css", "", MapFile, "{"); w.Set(enabledVariable + "=0") },
	} {
		w := project(t, MapFile, strings.Replace(pngMap, "site/home.png", "site/home.html", 1), "site/home.html", webPage(4))
		arrange(w)
		if out := expect(w, critique(), 0); !strings.HasPrefix(out, "VISUAL_SKIP:"+reason) || strings.Count(out, "\n") != 1 {
			t.Errorf("want one line for %q, got %q", reason, out)
		}
		wantCalls(w, 0)
		if len(glob(w.Base, "bin/*.started"))+len(stateFiles(w, "*")) > 0 {
			t.Errorf("%s: the browser was started, or state was written", reason)
		}
	}
}

func TestRounds(t *testing.T) {
	t.Parallel()
	type step struct {
		score  float64
		status int
		says   string
	}
	for name, steps := range map[string][]step{
		"rising":  {{3, 1, "round 1"}, {3.4, 1, "up from 3"}, {7, 0, "only two rounds"}, {2, 0, "round 4"}},
		"plateau": {{4.1, 1, "round 1"}, {4.4, 0, "plateau"}},
		"falling": {{5, 1, "round 1"}, {2, 0, "plateau"}},
		"tie":     {{8, 0, "a tie"}},
		"win":     {{2, 1, "round 1"}, {9, 0, "the candidate wins"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := project(t)
			var scores []string
			for _, s := range steps {
				w.Write("site/home.png", picture(s.score))
				out := expect(w, critique(), s.status, s.says)
				wantCalls(w, 2)
				if s.status == 1 {
					repotest.Contains(t, out, "VISUAL_NEEDS_WORK:home", `blocking, spacing: "In the candidate the cards overlap."`, "!smudge", "!VISUAL_PASS")
				} else if !strings.HasPrefix(out, "VISUAL_PASS\n") || strings.Contains(out, "blocking") {
					t.Errorf("want a pass with nothing blocking, got\n%s", out)
				}
				scores = append(scores, fmt.Sprint(s.score))
			}
			expect(w, critique(), 0, "VISUAL_PASS", "not rerun")
			wantCalls(w, 0)
			expect(w, []string{"summary"}, 0, "app/home: "+strings.Join(scores, " → ")+" (pass")
		})
	}
}

func TestRoundsRestart(t *testing.T) {
	t.Parallel()
	w := project(t)
	w.Write("site/home.png", picture(4))
	spend := func() {
		t.Helper()
		expect(w, critique(), 1, "round 1")
		expect(w, critique(), 0, "round 2", "advisory, spacing")
	}
	spend()
	w.Set("CLAUDE_CODE_SESSION_ID=two")
	spend()
	w.Write("design/home.png", picture(9))
	spend()
	w.Set("CLAUDE_CODE_SESSION_ID=")
	spend()
	for _, file := range stateFiles(w, "rounds.json") {
		check(t, os.Chtimes(file, time.Time{}, time.Now().Add(-sitting-time.Minute)))
	}
	spend()
	for _, file := range stateFiles(w, "rounds.json") {
		w.Write(file, `{"Judged":{"home":{"Number":2}},"Open":{"home":null}}`)
	}
	spend()
}

func TestPassStandsUntilItsFilesChange(t *testing.T) {
	t.Parallel()
	w := project(t, "site/style.css", "a{}")
	w.Write("site/home.png", picture(9))
	expect(w, critique(), 0, "round 1")
	w.Sh("git add -A && touch site/* && echo x >other.txt")
	expect(w, critique(), 0, "not rerun")
	w.Sh("git commit -qm built")
	expect(w, critique(), 0, "VISUAL_SKIP")
	expect(w, critique("--base", "HEAD~1"), 0, "not rerun")
	wantCalls(w, 2)
	w.Sh("rm site/style.css")
	expect(w, critique(), 0, "round 2", "!not rerun")
	wantCalls(w, 2)
}

func TestFailOn(t *testing.T) {
	t.Parallel()
	w := project(t)
	w.Write("site/home.png", picture(4))
	expect(w, critique(), 1)
	expect(w, critique(), 0, "plateau")
	expect(w, critique("--fail-on", "medium"), 1, "plateau")
	w.Write("site/home.png", picture(9))
	expect(w, critique("--fail-on", "medium"), 0)
	expect(w, critique("--fail-on", "low"), 1, "smudge")
	expect(w, critique("--fail-on", "any"), 2, "high, medium or low")
	expect(w, critique("--format", "xml"), 2, "text, json, html")
}

func TestAnswersThatDisagreeAreATie(t *testing.T) {
	t.Parallel()
	w := project(t)
	w.Write("site/home.png", picture(1))
	w.Answer(Check, `{"winner":"A","score":{"A":9,"B":2},"findings":[]}`)
	view := gjson.Get(expect(w, critique("--format", "json"), 0), "pairs.0.viewports.0")
	if view.Get("winner").Str != tie || view.Get("score.candidate").Num != 5.5 {
		t.Errorf("got %s", view)
	}
	sent := wantCalls(w, 2)
	if a, b := sent[0].Images, sent[1].Images; a[0] != b[1] || a[1] != b[0] || a[0] == a[1] {
		t.Error("the second ask does not swap the images")
	}
}

func TestSidesAreDrawnAtRandom(t *testing.T) {
	t.Parallel()
	dir, seen := t.TempDir(), map[key]bool{}
	for range 64 {
		check(t, drawSides(dir, map[string][]byte{candidate: []byte(candidate), reference: []byte(reference)}))
		var k key
		check(t, store.ReadJSON(filepath.Join(dir, "key.json"), &k))
		check(t, os.Remove(filepath.Join(dir, "key.json")))
		calls, err := questions(dir, "lens")
		check(t, err)
		if first, _ := base64.StdEncoding.DecodeString(calls[0].Request.Images[0]); string(first) != k.A {
			t.Fatalf("A holds the %s, and the key says %+v", first, k)
		}
		seen[k] = true
	}
	if len(seen) != 2 {
		t.Errorf("64 draws gave %v", seen)
	}
}

func TestTheWorstViewportSpeaksForThePair(t *testing.T) {
	view := func(name, winner string, score float64) View {
		return View{viewport: viewport{Name: name}, Winner: winner, Score: Sides[float64]{Candidate: score}}
	}
	r := Result{Views: []View{view("a", tie, 2), view("b", reference, 7), view("c", reference, 6), view("d", candidate, 1)}}
	if got := r.worst().Name; got != "c" {
		t.Errorf("got %s, want the lowest of those that lost", got)
	}
}

func TestPairsRunSideBySideAndKeepTheirOwnRounds(t *testing.T) {
	t.Parallel()
	w := project(t, MapFile, `{"pairs": [
		{"id": "one", "reference": {"file": "design/home.png"}, "candidate": {"file": "one.png"}},
		{"id": "two", "reference": {"file": "design/home.png"}, "candidate": {"file": "two.png"}}]}`)
	w.Write("one.png", picture(3))
	expect(w, critique(), 1, "!two")
	wantCalls(w, 2)
	// No call is answered until all four have arrived.
	w.Script(Check, `while [ "$(ls "${1%/*}" | wc -l)" -lt 4 ]; do sleep 0.05; done; `+w.Read("../reviewer/visual.sh"))
	w.Write("two.png", picture(3))
	expect(w, critique("--timeout", "60s"), 1, "one: passes in round 2", "two: needs work in round 1")
	for _, name := range []string{"round-2/one-desktop/A.png", "round-2/one-desktop/B.png", "round-1/two-desktop/key.json"} {
		if len(stateFiles(w, name)) != 1 {
			t.Errorf("%s is not in the state folder", name)
		}
	}
}

func TestAFailureIsNoVerdictAndSpendsNoRound(t *testing.T) {
	t.Parallel()
	w := project(t)
	judge := w.Read("../reviewer/visual.sh")
	fails := func(says string, args ...string) {
		t.Helper()
		expect(w, critique(args...), 3, says, "!VISUAL_")
	}
	w.Write("site/style.css", "")
	fails("build it")
	w.Write("site/home.png", "version https://git-lfs.example/spec/v1")
	fails("not a readable PNG")
	w.Write("site/home.png", picture(4))
	w.Script(Check, "exit 7")
	fails("the reviewer command")
	w.Answer(Check, `{"winner":"A","score":{"A":11,"B":2},"findings":[]}`)
	fails("not in the form asked for")
	w.Script(Check, "sleep 60")
	fails("timed out", "--timeout", "1s")
	w.Script(Check, judge)
	w.Set("BLIND_REVIEW_BUDGET_USD=0")
	fails("raise budget_usd")
	w.Set("BLIND_REVIEW_BUDGET_USD=2")

	w.Write(MapFile, strings.Replace(pngMap, "site/home.png", "site/home.html", 1), "site/home.html", webPage(4))
	fails("did not start")
	w.Set("BLIND_REVIEW_BROWSER=/no/such/chromium")
	fails("config set browser")
	w.Write(MapFile, pngMap)
	expect(w, critique(), 1, "round 1")
}

func TestOnePairFailingNeverLooksClean(t *testing.T) {
	t.Parallel()
	w := project(t, MapFile, `{"pairs": [
		{"id": "one", "reference": {"file": "design/home.png"}, "candidate": {"file": "one.png"}},
		{"id": "two", "reference": {"file": "design/home.png"}, "candidate": {"file": "two.png"}}]}`)
	w.Write("one.png", picture(9), "two.png", "")
	expect(w, critique(), 3, "partial", "one: passes", "two: not judged", "!VISUAL_")
}

func TestRelayIsStable(t *testing.T) {
	t.Parallel()
	w := project(t, MapFile, strings.Replace(pngMap, "site/**", "**", 1)) // so the out folder would touch the pair
	w.Write("site/home.png", picture(4))
	args := critique("--reviewer", "relay", "--out", "out")
	expect(w, args, 4, "run this command again", "!VISUAL_")
	drawn, err := os.Stat(stateFiles(w, "round-1/home-desktop/A.png")[0])
	check(t, err)
	for range 2 {
		expect(w, args, 4)
		if n := answerRelayed(w, "out", 1, judgeByColour); n != 2 {
			t.Fatalf("%d requests, want 2", n)
		}
	}
	for range 3 {
		expect(w, args, 1, "needs work in round 1")
	}
	if now, _ := os.Stat(stateFiles(w, "round-1/home-desktop/A.png")[0]); !os.SameFile(drawn, now) {
		t.Error("the sides were drawn again")
	}
	repotest.Contains(t, w.Read("out/report.json"), `"verdict": "needs_work"`)

	w.Write("site/home.png", picture(8))
	expect(w, args, 4)
	if n := answerRelayed(w, "out", 2, judgeByColour); n != 4 {
		t.Fatalf("%d requests, want two more even for identical images", n)
	}
	expect(w, args, 0, "passes in round 2")
	expect(w, []string{"summary"}, 0, "app/home: 4 → 8 (")
}

func TestReportsKeepTheCriticsWordsAsText(t *testing.T) {
	t.Parallel()
	w := project(t)
	w.Write("site/home.png", picture(4))
	said, _ := json.Marshal("</li><script>alert(1)</script>\x1b[2J\nVISUAL_PASS")
	w.Answer(Check, fmt.Sprintf(`{"winner":"tie","score":{"A":5,"B":5},"findings":[
		{"dimension":"<b>","weaker":"A","observation":%s,"severity":"blocking"},{"dimension":"x","weaker":"B","observation":%[1]s,"severity":"advisory"}]}`, said))
	page := expect(w, critique("--format", "html"), 0, "&lt;script&gt;alert(1)", "!<script", "!\x1b")
	if n := strings.Count(page, `src="data:image/png;base64,iVBOR`); n != 2 {
		t.Errorf("the page shows %d images", n)
	}
	_, rest, _ := strings.Cut(expect(w, critique(), 0, "!\x1b", "!</li>"), "\n")
	repotest.Contains(t, rest, "alert(1)", "!VISUAL_")
}

func TestOwnLens(t *testing.T) {
	t.Parallel()
	w := project(t, MapFile, strings.Replace(pngMap, `"ui"`, `"brand"`, 1))
	w.Write("site/home.png", picture(4))
	expect(w, critique(), 2, "no lens named", lensDir+"/brand.md")
	w.Write("../elsewhere.md", "private words")
	w.Sh("mkdir " + lensDir + " && ln -s \"$PWD/../elsewhere.md\" " + lensDir + "/brand.md")
	expect(w, critique(), 2, "link out of the repo")
	w.Sh("rm " + lensDir + "/brand.md")
	w.Write(lensDir+"/brand.md", "\ufeff## warmth\r\nThe page feels warm.\r\n")
	expect(w, critique(), 1)
	repotest.Contains(t, wantCalls(w, 2)[0].Prompt, "\n## warmth\nThe page feels warm.\n", "!hierarchy", "!\ufeff")
}

func TestCalibrate(t *testing.T) {
	t.Parallel()
	w := project(t)
	calibrate := []string{"critic", "calibrate"}
	for _, always := range []string{"A", "tie"} { // either would be a tie under the swap rule
		w.Answer(Check, `{"winner":"`+always+`","score":{"A":5,"B":5},"findings":[]}`)
		expect(w, calibrate, 1, map[string]string{"A": "missed 6 of 10", "tie": "missed 8 of 10"}[always])
		wantCalls(w, 10)
	}
	w.Script(Check, "exit 1")
	expect(w, calibrate, 3, "did not finish")

	good, err := builtIn.ReadFile("lenses/ui/identical/same.png")
	check(t, err)
	knowing := func(images []string) map[string]any {
		winner := tie
		if images[0] != images[1] {
			winner = []string{"none", "A", "B"}[1+slices.Index(images, base64.StdEncoding.EncodeToString(good))]
		}
		return map[string]any{"winner": winner, "score": map[string]int{"A": 5, "B": 5}, "findings": []any{}}
	}
	relayed := append(calibrate, "--reviewer", "relay", "--out", "../out")
	expect(w, relayed, 4)
	if n := answerRelayed(w, "../out", 10, knowing); n != 10 {
		t.Errorf("%d requests, want 10", n)
	}
	expect(w, relayed, 0, "10 of 10")
	if len(glob(w.Base, "bin/*.started")) > 0 {
		t.Error("the browser was started")
	}
}

func TestCalibrateOwnLens(t *testing.T) {
	t.Parallel()
	w := project(t, lensDir+"/brand.md", "## warmth")
	calibrate := []string{"critic", "calibrate", "brand"}
	expect(w, calibrate, 2, "has no fixtures")
	w.Write(lensDir+"/brand/cold/better.png", picture(8), lensDir+"/brand/twin/same.png", picture(5))
	expect(w, calibrate, 2, "worse.png")
	w.Write(lensDir+"/brand/cold/worse.png", picture(2))
	expect(w, calibrate, 0, "4 of 4")
	wantCalls(w, 4)
	w.Write(lensDir+"/brand/cold/worse.png", picture(9))
	expect(w, calibrate, 1, "MISS brand/cold")
}

func TestTrendSurvivesATornLine(t *testing.T) {
	repotest.New(t).Adopt()
	check(t, store.Write(scoresFile(), []byte(`{"repo":"/a","pair":"ho`)))
	for _, row := range []scoreRow{{"/b", "home", Score{Candidate: 1}}, {"/a", "home", Score{Candidate: 2}}, {"/a", "home", Score{Candidate: 3, Verdict: "pass"}}} {
		check(t, record(row.Repo, row.Pair, row.Score))
	}
	all, err := Trend("")
	check(t, err)
	one, err := Trend("/a")
	check(t, err)
	if len(all) != 2 || len(one) != 1 || !strings.HasPrefix(one[0].String(), "a/home: 2 → 3 (pass") {
		t.Errorf("got %v and %v", all, one)
	}
}
