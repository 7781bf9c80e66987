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
		`{"findings":[{"line":"3"}]}`:                     {"at findings[].line", `want "integer"`},
		`{"findings":[{}]}`:                               {"at findings[],", `missing properties: ["line"]`},
		`{"findings":[null]}`:                             {"at findings[],", `has type "null"`, "!reflect"},
		`{"findings":"` + long + `"}`:                     {"at findings,", `want "array"`},
		`{"findings":[{"line":1,"side":"` + long + `"}]}`: {"at findings[].side", "[+ -]"},
		`{}`: {"asked for: required"},
	} {
		repotest.Contains(t, fmt.Sprint(reviewer.Validate([]byte(schema), []byte(answer))), want...)
	}
}
