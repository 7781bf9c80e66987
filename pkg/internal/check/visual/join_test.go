package visual

import (
	"strings"
	"testing"
	"time"

	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/reviewer"
)

func TestTheCheckGetsWhatTheReviewLeft(t *testing.T) {
	w := project(t)
	w.Write("site/home.png", picture(3))
	w.Set("BLIND_REVIEW_CHECKS=pair,visual")
	w.Adopt()
	settings, err := config.ForRepo(w.Dir)
	check(t, err)
	work := &change.Change{Root: w.Dir, Files: []change.File{{Path: "site/home.png"}}}
	for want, left := range map[string]struct {
		spent float64
		began time.Time
	}{"budget": {settings.BudgetUSD, time.Now()}, "timed out": {0, time.Now().Add(-settings.Timeout)}} {
		r := &review.Result{State: review.Reviewed, Passes: []review.Outcome{{Name: "blind"}}, Cost: reviewer.Cost{USD: left.spent}}
		_, err := Join(t.Context(), r, work, Options{Settings: settings, Began: left.began})
		check(t, err)
		if r.State != review.Partial || !strings.Contains(r.Reason, want) {
			t.Errorf("want a partial review for %q, got %s: %s", want, r.State, r.Reason)
		}
	}
	wantCalls(w, 0)
}
