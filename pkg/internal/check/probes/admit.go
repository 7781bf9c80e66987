package probes

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/review"
)

var citedPlace = regexp.MustCompile(`([^\s:;,()\[\]"'` + "`" + `]+):(\d+)`)

// admit names a finding's rule, and lowers a high that gives nothing to check it by.
func (p *probe) admit(r *review.Review, c *review.Located) bool {
	if i := slices.IndexFunc(p.ruleIDs, func(id string) bool { return strings.EqualFold(inert.Cut(id, 64), c.Category) }); i >= 0 {
		c.Rule, c.Category = p.ruleIDs[i], p.ruleIDs[i]
		if !strings.Contains(c.Claim, c.Rule) {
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
