package bench

import (
	"fmt"
	"strings"
	"testing"

	"blind-review/pkg/internal/access/mask"
	"blind-review/pkg/internal/bench/corpus"
	"blind-review/pkg/internal/testkit/repotest"
)

// The made-up key is put together here so that no scanner takes this file for a leak.
var apiKey = "sk-" + "ant-api03-" + strings.Repeat("aB3", 12)

func TestExport(t *testing.T) {
	const first = "import os\n\ndef total(xs):\n    check(xs)\n    return sum(xs)\n"
	broken := "import os\nKEY = '" + apiKey + "'\n\ndef total(xs):\n    return sum(xs)\n\ndef mean(xs):\n    return total(xs) / len(xs)\n"
	w := repotest.Repo(t, "src/pay.py", first, "src/caller.py", "import pay\n", "prod.env", "A=1\n", "closed/x.py", "x = 1\n",
		".claude/settings.json", `{"permissions":{"deny":["Read(closed/**)"]}}`)
	commit := func(text string) string {
		w.Write("src/pay.py", text)
		return strings.TrimSpace(w.Sh("git commit -qam next --allow-empty && git rev-parse HEAD"))
	}
	base := commit(first)
	commit(broken)
	fix := commit(strings.Replace(broken, "len(xs)", "max(1, len(xs))", 1))

	var log strings.Builder
	add := func(kind, id, fields string, args ...any) {
		fmt.Fprintf(&log, `{"schema_version":1,"type":%q,"id":%q,"repo":%q,%s}`+"\n", kind, id, w.Dir, fmt.Sprintf(fields, args...))
	}
	add("review_run", "r", `"agent":"a","mode":"m","base":"HEAD","base_sha":%q,"head_sha":%[1]q,"input_sha256":"0","started_at":1,"finished_at":2`, base)
	mark := func(id, verdict, fix string) {
		add("verdict", fmt.Sprint("v", log.Len()), `"finding_id":%q,"verdict":%q,"auto":false,"decided_at":%d,"commit":%q`, id, verdict, log.Len(), fix)
	}
	found := func(id, side string, line int, text, verdict, fix string) {
		add("finding", id, `"run_id":"r","path":"src/pay.py","side":%q,"line":%d,"line_text":%q,"severity":"high","confidence":"high","claim":%q,"logged_at":2`,
			side, line, text, "fails with "+apiKey)
		mark(id, verdict, fix)
	}
	const mean = "    return total(xs) / len(xs)"
	found("moved", "+", 6, mean, "accepted", fix)
	mark("moved", "accepted", "") // a later verdict keeps the fix commit
	found("removed", "-", 4, "    check(xs)", "accepted", fix)
	found("wrong", "+", 8, mean, "false-positive", fix)
	found("unfixed", "+", 8, mean, "accepted", "")
	found("lost", "+", 8, "never committed", "accepted", fix)
	escape := func(id, path string, line int) {
		add("escape", id, `"path":%q,"line":%d,"note":"n","recorded_at":3,"fix_commit":%q`, path, line, fix)
	}
	escape("new", "src/pay.py", 8)
	escape("old", "src/pay.py", 5)
	escape("shut", "closed/x.py", 1)
	w.Write("../ledger.jsonl", log.String())
	w.Set("BLIND_REVIEW_LEDGER=" + w.Path("../ledger.jsonl"))

	w.Sh("ln -s app ../link")
	for _, out := range []string{"new/cases", "../link/cases", ".git/cases"} {
		o := w.CLI("bench", "export", "--out", out)
		repotest.Contains(t, fmt.Sprint(o.Status, o.Stderr), "2", "inside the git checkout")
	}
	o := w.CLI("bench", "export", "--out", "../cases")
	repotest.Contains(t, w.Must(o)+o.Stderr, "Exported 4 cases", "finding-unfixed", "no fix commit", "finding-lost", "escape-shut", "!finding-wrong")
	repotest.Contains(t, w.Sh("cat ../cases/*"), mask.Placeholder, "src/caller.py", "!"+apiKey, "!prod.env", "!closed/", "!"+w.Base)
	same(t, "", w.Sh("git status --porcelain"))

	cases, err := Load(w.Path("../cases"), nil)
	same(t, nil, err)
	got := map[string]string{}
	for _, c := range cases {
		before, existed := c.Base["src/pay.py"]
		got[c.ID] = fmt.Sprint(c.Traps[0].Anchors, existed, before == first)
	}
	anchored := func(side string, line int, existed bool) string {
		return fmt.Sprint([]corpus.Anchor{{Side: side, Line: line}}, existed, existed)
	}
	same(t, map[string]string{
		"finding-moved": anchored("+", 8, true), "finding-removed": anchored("-", 4, true),
		"escape-new": anchored("+", 8, true), "escape-old": anchored("+", 5, false),
	}, got)

	mark("moved", "false-positive", "")
	w.Write("../ledger.jsonl", log.String())
	repotest.Contains(t, w.Must(w.CLI("bench", "export", "--out", "../cases")), "Exported 3 cases", "Removed 1 case")

	w.Sh("rm -rf .git src") // the cases stand alone
	repotest.Contains(t, w.Must(w.CLI("bench", "export", "--out", "../cases")), "Exported 0 cases")
	w.Answer("blind", repotest.Finding("f01.py", 8, "", "divides by zero"))
	same(t, ratio(1, 3), record(w, "--mechanical", "--reps", "1").Scores.Recall)
}
