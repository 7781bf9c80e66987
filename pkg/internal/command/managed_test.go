package command_test

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/command"
	"blind-review/pkg/internal/host/claudecode"
	"blind-review/pkg/internal/testkit/repotest"
)

// managed is a repo on a machine whose managed settings are in ../policy. No variable or flag can move
// that folder, so the commands run in this process, and these tests do not run in parallel.
func managed(t *testing.T) (w *repotest.World, run func(args ...string) repotest.Output) {
	w = repotest.Repo(t)
	before := claudecode.ManagedDir
	claudecode.ManagedDir = w.Path("../policy")
	t.Cleanup(func() { claudecode.ManagedDir = before })
	t.Chdir(w.Dir)
	return w, func(args ...string) repotest.Output {
		w.Adopt()
		var stdout, stderr strings.Builder
		status := (&command.App{In: strings.NewReader(""), Out: &stdout, Err: &stderr}).Run(t.Context(), args)
		return repotest.Output{Stdout: stdout.String(), Stderr: stderr.String(), Status: status}
	}
}

// fakeClaude makes the reviewer a claude that notes its arguments in ../args and what it can read in ../found, and finds nothing.
func fakeClaude(w *repotest.World) {
	w.Set("BLIND_REVIEW_REVIEWER=claude")
	w.Program("../bin/claude", repotest.FakeClaude+"search "+w.Path("../found")+"\nprintf '%s\\n' \"$@\" >>"+w.Path("../args")+"\n"+
		`echo '{"type":"result","is_error":false,"structured_output":{"findings":[]},"total_cost_usd":0}'`)
}

func denying(rules string) string { return `{"permissions":{"deny":[` + rules + `]}}` }

func TestManagedDenyRulesHold(t *testing.T) {
	w, run := managed(t)
	fakeClaude(w)
	w.Write("../policy/managed-settings.json", denying(`"Read(./main.py)","Read(/top.py)"`),
		"../policy/managed-settings.d/10-team.json", denying(`"Read(drop.py)"`),
		"../policy/managed-settings.d/.hidden.json", denying(`"Read(open.py)"`),
		"../policy/managed-settings.d/old.json.bak", "{",
		"../policy/managed-settings.d/folder.json/x.json", denying(`"Read(open.py)"`),
		"../linked.json", denying(`"Read(link.py)"`),
		"../home/.claude/remote-settings.json", denying(`"Read(remote.py)"`))
	w.Sh("ln -s ../../linked.json ../policy/managed-settings.d/20-link.json")
	for _, name := range []string{"main", "top", "d/top", "drop", "link", "remote", "open"} {
		w.Write(name+".py", "x = 1\n")
	}
	if files := gjson.Get(w.Must(run("review", "--format", "json")), "files|@ugly").Raw; files != `["d/top.py","open.py"]` {
		t.Errorf("reviewed %s", files)
	}
	repotest.Contains(t, w.Read("../found"), "open.py:1", "d/top.py:1", "!main.py", `!\ntop.py`, "!drop.py", "!link.py", "!remote.py")
}

func TestBrokenManagedSettingsStopAReview(t *testing.T) {
	w, run := managed(t)
	w.Write("a.py", "x = 1\n", "../policy/managed-settings.d/10.json", `{"permissions":`)
	o := run("review")
	if sent := w.Sent(); o.Status == 0 || len(sent) > 0 {
		t.Errorf("%d passes were sent: %+v", len(sent), o)
	}
	repotest.Contains(t, o.Stdout+o.Stderr, "10.json")
	repotest.Contains(t, run("doctor").Stdout, "FAULT deny rules", "10.json")
}

func TestAnAuditSendsNothingToAManagedAddress(t *testing.T) {
	w, run := managed(t)
	fakeClaude(w)
	w.Write("../policy/managed-settings.json", `{"env":{"CLAUDE_CODE_USE_BEDROCK":"0","ANTHROPIC_BASE_URL":"https://gateway.invalid"}}`)
	o := run("audit")
	if o.Status != 3 || w.Read("../args") != "" {
		t.Errorf("want exit status 3 and no call, got %+v after:\n%s", o, w.Read("../args"))
	}
	repotest.Contains(t, o.Stderr, "managed-settings.json sets ANTHROPIC_BASE_URL")
}

func TestDoctorKnowsWhatManagedSettingsDoToHooks(t *testing.T) {
	const on = `"enabledPlugins":{"blind-review@blind-review":true}`
	w, run := managed(t)
	for _, tc := range []struct{ policy, own, want string }{
		{`"disableAllHooks":true,` + on, on, "managed-settings.json sets disableAllHooks"},
		{`"allowManagedHooksOnly":true`, on, "managed-settings.json sets allowManagedHooksOnly"},
		{`"allowManagedHooksOnly":true,` + on, "", "ok    plugin"},
		{on, `"disableAllHooks":true`, "ok    plugin"},
		{"", `"disableAllHooks":true,` + on, "remove it from"},
		{`"enabledPlugins":{"blind-review@blind-review":false}`, on, "managed-settings.json disables it"},
		{`"enabledPlugins":{"blind-review@corp":true,"blind-review@blind-review":false}`, on, "enabled by"},
		{`"enabledPlugins":{"blind-review@other":false}`, on, "ok    plugin"},
	} {
		w.Write("../policy/managed-settings.json", "{"+tc.policy+"}", "../home/.claude/settings.json", "{"+tc.own+"}")
		repotest.Contains(t, run("doctor").Stdout, tc.want)
	}
}
