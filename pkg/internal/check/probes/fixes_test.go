package probes_test

import (
	"strings"
	"testing"

	"blind-review/pkg/internal/testkit/repotest"
)

func TestCodeThatMovesOrWrapsIsNotFixed(t *testing.T) {
	t.Parallel()
	w := shop(t, "other.py", "import os\n", "twin.py", "import os\n")
	w.Write("twin.py", after)
	w.Answer("behavior-review", answer(claim{}))
	run(w, 1, "probes", "--out", out)
	w.Write("shop.py", strings.Replace(after, "len(items)", "len(  # never empty\n        items)", 1))
	run(w, 1, "probes", "--verify", out)
	w.Write("shop.py", before, "other.py", "import os\n"+after)
	run(w, 1, "probes", "--verify", out)
	w.Write("other.py", "import os\n") // the twin was there all along
	run(w, 0, "probes", "--verify", out)
}

func TestOnlyACommitFixesARange(t *testing.T) {
	t.Parallel()
	w := shop(t)
	w.Sh("git commit -qam mean")
	w.Answer("behavior-review", answer(claim{}))
	run(w, 1, "probes", "HEAD~1..HEAD", "--out", out)
	w.Sh("rm shop.py")
	run(w, 1, "probes", "--verify", out)
	w.Write("shop.py", before)
	run(w, 1, "probes", "--verify", out)
	w.Sh("git commit -qam fix")
	run(w, 0, "probes", "--verify", out)
}

func TestSpacingThatCountsCanBeAFix(t *testing.T) {
	t.Parallel()
	const text = "def f(u):\n    if u.admin:\n        log(u)\n    run(\"rm /tmp /x\")\n"
	for _, about := range []claim{{"line": 4, "quote": "run("}, {"line": 0, "quote": "", "evidence": "See shop.py:4."}} {
		w := repotest.Repo(t, "other.py", "x = 1\n")
		w.Write("shop.py", text)
		w.Answer("behavior-review", answer(about))
		run(w, 1, "probes", "--out", out)
		for _, c := range []struct {
			from, to string
			status   int
		}{{"    run", "        run", 0}, {"    ", "  ", 1}, {"/tmp /x", "/tmp/x", 0}, {"run(", "run( ", 1}} {
			w.Write("shop.py", strings.ReplaceAll(text, c.from, c.to))
			run(w, c.status, "probes", "--verify", out)
		}
	}
}

func TestVerifyLeavesTheRecordedThreshold(t *testing.T) {
	t.Parallel()
	w := shop(t)
	w.Answer("behavior-review", answer(claim{"severity": "medium"}))
	run(w, 1, "probes", "--fail-on", "medium", "--out", out)
	run(w, 0, "probes", "--verify", out, "--fail-on", "high")
	run(w, 1, "probes", "--verify", out)
}
