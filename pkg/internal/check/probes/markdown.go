package probes

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/review"
)

const (
	title    = "# Code review by blind-review probes"
	maxField = 4000
)

// links are broken up because Markdown hosts turn bare addresses and mentions into live ones.
var links = strings.NewReplacer("://", ":\u2060//", "www.", "www\u2060.", "@", "@\u2060")

// prose is text from a model, a repo or an error, as part of a paragraph. None of it is markup.
func prose(s string) string {
	parts := strings.Split(inert.Line(s, maxField), "`")
	for i, part := range parts {
		if i%2 == 1 && i < len(parts)-1 && strings.TrimSpace(part) != "" {
			parts[i] = inert.Span(part)
		} else if part == "" && i > 0 && i < len(parts)-1 {
			parts[i] = " " // or two spans' backticks would join
		} else {
			parts[i] = links.Replace(inert.Markdown("."+part+".", 2*maxField)) // the stops keep the spaces at its ends
			parts[i] = parts[i][1 : len(parts[i])-1]
		}
	}
	return strings.Join(parts, "")
}

// Markdown is the report. It depends on the record alone.
func (r Record) Markdown() string {
	var b strings.Builder
	run, gate := r[0].Run, r.Gate()
	list := func(heading string, items []string) {
		if len(items) > 0 {
			fmt.Fprintf(&b, "\n%s\n\n- %s\n", heading, strings.Join(items, "\n- "))
		}
	}
	labelled := func(label string, items []string) (out []string) {
		for _, item := range items {
			out = append(out, label+": "+prose(item))
		}
		return out
	}
	fmt.Fprintf(&b, "%s\n\n**Gate: %s.** %s\n", title, gate.State, r.Tally())
	list("## Gate", slices.Concat(labelled("Fails", gate.Failures), labelled("Warning", gate.Warnings)))

	head := "commit "
	if run.WorkTree {
		head = "the work tree, on commit "
	}
	list("## Scope", []string{
		"Base: commit " + inert.Span(run.BaseSHA),
		"Head: " + head + inert.Span(run.HeadSHA),
		fmt.Sprintf("Files whose code changed: %d", len(run.Files)),
		fmt.Sprintf("Run %s, by the %s reviewer (model setting: %s)", inert.Span(run.ID), inert.Span(run.Reviewer), inert.Span(run.Model)),
		"Read only: nothing was built, run or edited. A model wrote the findings, and it can be wrong.",
	})
	b.WriteString("\n| Probe | Required | State | High | Medium | Low | Claims dropped |\n|---|---|---|---|---|---|---|\n")
	for _, p := range r {
		count := map[review.Severity]int{}
		for _, f := range p.Findings {
			count[f.Severity]++
		}
		required := "no"
		if p.Required {
			required = "yes"
		}
		fmt.Fprintf(&b, "| %s | %s | %s | %d | %d | %d | %d |\n", p.Name, required, p.State,
			count[review.High], count[review.Medium], count[review.Low], p.Dropped)
	}
	var hashLines, gaps []string
	for _, p := range r {
		p.render(&b)
		hashLines = append(hashLines, strings.TrimPrefix(p.hashLine(), "- "))
	}
	for _, g := range run.Unreviewed {
		gaps = append(gaps, inert.Span(g.Path)+": "+prose(g.Reason))
	}
	list("## Unreviewed", gaps)
	list("## Notes", labelled("Note", run.Warnings))
	list("## Sources\n\nThis report is rendered from these files, and `blind-review probes --verify DIR` checks it against them.", hashLines)
	return b.String()
}

// hashLine is the report's line for the probe's file. Its hash covers the fields that the report does not show.
func (p *Probe) hashLine() string {
	data, _ := json.Marshal(p) // it holds nothing that cannot be encoded
	var again any
	_ = json.Unmarshal(data, &again) // as a reader will have it, with any bytes that are not UTF-8 replaced
	data, _ = json.Marshal(again)
	return fmt.Sprintf("- `%s/%s.json`, content hash `%s`", probesDir, p.Name, store.Key(string(data)))
}

func (p *Probe) render(b *strings.Builder) {
	fmt.Fprintf(b, "\n## %s\n", p.Name)
	switch {
	case p.State == review.Waiting:
		b.WriteString("\nWaiting for a relayed answer.\n")
	case p.State != review.Ran:
		fmt.Fprintf(b, "\nState: %s: %s.\n", p.State, prose(p.Reason))
	case len(p.Findings) == 0:
		b.WriteString("\nNo findings.\n")
	}
	for _, f := range p.Findings {
		fmt.Fprintf(b, "\n### %s, %s: %s\n\n", strings.ToUpper(string(f.Severity)), f.Status, inert.Span(f.Location))
		removed := ""
		if f.Side == "-" {
			removed = "removed by the change"
		}
		for _, field := range [][2]string{
			{"Summary", f.Summary}, {"Rule", f.Rule}, {"Whole file", f.Why}, {"Place", removed}, {"Evidence", f.Evidence}, {"Assumes", f.Assumption},
			{"Id", f.ID}, {"Same place as", strings.Join(f.Duplicates, ", ")},
		} {
			if field[1] != "" {
				fmt.Fprintf(b, "- **%s:** %s\n", field[0], prose(field[1]))
			}
		}
		if code := inert.Untag(inert.Cut(inert.Code(strings.TrimSpace(f.Code)), 400)); code != "" {
			fmt.Fprintf(b, "\n%s\n%d | %s\n%[1]s\n", inert.Fence(code), f.Line, code)
		}
	}
	if len(p.Coverage) > 0 {
		b.WriteString("\n### Measured coverage\n\n")
	}
	for _, c := range p.Coverage {
		fmt.Fprintf(b, "- %s: %s\n", inert.Span(c.Path), c)
	}
}
