package visual

import (
	"testing"
	"time"
)

func TestAScoreOutlivesATornLine(t *testing.T) {
	w := project(t)
	w.Adopt()
	check(t, record(Score{Repo: w.Dir, Pair: "home", Candidate: 4}))
	w.Write(scoresFile(), w.Read(scoresFile())+`{"repo": "to`)
	check(t, record(Score{Repo: w.Dir, Pair: "home", Candidate: 6}))
	trend, err := Trend(func(string, time.Time) bool { return true })
	check(t, err)
	if len(trend) != 1 || len(trend[0]) != 2 || trend[0][1].Candidate != 6 {
		t.Errorf("got %+v", trend)
	}
}
