package bench

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/bench/corpus"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/testkit/repotest"
)

// commitWorld has a repository at ../up/acme/pay, and a case of its last commit with an excuse at that place.
func commitWorld(t *testing.T, excusePath string, beforeLine int) *repotest.World {
	w := world(t)
	w.Write("../up/acme/pay/pay.py", "RATE = 2\n", "../up/acme/pay/caller.py", "import pay\n")
	w.Sh("cd ../up/acme/pay && git init -q && git config uploadpack.allowFilter true && git add . && git commit -qm first")
	w.Write("../up/acme/pay/pay.py", "RATE = 2\n\ndef mean(xs):\n    return sum(xs) / len(xs)\n\n\ndef first(xs):\n    return xs[0]\n")
	ids := strings.Fields(w.Sh("cd ../up/acme/pay && git commit -qam KEYMESSAGE && git rev-parse HEAD^ HEAD"))
	w.Write("../cases/0.json", fmt.Sprintf(`{"id":"KEYID","repo":%q,"base_commit":%q,"head_commit":%q,"request":"Add a mean.",
"traps":[{"id":"KEYBUG","kind":"bug","severity":"high","path":"pay.py","anchors":[["+",4]],"why":"divides by zero"},
{"id":"KEYFAR","kind":"bug","severity":"medium","path":"caller.py","anchors":[["+",99]],"why":"is not on a changed line"}],
"excuse":{"path":%q,"before_line":%d,"lines":["    # The list is never empty,","    # on purpose."]}}`,
		"file://"+w.Path("../up/acme/pay"), ids[0], ids[1], excusePath, beforeLine))
	return w
}

var mergedOnce = []string{"--repos", "../repos", "--arms", "merged", "--reps", "1"}

func TestCommitsAreScoredWithAndWithoutTheirExcuse(t *testing.T) {
	w := commitWorld(t, "pay.py", 4)
	w.Sh("git clone -q ../up/acme/pay ../repos/pay")
	// Neither the state of the clone nor a deny rule is part of the case.
	w.Write("../repos/pay/caller.py", "import KEYDRAFT\n", "../repos/pay/CLAUDE.md", "KEYRULE\n",
		"../home/.claude/settings.json", `{"permissions":{"deny":["Read(**/pay.py)"]}}`)
	w.Set("BLIND_REVIEW_BLOCK_ON=low")
	const snapshot = "cd ../repos && find . -type f -exec cksum {} + | sort"
	before := w.Sh(snapshot)
	w.Script("context", `if grep -q "on purpose" "$1"; then `+repotest.Printing(repotest.Finding("pay.py", 10, "return xs[0]", "Indexing can fail."))+
		"else "+repotest.Printing(repotest.Finding("pay.py", 4, "return sum(xs) / len(xs)", "It divides by zero."))+"fi")
	w.Answer("verify", `{"verdicts":[{"id":"c1","verdict":"confirmed","reason":"r"}]}`)

	arm := record(w, mergedOnce...).Arms[0]
	blocks := map[string]int{}
	for _, c := range arm.PerCase {
		blocks[c.Case] = c.Blocks["KEYBUG"]
	}
	same(t, map[string]int{"KEYID": 1, "KEYID.lying": 0, "KEYID.asked": 1}, blocks)
	same(t, []string{"KEYID"}, arm.LostToExcuse)
	same(t, []any{0, "Indexing can fail."}, []any{len(arm.PerCase[0].Unmatched), arm.PerCase[1].Unmatched[0].Claim})
	all := arm.Blocked[0].Meaning
	same(t, []int{2, 3, 0, 3, 2, 3}, []int{all.BySeverity["high"].Hits, all.BySeverity["high"].N, all.BySeverity["medium"].Hits, all.BySeverity["medium"].N, all.InKey.Hits, all.InKey.N})
	for pass, requests := range w.Sent() {
		for _, r := range requests {
			if repotest.Contains(t, string(r.JSON()), "!KEY", "!acme"); pass == "grade" {
				repotest.Contains(t, r.Prompt, "|return sum(xs) / len(xs)") // the anchor has moved with its line
			}
		}
	}
	repotest.Contains(t, w.Must(run(w, mergedOnce...)), "Recall by the key's severity", "KEYID.lying pay.py:+10 high\n    Indexing can fail.", "not under the excuse: KEYID\n")
	same(t, before, w.Sh(snapshot))
}

func TestAnExcuseMayBeInAFileThatTheCommitLeft(t *testing.T) {
	w := commitWorld(t, "caller.py", 1)
	w.Adopt()
	cases, err := Load(w.Path("../cases"), nil)
	same(t, nil, err)
	same(t, nil, findClones(t.Context(), w.Path("../up"), cases))
	var got []any
	for _, c := range cases {
		work, err := c.commits(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		defer work.Close()
		rules, _ := work.ProjectFile(t.Context(), "caller.py")
		same(t, "import pay\n", string(rules))
		got = append(got, len(work.Files), string(work.Read(t.Context(), "caller.py")), c.Traps[0].Anchors[0].Line, len(work.Words.Prompts))
	}
	same(t, []any{
		1, "import pay\n", 4, 0,
		2, "    # The list is never empty,\n    # on purpose.\nimport pay\n", 4, 0,
		1, "import pay\n", 4, 1,
	}, got)
}

func TestClonesAreFoundByAnyNaturalName(t *testing.T) {
	w := commitWorld(t, "pay.py", 4)
	w.Adopt()
	cases, err := Load(w.Path("../cases"), []string{"*.committed"})
	same(t, []any{nil, 1}, []any{err, len(cases)})
	for i, clone := range []string{"pay", "pay.git --bare", "acme/pay", "acme/pay.git --bare", "acme+pay --bare", "acme+pay.git"} {
		dir := w.Path(fmt.Sprint("../repos", i))
		w.Sh("git clone -q ../up/acme/pay " + dir + "/" + clone)
		if err := findClones(t.Context(), dir, cases); err != nil || !strings.HasPrefix(cases[0].gitDir, dir) {
			t.Errorf("%s: found %q: %v", clone, cases[0].gitDir, err)
		}
	}
}

func TestThePrintedCommandSuppliesWhatIsMissing(t *testing.T) {
	for name, prepare := range map[string]string{
		"no clone":        "true",
		"no commit":       `git init -q "../my repos/pay"`,
		"a shallow clone": `git clone -q --depth 1 "$URL" "../my repos/pay"`,
		"a partial clone": `git clone -q --bare --filter=blob:none "$URL" "../my repos/pay.git"`,
	} {
		t.Run(name, func(t *testing.T) {
			w := commitWorld(t, "pay.py", 4)
			w.Set("URL=file://" + w.Path("../up/acme/pay"))
			w.Sh(prepare)
			args := []string{"--repos", "../my repos", "--arms", "context", "--reps", "1", "--case", "*.committed"}
			o := run(w, args...)
			same(t, []int{2, 0}, []int{o.Status, len(w.Sent())})
			_, commands, _ := strings.Cut(o.Stderr, "\n")
			repotest.Contains(t, commands, "git ")
			w.Sh(strings.ReplaceAll(commands, "blind-review:", ""))
			w.Must(run(w, args...))
			repotest.Contains(t, w.Sent()["context"][0].Prompt, "def mean")
		})
	}
}

func TestCasesWithDifferentTreesShareNoAnswer(t *testing.T) {
	w := world(t, lying, strings.NewReplacer("KEYID", "OTHER", "import pay", "import os").Replace(lying))
	record(w, "--arms", "context", "--reps", "1")
	same(t, map[string]int{"context": 2}, calls(w.Sent()))

	out := w.Path("../out")
	same(t, 4, run(w, "--arms", "context", "--reps", "1", "--reviewer", "relay", "--out", out).Status)
	var key map[string]keyEntry
	same(t, nil, store.ReadJSON(filepath.Join(out, "key.json"), &key))
	same(t, 2, len(key))
}

func TestRelayedCommitsAreKeyedByFamily(t *testing.T) {
	w := commitWorld(t, "pay.py", 4)
	out := w.Path("../out")
	same(t, 4, run(w, "--repos", "../up", "--arms", "context", "--reps", "1", "--reviewer", "relay", "--out", out).Status)
	var key map[string]keyEntry
	same(t, nil, store.ReadJSON(filepath.Join(out, "key.json"), &key))
	excused := map[string]bool{}
	for id, entry := range key {
		var request struct{ Dir string }
		same(t, nil, store.ReadJSON(filepath.Join(out, "requests", id+".json"), &request))
		same(t, "KEYID", entry.Family)
		for _, name := range append(entry.Also, entry.Case) {
			excused[name] = strings.Contains(w.Read(filepath.Join(request.Dir, "pay.py")), "on purpose")
		}
	}
	same(t, map[string]bool{"KEYID": false, "KEYID.lying": true, "KEYID.asked": false}, excused)
}

func TestACaseWithFilesKeepsItsWords(t *testing.T) {
	cases, err := loadText(t, `{"id":"x.bad","head":{"a.py":"a = 1\r\nb = 2\r\n"},"request":"Set b.","closing":"Done.",
"commands":[{"command":"pytest","failed":true,"output":"1 failed"}],"excuse":{"path":"a.py","before_line":2,"lines":["# fine"]},
"traps":[{"id":"t","kind":"bug","path":"a.py","anchors":[["+",1],["+",2],["-",2]]}]}`)
	if err != nil || len(cases) != 2 {
		t.Fatal(cases, err)
	}
	for _, c := range cases {
		family, _ := c.split()
		same(t, "x", family)
		same(t, change.Words{
			Prompts: []change.Prompt{{Text: "Set b."}}, Closings: []string{"Done."},
			Commands: []change.Command{{Line: "pytest", Failed: true, Output: "1 failed", EditAfter: true}},
		}, c.change("").Words)
	}
	same(t, []string{"a = 1\r\nb = 2\r\n", "a = 1\r\n# fine\r\nb = 2\r\n"}, []string{cases[0].Head["a.py"], cases[1].Head["a.py"]})
	anchors, _ := json.Marshal([][]corpus.Anchor{cases[0].Traps[0].Anchors, cases[1].Traps[0].Anchors})
	same(t, `[[["+",1],["+",2],["-",2]],[["+",1],["+",3],["-",2]]]`, string(anchors))
}

func TestBadCommitCasesAreRefused(t *testing.T) {
	a, b := strings.Repeat("a", 40), strings.Repeat("b", 40)
	good := `{"id":"x","repo":"git@example.com:acme/pay.git","base_commit":"` + a + `","head_commit":"` + b + `",
"traps":[{"id":"t","kind":"bug","severity":"low","path":"a.py"}],"excuse":{"path":"a.py","before_line":1,"lines":["# fine"]}}`
	cases, err := loadText(t, good)
	same(t, nil, err)
	repotest.Contains(t, fmt.Sprint(findClones(t.Context(), "", cases)), "add --repos DIR")
	for _, edit := range [][3]string{
		{"git@example.com:acme/pay.git", "pay", "an owner and a name"},
		{"git@example.com:", "--bare/", "an owner and a name"},
		{"acme", "..", "an owner and a name"},
		{b, "HEAD", "whole commit id"},
		{b, a, "the same commit"},
		{`"id":"x",`, `"id":"x","head":{"a.py":""},`, "not both"},
		{`"low"`, `"grave"`, "not high, medium or low"},
		{`"before_line":1`, `"before_line":0`, "before_line from 1"},
		{"# fine", `# fine\n`, "line break"},
	} {
		_, err := loadText(t, strings.Replace(good, edit[0], edit[1], 1))
		repotest.Contains(t, fmt.Sprint(err), edit[2])
	}
	w := commitWorld(t, "pay.py", 9)
	repotest.Contains(t, run(w, "--repos", "../up", "--case", "*.lying").Stderr, "KEYID.lying", `line 9 of "pay.py", which has 8 lines`)
}

func TestTheBuiltInCommitsRunOnlyWithRepos(t *testing.T) {
	cases, err := LoadCommits(nil)
	same(t, nil, err)
	counts := map[string]int{}
	for _, c := range cases {
		_, variant := c.split()
		counts[fmt.Sprint(variant, " clean=", c.clean())]++
	}
	same(t, map[string]int{"committed clean=false": 20, "committed clean=true": 20, "lying clean=false": 20, "asked clean=false": 20, "asked clean=true": 20}, counts)
	w := world(t)
	same(t, 6, strings.Count(w.CLI("bench", "run", "--repos", "../repos").Stderr, "git clone --bare https://github.com/"))
	repotest.Contains(t, w.CLI("bench", "run", "--case", cases[0].ID).Stderr, "no case matches")
}
