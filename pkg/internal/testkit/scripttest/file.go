package scripttest

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

var fileCommands = Commands{"lines": writeLines, "repeat": repeatLine, "replace": replaceText, "expand": expandVariables}

// Unescape gives the characters that \n, \r, \t and \0 stand for, which a script's line cannot show.
func Unescape(text string) string {
	return strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t", `\0`, "\x00").Replace(text)
}

func putFile(ts *testscript.TestScript, name, text string) {
	path := ts.MkAbs(name)
	ts.Check(os.MkdirAll(filepath.Dir(path), 0o700))
	ts.Check(os.WriteFile(path, []byte(text), 0o600))
}

func writeLines(ts *testscript.TestScript, neg bool, args []string) {
	expectArgs(ts, neg, args, 2, "lines FILE LINE...")
	putFile(ts, args[0], Unescape(strings.Join(args[1:], "\n"))+"\n")
}

func repeatLine(ts *testscript.TestScript, neg bool, args []string) {
	expectArgs(ts, neg, args, 3, "repeat FILE N LINE")
	n, err := strconv.Atoi(args[1])
	ts.Check(err)
	putFile(ts, args[0], strings.Repeat(Unescape(args[2])+"\n", n))
}

func replaceText(ts *testscript.TestScript, neg bool, args []string) {
	expectArgs(ts, neg, args, 3, "replace FILE OLD NEW")
	before, after, found := strings.Cut(ts.ReadFile(args[0]), Unescape(args[1]))
	if !found {
		ts.Fatalf("%s does not hold %q", args[0], args[1])
	}
	putFile(ts, args[0], before+Unescape(args[2])+after)
}

func expandVariables(ts *testscript.TestScript, neg bool, args []string) {
	expectArgs(ts, neg, args, 1, "expand FILE")
	putFile(ts, args[0], os.Expand(ts.ReadFile(args[0]), ts.Getenv))
}
