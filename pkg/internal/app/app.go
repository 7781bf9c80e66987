// Package app is the only wiring: which checks and reviewers there are, and how a review is run and recorded.
package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/check/pair"
	"blind-review/pkg/internal/check/probes"
	"blind-review/pkg/internal/check/types"
	"blind-review/pkg/internal/check/visual"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/host/claudecode"
	"blind-review/pkg/internal/review"
)

// checks run in this order, each with the time and money that those before it have left.
var checks = []*review.Check{
	pair.Check,
	probes.Check,
	types.Check,
	visual.Check,
}

// Checks returns those that the settings name.
func Checks(s *config.Config) (chosen []*review.Check, err error) {
	var names []string
	for _, check := range checks {
		names = append(names, check.Name)
		if slices.Contains(s.Checks, check.Name) {
			chosen = append(chosen, check)
		}
	}
	for _, name := range s.Checks {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("%s: checks cannot be %.60q; use one of %s", s.Origin["checks"], name, strings.Join(names, ", "))
		}
	}
	return chosen, nil
}

// Settings are those of the repo at root. Beside an error it still returns every setting that could be read.
func Settings(root string) (*config.Config, error) {
	s, err := config.ForRepo(root)
	_, unknown := Checks(s)
	return s, errors.Join(err, unknown)
}

// SettingsFor are those that a change is reviewed under. A branch, a range or a pull request cannot set its own.
func SettingsFor(ctx context.Context, c *change.Change) (*config.Config, error) {
	if c.File(config.RepoFile) == nil || c.IsUsersDraft() {
		return config.ForRepo(c.Root)
	}
	before, _ := c.Before(ctx, config.RepoFile)
	return config.Load(before)
}

// Policy says what may be read of a change's tree, under the deny rules of the user's agent.
func Policy(ctx context.Context, c *change.Change) (*access.Policy, error) {
	denials, err := claudecode.ReadDenials(ctx, c)
	if err != nil {
		return nil, fmt.Errorf("cannot read the Read deny rules: %w", err)
	}
	return access.NewPolicy(ctx, c, denials), nil
}
