package stop

import (
	"strings"
	"testing"

	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/check/recheck"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/exhibit"
	"blind-review/pkg/internal/report"
	"blind-review/pkg/internal/review"
)

func TestFindingsAboutWordsAreToldToTheUser(t *testing.T) {
	root := change.Real(t.TempDir())
	asked := review.Finding{ID: "1", Path: "a.py", Side: "+", Line: 1, Severity: review.High, Claim: "Any server is trusted.", Verdict: review.Requested}
	untrue := review.Finding{
		ID: "2", Path: "b.py", Side: "+", Line: 2, Severity: review.High, Claim: "Nothing retries.", Verdict: review.Confirmed,
		Against: &review.Against{Source: review.FromClosing, Quote: "Calls are retried."},
	}
	end := &turnEnd{root: root}
	end.gate(&review.Result{Repo: root, Set: &exhibit.Set{}, Findings: []review.Finding{asked, untrue}}, config.Default())
	due, _ := end.due()
	reason, _ := report.Reason(due)
	if len(due) != 1 || !strings.Contains(reason, `You said: "Calls are retried."`) {
		t.Errorf("the agent is told:\n%s", reason)
	}

	// The agent may have taken its words back, so the line is about the code, and not about a finding that stands.
	end.tellOutcomes(root, []*recheck.Finding{{Finding: untrue}}, false)
	const want = `blind-review: the code does not bear out what the agent said: "Calls are retried." against b.py:2 "Nothing retries." ` +
		`What you asked for has a consequence: a.py:1 "Any server is trusted." ` +
		`The code still does not bear out what the agent said before: "Calls are retried." (b.py:2).`
	if got := end.reply.Line(); got != want {
		t.Errorf("the user is told\n%s\nwant\n%s", got, want)
	}
}
