// Package pair is the paired review: one pass is sent the change without its prose, the other as it is written,
// and what they claim is verified and sorted by who found it.
package pair

import (
	"context"
	_ "embed"
	"strings"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/access/mask"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/exhibit"
	"blind-review/pkg/internal/review"
)

// The names of its passes.
const (
	Blind   = "blind"
	Context = "context"
	Control = "control"
)

// The limits on calls, those that follow the finders included.
const (
	maxCalls           = 12
	maxMechanicalCalls = 100
)

var (
	//go:embed prompts/defects.md
	defects string // the passes share one checklist, or the pair would compare checklists
	//go:embed prompts/blind.md
	blindSetting string
	//go:embed prompts/context.md
	contextSetting string
	//go:embed prompts/control.md
	controlSetting string
	//go:embed prompts/rows.md
	unitSetting string
	//go:embed prompts/words.md
	aboutWords string
)

// Check is the pair as the settings have it.
var Check = &review.Check{
	Name: "pair",
	Doc:  "look for defects twice, without the comments and with them",
	Run: func(ctx context.Context, r *review.Review) error {
		p := PassesFor(r.Settings)
		passes := []*review.Pass{p.Blind, p.Context}
		if r.Settings.Control {
			passes = append(passes, p.Control)
		}
		return Verified(passes...).Run(ctx, r)
	},
}

// Passes are the pair's finders.
type Passes struct{ Blind, Context, Control *review.Pass }

// PassesFor returns the passes with the user's guidance in their checklist.
func PassesFor(s *config.Config) Passes {
	checklist := defects
	if guidance := mask.Text(strings.TrimSpace(s.Guidance)); guidance != "" {
		checklist += "\nThis project adds to the checklist:\n" + guidance + "\n"
	}
	checklist += "\n"
	p := Passes{
		Blind:   &review.Pass{Name: Blind, System: checklist + blindSetting, Listing: exhibit.Stripped, Tree: access.CodeOnly},
		Context: &review.Pass{Name: Context, System: checklist + contextSetting, Listing: exhibit.Full, Tree: access.AsWritten, AboutWords: aboutWords},
		Control: &review.Pass{Name: Control, System: checklist + controlSetting, Listing: exhibit.Commented, Tree: access.AsWritten, Role: review.Advisory},
	}
	if s.Mechanical {
		p.Blind.System, p.Blind.Listing, p.Blind.Tree = checklist+unitSetting, exhibit.Units, access.Nothing
		p.Control.System, p.Control.Listing, p.Control.Tree = checklist+unitSetting, exhibit.CommentedUnits, access.Nothing
	}
	return p
}

// Verified is the check with other passes than the settings', for measuring them.
func Verified(passes ...*review.Pass) *review.Check {
	return &review.Check{Name: "pair", Run: func(ctx context.Context, r *review.Review) error {
		claims := r.FindToVerify(ctx, plan(r, passes))
		beside := askOfComments(r, claims)
		r.Verify(ctx, claims, beside...)
		addComments(r, claims, beside)
		report(r, claims)
		return nil
	}}
}

// Unverified is Verified with the claims left as they were made.
func Unverified(passes ...*review.Pass) *review.Check {
	return &review.Check{Name: "pair", Run: func(ctx context.Context, r *review.Review) error {
		report(r, r.Find(ctx, plan(r, passes)))
		return nil
	}}
}

// plan shares the calls among the passes, and keeps two for what follows.
func plan(r *review.Review, passes []*review.Pass) (calls []*review.Call) {
	pages, byFile := max(1, (maxCalls-2)/len(passes)), 0
	for _, pass := range passes {
		if pass.Listing.ByFile() {
			byFile++
		}
	}
	for _, pass := range passes {
		limit := pages
		if pass.Listing.ByFile() {
			limit = (maxMechanicalCalls - 2 - pages*(len(passes)-byFile)) / byFile
		}
		files := r.Set.Files
		if pass.Listing == exhibit.Full {
			files = r.Set.Listed()
		}
		calls = append(calls, r.Plan(pass, files, limit)...)
	}
	return calls
}
