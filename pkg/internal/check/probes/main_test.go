package probes_test

import (
	"encoding/json"
	"maps"
	"testing"

	"blind-review/pkg/internal/testkit/repotest"
)

const (
	before = "def total(items):\n    return sum(items)\n"
	after  = before + "\n\ndef mean(items):\n    return total(items) / len(items)\n"
	faulty = "return total(items) / len(items)"
	out    = "../out"
)

var contains = repotest.Contains

// shop is a repository with one uncommitted function, whose last line is line 6.
func shop(t *testing.T, files ...string) *repotest.World {
	t.Helper()
	w := repotest.Repo(t, append([]string{"shop.py", before}, files...)...)
	w.Write("shop.py", after)
	return w
}

type claim map[string]any

// answer holds a high finding on shop's line 6 for each set of differences from it.
func answer(differences ...claim) string {
	all := []claim{}
	for _, d := range differences {
		c := claim{
			"path": "shop.py", "side": "+", "line": 6, "quote": faulty, "severity": "high", "confidence": "high",
			"category": "correctness", "claim": "An empty list divides by zero.", "evidence": "mean([]) raises ZeroDivisionError.",
		}
		maps.Copy(c, d)
		all = append(all, c)
	}
	data, _ := json.Marshal(claim{"findings": all})
	return string(data)
}

// run returns all that the command printed, if it ended with that status.
func run(w *repotest.World, status int, args ...string) string {
	w.T.Helper()
	o := w.CLI(args...)
	if o.Status != status {
		w.T.Fatalf("%q: exit status %d, want %d\n%s%s", args, o.Status, status, o.Stdout, o.Stderr)
	}
	return o.Stdout + o.Stderr
}
