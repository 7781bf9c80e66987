package review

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
	case f.Verdict == Unsure && f.Severity != High:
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
