package visual

import (
	"context"
	"strings"
	"testing"
	"time"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/reviewer"
)

// costly is a reviewer whose every answer takes a review's whole budget.
type costly struct{ calls *int }

func (c costly) Ask(context.Context, reviewer.Request) (reviewer.Answer, error) {
	*c.calls++
	return reviewer.Answer{JSON: []byte(`{}`), Cost: reviewer.Cost{USD: config.Default().BudgetUSD}}, nil
}

func TestTheCheckGetsWhatTheReviewLeft(t *testing.T) {
	w := project(t)
	w.Write("site/home.png", picture(3))
	w.Adopt()
	work := &change.Change{Root: w.Dir, Files: []change.File{{Path: "site/home.png"}}}
	for want, timeout := range map[string]time.Duration{"budget": time.Minute, "timed out": time.Second} {
		earlier := &review.Check{Run: func(ctx context.Context, r *review.Review) error {
			r.Ask(context.WithoutCancel(ctx), r.NewCall(&review.Pass{Name: "earlier"}, reviewer.Request{Schema: []byte(`{}`)}))
			if want == "timed out" {
				r.Settings.BudgetUSD *= 2
				<-ctx.Done()
			}
			return nil
		}}
		settings, calls := config.Default(), 0
		settings.Timeout = timeout
		r, err := review.Run(t.Context(), work, review.Options{
			Settings: settings, Checks: []*review.Check{earlier, Check}, Reviewer: costly{&calls}, Policy: access.NewPolicy(t.Context(), work, nil),
		})
		check(t, err)
		if r.State != review.Partial || !strings.Contains(r.Reason, want) || calls != 1 {
			t.Errorf("want a partial review for %q and one call, got %s (%s) and %d", want, r.State, r.Reason, calls)
		}
	}
}
