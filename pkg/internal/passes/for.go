package passes

import (
	"context"
	"slices"

	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
)

// For returns the passes that the settings' checks call for.
func For(ctx context.Context, s *config.Config, c *change.Change) (chosen []*Pass, err error) {
	if slices.Contains(s.Checks, "pair") {
		chosen = Pair(s.Mechanical, s.Control)
	}
	if slices.Contains(s.Checks, string(ProbesCheck)) {
		probes, err := probesOf(ctx, c)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, probes...)
	}
	if judgedAlready := s.TypesOn == "edit" && c != nil && c.Origin == change.Turn; slices.Contains(s.Checks, string(TypesCheck)) && !judgedAlready {
		chosen = append(chosen, Types)
	}
	return chosen, nil
}
