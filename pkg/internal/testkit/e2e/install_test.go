//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/testkit/hosttest"
)

func (u *user) command() string { return filepath.Join(u.Home, ".local", "bin", "blind-review") }

func (u *user) registered() bool {
	u.t.Helper()
	return gjson.Get(u.run("claude", "plugin", "list", "--json"), `#(id=="`+hosttest.PluginID+`").enabled`).Bool()
}

func TestManifestsPassStrictValidation(t *testing.T) {
	t.Parallel()
	u := withClaude(t, nil)
	for _, manifest := range []string{"marketplace.json", "plugin.json"} {
		out := u.run("claude", "plugin", "validate", "--strict", filepath.Join(pluginRoot(t), ".claude-plugin", manifest))
		wantIn(t, "the validation of "+manifest, out, "Validation passed")
	}
}

func TestInstallTwiceThenUninstall(t *testing.T) {
	t.Parallel()
	u := withClaude(t, nil)
	u.fakeToolchain()
	u.Env["CLAUDE_PLUGIN_DATA"] = filepath.Join(u.Home, "another plugin's data")
	root := filepath.Join(filepath.Dir(u.Home), "a clone")
	check(t, checkout.CopyPlugin(root))
	u.write(root, map[string]string{".cache/large": "what the tests downloaded"})
	script := filepath.Join(root, "scripts", "install")

	wantIn(t, "the output", u.run("sh", script), "to your PATH")
	u.run("sh", script)
	u.wantBuilds(2)
	wantIn(t, "what the linked command prints", u.run(u.command()), "ran")
	wantNotIn(t, "the home folder", u.run("find", u.Home), ".cache/large", "another plugin")
	delete(u.Env, "CLAUDE_PLUGIN_DATA")
	s := u.start()
	wantIn(t, "the turn's notices", s.ask("Hello.").Notices(), "Stop says: ran")
	check(t, s.Close())

	kept := map[string]string{".local/share/blind-review/record": "mine", ".config/blind-review/config.json": "{}"}
	u.write(u.Home, kept)
	u.run("sh", script, "--uninstall")
	u.run("sh", script, "--uninstall")
	wantNotIn(t, "Claude Code's settings", read(t, filepath.Join(u.Home, ".claude", "settings.json")), "blind-review")
	left := tree(t, u.Home)
	for name := range left {
		if !strings.Contains(name, "blind-review") {
			delete(left, name)
		}
	}
	if diff := cmp.Diff(kept, left); diff != "" {
		t.Errorf("after uninstalling (-want +got):\n%s", diff)
	}
	if u.registered() || exists(u.command()) {
		t.Error("the plugin or its command is still there")
	}
}

func TestInstallLeavesAnotherCommandAlone(t *testing.T) {
	t.Parallel()
	u := withClaude(t, nil)
	u.fakeToolchain()
	u.program(u.command(), "echo mine")
	script := filepath.Join(pluginRoot(t), "scripts", "install")

	wantIn(t, "the output", u.run("sh", script), "Left "+u.command()+" alone")
	if !u.registered() {
		t.Error("the plugin was not registered")
	}
	u.run("sh", script, "--uninstall")
	wantIn(t, "what the user's own command prints", u.run(u.command()), "mine")
}

func TestInstallTakesPrebuiltExecutablesWithNoGo(t *testing.T) {
	t.Parallel()
	u := withClaude(t, nil)
	root := filepath.Join(u.Home, "release")
	check(t, checkout.CopyPlugin(root))
	u.fakeExecutables(filepath.Join(root, "libexec"), "echo prebuilt")
	u.run("sh", filepath.Join(root, "scripts", "install"))
	wantIn(t, "what the linked command prints", u.run(u.command()), "prebuilt")
}

func TestInstallThatCannotFinishSaysWhy(t *testing.T) {
	t.Parallel()
	u := withClaude(t, nil)
	wantFailure := func(parts ...string) {
		t.Helper()
		out, err := u.Command(u.deadline(), "sh", filepath.Join(pluginRoot(t), "scripts", "install")).CombinedOutput()
		if err == nil {
			t.Fatalf("the install succeeded:\n%s", out)
		}
		wantIn(t, "the output", string(out), parts...)
	}

	wantFailure("Install Go")
	u.fakeToolchain()
	u.toggle("broken")
	wantFailure("stdio.h is missing", "Nothing was registered")
	if u.registered() || exists(u.command()) {
		t.Error("a failed install left the plugin or its command behind")
	}
	check(t, os.Remove(filepath.Join(u.Bin, "claude")))
	wantFailure("Install Claude Code")
}
