// Package scripttest runs the testscript files under a package's testdata/script against the built
// executables. A script starts in the empty project $WORK/app, with a home of its own and a reviewer
// that finds nothing until it is told otherwise. Beside testscript's own commands it has:
//
//	exits N PROGRAM ARG...    run a program, which must end with status N
//	commit [-empty | PATH...] commit the whole project, nothing or some paths, making the repository if there is none
//	lines FILE LINE...        write a file, with no hook; here and in the next two, \n, \r, \t and \0 are escapes
//	repeat FILE N LINE        write a file of N equal lines
//	replace FILE OLD NEW      change the first OLD in a file
//	expand FILE               fill in the variables that a file names
//	answer PASS FILE          have the reviewer give the file as its answer to a pass
//	answer -sh PASS FILE      have it run the file as a shell script, with the request in "$1"
//	answer -fail PASS         have it fail
//	answer -nothing PASS      have it find nothing, as at first
//	claim PASS PATH:LINE QUOTE CLAIM [KEY=VALUE...]
//	                          have it answer with one finding, high and on an added line unless a KEY differs
//	verdict ID VERDICT [same_as=ID] [proof=PATH:LINE:QUOTE] [comment=PATH:LINE:QUOTE] [and ID VERDICT...]
//	                          have the verifier answer so, and the divergence pass name the comments; the claims are c1, c2 and so on
//	fakeclaude FILE           make the reviewer a claude that adds its arguments to $WORK/args, then runs the file
//	sent [PASS]               print the prompts that a pass was sent; with no PASS, the passes that were asked
//	sent -json PASS           print its requests as a JSON array
//	forget                    drop the requests that have been sent so far
//	json [-file F] PATH WANT  check a value of the last output, or of a file, by its gjson path
//	json [-file F] -match PATH REGEXP
//	                          check it against a pattern
//	setjson NAME PATH         keep such a value of the last output in a variable
//
// These play a Claude Code session against the hook executables in $BIN. The first five fail if the hook speaks.
//
//	prompt [-midturn] [TEXT [FIELD...]]
//	                          the user starts a turn, or types while one runs
//	edit FILE SRC [FIELD...]  the agent's Write tool gives a file the content of SRC
//	write FILE LINE...        it gives the file these lines
//	append FILE LINE [FIELD...]
//	                          it adds a line to the file
//	bash SCRIPT [FIELD...]    the agent's Bash tool runs a script, which must succeed
//	endturn [-again] [-async] [-wakes] [FIELD...]
//	                          the turn ends, with the reply on stdout; -again is the Stop that follows a block,
//	                          and -async the background hook
//	hook [-wakes] EVENT [ARG...] [FIELD...]
//	                          run blind-review-EVENT, which must end with status 0, or wake the agent if -wakes
//	told [-oneline] [TEXT...] check that the last reply tells the user each TEXT; "! told" that it tells none, or nothing
//	blocked [TEXT...]         check that it blocks, with each TEXT in its reason; "! blocked" that it does not block
//	session ID                play another session from here on; the first is "one"
//	changed [ROW...]          print the rows that the blind pass was sent as changed, as "path +code", and check
//	                          that they are exactly the ROWs, if given; "! changed" checks that there are none
//	sh SCRIPT [ARG...]        run a script that no hook hears of, as the user would
//	sleep DURATION            wait, as in "sleep 30ms"
//
// A FIELD is added to the hook's input: KEY=TEXT, KEY:=JSON, or either with @FILE as the value. A KEY may be a
// path, such as tool_input.command. The last input is kept in $WORK/hook-input.json.
//
// $DATA is blind-review's data folder, $BIN holds the executables, and $CHECKOUT is the top of this project.
package scripttest

import (
	"flag"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"blind-review/pkg/internal/testkit/repotest"
)

var update = flag.Bool("update-scripts", false, "rewrite the files that scripts compare their output with")

// Commands are script commands by name.
type Commands map[string]func(ts *testscript.TestScript, neg bool, args []string)

// Run runs each script as a parallel subtest, with any commands of the calling package's own.
func Run(t *testing.T, own ...Commands) {
	bin := repotest.Bin(t)
	all := Commands{}
	for _, commands := range append([]Commands{programCommands, fileCommands, reviewerCommands, jsonCommands, agentCommands}, own...) {
		maps.Copy(all, commands)
	}
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "script"), Cmds: all, UpdateScripts: *update, RequireExplicitExec: true, RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error {
			w := repotest.At(t, env.WorkDir)
			for _, variable := range w.Env {
				name, value, _ := strings.Cut(variable, "=")
				env.Setenv(name, value)
			}
			env.Setenv("PATH", env.Getenv("PATH")+string(os.PathListSeparator)+bin)
			env.Setenv("DATA", filepath.Join(w.Home, ".local", "share", "blind-review"))
			env.Setenv("BIN", bin)
			env.Setenv("CHECKOUT", repotest.Checkout())
			env.Cd = w.Dir
			return nil
		},
	})
}

// expectArgs ends the script unless the command is not negated and has at least n arguments.
func expectArgs(ts *testscript.TestScript, neg bool, args []string, n int, usage string) {
	if neg || len(args) < n {
		ts.Fatalf("usage: %s", usage)
	}
}
