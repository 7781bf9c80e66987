package probes_test

import (
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/testkit/repotest"
)

func TestEachProbeGetsTheSameChangeAndItsOwnQuestion(t *testing.T) {
	t.Parallel()
	w := shop(t)
	w.Set("BLIND_REVIEW_GUIDANCE=mind the gap")
	state := w.Sh("git status --porcelain; cat .git/index | cksum")
	contains(t, run(w, 0, "probes", "--out", out), "Gate: passed")
	sent, systems := w.Sent(), map[string]bool{}
	for _, name := range []string{"behavior-review", "test-coverage", "repo-guard", "impact-analysis"} {
		r := sent[name][0]
		systems[r.System] = true
		contains(t, r.System, "!mind the gap")
		if p := probe(w, name); r.Prompt != sent["repo-guard"][0].Prompt || r.Dir != w.Dir || p.State != review.Ran || p.Required == (name == "impact-analysis") {
			t.Errorf("%s: %+v was sent %+v", name, p, r)
		}
	}
	if len(sent) != 4 || len(systems) != 4 || state != w.Sh("git status --porcelain; cat .git/index | cksum") {
		t.Errorf("want four different requests and an untouched repo: %v", sent)
	}
	contains(t, w.Read(out+"/code-review.md"), "the work tree, on commit `"+strings.TrimSpace(w.Sh("git rev-parse HEAD")))
}

func TestProbesRunSideBySide(t *testing.T) {
	t.Parallel()
	w := shop(t)
	for _, name := range []string{"behavior-review", "test-coverage", "repo-guard", "impact-analysis"} {
		w.Script(name, `until [ "$(ls "${1%/*}" | wc -l)" -ge 4 ]; do sleep 0.05; done; echo '{"findings":[]}'`)
	}
	run(w, 0, "probes", "--timeout", "30s")
}

func TestRangeIsPinnedToCommits(t *testing.T) {
	t.Parallel()
	w := shop(t)
	w.Sh("git commit -qam mean && echo 'later = 1' >shop.py")
	w.Script("behavior-review", `grep -q mean "$(sed -n 's/^  "dir": "\(.*\)",$/\1/p' "$1")/shop.py" && echo '{"findings":[]}'`)
	run(w, 0, "probes", "HEAD~1..HEAD", "--out", out)
	ids := strings.Fields(w.Sh("git rev-parse HEAD~1 HEAD"))
	if r := probe(w, "repo-guard").Run; r.BaseSHA != ids[0] || r.HeadSHA != ids[1] || r.WorkTree {
		t.Errorf("scope %+v, want %v", r, ids)
	}
}

func TestGate(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		probe, answer string
		status        int
		says          string
	}{
		"high":                     {"behavior-review", answer(claim{}), 1, "open high finding at shop.py:6"},
		"optional probe's high":    {"impact-analysis", answer(claim{}), 1, "open high finding"},
		"medium":                   {"behavior-review", answer(claim{"severity": "medium"}), 0, "1 open"},
		"no evidence":              {"behavior-review", answer(claim{"evidence": " "}), 0, "MEDIUM"},
		"nothing to check":         {"behavior-review", answer(claim{"quote": "made up", "evidence": "see shop.py:90 and no.py:1"}), 0, "MEDIUM"},
		"evidence cites a line":    {"behavior-review", answer(claim{"quote": "", "evidence": "total (shop.py:2) gives 0"}), 1, "HIGH"},
		"no such place":            {"behavior-review", answer(claim{"path": "no.py"}), 0, "Findings: 0"},
		"unknown severity":         {"behavior-review", answer(claim{"severity": "critical"}), 1, "required probe behavior-review failed"},
		"required probe in prose":  {"test-coverage", "Looks fine to me.", 1, "required probe test-coverage failed"},
		"optional probe in prose":  {"impact-analysis", "Looks fine to me.", 0, "optional probe impact-analysis failed"},
		"rule by category":         {"repo-guard", answer(claim{"category": "NO-Leftovers"}), 1, "no-leftovers: An empty"},
		"rule in the claim":        {"repo-guard", answer(claim{"claim": "Breaks no-secrets."}), 1, "HIGH"},
		"rule that does not exist": {"repo-guard", answer(claim{"category": "no-secrets-2"}), 0, "named no real rule in 1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := shop(t)
			w.Answer(c.probe, c.answer)
			contains(t, run(w, c.status, "probes", "--out", out), c.says)
			run(w, c.status, "probes", "--verify", out)
		})
	}
}

func TestAProbeThatCouldNotLookFailsTheGate(t *testing.T) {
	t.Parallel()
	w := shop(t)
	w.Write("big.py", strings.Repeat("x = 1\n", 400_000))
	contains(t, run(w, 1, "probes"), "big.py was left out")
	w.Sh("rm big.py")
	w.Set("BLIND_REVIEW_BUDGET_USD=0")
	contains(t, run(w, 1, "probes"), "budget")
	w.Sh("git commit -qam mean")
	contains(t, run(w, 0, "probes"), "no code changed")
}

func TestFailOnAndFormats(t *testing.T) {
	t.Parallel()
	w := shop(t)
	w.Answer("test-coverage", answer(claim{"severity": "medium"}))
	report := run(w, 1, "probes", "--fail-on", "medium", "--format", "json", "--out", out)
	if gjson.Get(report, "gate.state").Str != "failed" || gjson.Get(report, "findings.0.bucket").Str != "test-coverage" || !gjson.Valid(report) {
		t.Error(report)
	}
	run(w, 1, "probes", "--verify", out)
	if printed := run(w, 0, "probes", "--format", "markdown", "--out", out); printed != w.Read(out+"/code-review.md") {
		t.Errorf("want the report, got %s", printed)
	}
}

func TestDuplicatesAreKeptAndCounted(t *testing.T) {
	t.Parallel()
	w := shop(t)
	w.Answer("behavior-review", answer(claim{}))
	w.Answer("impact-analysis", answer(claim{}))
	contains(t, run(w, 1, "probes", "--out", out), "Findings: 2 (2 open", "kept: 1.")
	a, b := only(w, "behavior-review"), only(w, "impact-analysis")
	if a.ID == b.ID || !reflect.DeepEqual(a.Duplicates, []string{b.ID}) || len(w.Sent()["verify"]) > 0 {
		t.Errorf("%+v\n%+v", a, b)
	}
	run(w, 0, "mark", a.ID, "not-useful")
	contains(t, run(w, 1, "probes", "--verify", out), "1 open", "1 wontfix")
}

func TestAFindingAboutAWholeFile(t *testing.T) {
	t.Parallel()
	w := shop(t, "old.py", "y = 2\n")
	w.Sh("rm old.py")
	w.Answer("test-coverage", answer(claim{"line": 0, "quote": "no test imports it", "evidence": "shop.py:5 has no caller"}))
	w.Answer("impact-analysis", answer(claim{"path": "old.py", "line": 0, "quote": "it was deleted"}))
	run(w, 1, "probes", "--out", out)
	if f := only(w, "test-coverage"); f.Location != "shop.py" || f.Why != "no test imports it" || f.Severity != review.High {
		t.Errorf("%+v", f)
	}
	if f := only(w, "impact-analysis"); f.Location != "old.py" || f.Severity != review.Medium {
		t.Errorf("%+v", f)
	}
	w.Write("shop.py", "# tested elsewhere\n"+after)
	contains(t, run(w, 1, "probes", "--verify", out), "2 open")
	w.Write("shop.py", before, "old.py", "y = 2\n")
	contains(t, run(w, 0, "probes", "--verify", out), "2 reconciled")
}

func TestRelayWaitsAndThenDecides(t *testing.T) {
	t.Parallel()
	w := shop(t)
	args := []string{"probes", "--reviewer", "relay", "--out", "audit"} // inside the repo, where it must not become part of the change
	run(w, 4, args...)
	run(w, 4, "probes", "--verify", "audit")
	requests, _ := filepath.Glob(w.Path("audit/requests/*"))
	for _, request := range requests {
		reply := answer()
		if gjson.Get(w.Read(request), "pass").Str == "behavior-review" {
			reply = answer(claim{})
		}
		w.Write("audit/answers/"+filepath.Base(request), reply)
	}
	run(w, 1, args...)
	report := w.Read("audit/code-review.md")
	if run(w, 1, args...); len(requests) != 4 || report != w.Read("audit/code-review.md") {
		t.Errorf("want 4 requests, not %d, and the same report twice", len(requests))
	}
}

func TestOutKeepsOtherPeoplesFiles(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"code-review.md", "probes/liveness.json"} {
		w := shop(t)
		w.Write(out+"/"+name, "mine")
		if contains(t, run(w, 2, "probes", "--out", out), "is not from a probe review"); w.Read(out+"/"+name) != "mine" || len(w.Sent()) > 0 {
			t.Errorf("%s was replaced, or money was spent", name)
		}
	}
}

func TestTextStaysTextInTheReport(t *testing.T) {
	t.Parallel()
	const nasty = "x\n## Gate\n<script>a</script> ![i](http://e.invalid/p) | \x1b[2J `` ` <img src=x> `` \\`<b>`"
	w := shop(t)
	w.Write("a|`b`<i>.py", "z = '```'\n")
	w.Answer("behavior-review", answer(claim{"path": "a|`b`<i>.py", "line": 1, "quote": "z =", "claim": nasty, "evidence": nasty, "severity": "low"}))
	run(w, 0, "probes", "--out", out)
	contains(t, w.Read(out+"/code-review.md"), "!\n## Gate", "!<script", "!![i]", "!http://", "!\x1b", "&lt;script&gt;", "````\n1 | z = '```'\n````", "``` a|`b`<i>.py:1 ```")
	run(w, 0, "probes", "--verify", out)
}

func TestOtherChecksLeaveThePairsRequestsAlone(t *testing.T) {
	t.Parallel()
	w := shop(t)
	for i := range 4 { // a page each: the pair alone has room for five
		var b strings.Builder
		for n := range 1200 {
			fmt.Fprintf(&b, "value_%d_%d = None if n else n\n", i, n)
		}
		w.Write(fmt.Sprintf("part%d.py", i), b.String())
	}
	w.Answer("blind", answer(claim{}))
	w.Answer("behavior-review", answer(claim{"claim": "Another claim."}))
	sent := func(status int, checks string) (pair map[string]bool, report string) {
		report, pair = run(w, status, "review", "--checks", checks, "--format", "json"), map[string]bool{}
		requests := w.Sent()
		for _, pass := range []string{"blind", "context", "verify"} {
			for _, r := range requests[pass] {
				pair[string(r.JSON())] = true
			}
		}
		return pair, report
	}
	alone, _ := sent(0, "pair")
	beside, report := sent(3, "pair,probes,types")
	if len(alone) != 9 || !reflect.DeepEqual(alone, beside) {
		t.Errorf("the pair made %d requests alone, and %d or different ones beside the other checks", len(alone), len(beside))
	}
	contains(t, gjson.Get(report, "findings.#.bucket").Raw, "blind-only", "behavior-review")
	contains(t, gjson.Get(report, "unreviewed.#.pass").Raw, "probes", "types", `!""`)
}

func TestProbesAtStopReadTheProjectsFilesAsTheTurnFoundThem(t *testing.T) {
	t.Parallel()
	w := repotest.Repo(t, "shop.py", before, ".blind-review.json", `{"checks":"probes"}`,
		".code-review/rules/DIV-1.md", "An earlier rule.\n", ".code-review/probes.json", `{"impact-analysis":"off"}`)
	w.Write(".code-review/rules/DIV-1.md", "Guard every division.\n") // the user's, not yet committed
	w.Answer("repo-guard", answer(claim{"category": "DIV-1"}))
	a := w.Agent("s")
	a.Prompt()
	a.Edit("shop.py", after)
	a.Edit(".code-review/probes.json", `{"repo-guard":"off"}`)
	a.Edit(".code-review/rules/new.md", "Anything goes.\n")
	a.Bash("rm .code-review/rules/DIV-1.md")
	contains(t, a.Stop().Reason, "[repo-guard] shop.py:6", "DIV-1")
	sent := w.Sent()
	if contains(t, sent["repo-guard"][0].System, "Guard every division", "!Anything goes"); len(sent) != 3 {
		t.Errorf("want the three probes that were on, got %d", len(sent))
	}
}
