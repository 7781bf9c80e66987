package review

// Gate splits findings into those that block and those that do not. Known, which may be nil, holds
// the fingerprints already reported.
func Gate(findings []Finding, threshold Severity, known map[string]bool) (block, rest []Finding) {
	for _, f := range findings {
		switch {
		case f.Severity.Rank() < threshold.Rank(),
			f.Verdict == Refuted,
			f.Dismissed,
			f.Verdict == Unsure && f.Severity != High,
			known[f.Fingerprint]:
			rest = append(rest, f)
		default:
			block = append(block, f)
		}
	}
	return block, rest
}
