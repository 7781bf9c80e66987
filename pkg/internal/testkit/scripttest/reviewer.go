package scripttest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"blind-review/pkg/internal/testkit/repotest"
)

var reviewerCommands = Commands{"answer": answer, "claim": claim, "verdict": verdict, "fakeclaude": fakeClaude, "sent": sent, "forget": forget}

func reviewerPath(ts *testscript.TestScript, elem ...string) string {
	return filepath.Join(ts.Getenv("WORK"), "reviewer", filepath.Join(elem...))
}

func setScript(ts *testscript.TestScript, pass, script string) {
	ts.Check(os.WriteFile(reviewerPath(ts, pass+".sh"), []byte(script), 0o600))
}

func answer(ts *testscript.TestScript, neg bool, args []string) {
	expectArgs(ts, neg, args, 2, "answer [-sh] PASS FILE, answer -fail PASS or answer -nothing PASS")
	switch args[0] {
	case "-sh":
		setScript(ts, args[1], ts.ReadFile(args[2]))
	case "-fail":
		setScript(ts, args[1], "exit 1")
	case "-nothing":
		ts.Check(os.RemoveAll(reviewerPath(ts, args[1]+".sh")))
	default:
		setScript(ts, args[0], repotest.Printing(ts.ReadFile(args[1])))
	}
}

func verdict(ts *testscript.TestScript, neg bool, args []string) {
	expectArgs(ts, neg, args, 2, "verdict ID VERDICT [KEY=VALUE...] [and ID VERDICT...]")
	verdicts, comments := []map[string]any{}, []map[string]any{}
	for len(args) > 0 {
		fields := map[string]any{"id": args[0], "verdict": args[1], "same_as": "", "reason": "so it is", "proof": nil}
		verdicts = append(verdicts, fields)
		for args = args[2:]; len(args) > 0 && args[0] != "and"; args = args[1:] {
			key, value, _ := strings.Cut(args[0], "=")
			switch key {
			case "proof":
				fields[key] = citation(ts, value)
			case "comment":
				comment := citation(ts, value)
				comment["id"] = fields["id"]
				comments = append(comments, comment)
			default:
				fields[key] = value
			}
		}
		if len(args) > 0 {
			args = args[1:]
		}
	}
	text, err := json.Marshal(map[string]any{"verdicts": verdicts})
	ts.Check(err)
	setScript(ts, "verify", repotest.Printing(string(text)))
	text, err = json.Marshal(map[string]any{"comments": comments})
	ts.Check(err)
	setScript(ts, "divergence", repotest.Printing(string(text)))
}

func citation(ts *testscript.TestScript, text string) map[string]any {
	parts := strings.SplitN(text, ":", 3)
	if len(parts) != 3 {
		ts.Fatalf("%q is not PATH:LINE:QUOTE", text)
	}
	line, err := strconv.Atoi(parts[1])
	ts.Check(err)
	return map[string]any{"path": parts[0], "line": line, "quote": Unescape(parts[2])}
}

func fakeClaude(ts *testscript.TestScript, neg bool, args []string) {
	expectArgs(ts, neg, args, 1, "fakeclaude FILE")
	work := ts.Getenv("WORK")
	text := repotest.FakeClaude + "printf '%s\\n' \"$@\" >>'" + work + "/args'\n" + ts.ReadFile(args[0])
	// A child writes it, for the reason that repotest's Program gives.
	ts.Check(ts.Exec("sh", "-c", `mkdir -p "${0%/*}" && printf %s "$1" >"$0" && chmod 700 "$0"`, filepath.Join(work, "bin", "claude"), text))
	ts.Setenv("BLIND_REVIEW_REVIEWER", "claude")
}

func claim(ts *testscript.TestScript, neg bool, args []string) {
	expectArgs(ts, neg, args, 4, "claim PASS PATH:LINE QUOTE CLAIM [KEY=VALUE...]")
	path, number, _ := strings.Cut(args[1], ":")
	line, err := strconv.Atoi(number)
	ts.Check(err)
	text := repotest.Finding(path, line, args[2], args[3])
	for _, field := range args[4:] {
		key, value, _ := strings.Cut(field, "=")
		text, err = sjson.Set(text, "findings.0."+key, value)
		ts.Check(err)
	}
	setScript(ts, args[0], repotest.Printing(text))
}

func sent(ts *testscript.TestScript, neg bool, args []string) {
	expectArgs(ts, neg, args, 0, "sent [[-json] PASS]")
	paths, err := filepath.Glob(reviewerPath(ts, "sent", "*"))
	ts.Check(err)
	var passes, prompts, requests []string
	for _, path := range paths {
		request := gjson.Parse(ts.ReadFile(path))
		passes = append(passes, request.Get("pass").Str)
		if len(args) > 0 && request.Get("pass").Str == args[len(args)-1] {
			prompts = append(prompts, request.Get("prompt").Str)
			requests = append(requests, request.Raw)
		}
	}
	switch len(args) {
	case 0:
		fmt.Fprint(ts.Stdout(), strings.Join(slices.Sorted(slices.Values(passes)), " "))
	case 1:
		fmt.Fprint(ts.Stdout(), strings.Join(slices.Sorted(slices.Values(prompts)), ""))
	default:
		fmt.Fprintf(ts.Stdout(), "[%s]", strings.Join(requests, ","))
	}
}

func forget(ts *testscript.TestScript, neg bool, args []string) {
	expectArgs(ts, neg, args, 0, "forget")
	ts.Check(os.RemoveAll(reviewerPath(ts, "sent")))
	ts.Check(os.Mkdir(reviewerPath(ts, "sent"), 0o700))
}
