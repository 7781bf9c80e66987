package review_test

import (
	"context"
	"strings"
	"testing"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/check/pair"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/report"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/reviewer"
	"blind-review/pkg/internal/testkit/repotest"
)

type canned struct{ findings, verdicts string }

func (c canned) Ask(_ context.Context, r reviewer.Request) (reviewer.Answer, error) {
	if r.Pass == "verify" {
		return reviewer.Answer{JSON: []byte(c.verdicts)}, nil
	}
	return reviewer.Answer{JSON: []byte(c.findings)}, nil
}

// FuzzAnswers holds that no answer crashes a review, places a finding where there is no line,
// refutes one without code, or gets a control character or an overlong reason to the user.
func FuzzAnswers(f *testing.F) {
	w := repotest.New(f)
	w.Adopt()
	good := repotest.Finding("a.py", 2, "x = f(y)", "wrong \x1b[2J"+strings.Repeat("é", 5000))
	f.Add(good, `{"verdicts":[{"id":"c1","verdict":"refuted","reason":"r","same_as":"c2","proof":{"path":"a.py","line":2,"quote":"f(y)"}}]}`)
	f.Add(good, `{"verdicts":[{"id":"c2","verdict":"confirmed","reason":"r","comment":{"path":"a.py","line":1e30,"quote":"safe"}}]}`)
	f.Add(strings.Replace(good, `"line":2`, `"line":2.0`, 1), `{"verdicts":null}`)
	f.Add(`{"findings":[{"path":"a.py"`, "No.")
	f.Add(`{"findings":[],"Findings":[{"path":"a.py","side":"?","line":1,"claim":"c","severity":"\u001b"}]}`, `{"verdicts":[]}`)
	f.Fuzz(func(t *testing.T, findings, verdicts string) {
		c := &change.Change{Root: w.Dir, Files: []change.File{{Path: "a.py", Base: []byte("x = 1\n"), Head: []byte("# safe\nx = f(y)\n")}}}
		r, _ := review.Run(t.Context(), c, review.Options{Settings: config.Default(), Checks: []*review.Check{pair.Check}, Reviewer: canned{findings, verdicts}, Jobs: 2, Policy: access.NewPolicy(t.Context(), c, nil)})
		for _, found := range r.Findings {
			if found.Path != "a.py" || found.Line < 1 || found.Line > 2 || found.Severity.Rank() == 0 || found.Side != "+" && found.Side != "-" {
				t.Fatalf("kept %+v", found)
			}
		}
		for _, refuted := range r.Refuted {
			if refuted.Proof.Quote != "x = f(y)" {
				t.Fatalf("refuted by %+v", refuted.Proof)
			}
		}
		reason, _ := report.Reason(r.Findings)
		var all strings.Builder
		for _, format := range []string{"text", "markdown"} {
			if err := report.Formats[format](&all, r); err != nil {
				t.Fatal(err)
			}
		}
		if len(reason) >= 4000 || strings.ContainsAny(reason+all.String(), "\x1b\r\x00") {
			t.Fatalf("%d characters: %q", len(reason), reason+all.String())
		}
	})
}
