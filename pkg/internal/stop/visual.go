package stop

import (
	"context"
	"time"

	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/check/visual"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/review"
)

// withVisual is review.Run followed by the visual check, if it is on. The two share one timeout,
// one budget and one result, and so one gate and one reply.
func withVisual(ctx context.Context, c *change.Change, o review.Options, session, relayDir string) *review.Result {
	began := time.Now()
	result := review.Run(ctx, c, o)
	report, err := visual.Join(ctx, result, c, visual.Options{Settings: o.Settings, Session: session, Out: relayDir, Began: began, Before: true})
	switch {
	case err != nil && result.State == review.Failed && !result.Unfinished: // nothing else would tell of it
		result.Warnings = append(result.Warnings, result.Reason+".")
	case report != nil && report.Verdict == visual.NeedsWork && o.Settings.Mode == config.Sidecar:
		result.Warnings = append([]string{report.Summary}, result.Warnings...)
	}
	return result
}
