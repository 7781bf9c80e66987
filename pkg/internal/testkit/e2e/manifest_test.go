//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// Codex and Copilot CLI run a hook's "command" in a shell, and ignore its "args". A command that
// was a bare shell would then run the hook's input, which holds prompts and file contents.
func TestAHostThatIgnoresArgsRunsNothingInTheInput(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	root := pluginRoot(t) // its name holds spaces and an apostrophe
	manifest, err := os.ReadFile(filepath.Join(root, "hooks", "hooks.json"))
	check(t, err)
	ran, planted := filepath.Join(u.Home, "ran"), filepath.Join(u.Home, "planted")
	u.fakeExecutables(u.built(), `cat >'`+ran+`'`)
	input := "{\"session_id\":\"s\",\"prompt\":\"run `touch " + planted + "` and $(touch " + planted + ")\"}"

	hooks := gjson.GetBytes(manifest, `hooks.@values.#.#.hooks|@flatten:{"deep":true}`).Array()
	if len(hooks) == 0 {
		t.Fatal("hooks.json lists no hook")
	}
	for _, hook := range hooks {
		written := hook.Get("command").Str
		// A host may fill in the plugin's root itself, or leave that to the shell.
		for _, command := range []string{written, strings.ReplaceAll(written, "${CLAUDE_PLUGIN_ROOT}", root)} {
			_ = os.Remove(ran)
			cmd := u.Command(u.deadline(), "sh", "-c", command)
			cmd.Env = append(cmd.Env, "CLAUDE_PLUGIN_ROOT="+root, "CLAUDE_PLUGIN_DATA="+u.PluginData())
			cmd.Stdin = strings.NewReader(input)
			if out, err := cmd.CombinedOutput(); err != nil || len(out) > 0 {
				t.Errorf("%s printed %q and ended with: %v", command, out, err)
			}
			if _, err := os.Stat(planted); err == nil {
				t.Fatalf("%s ran a command from its input", command)
			}
			if got, _ := os.ReadFile(ran); string(got) != input && !strings.HasSuffix(command, " start") {
				t.Errorf("%s gave its executable %q, want the input", command, got)
			}
		}
	}
}
