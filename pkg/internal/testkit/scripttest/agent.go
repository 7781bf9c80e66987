package scripttest

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"blind-review/pkg/internal/testkit/repotest"
)

var agentCommands = Commands{
	"session": session, "prompt": prompt, "edit": edit, "write": write, "append": appendLine, "bash": bash,
	"endturn": endTurn, "hook": hook, "told": told, "blocked": blocked, "changed": changed, "sh": shell, "sleep": sleep,
}

// wakeStatus is how a background hook ends when it has something for the agent.
const wakeStatus = 42

func session(ts *testscript.TestScript, neg bool, args []string) {
	expectArgs(ts, neg, args, 1, "session ID")
	ts.Setenv("SESSION", args[0])
}

func sessionID(ts *testscript.TestScript) string { return cmp.Or(ts.Getenv("SESSION"), "one") }

// promptCounter names the variable that counts the session's prompts.
func promptCounter(ts *testscript.TestScript) string { return "PROMPTS_" + sessionID(ts) }

func prompt(ts *testscript.TestScript, neg bool, args []string) {
	expectArgs(ts, neg, args, 0, "prompt [-midturn] [TEXT [FIELD...]]")
	args, midturn := cutFlag(args, "-midturn")
	if !midturn {
		count, _ := strconv.Atoi(ts.Getenv(promptCounter(ts)))
		ts.Setenv(promptCounter(ts), strconv.Itoa(count+1))
	}
	if len(args) == 0 {
		args = []string{"go on"}
	}
	fireSilent(ts, "baseline", repotest.Fields{"prompt": args[0]}, args[1:])
}

func edit(ts *testscript.TestScript, neg bool, args []string) {
	expectArgs(ts, neg, args, 2, "edit FILE SRC [FIELD...]")
	writeTool(ts, args[0], ts.ReadFile(args[1]), args[2:])
}

func write(ts *testscript.TestScript, neg bool, args []string) {
	expectArgs(ts, neg, args, 2, "write FILE LINE...")
	writeTool(ts, args[0], strings.Join(args[1:], "\n")+"\n", nil)
}

func appendLine(ts *testscript.TestScript, neg bool, args []string) {
	expectArgs(ts, neg, args, 2, "append FILE LINE [FIELD...]")
	writeTool(ts, args[0], ts.ReadFile(args[0])+args[1]+"\n", args[2:])
}

func writeTool(ts *testscript.TestScript, name, content string, fields []string) {
	path := ts.MkAbs(name)
	response := repotest.Fields{"type": "create"}
	if before, err := os.ReadFile(path); err == nil {
		response = repotest.Fields{"type": "update", "originalFile": string(before)}
	}
	ts.Check(os.MkdirAll(filepath.Dir(path), 0o700))
	ts.Check(os.WriteFile(path, []byte(content), 0o600))
	fireSilent(ts, "track", repotest.Fields{"tool_name": "Write", "tool_input.file_path": path, "tool_response": response}, fields)
}

func bash(ts *testscript.TestScript, neg bool, args []string) {
	expectArgs(ts, neg, args, 1, "bash SCRIPT [FIELD...]")
	event := repotest.Fields{"tool_name": "Bash", "tool_input.command": args[0], "tool_use_id": fmt.Sprint("toolu_", time.Now().UnixNano())}
	fireSilent(ts, "baseline tool", event, args[1:])
	began := time.Now()
	ts.Check(ts.Exec("/bin/sh", "-ec", args[0]))
	event["duration_ms"] = time.Since(began).Milliseconds() + 1
	event["tool_response"] = repotest.Fields{"stdout": ts.ReadFile("stdout"), "stderr": ts.ReadFile("stderr")}
	fireSilent(ts, "track", event, args[1:])
	fireSilent(ts, "track tree", event, args[1:])
}

func shell(ts *testscript.TestScript, neg bool, args []string) {
	expectArgs(ts, neg, args, 1, "sh SCRIPT [ARG...]")
	ts.Check(ts.Exec("/bin/sh", append([]string{"-ec", args[0], "sh"}, args[1:]...)...))
}

func endTurn(ts *testscript.TestScript, neg bool, args []string) {
	args, again := cutFlag(args, "-again")
	args, async := cutFlag(args, "-async")
	event := []string{"stop"}
	if async {
		event = append(event, "async")
	}
	if again {
		event = append(event, "stop_hook_active:=true")
	}
	hook(ts, neg, append(event, args...))
}

func hook(ts *testscript.TestScript, neg bool, args []string) {
	args, wakes := cutFlag(args, "-wakes")
	expectArgs(ts, neg, args, 1, "hook [-wakes] EVENT [ARG...] [FIELD...]")
	var argv, fields []string
	for _, arg := range args {
		if strings.Contains(arg, "=") {
			fields = append(fields, arg)
		} else {
			argv = append(argv, arg)
		}
	}
	status := 0
	if wakes {
		status = wakeStatus
	}
	fire(ts, status, argv, hookInput(ts, nil, fields))
}

// hookInput is an event of the current session, with values by their sjson paths and then the script's own fields.
func hookInput(ts *testscript.TestScript, values repotest.Fields, fields []string) string {
	input := "{}"
	set := func(path string, value any) {
		var err error
		input, err = sjson.Set(input, path, value)
		ts.Check(err)
	}
	set("session_id", sessionID(ts))
	set("cwd", ts.MkAbs("."))
	set("prompt_id", "p"+cmp.Or(ts.Getenv(promptCounter(ts)), "0"))
	for path, value := range values {
		set(path, value)
	}
	for _, field := range fields {
		key, value, found := strings.Cut(field, "=")
		path, isJSON := strings.CutSuffix(key, ":")
		if file, ok := strings.CutPrefix(value, "@"); ok {
			value = ts.ReadFile(file)
		}
		switch {
		case !found || isJSON && !gjson.Valid(value):
			ts.Fatalf("%s is not a field; write KEY=TEXT or KEY:=JSON", field)
		case isJSON:
			set(path, gjson.Parse(value).Value())
		default:
			set(path, value)
		}
	}
	return input
}

// fire runs a hook executable, which must end with the status.
func fire(ts *testscript.TestScript, status int, argv []string, input string) {
	work := ts.Getenv("WORK")
	if ts.Getenv("CLAUDE_PROJECT_DIR") == "" {
		ts.Setenv("CLAUDE_PROJECT_DIR", filepath.Join(work, "app"))
	}
	// testscript gives a command no way to set standard input, so a shell does it.
	ts.Check(os.WriteFile(filepath.Join(work, "hook-input.json"), []byte(input), 0o600))
	program := filepath.Join(ts.Getenv("BIN"), "blind-review-"+argv[0])
	exits(ts, false, append([]string{strconv.Itoa(status), "/bin/sh", "-c", `exec "$0" "$@" <"$WORK/hook-input.json"`, program}, argv[1:]...))
}

func fireSilent(ts *testscript.TestScript, event string, values repotest.Fields, fields []string) {
	fire(ts, 0, strings.Fields(event), hookInput(ts, values, fields))
	if ts.ReadFile("stdout")+ts.ReadFile("stderr") != "" {
		ts.Fatalf("the %s hook was not silent", event)
	}
}

func told(ts *testscript.TestScript, neg bool, args []string) {
	args, oneLine := cutFlag(args, "-oneline")
	message := replyField(ts, "systemMessage")
	if oneLine && strings.Contains(message, "\n") {
		ts.Fatalf("the user was told more than one line: %q", message)
	}
	if len(args) == 0 && (message == "") != neg {
		ts.Fatalf("the user was told %q", message)
	}
	expectParts(ts, neg, message, args)
}

func blocked(ts *testscript.TestScript, neg bool, args []string) {
	if neg && len(args) > 0 {
		ts.Fatalf("usage: ! blocked")
	}
	want := "block"
	if neg {
		want = ""
	}
	if decision := replyField(ts, "decision"); decision != want {
		ts.Fatalf("the decision is %q, want %q", decision, want)
	}
	expectParts(ts, false, replyField(ts, "reason"), args)
}

// replyField reads the last hook's reply, which may be empty.
func replyField(ts *testscript.TestScript, path string) string {
	if ts.ReadFile("stdout") == "" {
		return ""
	}
	return valueAt(ts, "stdout", path)
}

// expectParts ends the script unless text holds every part or, if negated, none.
func expectParts(ts *testscript.TestScript, neg bool, text string, parts []string) {
	for _, part := range parts {
		found := strings.Contains(text, part)
		if found && neg {
			ts.Fatalf("found %q in %q", part, text)
		}
		if !found && !neg {
			ts.Fatalf("no %q in %q", part, text)
		}
	}
}

func changed(ts *testscript.TestScript, neg bool, args []string) {
	paths, err := filepath.Glob(reviewerPath(ts, "sent", "*"))
	ts.Check(err)
	var rows []string
	for _, path := range paths {
		if request := gjson.Parse(ts.ReadFile(path)); request.Get("pass").Str == "blind" {
			rows = append(rows, changedRows(request.Get("prompt").Str)...)
		}
	}
	slices.Sort(rows)
	out := ts.Stdout()
	for _, row := range rows {
		fmt.Fprintln(out, row)
	}
	switch {
	case neg && len(args) > 0:
		ts.Fatalf("usage: ! changed")
	case neg && len(rows) > 0:
		ts.Fatalf("want no changed rows")
	case len(args) > 0 && !slices.Equal(rows, slices.Sorted(slices.Values(args))):
		ts.Fatalf("want exactly the rows %q", args)
	}
}

// changedRows are the added and removed rows of a prompt's listing, as "path +code" and "path -code".
func changedRows(prompt string) (rows []string) {
	path := ""
	for line := range strings.Lines(prompt) {
		if heading, ok := strings.CutPrefix(line, "=== "); ok {
			path, _, _ = strings.Cut(strings.TrimSpace(heading), " (")
		} else if _, code, ok := strings.Cut(line, "|"); ok && line[0] != ' ' {
			rows = append(rows, path+" "+line[:1]+strings.TrimSpace(code))
		}
	}
	return rows
}

func sleep(ts *testscript.TestScript, neg bool, args []string) {
	expectArgs(ts, neg, args, 1, "sleep DURATION")
	duration, err := time.ParseDuration(args[0])
	ts.Check(err)
	time.Sleep(duration)
}

func cutFlag(args []string, flag string) (rest []string, found bool) {
	i := slices.Index(args, flag)
	if i < 0 {
		return args, false
	}
	return slices.Concat(args[:i], args[i+1:]), true
}
