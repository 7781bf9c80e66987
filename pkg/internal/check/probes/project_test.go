package probes_test

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/testkit/repotest"
)

const registry = ".code-review/probes.json"

func rules(w *repotest.World) string {
	w.T.Helper()
	return gjson.Get(run(w, 0, "probes", "--dry-run", "--format", "json"), `requests.#(pass=="repo-guard").system`).Str
}

func TestAProjectChangesTheRegistry(t *testing.T) {
	t.Parallel()
	w := shop(t)
	run(w, 0, "probes", "--out", out)
	w.Write(".Code-Review/Probes.JSON", "\ufeff{\r\n"+
		`"Impact_Analysis": "OFF", "test-coverage": {"Use": "optional"}, "a11y": {"checklist": ["Is it labelled?", "Really?"]}}`)
	w.Script("test-coverage", "exit 1")
	contains(t, run(w, 0, "probes", "--out", out), "optional probe test-coverage failed", "which sets up the probes")
	if contains(t, w.Sent()["a11y"][0].System, "Is it labelled?\nReally?"); w.Read(out+"/probes/impact-analysis.json") != "" {
		t.Error("the file of a probe that is off was left")
	}
	run(w, 0, "probes", "--verify", out)
	w.Script("a11y", "exit 1")
	contains(t, run(w, 1, "probes"), "required probe a11y failed")
}

func TestABranchCannotLoosenItsOwnProbes(t *testing.T) {
	t.Parallel()
	w := shop(t, ".code-review/rules/a.md", "One.", ".code-review/rules/b.md", "Two.")
	w.Write(registry, `{"behavior-review": "off"}`)
	w.Sh("git checkout -qb topic && rm .code-review/rules/a.md && git add -A && git commit -qm loosen")
	w.Answer("behavior-review", answer(claim{}))
	for _, args := range [][]string{{"probes", "main..topic"}, {"probes", "--base", "main"}} {
		contains(t, run(w, 1, args...), "this change edits .code-review/rules/a.md", "read from the base", "!b.md")
		contains(t, w.Sent()["repo-guard"][0].System, "One.", "Two.")
	}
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

func TestABadRegistryIsNamed(t *testing.T) {
	t.Parallel()
	w := shop(t)
	for text, says := range map[string]string{
		`{"repo-guards": "off"}`:                          `did you mean "repo-guard"`,
		`{"repo-guard": false}`:                           `use "required", "optional" or "off"`,
		`{"repo-guard": "off", "Repo-Guard": "optional"}`: "twice",
		`{"x": {"command": "touch ran"}}`:                 `unknown key "command"`,
		`{"x": {"checklist": " "}}`:                       "checklist is empty",
		`{"../x": {"checklist": "q"}}`:                    "choose a name",
		`{"blind": {"checklist": "q"}}`:                   "choose a name",
		`{"repo-guard": "off",}`:                          "not valid JSON at line 1",
		`[]`:                                              "one JSON object",
		`{"behavior-review": "off", "test-coverage": "off", "repo-guard": "off", "impact-analysis": "off"}`: "leaves 0 probes on",
	} {
		w.Write(registry, text)
		contains(t, run(w, 2, "probes"), registry, says)
	}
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

func TestBadRulesAreNamed(t *testing.T) {
	t.Parallel()
	w := shop(t)
	for text, says := range map[string]string{"\n": "is empty", "PK\x00": "not text", strings.Repeat("word ", 20_000): "over the limit"} {
		w.Write(".code-review/rules/a.md", text)
		contains(t, run(w, 2, "probes"), says)
	}
}

func TestNoLinkIsFollowed(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"rule":     "mkdir -p .code-review/rules && ln -s ../../../private/rules/a.md .code-review/rules/a.md",
		"rules":    "mkdir .code-review && ln -s ../../private/rules .code-review/rules",
		"folder":   "ln -s ../private .code-review",
		"registry": "mkdir .code-review && ln -s ../../private/probes.json " + registry,
	} {
		w := shop(t)
		w.Write("../private/rules/a.md", "diary", "../private/probes.json", `{"diary":1}`)
		w.Sh(script)
		if contains(t, run(w, 2, "probes"), "link", "!diary"); len(w.Sent()) > 0 {
			t.Errorf("%s: a reviewer was called", name)
		}
	}
}
