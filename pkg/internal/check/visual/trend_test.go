package visual

import "testing"

func TestAScoreOutlivesATornLine(t *testing.T) {
	w := project(t)
	w.Adopt()
	check(t, record(Score{Repo: w.Dir, Pair: "home", Candidate: 4}))
	w.Write(scoresFile(), w.Read(scoresFile())+`{"repo": "to`)
	check(t, record(Score{Repo: w.Dir, Pair: "home", Candidate: 6}))
	trend, err := Trend()
	check(t, err)
	if len(trend) != 1 || len(trend[0]) != 2 || trend[0][1].Candidate != 6 {
		t.Errorf("got %+v", trend)
	}
}
