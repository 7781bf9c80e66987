package pair

import (
	"cmp"
	"slices"

	"blind-review/pkg/internal/exhibit"
	"blind-review/pkg/internal/review"
)

// The buckets of the paired review.
const (
	Both        = "both"
	BlindOnly   = "blind-only"
	ContextOnly = "context-only"
	Divergence  = "divergence"
)

// IsBucket reports whether the bucket is one of the pair's.
func IsBucket(bucket string) bool {
	return slices.Contains([]string{Both, BlindOnly, ContextOnly, Divergence}, bucket)
}

// Categories are those that the finders are asked to choose from. They are few, so that one defect gets the same one each time.
var Categories = []string{"correctness", "security", "performance", "conduct"}

// samePlace is how many lines apart two passes' claims may be to count as one, when the verifier has not said.
const samePlace = 2

// report makes one finding of each defect, and another of any claims to it that were refuted.
func report(r *review.Review, claims []*review.Located) {
	for _, group := range byDefect(claims) {
		var standing, refuted, advisory []*review.Located
		for _, c := range group {
			switch {
			case c.Pass.Role == review.Advisory:
				advisory = append(advisory, c)
			case c.Verdict == review.Refuted:
				refuted = append(refuted, c)
			default:
				standing = append(standing, c)
			}
		}
		r.ReportEach(advisory)
		if len(standing) > 0 {
			r.Report(merge(standing, advisory))
		}
		if len(refuted) > 0 {
			r.Report(merge(refuted, advisory))
		}
	}
}

// byDefect groups the claims that are the same defect.
func byDefect(claims []*review.Located) (groups [][]*review.Located) {
	for _, c := range claims {
		joined := []*review.Located{c}
		var apart [][]*review.Located
		matchedByPlace := false
		for _, group := range groups {
			same := slices.ContainsFunc(group, func(o *review.Located) bool { return c.SameAs == o || o.SameAs == c })
			if !same && !matchedByPlace && nearest(c, group, claims) {
				same, matchedByPlace = true, true
			}
			if same {
				joined = slices.Concat(group, joined)
			} else {
				apart = append(apart, group)
			}
		}
		groups = append(apart, joined)
	}
	return groups
}

// nearest matches by place a claim that the verifier did not rule on: with another pass's group close
// by, unless a claim of its own pass is closer.
func nearest(c *review.Located, group, all []*review.Located) bool {
	first := group[0]
	distance := func(o *review.Located) int {
		if o.Path != first.Path || o.Side != first.Side {
			return samePlace + 1
		}
		return max(o.Line-first.Line, first.Line-o.Line)
	}
	return (!c.Ruled || !first.Ruled) && distance(c) <= samePlace &&
		!slices.ContainsFunc(group, func(o *review.Located) bool { return o.Pass == c.Pass }) &&
		!slices.ContainsFunc(all, func(o *review.Located) bool { return o.Pass == c.Pass && distance(o) < distance(c) })
}

// merge makes one finding of a defect's claims, in the words of the best supported.
func merge(claims, advisory []*review.Located) review.Finding {
	support := func(c *review.Located) int {
		return slices.Index([]review.Verdict{review.Requested, review.Unsure, review.Unverified, review.Confirmed}, c.Verdict)
	}
	informed := func(c *review.Located) int { return slices.Index([]exhibit.Form{exhibit.Full}, c.Pass.Listing) }
	f := slices.MaxFunc(claims, func(a, b *review.Located) int {
		return cmp.Or(support(a)-support(b), a.Severity.Rank()-b.Severity.Rank(), informed(a)-informed(b))
	}).Finding
	f.Passes = nil
	for _, c := range claims {
		f.Passes = append(f.Passes, c.Pass.Name)
		f.Against = cmp.Or(f.Against, c.Against)
		f.Comment, f.Assumption = cmp.Or(f.Comment, c.Comment), cmp.Or(f.Assumption, c.Assumption)
	}
	f.Bucket = bucket(f)
	for _, c := range advisory {
		f.Passes = append(f.Passes, c.Pass.Name)
	}
	slices.Sort(f.Passes)
	f.Passes = slices.Compact(f.Passes)
	return f
}

func bucket(f review.Finding) string {
	blind, context := slices.Contains(f.Passes, Blind), slices.Contains(f.Passes, Context)
	switch {
	case !blind && !context:
		return f.Passes[0]
	case f.Comment != nil && f.Verdict != review.Refuted && (!context || f.Assumption != ""):
		return Divergence
	case blind && context:
		return Both
	case blind:
		return BlindOnly
	}
	return ContextOnly
}
