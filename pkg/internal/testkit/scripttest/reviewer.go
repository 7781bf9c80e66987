package scripttest

import (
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

var reviewerCommands = Commands{"answer": answer, "claim": claim, "sent": sent, "forget": forget}

func reviewerPath(ts *testscript.TestScript, elem ...string) string {
	return filepath.Join(ts.Getenv("WORK"), "reviewer", filepath.Join(elem...))
}

func setScript(ts *testscript.TestScript, pass, script string) {
	ts.Check(os.WriteFile(reviewerPath(ts, pass+".sh"), []byte(script), 0o600))
}

func answer(ts *testscript.TestScript, neg bool, args []string) {
	expectArgs(ts, neg, args, 2, "answer [-sh] PASS FILE")
	if args[0] == "-sh" {
		setScript(ts, args[1], ts.ReadFile(args[2]))
		return
	}
	setScript(ts, args[0], repotest.Printing(ts.ReadFile(args[1])))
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
