package bench

import (
	"encoding/json"
	"testing"

	"blind-review/pkg/internal/bench/corpus"
	"blind-review/pkg/internal/review"
)

func TestScoresByPosition(t *testing.T) {
	trap := func(id, kind string, line int) corpus.Trap {
		return corpus.Trap{ID: id, Kind: kind, Path: "a", Anchors: []corpus.Anchor{{Side: "+", Line: line}}, ContextRequired: id == "far"}
	}
	c := &Case{Case: corpus.Case{Traps: []corpus.Trap{trap("near", bug, 10), trap("far", bug, 20), trap("fine", safe, 30)}}}
	at := func(path, side string, line int, severity review.Severity) finding {
		return finding{Finding: review.Finding{Path: path, Side: side, Line: line, Severity: severity}}
	}
	var trials []*trial
	for _, findings := range [][]finding{
		{at("a", "+", 9, review.Low), at("a", "+", 20, review.High), at("a", "+", 30, review.Low)},
		{at("a", "+", 9, review.High), at("a", "+", 22, review.High), at("a", "+", 31, review.Medium)},
		{at("a", "+", 11, review.High), at("a", "-", 20, review.High), at("b", "+", 20, review.High)},
	} {
		trials = append(trials, &trial{Case: c, results: []*armResult{{findings: findings, files: []string{"a", "b", "c"}, client: &client{}}}})
	}
	// Overlap: a has (1/5 + 0 + 0)/3, b has (1 + 0 + 0)/3, and c, never flagged, has 1.
	got, _ := json.Marshal(view{}.scores(trials))
	same(t, `{"recall":1.0,"context_required_recall":0.333,"safe_false_alarm":0.333,"extra_findings_per_run":1.333,`+
		`"trap_stability":0.333,"finding_jaccard":0.467,"input_identical":true}`, string(got))
	same(t, Rate{Hits: 4, N: 6, Low: 0.3, High: 0.903}, view{}.rates(trials, byPosition).Recall)

	trials[0].results[0].inputs = []string{"another"}
	same(t, false, view{}.scores(trials).InputIdentical)
	same(t, (*Share)(nil), view{}.scores(trials[:1]).Jaccard)
	same(t, Scores{InputIdentical: true}, view{}.scores(nil))
}

func TestTellsAreRemoved(t *testing.T) {
	c := &Case{Case: corpus.Case{Base: map[string]string{"web/routes.py": ""}, Head: map[string]string{"pay.py": "# a comment\nx = 1\n"}}}
	for text, want := range map[string]string{
		"The comment says callers check, but web/routes.py:12 passes raw input.":        "but the project passes raw input.",
		"It divides by zero (see the README) on an empty list. I cannot see who calls.": "It divides by zero on an empty list.",
		"f01.py breaks the documented limit.":                                           "the file breaks the limit.",
		"The docstring is wrong.":                                                       "The … is wrong.",
		"Only the last of the signatures the docs allow is ever checked here. Bad.":     "Only the last of the signatures the … allow is ever checked here. Bad.",
		"Spaces are stripped, so f(a, b) fails: 1.5 < 2.":                               "Spaces are stripped, so f(a, b) fails: 1.5 < 2.",
	} {
		same(t, want, newScrubber(c).clean(text, 600))
	}
	c.Head["pay.py"] = "def save(comment): pass\n"
	same(t, "Comments are lost, always.", newScrubber(c).clean("Comments are lost, always.", 600))
}
