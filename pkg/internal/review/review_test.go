package review_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/exhibit"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/reviewer"
	"blind-review/pkg/internal/testkit/repotest"
)

// answers is a reviewer that gives each pass a fixed answer, or fails it if there is none.
type answers map[string]string

func (a answers) Ask(_ context.Context, r reviewer.Request) (reviewer.Answer, error) {
	if a[r.Pass] == "" {
		return reviewer.Answer{}, errors.New("it is down")
	}
	return reviewer.Answer{JSON: []byte(a[r.Pass]), Cost: reviewer.Cost{Calls: 1}}, nil
}

const nothingFound = `{"findings":[]}`

var divides = repotest.Finding("a.py", 3, "return 1 / n", "n may be zero")

// asking is a check of some passes, whose claims are verified.
func asking(passes ...*review.Pass) *review.Check {
	return &review.Check{Name: "toy", Run: func(ctx context.Context, r *review.Review) error {
		var calls []*review.Call
		for _, pass := range passes {
			calls = append(calls, r.Plan(pass, r.Set.Files, 1)...)
		}
		r.ReportEach(r.FindAndVerify(ctx, calls))
		return nil
	}}
}

func pass(name string, role review.Role) *review.Pass {
	return &review.Pass{Name: name, Listing: exhibit.Stripped, Role: role}
}

func run(t *testing.T, asked reviewer.Reviewer, checks ...*review.Check) (*review.Result, error) {
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	c := &change.Change{Root: t.TempDir(), Files: []change.File{{Path: "a.py", Head: []byte("def f(n):\n    assert n > 0  # checked above\n    return 1 / n\n")}}}
	return review.Run(t.Context(), c, review.Options{Settings: config.Default(), Checks: checks, Reviewer: asked, Policy: access.NewPolicy(t.Context(), c, nil)})
}

func TestAFailedPassMeansWhatItsRoleSays(t *testing.T) {
	for _, tc := range []struct {
		role       review.Role
		state      review.State
		unfinished bool
		warnings   int
	}{
		{review.Required, review.Partial, true, 0},
		{review.Optional, review.Reviewed, false, 1},
		{review.Advisory, review.Reviewed, false, 0},
		{review.FollowUp, review.Partial, false, 0},
	} {
		r, _ := run(t, answers{"works": nothingFound}, asking(pass("works", review.Required), pass("fails", tc.role)))
		if r.State != tc.state || r.Unfinished != tc.unfinished || len(r.Warnings) != tc.warnings {
			t.Errorf("role %d: %s (%s), unfinished %t, warnings %q", tc.role, r.State, r.Reason, r.Unfinished, r.Warnings)
		}
	}
	if r, _ := run(t, answers{}, asking(pass("fails", review.Optional))); r.State != review.Failed {
		t.Errorf("a review whose only pass failed is %s", r.State)
	}
}

func TestOnlyCodeRefutes(t *testing.T) {
	for quote, refuted := range map[string]int{"assert n > 0": 1, "# checked above": 0, "assert n != 0": 0} {
		verdict := fmt.Sprintf(`{"verdicts":[{"id":"c1","verdict":"refuted","reason":"guarded","proof":{"path":"a.py","line":2,"quote":%q}}]}`, quote)
		r, _ := run(t, answers{"toy": divides, "verify": verdict}, asking(pass("toy", review.Required)))
		if len(r.Refuted) != refuted || len(r.Findings) != 1-refuted {
			t.Errorf("with the proof %q: %d refuted, %d standing", quote, len(r.Refuted), len(r.Findings))
		}
	}
}

func TestAClaimAboutNoPlaceIsDroppedAndCounted(t *testing.T) {
	r, _ := run(t, answers{"toy": repotest.Finding("b.py", 1, "x", "wrong")}, asking(pass("toy", review.Required)))
	if len(r.Findings) != 0 || r.Passes[0].Dropped != 1 || r.Cost.Calls != 1 {
		t.Errorf("%+v", r)
	}
}

func TestASetUpFaultIsFoundBeforeAnyCall(t *testing.T) {
	ran := false
	first := &review.Check{Run: func(context.Context, *review.Review) error { ran = true; return nil }}
	second := &review.Check{Ready: func(context.Context, *review.Review) error { return errors.New("bad registry") }}
	if r, err := run(t, answers{}, first, second); r != nil || err == nil || ran {
		t.Errorf("result %v, error %v, ran %t", r, err, ran)
	}
}

func TestADryRunPlansItsCallsAndMakesNone(t *testing.T) {
	r, _ := run(t, nil, asking(pass("toy", review.Required)))
	if len(r.Calls) != 1 || r.Cost.Calls != 0 {
		t.Fatalf("%+v", r)
	}
	repotest.Contains(t, r.Calls[0].Request.Prompt, "+3|    return 1 / n", "!checked above")
}

func TestGate(t *testing.T) {
	gate := review.Gate{Threshold: review.Medium, Suggestions: true, Known: func(f review.Finding) bool { return f.ID == "told" }}
	for name, tc := range map[string]struct {
		review.Finding
		blocks bool
	}{
		"at the threshold": {review.Finding{Severity: review.Medium}, true},
		"below it":         {review.Finding{Severity: review.Low}, false},
		"refuted":          {review.Finding{Severity: review.High, Verdict: review.Refuted}, false},
		"dismissed":        {review.Finding{Severity: review.High, Dismissed: true}, false},
		"already told":     {review.Finding{Severity: review.High, ID: "told"}, false},
		"an unsure high":   {review.Finding{Severity: review.High, Verdict: review.Unsure}, true},
		"an unsure medium": {review.Finding{Severity: review.Medium, Verdict: review.Unsure}, false},
		"a low suggestion": {review.Finding{Severity: review.Low, Suggestion: true}, true},
	} {
		if gate.Blocks(tc.Finding) != tc.blocks {
			t.Errorf("%s: blocks is %t", name, !tc.blocks)
		}
	}
}
