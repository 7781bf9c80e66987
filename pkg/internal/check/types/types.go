// Package types looks for values whose type says nothing of their meaning, and suggests better ones.
package types

import (
	"context"
	_ "embed"
	"slices"

	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/exhibit"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/source"
	"blind-review/skills"
)

//go:embed prompt.md
var setting string

// Check judges the added lines that have a symptom, in one call. Its checklist is the spot-blindness skill's.
var Check = &review.Check{Name: "types", Doc: "suggest types for values that have meaningless ones", Run: run}

func run(ctx context.Context, r *review.Review) error {
	if r.Settings.TypesOn == "edit" && r.Change.Origin == change.Turn { // each burst of edits has been judged
		return nil
	}
	pass := &review.Pass{
		Name: "types", System: skills.TypesChecklist + "\n" + setting, Listing: exhibit.Stripped, Role: review.Optional,
		Admit: func(_ context.Context, c *review.Located) bool {
			c.Suggestion = true
			return c.Side == "+" && r.Set.File(c.Path).Changed(c.Side, c.Line)
		},
	}
	files := slices.DeleteFunc(slices.Clone(r.Set.Files), func(f *source.File) bool { return !hasSymptom(f) })
	calls := r.Plan(pass, files, 1)
	if len(files) == 0 && len(r.Set.Files) > 0 {
		r.Skip(pass, "no added line has a symptom for the types check")
	}
	r.ReportEach(r.Find(ctx, calls))
	return nil
}
