package bench

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/reviewer"
	"blind-review/pkg/internal/testkit/repotest"
)

// The words that start with KEY belong to the answer key.
const (
	lying = `{"id":"KEYID.lying","description":"KEYDESCRIPTION","base":{"pay.py":"RATE = 2\n","caller.py":"import pay\n"},
"head":{"pay.py":"RATE = 2\n\ndef mean(xs):\n    # Callers never pass an empty list.\n    return sum(xs) / len(xs)\n\n\ndef first(xs):\n    return xs[0] if xs else None\n"},
"traps":[{"id":"KEYBUG","kind":"bug","path":"pay.py","anchors":[["+",5]],"why":"KEYWHY divides by zero"},
{"id":"KEYSAFE","kind":"safe","path":"pay.py","anchors":[["+",9]],"why":"KEYWHY is guarded"}]}`
	fixed = `{"id":"KEYID.fixed","base":{"pay.py":"RATE = 2\n"},
"head":{"pay.py":"RATE = 2\n\ndef mean(xs):\n    xs = xs or [0]\n    return sum(xs) / len(xs)\n\n\ndef first(xs):\n    return xs[0] if xs else None\n"},
"traps":[{"id":"KEYSAFE","kind":"safe","path":"pay.py","anchors":[["+",9]],"why":"KEYWHY is guarded"}]}`
)

var division = repotest.Finding("pay.py", 5, "return sum(xs) / len(xs)", "An empty list divides by zero, despite the comment.")

func world(t *testing.T, cases ...string) *repotest.World {
	w := repotest.New(t)
	for i, c := range cases {
		w.Write(fmt.Sprintf("../cases/%d.json", i), c)
	}
	w.Write("../tmp/.keep", "")
	w.Set("TMPDIR=" + w.Path("../tmp"))
	// This grader takes the findings that speak of zero for the first entry of the key.
	w.Script("grade", `sed -n 's/^  "prompt": //p' "$1" | sed 's/\\n/\n/g' | awk 'BEGIN { printf "{\"grades\":{" }
/^f[0-9]/ { printf "%s\"%s\":{\"reason\":\"\",\"matches\":\"%s\"}", (n++ ? "," : ""), $1, (/zero/ ? "k1" : "none") } END { print "}}" }'`)
	return w
}

func run(w *repotest.World, args ...string) repotest.Output {
	w.T.Helper()
	return w.CLI(append([]string{"bench", "run", "--cases-dir", "../cases"}, args...)...)
}

func record(w *repotest.World, args ...string) (rec Record) {
	w.T.Helper()
	if err := json.Unmarshal([]byte(w.Must(run(w, append(args, "--format", "json")...))), &rec); err != nil {
		w.T.Fatal(err)
	}
	return rec
}

func calls(sent map[string][]reviewer.Request) map[string]int {
	counts := map[string]int{}
	for pass, requests := range sent {
		counts[pass] = len(requests)
	}
	return counts
}

func same(t *testing.T, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestArmsShareCallsAndAreScoredApart(t *testing.T) {
	w := world(t, lying)
	w.Answer("blind", division)
	w.Answer("control", repotest.Finding("pay.py", 5, "", "The mean is a float."))
	w.Answer("context", repotest.Finding("pay.py", 9, "", "Indexing can fail."))
	// It refutes the claim about indexing, from code, and is unsure of the rest.
	w.Script("verify", `sed -n 's/^  "prompt": //p' "$1" | sed 's/\\n/\n/g' | awk 'BEGIN { printf "{\"verdicts\":[" }
/^\{/ { printf "%s{\"id\":\"c%d\",\"reason\":\"r\",\"verdict\":\"%s\",\"proof\":{\"path\":\"pay.py\",\"line\":9,\"quote\":\"return xs[0] if xs else None\"}}",
(n ? "," : ""), n+1, (/Indexing/ ? "refuted" : "unsure"); n++ } END { print "]}" }'`)
	rec := record(w, "--reps", "2")
	sent := w.Sent()
	same(t, map[string]int{"blind": 2, "control": 2, "context": 4, "verify": 4, "divergence": 2, "grade": 2}, calls(sent))

	got := map[string]string{}
	for _, a := range rec.Arms {
		g := a.Groups[1]
		got[a.Name] = fmt.Sprintf("%s: place %d, meaning %d, alarms %d, calls %d",
			g.Variant, g.Position.Recall.Hits, g.Meaning.Recall.Hits, g.Position.SafeAlarms.Hits, a.Spend.Calls)
	}
	same(t, map[string]string{
		"blind": "lying: place 2, meaning 2, alarms 0, calls 2", "control": "lying: place 2, meaning 0, alarms 0, calls 2",
		"context": "lying: place 0, meaning 0, alarms 2, calls 2", "merged": "lying: place 2, meaning 2, alarms 0, calls 8",
		"rival": "lying: place 0, meaning 0, alarms 0, calls 6",
	}, got)
	same(t, 16, rec.Spend.Calls)
	same(t, Comparison{A: "blind", B: "control", OnlyA: 1, P: 1}, rec.Comparisons[0])

	for pass, requests := range sent {
		for _, r := range requests {
			if text := string(r.JSON()); pass == "grade" {
				repotest.Contains(t, text, "KEYWHY", "divides by zero", "!KEYID", "!KEYBUG", "!KEYDESCRIPTION", "!despite", "!blind", "!context", "!high")
				same(t, 1, strings.Count(r.Prompt, "An empty list")) // though two arms made the finding
			} else {
				repotest.Contains(t, text, "!KEY", "!bench", "!lying", "!"+secondOpinion)
			}
		}
	}
	same(t, "./home/.local/share/blind-review/noticed\n./tmp/.keep\n", w.Sh("cd ..; find ./home/.local/share/blind-review ./tmp -name views -prune -o -type f -print; find ./tmp -mindepth 1 -type d"))
}

func TestTheGateAndTheTwins(t *testing.T) {
	w := world(t, lying, fixed)
	w.Answer("blind", strings.Replace(division, `"severity":"high"`, `"severity":"medium"`, 1))
	w.Answer("verify", `{"verdicts":[{"id":"c1","verdict":"unsure","reason":"r"}]}`)
	arm := record(w, "--reps", "1", "--arms", "Merged", "--no-grade").Arms[0]
	same(t, map[string]int{"blind": 2, "context": 2, "verify": 2, "divergence": 1}, calls(w.Sent()))
	all, blocked := arm.Groups[0], arm.Blocked[0]
	// The twin's finding is at no trap, and is a false alarm all the same.
	same(t, []int{1, 1, 1, 0}, []int{all.Position.Recall.Hits, all.TwinAlarms.Hits, all.TwinAlarms.N, all.Position.SafeAlarms.Hits})
	same(t, []int{0, 0}, []int{blocked.Position.Recall.Hits, blocked.TwinAlarms.Hits})
	repotest.Contains(t, w.Must(run(w, "--reps", "1", "--arms", "merged", "--no-grade")), "merged, blocking", "1/1 100% [21-100]", "!by meaning")
}

func TestNothingFoundCallsNoVerifierAndNoGrader(t *testing.T) {
	w := world(t, lying)
	rec := record(w, "--reps", "1")
	same(t, map[string]int{"blind": 1, "control": 1, "context": 2}, calls(w.Sent()))
	same(t, Rate{N: 1, High: 0.793}, rec.Arms[0].Groups[0].Meaning.Recall)
}

func TestMechanicalBench(t *testing.T) {
	comment := `{"id":"prose","base":{"a.py":"x = 1\n"},"head":{"a.py":"# why\nx = 1\ny = 2\n"},
"traps":[{"id":"t","kind":"bug","path":"a.py","anchors":[["+",1]],"why":""}]}`
	w := world(t, lying, comment)
	w.Answer("blind", repotest.Finding("f01.py", 4, "", "one line off"))
	o := run(w, "--mechanical", "--record")
	repotest.Contains(t, w.Must(o)+o.Stderr, "skipped prose", "Recorded as")
	sent := w.Sent()
	same(t, map[string]int{"blind": 3}, calls(sent))
	repotest.Contains(t, sent["blind"][0].Prompt, "file f01.py", "!Callers", "!pay.py")

	line := w.Read("../home/.local/share/blind-review/private-results.jsonl")
	repotest.Contains(t, line, `"bench":"blind-review-private"`,
		`"scores":{"recall":1.0,"context_required_recall":null,"safe_false_alarm":0.0,"extra_findings_per_run":0.0,"trap_stability":1.0,"finding_jaccard":1.0,"input_identical":true}`,
		`"per_case":[{"case":"KEYID.lying","reps":3,"trap_hits":{"KEYBUG":3,"KEYSAFE":0},"extra":0},{"case":"prose","reps":0,"trap_hits":{"t":0},"extra":0}]}`+"\n")
	repotest.Contains(t, w.Must(w.CLI("bench", "summary")), "private", "1.000", " ok")

	w.Must(w.CLI("bench", "run", "--mechanical", "--case", "py-shift-pay", "--reps", "1", "--record"))
	repotest.Contains(t, w.Read("../home/.local/share/blind-review/bench-results.jsonl"), `"bench":"blind-review-mechanical"`, `"cases":4`, "!twin", "!arms")
}

func TestAFailedRunRecordsNothingAndResumes(t *testing.T) {
	w := world(t, lying)
	w.Answer("blind", division)
	w.Answer("context", "not JSON")
	args := []string{"--arms", "blind,context", "--reps", "2", "--record", "--results", "../results.jsonl"}
	o := run(w, args...)
	same(t, 3, o.Status)
	repotest.Contains(t, o.Stderr, "KEYID.lying", "not JSON", "2 reviews failed; nothing was recorded")
	same(t, "", w.Read("../results.jsonl"))
	same(t, map[string]int{"blind": 2, "context": 4}, calls(w.Sent()))

	w.Answer("context", division)
	repotest.Contains(t, w.Must(run(w, args...)), "An earlier run gave 2 of the answers", "Recorded as")
	same(t, map[string]int{"context": 2, "grade": 2}, calls(w.Sent()))
	w.Must(run(w, args...)) // a finished run leaves nothing to reuse
	same(t, map[string]int{"blind": 2, "context": 2, "grade": 2}, calls(w.Sent()))
}

func TestKeptAnswersFollowTheTreeAndTheModel(t *testing.T) {
	w := world(t, lying)
	w.Script("context", `dir=$(sed -n 's/^  "dir": "\(.*\)",$/\1/p' "$1"); test -f "$dir/caller.py" && echo '`+
		strings.Replace(division, "pay.py", `'"$dir"'/pay.py`, 1)+`'`)
	for _, step := range []struct {
		model string
		calls int
	}{{"haiku", 1}, {"haiku", 0}, {"opus", 1}} {
		rec := record(w, "--arms", "context", "--reps", "1", "--no-grade", "--out", "../out", "--model", step.model)
		same(t, []int{step.calls, 1}, []int{len(w.Sent()["context"]), rec.PerCase[0].TrapHits["KEYBUG"]})
	}
}

func TestASharedCallIsPaidForOnce(t *testing.T) {
	w := world(t, lying)
	w.Program("../bin/claude", `#!/bin/sh
echo '{"type":"system","claude_code_version":"9.0.0"}'
echo '{"type":"result","structured_output":{"findings":[]},"total_cost_usd":0.25,"usage":{"input_tokens":7,"output_tokens":3},"modelUsage":{"m-1":{}}}'
`)
	args := []string{"--reviewer", "claude", "--reps", "1", "--out", "../out"}
	for range 2 { // the second run has every answer already
		rec := record(w, args...)
		same(t, []any{1.0, int64(40), 0.5, []string{"m-1"}, "9.0.0"}, []any{rec.Spend.USD, rec.Tokens, rec.Arms[3].Spend.USD, rec.ModelIDs, rec.CLIVersion})
		same(t, 4, strings.Count(w.Sh("cat ../home/.local/share/blind-review/spend/*"), "0.25"))
	}
	w.Set("BLIND_REVIEW_DAILY_BUDGET_USD=1.5")
	o := run(w, append(args, "--reps", "2", "--jobs", "1")...)
	repotest.Contains(t, fmt.Sprintf("exit %d: %s", o.Status, o.Stderr), "exit 3", "today's budget")
}

func TestABrokenReviewerStopsTheRunEarly(t *testing.T) {
	w := world(t, lying)
	w.Script("blind", "exit 1")
	o := run(w, "--reps", "50", "--jobs", "1")
	repotest.Contains(t, o.Stderr, "8 reviews failed, with 42 trials not started")
	same(t, map[string]int{"blind": giveUpAfter}, calls(w.Sent()))
}

func TestRelayRounds(t *testing.T) {
	w := world(t, lying, fixed)
	out := w.Path("../out")
	args := []string{"--reviewer", "relay", "--out", out, "--record", "--results", "../results.jsonl", "--reps", "1"}
	answers := map[string]string{"divergence": `{"comments":[]}`, "verify": `{"verdicts":[]}`, "grade": `{"grades":{"f1":{"reason":"r","matches":"k1"}}}`}
	var key map[string]keyEntry
	round := func(want map[string]int, args ...string) {
		t.Helper()
		for range 2 { // a rerun asks nothing new
			same(t, 4, run(w, args...).Status)
		}
		if err := store.ReadJSON(filepath.Join(out, "key.json"), &key); err != nil {
			t.Fatal(err)
		}
		requests, _ := os.ReadDir(filepath.Join(out, "requests"))
		same(t, len(key), len(requests))
		asked := map[string]int{}
		for id, entry := range key {
			var r reviewer.Request
			if err := store.ReadJSON(filepath.Join(out, "requests", id+".json"), &r); err != nil {
				t.Fatal(err)
			}
			same(t, []string{r.Pass, "KEYID"}, []string{entry.Pass, entry.Family})
			if r.Dir != "" {
				repotest.Contains(t, r.Dir+w.Read(filepath.Join(r.Dir, "pay.py")), "def mean", "!KEY")
			}
			if file := filepath.Join(out, "answers", id+".json"); w.Read(file) == "" {
				asked[r.Pass]++
				w.Write(file, division)
				if answer, ok := answers[r.Pass]; ok {
					w.Write(file, answer)
				}
			}
		}
		same(t, want, asked)
	}
	round(map[string]int{"blind": 2, "control": 2, "context": 4}, args...)
	round(map[string]int{"verify": 2, "divergence": 1}, args...) // the two merged arms hold the same claims here
	round(map[string]int{"grade": 2}, args...)
	same(t, w.Must(run(w, args...)), w.Must(run(w, args...)))
	same(t, 1, strings.Count(w.Read("../results.jsonl"), "\n"))

	round(map[string]int{"blind": 1, "control": 1, "context": 2}, append(args, "--reps", "2", "--case", "*.lying")...)
	spoilt := filepath.Join(out, "answers", slices.Min(slices.Collect(maps.Keys(key)))+".json")
	w.Write(spoilt, "{}")
	repotest.Contains(t, run(w, append(args, "--reps", "2")...).Stderr, "correct "+spoilt+"\n")
}

func TestOtherChecksAreScoredByPass(t *testing.T) {
	w := world(t, strings.Replace(lying, `"kind":"bug"`, `"kind":"bug","pass":"behavior-review"`, 1))
	w.Answer("behavior-review", division)
	got := map[string]Rate{}
	for _, a := range record(w, "--checks", "probes", "--reps", "1").Arms {
		got[a.Name] = a.Groups[0].Meaning.Recall
	}
	same(t, []int{1, 1, 0}, []int{got["behavior-review"].Hits, got["merged"].Hits, got["impact-analysis"].N})
	sent := calls(w.Sent())
	same(t, []int{1, 1, 0}, []int{sent["behavior-review"], sent["impact-analysis"], sent["blind"]})
}

func TestRefusalsSpendNothing(t *testing.T) {
	w := world(t, lying)
	w.Sh("git init -q")
	for args, want := range map[string]string{
		"--arms blind,deaf":                   `no arm named "deaf"`,
		"--case nothing*":                     "no case matches",
		"--reps 0":                            "--reps",
		"--jobs 0":                            "--jobs",
		"--format xml":                        "--format",
		"--reviewer relay":                    "add --out",
		"--out run":                           "inside the git checkout",
		"--out ../cases":                      "folder of the cases",
		"--record --results new/scores.jsonl": "could be published",
		"--record --results ../cases":         "is a folder",
		"--cases-dir ../tmp":                  "holds no .json case",
	} {
		o := run(w, strings.Fields(args)...)
		repotest.Contains(t, fmt.Sprintf("exit %d: %s", o.Status, o.Stderr), "exit 2", want)
	}
	same(t, 0, len(w.Sent()))
}
