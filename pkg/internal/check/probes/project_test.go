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
