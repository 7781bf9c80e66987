package review

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/exhibit"
	"blind-review/pkg/internal/reviewer"
)

//go:embed prompts/verify.md
var verifyBrief string

// Verifier is the pass that rules on other passes' claims.
var Verifier = &Pass{Name: "verify", System: verifyBrief, Tree: access.AsWritten, Role: FollowUp}

// maxVerified bounds the verifier's prompt. Less severe claims beyond it stand unverified.
const maxVerified = 60

// verify puts the claims to the verifier in one call, and records its rulings on them.
func (r *Review) verify(ctx context.Context, all []*Located) {
	claims := slices.Clone(all)
	slices.SortStableFunc(claims, func(a, b *Located) int { return b.Severity.Rank() - a.Severity.Rank() })
	claims = claims[:min(len(claims), maxVerified)]
	// Ordering by hash is a shuffle that hides each claim's origin and is the same on a rerun.
	slices.SortStableFunc(claims, func(a, b *Located) int { return cmp.Compare(store.Sum(a.statement()), store.Sum(b.statement())) })
	ids := make([]string, len(claims))
	for i, c := range claims {
		c.id = fmt.Sprintf("c%d", i+1)
		ids[i] = c.id
	}
	call := r.NewCall(Verifier, reviewer.Request{Prompt: r.verifyPrompt(claims), Schema: verdictsSchema(ids)})
	r.Ask(ctx, call)
	var answer struct{ Verdicts []ruling }
	if call.Decode(&answer) {
		r.apply(claims, answer.Verdicts)
	}
}

// statement is the claim as the verifier reads it: one line of JSON, with nothing that tells of its pass.
func (c *Located) statement() string {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(struct { // strings and numbers always encode
		ID         string `json:"id"`
		Path       string `json:"path"`
		Side       string `json:"side"`
		Line       int    `json:"line"`
		Claim      string `json:"claim"`
		Evidence   string `json:"evidence"`
		Assumption string `json:"assumption,omitempty"`
	}{c.id, c.Path, c.Side, c.Line, inert.Cut(c.Claim, 600), inert.Cut(c.Evidence, 1200), inert.Cut(c.Assumption, 600)})
	return b.String()
}

func (r *Review) verifyPrompt(claims []*Located) string {
	var b strings.Builder
	b.WriteString("The claims:\n")
	places := map[string][]exhibit.Place{}
	for _, c := range claims {
		b.WriteString(c.statement())
		places[c.Path] = append(places[c.Path], exhibit.Place{Side: c.Side, Line: c.Line})
	}
	b.WriteString("\nThe change, near those lines:\n")
	var others []string
	for _, f := range r.Set.Listed() {
		if at := places[f.Path]; at != nil {
			b.WriteString("\n" + r.Set.Around(f, at))
		} else {
			others = append(others, f.Path)
		}
	}
	if len(others) > 0 {
		b.WriteString("\nAlso changed: " + inert.Line(strings.Join(others, ", "), 1000) + "\n")
	}
	return b.String()
}

// apply records the rulings. A refutation counts only with a proof that checks out: its own or,
// if it offers none, that of the claim it repeats.
func (r *Review) apply(claims []*Located, rulings []ruling) {
	byID := map[string]*Located{}
	for _, c := range claims {
		byID[c.id] = c
	}
	for _, ruling := range rulings {
		c := byID[ruling.ID]
		if c == nil || c.Ruled && c.Verdict != Refuted { // of two rulings, one that keeps the claim wins
			continue
		}
		c.Ruled, c.Verdict, c.SameAs = true, ruling.Verdict, byID[ruling.SameAs]
		c.Reason = inert.Cut(strings.TrimSpace(ruling.Reason), maxText)
		c.Proof, c.Comment = r.proof(ruling.Proof), r.comment(ruling.Comment)
		c.cited = ruling.Proof != nil
	}
	for _, c := range claims {
		if c.Verdict == Refuted && !c.cited && c.SameAs != nil && c.SameAs.Verdict == Refuted {
			c.Proof = c.SameAs.Proof
		}
	}
	for _, c := range claims {
		if c.Verdict == Refuted && c.Proof == nil {
			c.Verdict, c.Reason = Unverified, "The verifier rejected this without a line of code to prove it, so it stands."
		}
		c.Verified = c.Verdict == Confirmed
	}
}
