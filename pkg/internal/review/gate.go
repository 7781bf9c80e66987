package review

import (
	"slices"
	"strings"
)

// Gate decides which findings block.
type Gate struct {
	Threshold   Severity
	Suggestions bool               // a suggestion blocks whatever its severity
	Known       func(Finding) bool // if set, whether the finding has been reported before
}

// Blocks reports whether the finding should stop a turn or a merge.
func (g Gate) Blocks(f Finding) bool {
	switch {
	case f.Verdict == Refuted || f.Verdict == Requested || f.Dismissed || g.Known != nil && g.Known(f):
		return false
	case f.Suggestion && g.Suggestions:
		return true
	case f.Verdict == Unsure && f.Severity != High && !f.Agreed:
		return false
	}
	return f.Severity.Rank() >= g.Threshold.Rank()
}

// Split parts the findings that block from the rest.
func (g Gate) Split(findings []Finding) (block, rest []Finding) {
	for _, f := range findings {
		if g.Blocks(f) {
			block = append(block, f)
		} else {
			rest = append(rest, f)
		}
	}
	return block, rest
}

// NoWorseThan reports whether the finding repeats an earlier one at its place: it has the same category, and no higher
// severity. What either's record lacks is not compared.
func (f Finding) NoWorseThan(category string, severity Severity) bool {
	sameCategory := category == "" || f.Category == "" || strings.EqualFold(f.Category, category)
	return sameCategory && (severity.Rank() == 0 || f.Severity.Rank() <= severity.Rank())
}

// agreed reports whether more than one of the passes that count claimed the finding.
func (r *Review) agreed(f Finding) bool {
	n := 0
	for _, o := range r.outcomes {
		if o.pass.Role == Required && slices.Contains(f.Passes, o.pass.Name) {
			n++
		}
	}
	return n > 1
}
