package scripttest

import (
	"errors"
	"os/exec"
	"slices"
	"strconv"

	"github.com/rogpeppe/go-internal/testscript"
)

var programCommands = Commands{"exits": exits, "commit": commit}

func exits(ts *testscript.TestScript, neg bool, args []string) {
	expectArgs(ts, neg, args, 2, "exits N PROGRAM ARG...")
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

func commit(ts *testscript.TestScript, neg bool, args []string) {
	expectArgs(ts, neg, args, 0, "commit [-empty | PATH...]")
	ts.Check(ts.Exec("git", "init", "-q"))
	if !slices.Equal(args, []string{"-empty"}) {
		ts.Check(ts.Exec("git", append([]string{"add", "-A", "--"}, args...)...))
	}
	ts.Check(ts.Exec("git", "commit", "-q", "--allow-empty", "-m", "work"))
}
