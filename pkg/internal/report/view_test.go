package report_test

import (
	"fmt"
	"strings"
	"testing"

	"blind-review/pkg/internal/report"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/testkit/repotest"
)

func TestALongDiffKeepsItsRemovedLinesAndCountsTheRest(t *testing.T) {
	t.Parallel()
	var added strings.Builder
	for i := range 200 {
		fmt.Fprintf(&added, "step_%d()\n", i)
	}
	w := repotest.Repo(t, "a.py", "guard()\nstart()\n", "caller.py", "import a\nuse(a)\n")
	w.Write("a.py", "start()\n"+added.String())
	w.Answer("blind", repotest.Finding("a.py", 201, "step_199()", "it is not guarded"))
	w.Answer("context", repotest.Finding("caller.py", 2, "use(a)", "it is not guarded either"))
	repotest.Contains(t, w.Must(w.CLI("review", "--format", "html")), "guard()", "step_199()", "!step_100()", "153 lines, 153 of them changed", "import a")
	repotest.Contains(t, w.Must(w.CLI("review", "--format", "html", "--files", "a.py")), "step_199()", "!written added", "!blind added", "!of them changed")
}

func TestAViewStoredWithNoFlagHasItsLineFlagged(t *testing.T) {
	var page strings.Builder
	r := &review.Result{Findings: []review.Finding{{ID: "f", Side: "+", Line: 8}}}
	if err := report.HTMLWith(&page, r, map[string]report.View{"f": {Rows: []report.Row{{Line: 7}, {Line: 8}}}}); err != nil {
		t.Fatal(err)
	}
	repotest.Contains(t, page.String(), `written"><span class="number">7<`, `written flagged"><span class="number">8<`)
}
