package command_test

import (
	"fmt"
	"strings"
	"testing"

	"blind-review/pkg/internal/testkit/repotest"
)

// fakeClaude makes the reviewer a claude that runs script, after noting its arguments.
func fakeClaude(w *repotest.World, script string) {
	w.Set("BLIND_REVIEW_REVIEWER=claude")
	w.Program("../bin/claude", "#!/bin/sh\ncat >/dev/null\nprintf '%s\\n' \"$@\" >>"+w.Path("../args")+"\n"+script)
}

func resultLine(usd float64) string {
	return fmt.Sprintf(`echo '{"type":"result","is_error":false,"structured_output":{"findings":[]},"total_cost_usd":%g,"usage":{"input_tokens":10}}'`, usd)
}

func TestAnOldClaudeIsRefused(t *testing.T) {
	for name, script := range map[string]string{
		"no flag":         `echo "error: unknown option '--restricted'" >&2; exit 1`,
		"attaches @paths": `echo '{"type":"system","claude_code_version":"2.1.245"}'; ` + resultLine(0),
	} {
		t.Run(name, func(t *testing.T) {
			w := lying(t)
			fakeClaude(w, script)
			repotest.Contains(t, reviewJSON(w, 3).Get("[state,reason]").Raw, "failed", "cannot isolate", "claude update")
			if args := w.Read("../args"); strings.Count(args, "--restricted\n") != 2 || strings.Count(args, "--json-schema\n") != 2 {
				t.Errorf("want one isolated call a pass:\n%s", args)
			}
		})
	}
}

func TestBudgets(t *testing.T) {
	w := lying(t)
	fakeClaude(w, resultLine(0.75))
	w.Set("BLIND_REVIEW_DAILY_BUDGET_USD=3")
	repotest.Contains(t, reviewJSON(w, 0).Get("cost.[usd,input_tokens]").Raw, "[1.5,20]")
	repotest.Contains(t, w.Read("../args"), "--max-budget-usd\n1.0000")
	w.Set("BLIND_REVIEW_BUDGET_USD=0.5")
	repotest.Contains(t, reviewJSON(w, 3, "--jobs", "1").Get("[state,reason]").Raw, "partial", "budget_usd")
	reviewJSON(w, 3, "--jobs", "1")
	repotest.Contains(t, reviewJSON(w, 3).Get("[state,reason,cost.calls]").Raw, "skipped", "daily_budget_usd", ",0]")
}

func TestDenyRulesAreHandedOn(t *testing.T) {
	w := lying(t)
	fakeClaude(w, resultLine(0))
	w.Write("../home/.claude/settings.json", `{"permissions":{"deny":["Read(/`+w.Dir+`/abs/**)","Read(//**/any.py)","Read(~/elsewhere/**)","Bash(rm:*)"]}}`,
		".claude/settings.json", `{"permissions":{"deny":["Read(/top.py)","Read(*.sql)"]}}`)
	w.Sh("git add .claude && git commit -qm rules && echo {} >.claude/settings.json")
	w.Write("abs/a.py", "x = 1\n", "d/any.py", "x = 1\n", "top.py", "x = 1\n", "d/top.py", "x = 1\n", "d/q.sql", "SELECT 1;\n")
	w.Write("inner/.claude/settings.json", `{"permissions":{"deny":["Read(./p/**)"]}}`, "inner/p/k.py", "k = 2\n")
	w.Sh("git init -q inner")
	same(t, reviewJSON(w, 0).Get("unreviewed.#.path").Raw, `["abs/a.py","d/any.py","d/q.sql","inner/p/k.py","top.py"]`)
	repotest.Contains(t, w.Read("../args"), "Read(./abs/**)", "Read(**/*.sql)", "Read(./top.py)", "Read(**/.env)", "Read(**/.blind-review.json)", "!elsewhere")
}

func TestDenyRulesMatchAsClaudeCodeMatchesThem(t *testing.T) {
	w := lying(t)
	w.Write(".claude/settings.local.json", `{"permissions":{"deny":["Read(./private/**)","Read(a/b/**)","Read(cap/**)","Read({{app}}/**)"]}}`)
	w.Sh("git worktree add -q ../wt")
	for _, dir := range []string{"a/private", "a/b", "c/a/b", "Cap", "{{app}}"} {
		w.Write("../wt/"+dir+"/x.py", "x = 1\n")
	}
	same(t, reviewJSON(w, 0, "--repo", "../wt").Get("files|@ugly").Raw, `["c/a/b/x.py"]`)
}

func TestUnchangedSecretsAreClosedToo(t *testing.T) {
	w := lying(t)
	fakeClaude(w, resultLine(0))
	w.Write("deploy", "-----BEGIN OPENSSH PRIVATE KEY-----\n"+strings.Repeat("A", 70)+"\n", "pem.py", "HEAD = '-----BEGIN PRIVATE KEY-----'\n",
		".gitattributes", "vault/** filter=git-crypt\n")
	w.Sh("git add deploy pem.py .gitattributes && git commit -qm keys")
	reviewJSON(w, 0)
	repotest.Contains(t, w.Read("../args"), "Read(./deploy)", "Read(./vault/**)", "!pem.py")
}

func TestDoctorNamesEachFaultAndItsFix(t *testing.T) {
	w := lying(t)
	repotest.Contains(t, w.Must(w.CLI("doctor")), "!FAULT", "scripts/install")
	fakeClaude(w, `case $1 in --version) echo "$V (Claude Code)";; auth) echo '{"loggedIn":false}';; esac`)
	w.Set("V=2.1.100", "XDG_DATA_HOME="+w.Path("files.py"), "BLIND_REVIEW_BIN_DIR="+w.Dir)
	w.Write(".blind-review.json", `{"mod":"off"}`)
	o := w.CLI("doctor")
	repotest.Contains(t, fmt.Sprint("exit ", o.Status, o.Stdout), "exit 2", `did you mean "mode"`, "claude update", "XDG_DATA_HOME", "lacks blind-review,")
	w.Set("V=2.1.358")
	repotest.Contains(t, w.CLI("doctor").Stdout, "not logged in", "/login")
}
