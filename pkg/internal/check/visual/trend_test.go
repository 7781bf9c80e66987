package visual

import "testing"

func TestAScoreOutlivesATornLine(t *testing.T) {
	w := project(t)
	w.Adopt()
	check(t, record(w.Dir, "home", Score{Candidate: 4}))
	w.Write(scoresFile(), w.Read(scoresFile())+`{"repo": "to`)
	check(t, record(w.Dir, "home", Score{Candidate: 6}))
	trend, err := Trend(w.Dir)
	check(t, err)
	if len(trend) != 1 || len(trend[0].Scores) != 2 || trend[0].Scores[1].Candidate != 6 {
		t.Errorf("got %+v", trend)
	}
}
