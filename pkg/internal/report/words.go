package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/check/pair"
	"blind-review/pkg/internal/exhibit"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/reviewer"
)

const (
	caveat   = "Experimental: a model wrote these findings, and it can be wrong."
	maxField = 2000
)

// Count is "1 finding" or "2 findings".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// headline says how the review ended. Only a whole review can say "no findings".
func headline(r *review.Result) string {
	found := Count(len(r.Findings), "finding")
	switch r.State {
	case review.Reviewed:
		if len(r.Findings) == 0 {
			found = "no findings"
		}
		return fmt.Sprintf("reviewed %s: %s", Count(len(r.Files), "file"), found)
	case review.Partial:
		return fmt.Sprintf("partial review, %s so far: %s", found, r.Reason)
	case review.Waiting:
		return r.Reason
	}
	return fmt.Sprintf("review %s: %s", r.State, r.Reason)
}

func scope(r *review.Result) string {
	if r.Base == "" {
		return "Scope: whole " + r.Target
	}
	return "Scope: " + r.Target + " against " + r.Base
}

func place(f review.Finding) string {
	at := fmt.Sprintf("%s:%d", f.Path, f.Line)
	if f.WholeFile != "" {
		return f.Path + " (whole file)"
	}
	if f.Side == "-" {
		at += " (removed line)"
	}
	return at
}

func standing(f review.Finding) string {
	words := map[review.Verdict]string{review.Confirmed: "verified", review.Unsure: "verifier unsure"}[f.Verdict]
	if words == "" {
		words = string(f.Verdict)
	}
	if f.Dismissed {
		words += ", dismissed"
	}
	return words
}

func shortID(f review.Finding) string { return f.ID[:min(len(f.ID), 8)] }

func authorship(c *review.Comment) string {
	if c.New {
		return "written in this change"
	}
	return "was already there"
}

// detail is a labelled sentence of a finding.
type detail struct{ label, text string }

func details(f review.Finding) (list []detail) {
	if f.Against != nil {
		list = append(list, detail{AgainstLabel(f.Against), f.Against.Quote})
	}
	for _, d := range []detail{{"You asked", f.RequestQuote}, {"Why no line", f.WholeFile}, {"Evidence", f.Evidence}, {"Assumes", f.Assumption}, {"Verifier", f.Reason}} {
		if d.text != "" {
			list = append(list, d)
		}
	}
	return list
}

// AgainstLabel says whose words a finding is against.
func AgainstLabel(a *review.Against) string {
	switch a.Source {
	case review.FromRequest:
		return "Against the request"
	case review.FromRule:
		return "Against a project rule"
	}
	return "Against the author's own account"
}

// refutation says what refuted a finding.
func refutation(f review.Finding) string {
	at := fmt.Sprintf("%s:%d", f.Proof.Path, f.Proof.Line)
	if f.Proof.Side == "-" {
		at += " (removed line)"
	}
	return at
}

// notes are the review's warnings, and a count of the claims that were about no real place.
func notes(r *review.Result) []string {
	dropped := 0
	for _, p := range r.Passes {
		dropped += p.Dropped
	}
	if dropped == 0 {
		return r.Warnings
	}
	return append(slices.Clone(r.Warnings), Count(dropped, "claim")+" named no line that could be found, and got dropped; `blind-review last --sent --format json` has the answers.")
}

// excerpt is the flagged code, under the comment that it contradicts if there is one.
func excerpt(f review.Finding) []string {
	code := inert.Cut(inert.Code(strings.TrimSpace(f.Code)), 240)
	if f.Comment == nil {
		return []string{fmt.Sprintf("%d | %s", f.Line, code)}
	}
	codeAt, commentAt := fmt.Sprint(f.Line), fmt.Sprint(f.Comment.Line)
	if f.Comment.Path != f.Path {
		commentAt = inert.Line(f.Comment.Path, 120) + ":" + commentAt
	}
	width := max(len(codeAt), len(commentAt))
	return []string{
		fmt.Sprintf("comment %*s | %s", width, commentAt, inert.Line(f.Comment.Quote.Quote, 240)),
		fmt.Sprintf("code    %*s | %s", width, codeAt, code),
	}
}

// exempt is the files that needed no review, and that a person may have expected to get one.
func exempt(r *review.Result) []change.Account {
	return slices.DeleteFunc(r.Accounted(change.Exempt), func(a change.Account) bool {
		return change.Rule(a.Reason).Obvious() || slices.ContainsFunc(r.Unreviewed, func(g exhibit.Gap) bool { return g.Path == a.Path })
	})
}

// exemptLines names them, a line to a rule.
func exemptLines(r *review.Result) (lines []string) {
	const most = 8
	byRule := map[string][]string{}
	for _, a := range exempt(r) {
		byRule[a.Reason] = append(byRule[a.Reason], inert.Line(a.Path, 200))
	}
	for _, rule := range slices.Sorted(maps.Keys(byRule)) {
		paths := byRule[rule]
		if len(paths) > most {
			paths = append(paths[:most], fmt.Sprintf("%d more", len(paths)-most))
		}
		lines = append(lines, rule+": "+strings.Join(paths, ", "))
	}
	return lines
}

func gapReason(g exhibit.Gap) string {
	if g.Pass == "" || g.Unstripped { // whose reason names the pass
		return g.Reason
	}
	return g.Reason + " (" + g.Pass + " pass)"
}

func cost(r *review.Result) string {
	took := (time.Duration(r.FinishedAt-r.StartedAt) * time.Millisecond).Round(100 * time.Millisecond)
	switch c := r.Cost; {
	case c.Calls == 0:
		return "Cost: nothing; no reviewer has answered."
	case r.Reviewer != "claude" && c.USD == 0:
		return fmt.Sprintf("Cost: %s to the %s reviewer, which reports no price, in %s.", Count(c.Calls, "call"), r.Reviewer, took)
	default:
		return fmt.Sprintf("Cost: $%.4f for %s to %s (%d tokens) in %s%s.", c.USD, Count(c.Calls, "call"), inert.Line(r.Model, 80), c.Tokens(), took, payers[r.Payer])
	}
}

// payers end the cost line.
var payers = map[reviewer.Payer]string{
	reviewer.Subscription: "; an estimate at API list prices, since your subscription covers it",
	reviewer.APIKey:       ", billed to your API key",
	reviewer.Provider:     ", at list prices, billed to your cloud provider account",
}

// controlLine says how the control arm did, if it was asked for.
func controlLine(r *review.Result) string {
	for _, p := range r.Passes {
		if p.Name == pair.Control && p.State == review.Ran {
			return "Control arm (comments left in; never blocks): " + Count(len(r.Advisory), "claim")
		} else if p.Name == pair.Control {
			return fmt.Sprintf("Control arm: %s %s", p.State, p.Reason)
		}
	}
	return ""
}
