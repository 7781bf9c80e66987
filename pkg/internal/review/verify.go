package review

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/exhibit"
	"blind-review/pkg/internal/passes"
	"blind-review/pkg/internal/reviewer"
)

// maxVerified bounds the verifier's prompt. Less severe claims beyond it stand unverified.
const maxVerified = 60

// verify puts the claims to the verifier in one call, and records its rulings on them.
func (p *Plan) verify(ctx context.Context, desk *reviewer.Pool, dir string, all []*claim) *Call {
	claims := slices.Clone(all)
	slices.SortStableFunc(claims, func(a, b *claim) int { return b.Severity.Rank() - a.Severity.Rank() })
	claims = claims[:min(len(claims), maxVerified)]
	// Ordering by hash is a shuffle that hides each claim's origin and is the same on a rerun.
	slices.SortStableFunc(claims, func(a, b *claim) int { return cmp.Compare(store.Sum(a.statement()), store.Sum(b.statement())) })
	ids := make([]string, len(claims))
	for i, c := range claims {
		c.id = fmt.Sprintf("c%d", i+1)
		ids[i] = c.id
	}
	call := &Call{Call: reviewer.Call{Request: reviewer.Request{
		Pass: "verify", System: passes.Verify, Prompt: p.verifyPrompt(claims), Schema: verdictsSchema(ids),
		Dir: dir, Deny: p.deny, Repetition: p.options.Repetition,
	}}}
	desk.Ask(ctx, &call.Call)
	var answer struct{ Verdicts []ruling }
	if call.Err == nil {
		call.Err = json.Unmarshal(call.Answer.JSON, &answer)
	}
	if call.Err != nil {
		return call
	}
	p.apply(context.WithoutCancel(ctx), dir, claims, answer.Verdicts)
	return call
}

// statement is the claim as the verifier reads it: one line of JSON, with nothing that tells of its pass.
func (c *claim) statement() string {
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

func (p *Plan) verifyPrompt(claims []*claim) string {
	var b strings.Builder
	b.WriteString("The claims:\n")
	places := map[string][]string{}
	for _, c := range claims {
		b.WriteString(c.statement())
		places[c.Path] = append(places[c.Path], fmt.Sprint(c.Side, c.Line))
	}
	b.WriteString("\nThe change, near those lines:\n")
	var others []string
	for _, f := range p.Set.Files {
		if at := places[f.Path]; at != nil {
			b.WriteString("\n" + exhibit.Around(f, p.change.Whole, at))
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
func (p *Plan) apply(ctx context.Context, dir string, claims []*claim, rulings []ruling) {
	byID := map[string]*claim{}
	for _, c := range claims {
		byID[c.id] = c
	}
	ruled := map[string]bool{}
	for _, r := range rulings {
		c := byID[r.ID]
		if c == nil || ruled[r.ID] && c.Verdict != Refuted { // of two rulings, one that keeps the claim wins
			continue
		}
		ruled[r.ID] = true
		c.Verdict, c.Reason, c.sameAs = r.Verdict, inert.Cut(strings.TrimSpace(r.Reason), maxText), r.SameAs
		c.Proof, c.Comment = p.proof(ctx, dir, r.Proof), p.comment(ctx, dir, r.Comment)
		c.cited = r.Proof != nil
	}
	for _, c := range claims {
		if twin := byID[c.sameAs]; c.Verdict == Refuted && !c.cited && twin != nil && twin.Verdict == Refuted {
			c.Proof = twin.Proof
		}
	}
	for _, c := range claims {
		if c.Verdict == Refuted && c.Proof == nil {
			c.Verdict, c.Reason = Unverified, "The verifier rejected this without a line of code to prove it, so it stands."
		}
		c.Verified = c.Verdict == Confirmed
		c.ruled = ruled[c.id]
	}
}
