package scripttest

import (
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"
)

var jsonCommands = Commands{"json": checkJSON, "setjson": setJSON}

// checkJSON compares a string by its text, and any other value by its compact JSON. An absent value is empty.
func checkJSON(ts *testscript.TestScript, neg bool, args []string) {
	file := "stdout"
	if len(args) > 1 && args[0] == "-file" {
		file, args = args[1], args[2:]
	}
	match := len(args) > 0 && args[0] == "-match"
	if match {
		args = args[1:]
	}
	if len(args) != 2 {
		ts.Fatalf("usage: json [-file F] [-match] PATH WANT")
	}
	got := valueAt(ts, file, args[0])
	holds := got == args[1]
	if match {
		pattern, err := regexp.Compile(args[1])
		ts.Check(err)
		holds = pattern.MatchString(got)
	}
	if holds == neg {
		ts.Fatalf("%s is %s", args[0], got)
	}
}

func setJSON(ts *testscript.TestScript, neg bool, args []string) {
	expectArgs(ts, neg, args, 2, "setjson NAME PATH")
	value := valueAt(ts, "stdout", args[1])
	if value == "" {
		ts.Fatalf("there is nothing at %s", args[1])
	}
	ts.Setenv(args[0], value)
}

// valueAt reads JSON lines if the path starts with "..", as gjson does.
func valueAt(ts *testscript.TestScript, file, path string) string {
	text := ts.ReadFile(file)
	if !strings.HasPrefix(path, "..") && !gjson.Valid(text) {
		ts.Fatalf("%s is not one JSON value:\n%s", file, text)
	}
	value := gjson.Get(text, path)
	if value.Type == gjson.JSON {
		return value.Get("@ugly").Raw
	}
	return value.String()
}
