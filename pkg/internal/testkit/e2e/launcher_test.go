//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

var (
	executableNames = []string{"blind-review", "blind-review-baseline", "blind-review-track", "blind-review-stop", "blind-review-end"}
	hookEvents      = []string{"start", "baseline", "track", "stop", "stop async", "end", "slash"}
)

// hookCommand prepares the launcher in root as hooks.json runs it.
func (u *user) hookCommand(root, event, input string) *exec.Cmd {
	cmd := u.Command(u.deadline(), "sh", append([]string{root + "/scripts/hook"}, strings.Fields(event)...)...)
	cmd.Env = append(cmd.Env, "CLAUDE_PLUGIN_ROOT="+root, "CLAUDE_PLUGIN_DATA="+u.PluginData(), "CLAUDE_PROJECT_DIR="+u.Repo)
	cmd.Stdin = strings.NewReader(input)
	return cmd
}

func (u *user) hook(event string) string {
	u.t.Helper()
	return u.hookIn("first", event)
}

// hookIn runs the launcher, requires that it exits 0 having printed nothing or
// one JSON object, and returns that.
func (u *user) hookIn(session, event string) string {
	u.t.Helper()
	out, err := u.hookCommand(pluginRoot(u.t), event, `{"session_id":"`+session+`"}`).Output()
	if err != nil || len(out) > 0 && !gjson.ValidBytes(out) {
		u.t.Fatalf("hook %s printed %q and ended with: %v", event, out, err)
	}
	return string(out)
}

func (u *user) wantSilent(events ...string) {
	u.t.Helper()
	for _, event := range events {
		if out := u.hook(event); out != "" {
			u.t.Errorf("hook %s printed %s", event, out)
		}
	}
}

func (u *user) fakeExecutables(dir, body string) {
	u.t.Helper()
	for _, name := range executableNames {
		u.program(filepath.Join(dir, name), body)
	}
}

func notice(out string) string { return gjson.Get(out, "systemMessage").Str }

func slashReport(out string) string {
	return gjson.Get(out, "hookSpecificOutput.additionalContext").Str
}

func TestLauncherPassesEachEventOnWithOnlyBuiltins(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.fakeExecutables(u.built(), `read -r input; printf '{"ran":"%s","input":%s}' "${0##*/} $*" "$input"`)
	u.Env["PATH"] = filepath.Join(u.Home, "nothing here")

	for event, want := range map[string]string{
		"baseline":   "blind-review-baseline ",
		"track":      "blind-review-track ",
		"stop":       "blind-review-stop ",
		"stop async": "blind-review-stop async",
		"end":        "blind-review-end ",
		"slash":      "blind-review slash",
	} {
		out, err := u.hookCommand(pluginRoot(t), event, `{"a":1}`).CombinedOutput()
		check(t, err)
		if want := `{"ran":"` + want + `","input":{"a":1}}` + "\n"; string(out) != want {
			t.Errorf("hook %s printed %q, want %q", event, out, want)
		}
	}
	u.wantSilent("start")
}

func TestLauncherIsTheExecutablesParent(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.fakeExecutables(u.built(), `echo $PPID`)
	cmd := u.hookCommand(pluginRoot(t), "stop", "{}")
	out, err := cmd.Output()
	check(t, err)
	if got := gjson.ParseBytes(out).Int(); got != int64(cmd.Process.Pid) {
		t.Errorf("the parent is process %d, not the launcher, %d; a killed launcher would go unnoticed", got, cmd.Process.Pid)
	}
}

func TestLauncherPrefersBinDirThenPrebuilt(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	root, chosen := filepath.Join(u.Home, "release"), filepath.Join(u.Home, "chosen")
	check(t, checkout.CopyPlugin(root))
	wantRun := func(dir string) {
		t.Helper()
		u.fakeExecutables(dir, `echo "${0%/*}"`)
		out, err := u.hookCommand(root, "track", "{}").Output()
		check(t, err)
		if string(out) != dir+"\n" {
			t.Errorf("ran the executable in %q, want %q", out, dir)
		}
	}
	wantRun(u.built())
	wantRun(filepath.Join(root, "libexec"))
	u.Env["BLIND_REVIEW_BIN_DIR"] = chosen
	wantRun(chosen)
}

func TestLauncherRestoresExecuteBits(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.fakeExecutables(u.built(), `[ "$1" = inner ] || exec "${0%/*}/blind-review" inner; echo '{"systemMessage":"both ran"}'`)
	for _, name := range executableNames {
		check(t, os.Chmod(filepath.Join(u.built(), name), 0o644))
	}
	wantIn(t, "the notice", notice(u.hook("stop")), "both ran")
}

func TestCrashNeverRejectsBlocksOrWakes(t *testing.T) {
	t.Parallel()
	for body, cause := range map[string]string{
		`echo 'panic: boom' >&2; exit 2`:                   "exit status 2",
		`echo '{"decision":"block","reason":"x"}'; exit 1`: "exit status 1",
		`printf '{"decis'; kill -9 $$`:                     "signal 9",
		`exit 126`:                                         "cannot be run",
	} {
		u := newUser(t)
		u.fakeExecutables(u.built(), body)
		u.wantSilent("start", "baseline", "track", "stop async", "end")
		out := u.hook("stop")
		wantIn(t, "the notice", notice(out), "did not review", cause, "doctor", u.built())
		wantNotIn(t, "the output", out, "decision", `\n`)
		wantIn(t, "the report", slashReport(u.hook("slash")), "blind-review report", cause)

		u.Env["BLIND_REVIEW_MODE"] = "off"
		u.wantSilent("stop", "stop async")
	}
}

func TestBackgroundCrashIsToldOnceAtTheNextPrompt(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.fakeExecutables(u.built(), `[ "$1" != async ] || exit 2`)
	u.wantSilent("stop", "stop async")
	wantIn(t, "the notice", notice(u.hook("baseline")), "did not review an earlier turn", u.Repo, "exit status 2")
	u.wantSilent("baseline")

	u.program(filepath.Join(u.built(), "blind-review-stop"), "exit 2")
	wantIn(t, "the notice", notice(u.hook("stop")), "did not review this turn")
	u.wantSilent("stop async", "baseline")
}

func TestDamagedScriptRejectsNoPrompt(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	root := filepath.Join(u.Home, "damaged")
	check(t, checkout.CopyPlugin(root))
	u.write(root, map[string]string{"scripts/lib/common.sh": "if then"})
	check(t, u.hookCommand(root, "baseline", "{}").Run())
}

func TestOnlyTheAsyncStopWakes(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.fakeExecutables(u.built(), `echo 'the reason' >&2; exit 42`)
	for _, event := range hookEvents {
		cmd := u.hookCommand(pluginRoot(t), event, "{}")
		var stderr strings.Builder
		cmd.Stderr = &stderr
		err := cmd.Run()
		if event != "stop async" {
			check(t, err)
		} else if cmd.ProcessState.ExitCode() != 2 || stderr.String() != "the reason\n" {
			t.Errorf("the wake ended with %v and %q, want exit status 2 and the reason alone", err, &stderr)
		}
	}
}

func TestHooksDoNothingInsideAReviewer(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Env["BLIND_REVIEW_NESTED"] = "1"
	u.wantSilent(hookEvents...)
	u.fakeExecutables(u.built(), `echo {}`)
	u.wantSilent(hookEvents...)
}

func TestEmptyBinDirIsNamedAndStartsNoBuild(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.fakeToolchain()
	dir := filepath.Join(u.Home, `a "quoted" \ name`)
	u.Env["BLIND_REVIEW_BIN_DIR"] = dir
	wantIn(t, "the notice", notice(u.hook("start")), "BLIND_REVIEW_BIN_DIR", dir)
	if exists(filepath.Dir(u.built())) {
		t.Error("a build was started")
	}
}

// BenchmarkTrackHook measures all that an edit costs: the shell, the launcher
// and the executable.
func BenchmarkTrackHook(b *testing.B) {
	u := newUser(b)
	u.commit(map[string]string{"a.py": "x = 1\n"})
	u.Env["BLIND_REVIEW_BIN_DIR"] = executables(b)
	root := pluginRoot(b)
	common := `{"session_id":"s","prompt_id":"p","cwd":"` + u.Repo + `",`
	check(b, u.hookCommand(root, "baseline", common+`"hook_event_name":"UserPromptSubmit","prompt":"go"}`).Run())
	edit := common + `"hook_event_name":"PostToolUse","tool_name":"Edit","tool_input":{"file_path":"` + u.Repo + `/a.py"}}`

	b.Run("launcher", func(b *testing.B) {
		for b.Loop() {
			check(b, u.hookCommand(root, "track", edit).Run())
		}
	})
	b.Run("executable alone", func(b *testing.B) {
		for b.Loop() {
			cmd := u.Command(u.ctx, filepath.Join(executables(b), "blind-review-track"))
			cmd.Stdin = strings.NewReader(edit)
			check(b, cmd.Run())
		}
	})
}
