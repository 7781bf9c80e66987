package caller_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"blind-review/pkg/internal/testkit/scripttest"
)

// TestScripts runs testdata/script. Beside the commands of package scripttest, these scripts have:
//
//	under HOST                take the hook environment of codex or copilot
//	send HOOK INPUT [KEY=TEXT...]
//	                          run a hook, such as track or 'stop async', on an input from testdata/HOST.json
//
// Those inputs were captured from Codex 0.177.3 and Copilot CLI 1.0.102, with this plugin installed. Paths and ids are shortened.
func TestScripts(t *testing.T) {
	scripttest.Run(t, scripttest.Commands{"under": under, "send": send})
}

func under(ts *testscript.TestScript, _ bool, args []string) {
	environment := map[string]string{
		"codex":   "PLUGIN_ROOT=/plugin PLUGIN_DATA=/data",
		"copilot": "PLUGIN_ROOT=/plugin COPILOT_PLUGIN_ROOT=/plugin COPILOT_PLUGIN_DATA=/data COPILOT_CLI=1 COPILOT_PROJECT_DIR=$WORK/app CLAUDE_PROJECT_DIR=$WORK/app",
	}
	for variable := range strings.FieldsSeq("HOST=" + args[0] + " CLAUDE_PLUGIN_ROOT=/plugin CLAUDE_PLUGIN_DATA=/data " + environment[args[0]]) {
		name, value, _ := strings.Cut(variable, "=")
		ts.Setenv(name, os.Expand(value, ts.Getenv))
	}
}

func send(ts *testscript.TestScript, _ bool, args []string) {
	captured, err := os.ReadFile(filepath.Join("testdata", ts.Getenv("HOST")+".json"))
	ts.Check(err)
	input := os.Expand(gjson.GetBytes(captured, args[1]).Raw, ts.Getenv)
	if input == "" {
		ts.Fatalf("no input is named %s", args[1])
	}
	for _, field := range args[2:] {
		key, text, _ := strings.Cut(field, "=")
		input, err = sjson.Set(input, key, strings.ReplaceAll(text, `\n`, "\n"))
		ts.Check(err)
	}
	ts.Check(ts.Exec("/bin/sh", "-c", `printf %s "$0" | blind-review-`+args[0], input))
}
