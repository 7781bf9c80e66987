package probes

import (
	"regexp"
	"slices"
	"strconv"

	"blind-review/pkg/internal/review"
)

var citedPlace = regexp.MustCompile(`([^\s:;,()\[\]"'` + "`" + `]+):(\d+)`)

// admit applies what a probe asks of a finding beyond a real place: a rule, if it has rules, and something to check a high by.
func (p *probe) admit(r *review.Review, c *review.Located) bool {
	if p.rules != nil {
		c.Rule = p.rules.named(c.Category, c.Claim, c.Evidence)
		if c.Rule == "" {
			p.unruled++
			return false
		}
		c.Category = c.Rule
		if p.rules.named(c.Claim) != c.Rule {
			c.Claim = c.Rule + ": " + c.Claim
		}
	}
	if c.Severity == review.High && !c.Quoted && !citesCode(r, c.Evidence) {
		c.Severity = review.Medium
	}
	return true
}

// citesCode reports whether the evidence names a line that exists, as path:line.
func citesCode(r *review.Review, evidence string) bool {
	return slices.ContainsFunc(citedPlace.FindAllStringSubmatch(evidence, 10), func(place []string) bool {
		line, _ := strconv.Atoi(place[2])
		return r.HasLine(place[1], line)
	})
}
