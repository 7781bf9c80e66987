package reviewer_test

import (
	"fmt"
	"strings"
	"testing"

	"blind-review/pkg/internal/reviewer"
	"blind-review/pkg/internal/testkit/repotest"
)

func TestAMalformedAnswerIsToldWhereAndWhy(t *testing.T) {
	const schema = `{"type":"object","required":["findings"],"properties":{"findings":{"type":"array","items":{"type":"object",` +
		`"required":["line"],"properties":{"line":{"type":"integer"},"side":{"enum":["+","-"]}}}}}}`
	long := strings.Repeat("é ", 200)
	for answer, want := range map[string][]string{
		`{"findings":[{"line":"3"}]}`:                     {"findings/items/properties/line:", `want "integer"`},
		`{"findings":[{}]}`:                               {"findings/items:", `missing properties: ["line"]`},
		`{"findings":[null]}`:                             {"findings/items:", `has type "null"`},
		`{"findings":"` + long + `"}`:                     {"/properties/findings:", "!" + long},
		`{"findings":[{"line":1,"side":"` + long + `"}]}`: {"findings/items/properties/side:", "!" + long},
		`{}`: {"not in the form asked for", `missing properties: ["findings"]`},
	} {
		repotest.Contains(t, fmt.Sprint(reviewer.Validate([]byte(schema), []byte(answer))), want...)
	}
}
