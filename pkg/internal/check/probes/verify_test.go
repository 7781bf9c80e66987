package probes_test

import (
	"strings"
	"testing"

	"blind-review/pkg/internal/check/probes"
	"blind-review/pkg/internal/testkit/repotest"
)

// blocked is a shop whose probe review has one open high.
func blocked(t *testing.T, args ...string) *repotest.World {
	t.Helper()
	w := shop(t)
	w.Answer("behavior-review", answer(claim{}))
	run(w, 1, append([]string{"probes", "--out", out}, args...)...)
	return w
}

func TestVerifyCatchesEdits(t *testing.T) {
	t.Parallel()
	const json, report = out + "/probes/behavior-review.json", out + "/code-review.md"
	w := shop(t)
	w.Answer("behavior-review", answer(claim{"severity": "medium"}))
	run(w, 0, "probes", "--out", out)
	for _, c := range []struct{ file, from, to, says string }{
		{report, "MEDIUM", "LOW", "the report was edited"},
		{report, "## Sources", "Approved.\n\n## Sources", "the report was edited"},
		{json, `"status": "open"`, `"status": "wontfix"`, "behavior-review.json: the JSON is not"},
		{json, `"copies": 1`, `"copies": 2`, "the JSON is not"},
		{json, `"required": true`, `"required": false`, "the JSON is not"},
		{json, `"severity": "medium"`, `"severity": "critical"`, `the severity "critical"`},
		{json, `"status": "open"`, `"status": "done"`, `the status "done"`},
		{json, `"state": "ran"`, `"state": "ok"`, `"ok" is not a state`},
		{json, `"location": "shop.py:6"`, `"location": "somewhere"`, "the location"},
		{json, `"findings": [`, `"findings": [null,`, "finding 1 has no id"},
		{json, `"dropped"`, `"note": 1, "dropped"`, `unknown field "note"`},
		{json, `"fail_on": "high"`, `"fail_on": "low"`, "disagree about the run"},
		{json, `{`, ``, "not valid JSON"},
	} {
		original := w.Read(c.file)
		w.Write(c.file, strings.Replace(original, c.from, c.to, 1))
		contains(t, run(w, 1, "probes", "--verify", out), c.says)
		w.Write(c.file, original)
	}
	for _, file := range []string{json, report} {
		original := w.Read(file)
		w.Sh("rm " + file)
		contains(t, run(w, 1, "probes", "--verify", out), file)
		w.Write(file, "\ufeff"+strings.ReplaceAll(original, "\n", "\r\n"))
	}
	contains(t, run(w, 0, "probes", "--verify", out), "agrees")
	contains(t, run(w, 2, "probes", "--verify", "../nowhere"), "holds no probe review")
}

func TestOnlyAChangeToTheCodeReconciles(t *testing.T) {
	t.Parallel()
	w := blocked(t)
	w.Sent()
	for _, c := range []struct {
		name, text string
		want       probes.Status
	}{
		{"a comment", strings.Replace(after, faulty, "# never empty\n    "+faulty+"  # safe", 1), probes.Open},
		{"spacing", strings.Replace(after, " / ", "/", 1), probes.Open},
		{"another name", strings.Replace(after, "def mean", "def average", 1), probes.Open},
		{"a fix", strings.Replace(after, "len(items)", "max(1, len(items))", 1), probes.Reconciled},
		{"the fix undone", after, probes.Open},
		{"not text", "\x00", probes.Open},
	} {
		w.Write("shop.py", c.text)
		run(w, map[probes.Status]int{probes.Open: 1}[c.want], "probes", "--verify", out)
		if got := only(w, "behavior-review").Status; got != c.want {
			t.Errorf("after %s it is %s", c.name, got)
		}
		contains(t, w.Read(out+"/code-review.md"), "HIGH, "+string(c.want))
	}
	w.Sh("rm shop.py")
	w.Write("store.py", after)
	run(w, 1, "probes", "--verify", out)
	w.Sh("rm store.py")
	if run(w, 0, "probes", "--verify", out); len(w.Sent()) > 0 {
		t.Error("--verify called a reviewer")
	}
}

func TestARemovedLineIsFixedByPuttingItBack(t *testing.T) {
	t.Parallel()
	const guarded = "def drop(user):\n    check(user)\n    erase()\n"
	w := repotest.Repo(t, "shop.py", guarded)
	w.Write("shop.py", strings.Replace(guarded, "    check(user)\n", "", 1))
	w.Answer("behavior-review", answer(claim{"side": "-", "line": 2, "quote": "check(user)"}))
	run(w, 1, "probes", "--out", out)
	w.Write("shop.py", strings.Replace(guarded, "check", "# check", 1))
	run(w, 1, "probes", "--verify", out)
	w.Write("shop.py", guarded)
	run(w, 0, "probes", "--verify", out)
}

func TestAnotherBranchIsNoFix(t *testing.T) {
	t.Parallel()
	w := shop(t)
	w.Sh("git checkout -qb topic && git commit -qam mean && git checkout -q main")
	w.Answer("behavior-review", answer(claim{}))
	run(w, 1, "probes", "main..topic", "--out", out)
	contains(t, run(w, 1, "probes", "--verify", out), "does not descend")
	w.Sh("git checkout -q topic && git revert -n HEAD && git commit -qm back")
	run(w, 0, "probes", "--verify", out)
}

func TestVerdicts(t *testing.T) {
	t.Parallel()
	w := blocked(t)
	for _, c := range []struct {
		verdict string
		want    probes.Status
		status  int
	}{{"not-useful", probes.WontFix, 0}, {"accepted", probes.Open, 1}, {"duplicate", probes.Open, 1}, {"false-positive", probes.FalsePositive, 0}} {
		run(w, 0, "mark", only(w, "behavior-review").ID, c.verdict)
		for _, args := range [][]string{{"--verify", out}, {"--out", out}} { // a verdict outlives its run
			run(w, c.status, append([]string{"probes"}, args...)...)
			if got := only(w, "behavior-review").Status; got != c.want {
				t.Errorf("%s, then %s: it is %s", c.verdict, args[0], got)
			}
		}
	}
	w.Sh("rm -r ../home/.local/share/blind-review") // as on another machine
	contains(t, run(w, 0, "probes", "--verify", out), "1 false-positive")
}
