package probes_test

import (
	"testing"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/testkit/repotest"
)

func rules(w *repotest.World) string {
	w.T.Helper()
	return gjson.Get(run(w, 0, "probes", "--dry-run", "--format", "json"), `requests.#(pass=="repo-guard").system`).Str
}

func TestARuleIsKnownHoweverItIsWritten(t *testing.T) {
	t.Parallel()
	w := shop(t, ".code-review/rules/team.md", "- SEC-1: no eval\n\nNever divide by a length (DIV-2).\n\n## Logging\nNo print.\n")
	for says, rule := range map[string]string{"DIV-2: unlike SEC-1": "DIV-2", "It breaks DIV-2.": "DIV-2", "Logging: prints": "Logging", "Against team": "team"} {
		w.Answer("repo-guard", answer(claim{"claim": says}))
		if run(w, 1, "probes", "--out", out); only(w, "repo-guard").Rule != rule {
			t.Errorf("%q names %q", says, only(w, "repo-guard").Rule)
		}
	}
	w.Answer("repo-guard", answer(claim{"claim": "DIV-3: never divide"}))
	contains(t, run(w, 0, "probes"), "named no real rule")
}

func TestRulesReplaceAndAreNeverMerged(t *testing.T) {
	t.Parallel()
	w := shop(t)
	contains(t, rules(w), "no-secrets")
	w.Write(".code-review/rules/py/DIV-1.MD", wide("Guard each division.\r\n"), ".code-review/rules/README.md", "About.", ".code-review/rules/.env", "KEY=1")
	contains(t, rules(w), "Rule ids: DIV-1\nGuard each division.\n", "!no-secrets", "!About.", "!KEY=1")
	w.Write("../team/log.txt", "Log it.", "own/x.md", "Own it.")
	w.Set("CODE_REVIEW_RULES_DIR=" + w.Path("../team"))
	contains(t, rules(w), "Rule ids: log\nLog it.", "!DIV-1", "!no-secrets")
	w.Set("CODE_REVIEW_RULES_DIR=own/")
	contains(t, rules(w), "Own it.", "!DIV-1")
	w.Set("CODE_REVIEW_RULES_DIR=absent")
	contains(t, run(w, 2, "probes"), "CODE_REVIEW_RULES_DIR is absent")
}
