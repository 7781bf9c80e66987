// Package visual judges a built page against its design by blind A/B. The model is sent two
// anonymous images and a lens; the key to which is which is opened only after it has answered.
package visual

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"slices"
	"strings"

	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/review"
)

const (
	checkName       = "visual" // also that of its pass, and of its findings' bucket
	enabledVariable = "DEEP_VISUAL_CRITIC_ENABLED"
)

//go:embed prompts/critic.md
var systemPrompt string

var critic = &review.Pass{Name: checkName, System: systemPrompt}

// Check judges one round of each pair of pages that the change touches. What needs work becomes findings, and the rest notes.
var Check = Reporting(func(*Report) {})

// Reporting is Check that also hands over its own report.
func Reporting(to func(*Report)) *review.Check {
	return &review.Check{Name: checkName, Doc: "judge built pages against their designs", Run: func(ctx context.Context, r *review.Review) error {
		if r.DryRun {
			r.Warn("a dry run captures no page, so the visual check's requests are not shown")
			return nil
		}
		report, err := judgePairs(ctx, r)
		if err != nil {
			return err
		}
		if report.Verdict == NeedsWork && r.Change.Origin == change.Turn && r.Settings.Mode == config.Sidecar {
			r.Warn(report.Summary)
		}
		report.addTo(r)
		to(report)
		return nil
	}}
}

func (r *Report) addTo(to *review.Review) {
	work := make([]review.Work, len(r.Pairs))
	for i, p := range r.Pairs {
		work[i].Files = p.Touched
		if p.err != nil {
			work[i].Err = fmt.Errorf("the visual check failed: pair %s: %w", p.ID, p.err)
		}
	}
	to.Conclude(critic, work)
	to.Skip(critic, r.Summary)
	needsWork, _ := review.Gate{Threshold: review.High}.Split(r.Findings())
	to.Report(needsWork...)
	to.Warn(r.notes()...)
}

// SwitchedOff returns the report of a critic that the environment has switched off, or nil.
func SwitchedOff() *Report {
	if value := strings.TrimSpace(os.Getenv(enabledVariable)); slices.Contains([]string{"0", "false", "no", "off"}, strings.ToLower(value)) {
		return skipped(enabledVariable + "=" + value)
	}
	return nil
}
