package visual

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/testkit/repotest"
)

func TestSidesAreDrawnAtRandom(t *testing.T) {
	t.Parallel()
	dir, seen := t.TempDir(), map[key]bool{}
	for range 64 {
		check(t, drawSides(dir, map[string][]byte{candidate: []byte(candidate), reference: []byte(reference)}))
		var k key
		check(t, store.ReadJSON(filepath.Join(dir, "key.json"), &k))
		check(t, os.Remove(filepath.Join(dir, "key.json")))
		calls, err := questions(&review.Review{}, dir, "lens")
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

func TestTrendSurvivesATornLine(t *testing.T) {
	repotest.New(t).Adopt()
	check(t, store.Write(scoresFile(), []byte(`{"repo":"/a","pair":"ho`)))
	for _, s := range []Score{
		{Repo: "/b", Pair: "home", Candidate: 1}, {Repo: "/a", Pair: "home", Candidate: 2}, {Repo: "/a", Pair: "home", Candidate: 3, Verdict: Pass},
	} {
		check(t, record(s))
	}
	all, err := Trend(func(string, time.Time) bool { return true })
	check(t, err)
	if len(all) != 2 || !strings.HasPrefix(all[0].String(), "a/home: 2 → 3 (pass") {
		t.Errorf("got %v", all)
	}
}
