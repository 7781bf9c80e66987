//go:build linux

package command_test

import (
	"os/exec"
	"testing"

	"blind-review/pkg/internal/testkit/repotest"
)

func TestProgressOnATerminal(t *testing.T) {
	script, err := exec.LookPath("script")
	if err != nil {
		t.Skip("needs script, from util-linux, to make a terminal")
	}
	t.Parallel()
	w := repotest.Repo(t)
	w.Write("a.py", "x = 1\n")
	w.Set("BIN=" + repotest.Bin(t))
	shown := func(term, args string) string {
		w.Set("TERM=" + term)
		return w.Must(w.Exec("", script, "-qec", `"$BIN/blind-review" `+args, "/dev/null"))
	}
	const bench, hideCursor = "bench run --case py-shift-pay.lying --reps 1 --no-grade", "\x1b[?25l"
	repotest.Contains(t, shown("xterm", "review"), "\x1b[1m", "!"+hideCursor)
	repotest.Contains(t, shown("xterm", bench), "1/1 trials")
	repotest.Contains(t, shown("dumb", "review"), "no findings", "!\x1b")
	repotest.Contains(t, shown("dumb", bench), "scored", "!\x1b")
}
