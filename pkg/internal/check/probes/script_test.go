package probes_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"blind-review/pkg/internal/testkit/scripttest"
)

// TestScripts gives the scripts these commands too. TEXT, OLD and NEW may hold Go's escapes, such as \n.
//
//	shop                  commit the project with shop.py, then add a function to it whose line 6 can divide by zero
//	save FILE TEXT        write a file as the user would
//	replace FILE OLD NEW  replace the first OLD, which must be there
//	remember NAME         keep the last output in a variable
func TestScripts(t *testing.T) {
	t.Parallel()
	scripttest.Run(t, scripttest.Commands{
		"shop": func(ts *testscript.TestScript, _ bool, _ []string) {
			saveFile(ts, "shop.py", before)
			ts.Check(ts.Exec("sh", "-c", "git init -q && git add -A && git commit -qm first"))
			saveFile(ts, "shop.py", after)
		},
		"save": func(ts *testscript.TestScript, _ bool, args []string) {
			saveFile(ts, args[0], unescape(ts, args[1]))
		},
		"replace": func(ts *testscript.TestScript, _ bool, args []string) {
			head, tail, found := strings.Cut(ts.ReadFile(args[0]), unescape(ts, args[1]))
			if !found {
				ts.Fatalf("%s does not hold %s", args[0], args[1])
			}
			saveFile(ts, args[0], head+unescape(ts, args[2])+tail)
		},
		"remember": func(ts *testscript.TestScript, _ bool, args []string) {
			ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
		},
	})
}

func saveFile(ts *testscript.TestScript, name, text string) {
	path := ts.MkAbs(name)
	ts.Check(os.MkdirAll(filepath.Dir(path), 0o700))
	ts.Check(os.WriteFile(path, []byte(text), 0o600))
}

func unescape(ts *testscript.TestScript, text string) string {
	plain, err := strconv.Unquote(`"` + strings.ReplaceAll(text, `"`, `\"`) + `"`)
	ts.Check(err)
	return plain
}
