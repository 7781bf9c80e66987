package bench

import (
	"fmt"
	"slices"
	"strings"

	"blind-review/pkg/internal/app"
	"blind-review/pkg/internal/check/pair"
	"blind-review/pkg/internal/check/visual"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/review"
)

// The arms that are more than one pass.
const (
	merged = "merged"
	rival  = "rival"
)

// Arms are the names that --arms takes, in the order they are run and shown.
var Arms = []string{"blind", "control", "context", "mechanical", merged, rival}

// arm is one way to review a case.
type arm struct {
	name   string
	checks []*review.Check
	byPass bool // each of its passes is scored as an arm of its own
}

// verified reports whether the arm's claims go to the verifier.
func verified(arm string) bool { return arm == merged || arm == rival }

// secondOpinion names the rival's second context pass. A reviewer is sent the first one's request again.
const secondOpinion = "context again"

// chooseArms checks the names and puts them in order. With none, it chooses by the checks.
func chooseArms(names, checks []string) ([]string, error) {
	if len(names) == 0 && slices.Contains(checks, "pair") {
		return []string{"blind", "control", "context", merged, rival}, nil
	} else if len(names) == 0 {
		return []string{merged}, nil
	}
	wanted := map[string]bool{}
	for _, name := range names {
		word := strings.ToLower(strings.TrimSpace(name))
		wanted[word] = true
		if !slices.Contains(Arms, word) {
			return nil, fmt.Errorf("there is no arm named %q; use any of %s", name, strings.Join(Arms, ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(Arms), func(name string) bool { return !wanted[name] }), nil
}

// armsFor gives the named arms their checks, after one arm for each check beside the pair.
func armsFor(names []string, s *config.Config) (arms []arm, err error) {
	all, err := app.Checks(s)
	all = slices.DeleteFunc(all, func(c *review.Check) bool { return c == visual.Check }) // a case has no pages
	for _, check := range all {
		if check != pair.Check {
			arms = append(arms, arm{check.Name, []*review.Check{check}, true})
		}
	}
	byUnit := *s
	byUnit.Mechanical = true
	p := pair.PassesFor(s)
	p.Control.Role = review.Required
	again := *p.Context
	again.Name = secondOpinion
	table := map[string][]*review.Check{
		"blind":      {pair.Unverified(p.Blind)},
		"control":    {pair.Unverified(p.Control)},
		"context":    {pair.Unverified(p.Context)},
		"mechanical": {pair.Unverified(pair.PassesFor(&byUnit).Blind)},
		merged:       all,
		rival:        {pair.Verified(p.Context, &again)},
	}
	for _, name := range names {
		arms = append(arms, arm{name: name, checks: table[name]})
	}
	return arms, err
}
