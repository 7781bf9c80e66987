package command_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/testkit/scripttest"
)

// TestScripts runs testdata/script. Beside the commands of package scripttest, these scripts have:
//
//	records TYPE [FILE]          print the ledger's records of a type as a JSON array; "pair" reads the pairs log
//	earlier ID PATH TEXT [SIDE]  add a finding on that line of text to the ledger, as the Python skill wrote it
//	manifest DIR                 print the files of a folder's manifest.json, one a line
//	relay DIR PASS FILE          answer a pass's requests in a relay folder
//	slash ARGS                   type "/blind-review ARGS" in session one, and print what the agent is shown
//	setout NAME                  keep the last output, which is one line, in a variable
//	setsum NAME N                keep the first N digits of the last output's SHA-256 in a variable
//	offpath                      take $BIN off PATH
func TestScripts(t *testing.T) {
	scripttest.Run(t, scripttest.Commands{
		"records": needs(1, records), "earlier": needs(3, earlier), "manifest": needs(1, manifest), "relay": needs(3, relay),
		"slash": needs(1, slash), "setout": needs(1, setOut), "setsum": needs(2, setSum), "offpath": needs(0, offPath),
	})
}

// needs makes a command that cannot be negated and takes at least n arguments.
func needs(n int, run func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, neg bool, args []string) {
		if neg || len(args) < n {
			ts.Fatalf("see TestScripts for this command's usage")
		}
		run(ts, args)
	}
}

func records(ts *testscript.TestScript, args []string) {
	kind, file := args[0], ts.Getenv("DATA")+"/findings.jsonl"
	if kind == "pair" {
		file = ts.Getenv("DATA") + "/pairs.jsonl"
	}
	if len(args) > 1 {
		file = args[1]
	}
	var found []string
	for line := range strings.Lines(ts.ReadFile(file)) {
		if kind == "pair" || gjson.Get(line, "type").Str == kind {
			found = append(found, line)
		}
	}
	fmt.Fprintf(ts.Stdout(), "[%s]", strings.Join(found, ","))
}

func earlier(ts *testscript.TestScript, args []string) {
	side := "+"
	if len(args) > 3 {
		side = args[3]
	}
	ledger, err := os.OpenFile(ts.Getenv("DATA")+"/findings.jsonl", os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	ts.Check(err)
	_, err = ledger.WriteString(earlierFinding(args[0], ts.MkAbs("."), args[1], side, scripttest.Unescape(args[2])))
	ts.Check(err)
	ts.Check(ledger.Close())
}

func manifest(ts *testscript.TestScript, args []string) {
	for _, file := range gjson.Get(ts.ReadFile(args[0]+"/manifest.json"), "files").Array() {
		var more []string
		for key, value := range file.Map() {
			if key != "path" && key != "action" && value.String() != "" {
				more = append(more, " "+key+"="+value.String())
			}
		}
		slices.Sort(more)
		fmt.Fprintf(ts.Stdout(), "%s: %s%s\n", file.Get("path"), file.Get("action"), strings.Join(more, ""))
	}
}

func relay(ts *testscript.TestScript, args []string) {
	dir := ts.MkAbs(args[0])
	requests, err := filepath.Glob(filepath.Join(dir, "requests", "*"))
	ts.Check(err)
	for _, path := range requests {
		if gjson.Get(ts.ReadFile(path), "pass").Str == args[1] {
			ts.Check(os.WriteFile(filepath.Join(dir, "answers", filepath.Base(path)), []byte(ts.ReadFile(args[2])), 0o600))
		}
	}
}

func slash(ts *testscript.TestScript, args []string) {
	input, err := json.Marshal(map[string]string{"session_id": "one", "cwd": ts.MkAbs("."), "command_args": args[0]})
	ts.Check(err)
	ts.Check(ts.Exec("sh", "-c", `printf %s "$0" | blind-review slash`, string(input)))
	shown := gjson.Get(ts.ReadFile("stdout"), "hookSpecificOutput.additionalContext").Str
	fmt.Fprint(ts.Stdout(), shown)
}

func setOut(ts *testscript.TestScript, args []string) {
	ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
}

func setSum(ts *testscript.TestScript, args []string) {
	n, err := strconv.Atoi(args[1])
	ts.Check(err)
	ts.Setenv(args[0], fmt.Sprintf("%x", sha256.Sum256([]byte(ts.ReadFile("stdout"))))[:n])
}

func offPath(ts *testscript.TestScript, _ []string) {
	ts.Setenv("PATH", strings.TrimSuffix(ts.Getenv("PATH"), string(os.PathListSeparator)+ts.Getenv("BIN")))
}
