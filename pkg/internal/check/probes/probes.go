// Package probes gates a merge on several reviews that each ask one question. It also keeps their record: one JSON
// file for each probe, a report that is rendered from them, and the gate's decision.
package probes

import (
	"context"
	"embed"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/sjson"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/exhibit"
	"blind-review/pkg/internal/review"
)

const maxCalls = 12 // for all the probes together

//go:embed prompts
var prompts embed.FS

func prompt(name string) string {
	text, err := prompts.ReadFile("prompts/" + name)
	if err != nil {
		panic(err) // the names are ours
	}
	return string(text)
}

// Check runs the project's probes side by side. Their claims are neither verified nor merged.
var Check = WithCoverage(nil)

// WithCoverage is Check with the test-coverage probe told what a profile shows, unless that is nil.
func WithCoverage(measure Measure) *review.Check {
	return &review.Check{
		Name: "probes",
		Doc:  "ask of the change's behaviour, tests, project rules and impact",
		Ready: func(ctx context.Context, r *review.Review) error {
			probes, _, err := load(ctx, r)
			if err == nil && measure != nil && !slices.ContainsFunc(probes, func(p *probe) bool { return p.name == testCoverage }) {
				return fmt.Errorf("--coverage is for the %s probe, which this project has switched off; leave the flag out", testCoverage)
			}
			return err
		},
		Run: func(ctx context.Context, r *review.Review) error { return run(ctx, r, measure) },
	}
}

func run(ctx context.Context, r *review.Review, measure Measure) error {
	probes, warnings, err := load(ctx, r)
	if err != nil {
		return err
	}
	r.Warn(warnings...)
	var calls []*review.Call
	for _, p := range probes {
		pass := &review.Pass{
			Name: p.name, Group: "probes", System: p.checklist + "\n" + prompt("probe.md"), Listing: exhibit.Full, Tree: access.AsWritten,
			WholeFiles: true, Admit: func(_ context.Context, c *review.Located) bool { return p.admit(r, c) },
		}
		if p.use == "optional" {
			pass.Role = review.Optional
		}
		if p.ruleIDs != nil {
			ids := slices.Compact(slices.Sorted(slices.Values(p.ruleIDs)))
			if pass.Schema, err = sjson.Set(review.FindingsSchema, "properties.findings.items.properties.category.enum", ids); err != nil {
				return err
			}
		}
		if p.name == testCoverage && measure != nil {
			pass.Brief = measure.brief
		}
		calls = append(calls, r.Plan(pass, r.Set.Files, max(1, maxCalls/len(probes)))...)
	}
	r.ReportEach(r.Find(ctx, calls))
	r.Warn(measure.mismatches(r.Set.Files)...)
	return nil
}

var citedPlace = regexp.MustCompile(`([^\s:;,()\[\]"'` + "`" + `]+):(\d+)`)

// admit names a finding's rule, and lowers a high that gives nothing to check it by.
func (p *probe) admit(r *review.Review, c *review.Located) bool {
	if i := slices.IndexFunc(p.ruleIDs, func(id string) bool { return strings.EqualFold(inert.Cut(id, 64), c.Category) }); i >= 0 {
		c.Rule, c.Category = p.ruleIDs[i], p.ruleIDs[i]
		if !strings.Contains(c.Claim, c.Rule) {
			c.Claim = c.Rule + ": " + c.Claim
		}
	}
	if c.Severity == review.High && !c.Quoted && !citesCode(r, c.Evidence) {
		c.Severity = review.Medium
	}
	return true
}

// citesCode reports whether the evidence names a line that exists, as path:line.
func citesCode(r *review.Review, evidence string) bool {
	return slices.ContainsFunc(citedPlace.FindAllStringSubmatch(evidence, 10), func(place []string) bool {
		line, _ := strconv.Atoi(place[2])
		return r.HasLine(place[1], line)
	})
}
