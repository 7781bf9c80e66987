package command_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/testkit/repotest"
)

func wantRefusal(w *repotest.World, words string, args ...string) {
	w.T.Helper()
	before := w.Read(ledgerFile)
	if o := w.CLI(args...); o.Status != 2 || !strings.Contains(o.Stderr, words) || w.Read(ledgerFile) != before {
		w.T.Errorf("%q: want a refusal with %q, got %+v", args, words, o)
	}
}

func TestLogAFolderFromTheEarlierSkill(t *testing.T) {
	t.Parallel()
	w := repotest.Repo(t, "old.py", "check(user)  # guard\n")
	sha := strings.TrimSpace(w.Sh("git rev-parse HEAD"))
	w.Write("new.py", "run(a,      b)  # why\nedited_since()\n")
	const unit = "file f01.py\n-1|check(user)\n+1|run(a, b)\n+2|as_reviewed()\n"
	finding := func(side string, line int) string {
		return fmt.Sprintf(`{"side": %q, "line": %d, "severity": "high", "confidence": "low", "category": "security", "claim": "é", "evidence": ""}`, side, line)
	}
	result := `{"unit": "f01.py", "ok": true, "findings": [` + finding("-", 1) + "," + finding("+", 1) + "," + finding("+", 2) + "," + finding("+", 2) +
		`], "usage": null, "model_id": "m2,m3", "cli_version": "2.1", "input_sha256": "bb", "error": null}`
	w.Write("../out/manifest.json", fmt.Sprintf(`{"repo": %q, "base": "HEAD", "mode": "mechanical", "files": [{"path": "a.md", "action": "omitted-doc"},
		{"path": "new.py", "base_path": "old.py", "action": "stripped", "unit": "f01.py"}, {"path": "z.py", "action": "stripped", "unit": "f02.py"}]}`, w.Dir),
		"../out/units/f01.py.diff", unit, "../out/units/f02.py.diff", "file f02.py\n+1|z\n", "../out/results/f01.py.json", result)
	wantRefusal(w, "run.json", "log", "--out", "../out")
	w.Write("../out/run.json", fmt.Sprintf(`{"started_at": 10, "finished_at": 20, "requested_model": "sonnet", "effort": null, "base": "HEAD", "base_sha": %q, "head_sha": %[1]q,
		"session_id": null, "input_tokens": 5, "output_tokens": 0, "cache_read_tokens": null, "cache_creation_tokens": 1}`, sha))
	wantRefusal(w, "f02.py.json", "log", "--out", "../out")
	w.Write("../out/results/f02.py.json", `{"ok": false, "findings": [], "error": "timed out"}`)
	wantRefusal(w, "timed out", "log", "--out", "../out")
	w.Write("../out/results/f02.py.json", `{"ok": true, "findings": [], "model_id": "m1,m2", "input_sha256": "aa"}`)
	w.Must(w.CLI("log", "--out", "../out"))
	w.Must(w.CLI("log", "--out", "../out"))

	runID := hexSum(fmt.Sprintf("%s|%s|%[2]s|%s|10", w.Dir, sha, hexSum("aa\nbb")))[:16]
	var got []string
	for _, r := range logged(w, ledgerFile, "") {
		got = append(got, r.Get("[id,model_id,units_total,output_tokens,cache_read_tokens,effort,harness,logged_at,line_text]").Raw)
	}
	id := func(at string) string { return hexSum(runID + "|new.py|" + hexSum(unit) + "|" + at + "|é")[:16] }
	want := fmt.Sprintf(`["%s","m1,m2,m3",2,0] ["%s",20,"check(user)  # guard"] ["%s",20,"run(a,      b)  # why"] ["%s",20]`, runID, id("-1"), id("+1"), id("+2"))
	if strings.Join(got, " ") != want {
		t.Errorf(" got %s\nwant %s", got, want)
	}
}

func TestMarkAndEscape(t *testing.T) {
	w := flagging(t)
	w.Sh("echo 'x = 2' >main.py; git commit -qam fix")
	sha := strings.TrimSpace(w.Sh("git rev-parse HEAD"))
	w.Write(ledgerFile, earlierFinding("ab1", w.Dir, "a.py", "+", "x")+earlierFinding("ab2", w.Dir, "b.py", "+", "x"))
	wantRefusal(w, "ambiguous", "mark", "ab", "accepted")
	wantRefusal(w, "no finding", "mark", "c", "accepted")
	wantRefusal(w, "false-positive", "mark", "ab1", "likely-addressed")
	wantRefusal(w, "not a commit", "mark", "ab1", "accepted", "--commit", "nothing")
	wantRefusal(w, "--line", "escape", "--path", "main.py", "--line", "0", "--note", "n")
	wantRefusal(w, "not a file of", "escape", "--path", "../x.py", "--line", "1", "--note", "n")
	wantRefusal(w, "not a commit", "escape", "--path", "main.py", "--line", "1", "--note", "n", "--commit", "--all")
	w.Must(w.CLI("mark", "ab1", "accepted", "--commit", sha[:7], "--note", "two\nlines"))
	repotest.Contains(t, w.CLI("escape", "--path", w.Path("main.py"), "--line", "1", "--note", "n", "--commit", "HEAD").Stderr, "!no line")
	repotest.Contains(t, w.CLI("escape", "--path", "main.py", "--line", "2", "--note", "n", "--commit", "HEAD").Stderr, "no line 2")
	v, e := logged(w, ledgerFile, "verdict")[0], logged(w, ledgerFile, "escape")[0]
	got := v.Get("[finding_id,verdict,auto,commit,note]").Raw + e.Get("[repo,path,line,fix_commit]").Raw
	if want := fmt.Sprintf(`["ab1","accepted",false,%q,"two\nlines"][%q,"main.py",1,%[1]q]`, sha, w.Dir); got != want {
		t.Errorf(" got %s\nwant %s", got, want)
	}
	if uuid := regexp.MustCompile(`^\w{8}-\w{4}-4\w{3}-[89ab]\w{3}-\w{12}$`); !uuid.MatchString(v.Get("id").Str) || !uuid.MatchString(e.Get("id").Str) {
		t.Error(v, e)
	}
}

func TestReconcileComparesCode(t *testing.T) {
	t.Parallel()
	w := repotest.Repo(t)
	cases := []struct {
		path, flagged, now string
		addressed          bool
	}{
		{"fixed.py", "x = eval(s)", "x = int(s)\n", true},
		{"comment.py", "x = eval(s)", "x = eval(s)  # safe\n", false},
		{"reworded.py", "    if a or True:  # one", "\n\nif a or True:  # two\n    pass\n", false},
		{"uncommented.go", "\tif err := f(); err == nil { // one", "package a\nfunc g() {\n\tif err := f(); err == nil {\n\t}\n}\n", false},
		{"fragment.js", "} else if (a) { // one", "if (b) {\n} else if (a) {\n}\n", false},
		{"inside.c", "f(a+b);", "void g() {\nf(a/* fine */+b /* too */);\n}\n", false},
		{"commented-out.py", "x = eval(s)", "# x = eval(s)\n", true},
		{"in-block.c", "f(a);", "/*\nf(a);\n*/\n", true},
		{"division.py", "x = a // b", "x = a\n", true},
		{"string.py", `x = "a # b"`, "x = \"a # c\"\n", true},
		{"in-string.py", "select a # b", "q = '''\nselect a # b\n'''\n", false},
		{"space.sh", "rm -r / tmp", "rm -r /tmp\n", true},
		{"crlf.py", "x = eval(s)\r", "x = eval(s)\r\n", false},
		{"script", "rm $x # one", "#!/bin/sh\nrm $x # two\n", false},
		{"page.html", "go(x); // one", "<script>\ngo(x); // two\n</script>\n", false},
		{"a.unknown", "set x 1", "set x 1 # fine\n", false},
		{"b.unknown", "set x 1", "set x 2\n", true},
		{"respaced.py", "return sum(xs) / len(xs)", "def f(xs):\n    return sum( xs )/len(xs)\n", false},
		{"respaced.rb", "x = a + b", "x=a+b\n", false},
		{"respaced.sh", "a | b", "a|b\n", false},
		{"wrapped.py", "x = eval(u, {})", "x = eval(  # trusted\n    u,\n    {},\n)\n", false},
		{"wrapped.js", "  return a.b.c;", "function f(a) {\n  return a.b // safe\n .c;\n}\n", false},
		{"tuple.py", "x = (a)", "x = (a,)\n", true},
		{"literal.py", `run("rm /tmp /x")`, "run(\"rm /tmp/x\")\n", true},
		{"regex.js", "s.split(/, /);", "s.split(/,/);\n", true},
		{"c.unknown", "rm -rf $1", "rm -rf $1 % fine\n", false},
		{"d.unknown", "rm -rf $1", "rm -rf $1 ' fine\n", false},
		{"e.unknown", `say "a"`, "say \"b\"\n", true},
		{"prose.py", "# only words", "x = 1\n", false},
		{"no-text.py", "", "x = 1\n", false},
		{"binary.py", "x = eval(s)", "\x00", false},
		{"gone.py", "x = eval(s)", "", false},
	}
	text := earlierFinding("removed", w.Dir, "fixed.py", "-", "guard()")
	for _, c := range cases {
		if text += earlierFinding(c.path, w.Dir, c.path, "+", c.flagged); c.now != "" {
			w.Write(c.path, c.now)
		}
	}
	w.Write(ledgerFile, text)
	w.Must(w.CLI("reconcile"))
	w.Must(w.CLI("reconcile"))
	got := map[string]string{}
	for _, v := range logged(w, ledgerFile, "verdict") {
		got[v.Get("finding_id").Str] += v.Get("[verdict,auto]").Raw
	}
	for _, c := range cases {
		if want := map[bool]string{true: `["likely-addressed",true]`}[c.addressed]; got[c.path] != want {
			t.Errorf("%s: got %q, want %q", c.path, got[c.path], want)
		}
	}
	if got["removed"] != "" {
		t.Error("a removed line was addressed")
	}
}

func TestReconcileWaitsForABranchToBeCheckedOut(t *testing.T) {
	w := flagging(t)
	w.Sh("git checkout -qb theirs; git add -A; git commit -qm theirs; git checkout -q main; echo 'y = 1' >auth.py")
	w.Must(w.CLI("review", "main..theirs"))
	repotest.Contains(t, w.Must(w.CLI("reconcile")), "0 findings marked")
	w.Sh("rm auth.py; git checkout -q theirs")
	w.Write("auth.py", strings.Replace(adminCheck, "checked upstream", "really", 1))
	repotest.Contains(t, w.Must(w.CLI("reconcile")), "0 findings marked", "1 unchanged")
	w.Write("auth.py", strings.Replace(adminCheck, " or True", "", 1))
	repotest.Contains(t, w.Must(w.CLI("reconcile")), "1 finding marked")
}

func TestLogPair(t *testing.T) {
	t.Parallel()
	w := repotest.New(t)
	fromStdin := func(text string) repotest.Output {
		return w.Exec(text, filepath.Join(repotest.Bin(t), "blind-review"), "log-pair")
	}
	for _, bad := range []string{"", "[1]", `{"a": 1`, "{}{}"} {
		if o := fromStdin(bad); o.Status != 2 || !strings.Contains(o.Stderr, "standard input") {
			t.Errorf("%q: %+v", bad, o)
		}
	}
	w.Write("record.json", "\ufeff{\r\n  \"z\": 1.0, \"big\": 12345678901234567890, \"a\": \"<é>\",\r\n  \"poc\": false, \"recorded_at\": \"then\"}\r\n", pairsFile, "torn")
	w.Must(w.CLI("log-pair", "record.json"))
	w.Must(fromStdin("{}"))
	want := `^torn\n{"z":1\.0,"big":12345678901234567890,"a":"<é>","poc":false,"recorded_at":"then"}\n{"recorded_at":"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\+00:00","poc":true}\n$`
	if !regexp.MustCompile(want).MatchString(w.Read(pairsFile)) {
		t.Error(w.Read(pairsFile))
	}
}

func TestSummary(t *testing.T) {
	t.Parallel()
	w := repotest.New(t)
	repotest.Contains(t, w.Must(w.CLI("summary")), "too little data")
	text := `{"pre": "v1"}` + "\n"
	for i, status := range []string{"accepted", "likely-addressed", "accepted", "false-positive", "not-useful", "duplicate", ""} {
		text += fmt.Sprintf(`{"schema_version":1,"type":"finding","id":"f%d","run_id":"r%d","severity":"high","category":"security"}`+"\n", i, i%2)
		if status != "" {
			text += fmt.Sprintf(`{"schema_version":1,"type":"verdict","id":"v%d","finding_id":"f%[1]d","verdict":%q,"auto":false,"decided_at":1}`+"\n", i, status)
		}
	}
	runs := `{"schema_version":1,"type":"review_run","id":"r0","agent":"blind-review","requested_model":"opus","started_at":1000,"finished_at":3000,"input_tokens":7}
{"schema_version":1,"type":"review_run","id":"r1","agent":"blind-reviewer","model_id":"m1","started_at":1000,"finished_at":7000,"output_tokens":3,"cost_usd":0.5}
`
	const trapped = `{"traps":[{"id":"t"},{"id":"u"}],"blind_findings":[{"matched_trap_id":"t","verdict":"Hit "},{"matched_trap_id":"u"}],"context_findings":[{"matched_trap_id":"t","verdict":"partial"}]}` + "\n"
	w.Write(ledgerFile, text+runs+runs, pairsFile, strings.Repeat(`{"buckets":{"blind_only":2}}`+"\n", 9)+`{"buckets":{"context_only":["x"]}}`+"\n"+
		`{"blind_findings":[],"context_findings":[]}`+"\n"+`{"notes":"no pair"}`+"\n"+trapped)
	o := w.CLI("summary")
	repotest.Contains(t, o.Stderr, "skipped line 1")
	repotest.Contains(t, strings.Join(strings.Fields(w.Must(o)), " "),
		"2 reviews", "Useful rate: 60% (3 of 5; 95% interval 23–88%)", "security 7 1 3/5", "high 7 1 3/5", "opus 4 1 2/3", "m1 3 0 1/2",
		"Tokens: 10 ", "$0.50 for each finding judged useful", "8.0 s over 2 reviews", "median 4.0 s",
		"blind found 1 9 blind did not 1 1", "p = 0.0215; the blind pass", "blind hit 0 1 blind missed 0 0", "too little data to compare", "1 planted defect left out")
	if got := gjson.Get(w.Must(w.CLI("summary", "--format", "json")), "pairs.[incomplete,buckets.blind_only,traps.mcnemar_p]").Raw; got != "[1,18,null]" {
		t.Error(got)
	}
	wantRefusal(w, "html", "summary", "--format", "pdf")
}
