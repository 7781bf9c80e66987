package review

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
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

// Verifier is the pass that rules on other passes' claims, from the code and the user's words alone.
var Verifier = &Pass{Name: "verify", System: verifyBrief, Tree: access.CodeOnly, Role: FollowUp}

// maxVerified bounds the verifier's prompt. Less severe claims beyond it stand unverified.
const maxVerified = 60

// FindAndVerify is Find, followed by the verifier's ruling on the claims.
func (r *Review) FindAndVerify(ctx context.Context, calls []*Call) []*Located {
	claims := r.FindToVerify(ctx, calls)
	r.Verify(ctx, claims)
	return claims
}

// FindToVerify is Find with a quarter of the review's time kept for the verifier. The claims come shuffled
// and labelled. There are none while any call waits for its answer.
func (r *Review) FindToVerify(ctx context.Context, calls []*Call) []*Located {
	deadline, _ := ctx.Deadline()
	finding, cancel := context.WithDeadlineCause(ctx, deadline.Add(-r.Settings.Timeout/4), timeout(r.Settings.Timeout))
	defer cancel()
	claims := r.Find(finding, calls)
	if slices.ContainsFunc(calls, func(c *Call) bool { return errors.Is(c.Err, reviewer.ErrWaiting) }) {
		return nil
	}
	slices.SortStableFunc(claims, func(a, b *Located) int { return b.Severity.Rank() - a.Severity.Rank() })
	// Ordering by hash is a shuffle that hides each claim's origin and is the same on a rerun.
	slices.SortStableFunc(claims[:min(len(claims), maxVerified)], func(a, b *Located) int {
		return cmp.Compare(store.Sum(a.Statement()), store.Sum(b.Statement()))
	})
	for i, c := range claims {
		c.Label = fmt.Sprintf("c%d", i+1)
	}
	return claims
}

// Verify puts the claims to the verifier in one call, with any other calls beside it, and records its rulings.
func (r *Review) Verify(ctx context.Context, claims []*Located, beside ...*Call) {
	r.outcome(Verifier)
	if len(claims) == 0 {
		return
	}
	claims = claims[:min(len(claims), maxVerified)]
	call := r.NewCall(Verifier, reviewer.Request{Prompt: r.verifyPrompt(claims), Schema: verdictsSchema(claims)})
	r.Ask(ctx, append([]*Call{call}, beside...)...)
	var answer struct{ Verdicts []ruling }
	if call.Decode(&answer) {
		r.apply(claims, answer.Verdicts)
	}
}

// Statement is the claim as another reviewer reads it: one line of JSON, with nothing that tells of its pass.
func (c *Located) Statement() string {
	type words struct {
		From  string `json:"from"`
		Quote string `json:"quote"`
	}
	var about []words
	if c.text != "" {
		about = append(about, words{"that line", inert.Cut(c.text, 600)})
	}
	if c.Against != nil {
		whose := map[string]string{FromRequest: "the user", FromRule: "the project's rules", FromClosing: "the author's account"}
		about = append(about, words{whose[c.Against.Source], c.Against.Quote})
	}
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(struct { // strings and numbers always encode
		ID         string  `json:"id"`
		Path       string  `json:"path"`
		Side       string  `json:"side"`
		Line       int     `json:"line"`
		Claim      string  `json:"claim"`
		Evidence   string  `json:"evidence"`
		Assumption string  `json:"assumption,omitempty"`
		Words      []words `json:"words,omitempty"`
	}{c.Label, c.Path, c.Side, c.Line, inert.Cut(c.Claim, 600), inert.Cut(c.Evidence, 1200), inert.Cut(c.Assumption, 600), about})
	return b.String()
}

func (r *Review) verifyPrompt(claims []*Located) string {
	var b strings.Builder
	b.WriteString("The claims:\n")
	places := map[string][]exhibit.Place{}
	for _, c := range claims {
		b.WriteString(c.Statement())
		places[c.Path] = append(places[c.Path], exhibit.Place{Side: c.Side, Line: c.Line})
	}
	b.WriteString("\nThe change, near those lines:\n")
	var others []string
	for _, f := range r.Set.Files {
		if at := places[f.Path]; at != nil {
			b.WriteString("\n" + r.Set.Around(f, at))
		} else {
			others = append(others, f.Path)
		}
	}
	if len(others) > 0 {
		b.WriteString("\nAlso changed: " + inert.Line(strings.Join(others, ", "), 1000) + "\n")
	}
	return b.String() + r.words.request() + r.words.commands()
}

// apply records the rulings. A refutation counts only with a proof that checks out, and an excuse only with
// the user's own words: the ruling's own or, if it offers none, those of the claim that it repeats.
func (r *Review) apply(claims []*Located, rulings []ruling) {
	byLabel, ruled := map[string]*Located{}, map[*Located]ruling{}
	for _, c := range claims {
		byLabel[c.Label] = c
	}
	for _, ruling := range rulings {
		c := byLabel[ruling.ID]
		if earlier, twice := ruled[c]; c != nil && (!twice || earlier.Verdict == Refuted || earlier.Verdict == Requested) {
			ruled[c] = ruling // of two rulings, one that keeps the claim wins
		}
	}
	for c, ruling := range ruled {
		c.Ruled, c.Verdict, c.SameAs = true, ruling.Verdict, byLabel[ruling.SameAs]
		c.Reason = inert.Cut(strings.TrimSpace(ruling.Reason), maxText)
		twin := ruled[c.SameAs]
		if twin.Verdict == ruling.Verdict {
			ruling.Proof, ruling.RequestQuote = cmp.Or(ruling.Proof, twin.Proof), cmp.Or(ruling.RequestQuote, twin.RequestQuote)
		}
		c.Proof = r.proof(ruling.Proof)
		switch {
		case c.Verdict == Refuted && c.Proof == nil:
			c.Verdict, c.Reason = Unverified, "The verifier rejected this without a line of code to prove it, so it stands."
		case c.Verdict == Requested && c.Against != nil && c.Against.Source == FromClosing:
			c.Verdict, c.Reason = Unverified, "The verifier excused this as requested, but no request makes an untrue account true, so it stands."
		case c.Verdict == Requested && !r.words.userSaid(ruling.RequestQuote):
			c.Verdict, c.Reason = Unverified, "The verifier excused this without words of the user's to show for it, so it stands."
		case c.Verdict == Requested:
			c.RequestQuote = inert.Line(ruling.RequestQuote, 600)
		case c.Verdict != Refuted:
			c.Severity = cmp.Or(ruling.Severity, c.Severity)
		}
		c.Verified = c.Verdict == Confirmed
	}
}
