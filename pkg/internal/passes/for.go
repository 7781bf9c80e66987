package passes

import (
	"context"
	"slices"

	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
)

// For returns the passes that the settings' checks call for.
func For(_ context.Context, s *config.Config, _ *change.Change) (chosen []*Pass, err error) {
	if slices.Contains(s.Checks, "pair") {
		chosen = Pair(s.Mechanical, s.Control)
	}
	return chosen, nil
}
