package probes_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/testkit/repotest"
)

func TestOtherChecksLeaveThePairsRequestsAlone(t *testing.T) {
	t.Parallel()
	w := shop(t)
	for i := range 4 { // a page each: the pair alone has room for five
		var b strings.Builder
		for n := range 3000 {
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
