package ledger

import (
	"fmt"
	"strings"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/reviewer"
)

// Notice is what the user has not yet been told about their reviews: what they use and who pays, and that
// another model stands in for the default. It is empty after that.
func Notice(r *review.Result, c *config.Config) string {
	var notes []string
	wasAnswered := r.Cost.Calls > 0 && (r.State != review.Failed || r.Cost.Tokens() > 0)
	if wasAnswered && store.FirstTime(store.Path("noticed")) {
		notes = append(notes, fmt.Sprintf("this was your first review. Each makes a few model calls (model: %s) that %s, up to $%g a review and $%g a day. "+
			"`/blind-review config` shows the settings.", inert.Line(r.Model, 80), whoPays(r), c.BudgetUSD, c.DailyBudgetUSD))
	}
	if r.Refused != "" && store.FirstTime(store.Path("noticed-"+store.Key(r.Refused+" "+r.Model))) {
		notes = append(notes, fmt.Sprintf("Your endpoint refuses the default model (%s), so reviews use the agent's own (%s); "+
			"`blind-review config set model` chooses another.", r.Refused, inert.Line(r.Model, 80)))
	}
	return strings.Join(notes, " ")
}

func whoPays(r *review.Result) string {
	switch {
	case r.Reviewer != "claude":
		return fmt.Sprintf("go to the %s reviewer, which picks its own model and is billed by whoever runs it", r.Reviewer)
	case r.Payer == reviewer.Subscription:
		return "count against your Claude subscription's limits. Their cost is an estimate at API list prices, not a charge"
	case r.Payer == reviewer.APIKey:
		return "are billed to your API key"
	case r.Payer == reviewer.Provider:
		return "are billed to your cloud provider account"
	}
	return "are billed to the login that `blind-review doctor` names"
}
