package bench

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/passes"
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
	passes []*passes.Pass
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
		if wanted[word] = true; !slices.Contains(Arms, word) {
			return nil, fmt.Errorf("there is no arm named %q; use any of %s", name, strings.Join(Arms, ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(Arms), func(name string) bool { return !wanted[name] }), nil
}

// armsFor gives the named arms their passes, after one arm for each pass of the other checks.
func armsFor(ctx context.Context, names []string, s *config.Config, work *change.Change) ([]arm, error) {
	all, err := passes.For(ctx, s, work)
	if err != nil {
		return nil, err
	}
	pair := passes.Pair(s.Mechanical, true)
	control, again := *pair[2], *passes.Context
	control.Advisory, again.Name = false, secondOpinion
	table := map[string][]*passes.Pass{
		"blind": {pair[0]}, "control": {&control}, "context": {passes.Context}, "mechanical": {passes.Mechanical},
		merged: all, rival: {passes.Context, &again},
	}
	var arms []arm
	for _, p := range all {
		if !p.Paired() {
			arms = append(arms, arm{p.Name, []*passes.Pass{p}})
		}
	}
	for _, name := range names {
		arms = append(arms, arm{name, table[name]})
	}
	return arms, nil
}
