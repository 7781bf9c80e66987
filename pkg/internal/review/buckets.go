package review

import (
	"cmp"
	"slices"

	"blind-review/pkg/internal/passes"
)

// samePlace is how many lines apart two passes' claims may be to count as one, when the verifier has not said.
const samePlace = 2

// sort turns the claims into findings, one to a defect for the pair, and one to a claim for the other checks.
func (r *Result) sort(claims []*claim) {
	var paired []*claim
	for _, c := range claims {
		if c.call.Pass.Paired() {
			paired = append(paired, c)
		} else {
			c.Bucket = c.call.Pass.Name
			r.Findings = append(r.Findings, c.Finding)
		}
	}
	for _, group := range defects(paired) {
		var standing, refuted []*claim
		for _, c := range group {
			switch {
			case c.call.Pass.Advisory:
				c.Bucket = c.call.Pass.Name
				r.Control = append(r.Control, c.Finding)
			case c.Verdict == Refuted:
				refuted = append(refuted, c)
			default:
				standing = append(standing, c)
			}
		}
		if len(standing) > 0 {
			r.Findings = append(r.Findings, merge(standing, group))
		}
		if len(refuted) > 0 {
			r.Refuted = append(r.Refuted, merge(refuted, group))
		}
	}
	for _, list := range [][]Finding{r.Findings, r.Refuted, r.Control} {
		slices.SortStableFunc(list, func(a, b Finding) int {
			return cmp.Or(b.Severity.Rank()-a.Severity.Rank(), cmp.Compare(a.Path, b.Path), a.Line-b.Line)
		})
	}
}

// defects groups the claims that are the same defect.
func defects(claims []*claim) (groups [][]*claim) {
	for _, c := range claims {
		group := []*claim{c}
		paired := false
		groups = slices.DeleteFunc(groups, func(g []*claim) bool {
			join := slices.ContainsFunc(g, func(o *claim) bool { return c.id != "" && o.id != "" && (c.sameAs == o.id || o.sameAs == c.id) })
			if !join && !paired && nearest(c, g, claims) {
				join, paired = true, true
			}
			if join {
				group = append(slices.Clone(g), group...)
			}
			return join
		})
		groups = append(groups, group)
	}
	return groups
}

// nearest pairs by place a claim that the verifier did not rule on: with another pass's group close
// by, unless a claim of its own pass is closer.
func nearest(c *claim, group, all []*claim) bool {
	first := group[0]
	distance := func(o *claim) int {
		if o.Path != first.Path || o.Side != first.Side {
			return samePlace + 1
		}
		return max(o.Line-first.Line, first.Line-o.Line)
	}
	return (!c.ruled || !first.ruled) && distance(c) <= samePlace &&
		!slices.ContainsFunc(group, func(o *claim) bool { return o.call.Pass == c.call.Pass }) &&
		!slices.ContainsFunc(all, func(o *claim) bool { return o.call.Pass == c.call.Pass && distance(o) < distance(c) })
}

// merge makes one finding of a defect's claims, in the words of the best supported.
func merge(claims, group []*claim) Finding {
	support := func(c *claim) int { return slices.Index([]Verdict{Unsure, Unverified, Confirmed}, c.Verdict) }
	informed := func(c *claim) int { return slices.Index([]passes.View{passes.Full}, c.call.Pass.View) }
	f := slices.MaxFunc(claims, func(a, b *claim) int {
		return cmp.Or(support(a)-support(b), a.Severity.Rank()-b.Severity.Rank(), informed(a)-informed(b))
	}).Finding
	f.Passes = nil
	for _, c := range claims {
		f.Passes = append(f.Passes, c.call.Pass.Name)
		f.Comment, f.Assumption = cmp.Or(f.Comment, c.Comment), cmp.Or(f.Assumption, c.Assumption)
	}
	f.Bucket = bucket(f)
	for _, c := range group {
		if c.call.Pass.Advisory {
			f.Passes = append(f.Passes, c.call.Pass.Name)
		}
	}
	slices.Sort(f.Passes)
	f.Passes = slices.Compact(f.Passes)
	return f
}

func bucket(f Finding) string {
	blind, context := slices.Contains(f.Passes, passes.Blind.Name), slices.Contains(f.Passes, passes.Context.Name)
	switch {
	case !blind && !context:
		return f.Passes[0]
	case f.Comment != nil && f.Verdict != Refuted && (!context || f.Assumption != ""):
		return Divergence
	case blind && context:
		return Both
	case blind:
		return BlindOnly
	}
	return ContextOnly
}
