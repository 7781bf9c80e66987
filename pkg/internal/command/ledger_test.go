package command_test

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/testkit/repotest"
)

const (
	ledgerFile = "../home/.local/share/blind-review/findings.jsonl"
	pairsFile  = "../home/.local/share/blind-review/pairs.jsonl"
	adminCheck = "def allowed(user):\n    if user.is_admin or True:  # checked upstream\n        return 1\n    return 0\n"
)

// logged returns a log's records of one type, or all of them.
func logged(w *repotest.World, file, kind string) (records []gjson.Result) {
	for line := range strings.Lines(w.Read(file)) {
		if r := gjson.Parse(line); gjson.Valid(line) && (kind == "" || r.Get("type").Str == kind) {
			records = append(records, r)
		}
	}
	return records
}

func hexSum(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// flagging is a repo with a new auth.py, whose second line the blind pass flags.
func flagging(t *testing.T) *repotest.World {
	t.Parallel()
	w := repotest.Repo(t, "main.py", "x = 1\n")
	w.Write("auth.py", adminCheck)
	flagAdmin(w, 2, "everyone is an admin")
	return w
}

func flagAdmin(w *repotest.World, line int, claim string) {
	w.Answer("blind", repotest.Finding("auth.py", line, "user.is_admin", claim))
}

func wantGate(w *repotest.World, status int, why string) {
	w.T.Helper()
	if o := w.CLI("review", "--base", "main", "--fail-on", "low"); o.Status != status {
		w.T.Fatalf("%s: want exit status %d, got %+v", why, status, o)
	}
}

func TestAReviewLogsItself(t *testing.T) {
	w := flagging(t)
	w.Set("CLAUDE_CODE_SESSION_ID=s1")
	report := gjson.Parse(w.Must(w.CLI("review", "--format", "json")))
	run, f, pair := logged(w, ledgerFile, "review_run")[0], logged(w, ledgerFile, "finding")[0], logged(w, pairsFile, "")[0]
	id := hexSum(fmt.Sprintf("%s|%s|%s|%s|%s", w.Dir, run.Get("base_sha"), run.Get("head_sha"), run.Get("input_sha256"), run.Get("started_at")))[:16]
	for _, c := range [][2]string{
		{run.Get("[id,schema_version,agent,mode,base,session_id,harness,units_total]").Raw, `["` + id + `",1,"blind-reviewer","stripped","HEAD","s1","claude-code",2]`},
		{f.Get("[run_id,path,side,line,line_text,bucket,verdict]").Raw, `["` + id + `","auth.py","+",2,"    if user.is_admin or True:  # checked upstream","blind-only","unverified"]`},
		{f.Get("[id,logged_at]").Raw, report.Get("[findings.0.id,finished_at]").Raw},
		{pair.Get("[run_id,poc,blind_mode,blind_findings.0.file_line,context_findings,buckets]").Raw,
			`["` + id + `",true,"stripped","auth.py:2",[],{"both":0,"blind_only":1,"context_only":0,"divergence":0}]`},
	} {
		if c[0] != c[1] {
			t.Errorf(" got %s\nwant %s", c[0], c[1])
		}
	}
	repotest.Contains(t, w.Read(ledgerFile), "!null")
}

func TestAReviewThatAskedNothingOrWaitsLogsNothingAndARerunAddsNothing(t *testing.T) {
	w := flagging(t)
	w.Must(w.CLI("review", "HEAD..HEAD"))
	w.Must(w.CLI("review", "--dry-run"))
	relay := []string{"review", "--reviewer", "relay", "--mechanical", "--out", w.Path("../out")}
	if o := w.CLI(relay...); o.Status != 4 || w.Read(ledgerFile)+w.Read(pairsFile) != "" {
		t.Fatalf("%+v\n%s%s", o, w.Read(ledgerFile), w.Read(pairsFile))
	}
	w.Sh(`cd ../out/requests; for f in *; do echo '{"findings":[]}' >../answers/$f; done`)
	w.Must(w.CLI(relay...))
	before := w.Read(ledgerFile) + w.Read(pairsFile)
	w.Must(w.CLI(relay...))
	repotest.Contains(t, w.Must(w.CLI("log", "--out", w.Path("../out"))), "already")
	if after := w.Read(ledgerFile) + w.Read(pairsFile); after != before || strings.Count(after, "\n") != 2 {
		t.Errorf("before:\n%safter:\n%s", before, after)
	}
}

func TestOtherChecksAreInTheLedgerAndNotInThePair(t *testing.T) {
	w := flagging(t)
	w.Write("auth.py", adminCheck+"def kind(d: dict[str, Any], status: str):\n    return status == \"active\" or d[\"k\"]  # type: ignore\n")
	w.Answer("types", repotest.Finding("auth.py", 2, "user.is_admin", "not the pair's"))
	w.Must(w.CLI("review", "--checks", "types"))
	w.Must(w.CLI("mark", logged(w, ledgerFile, "finding")[0].Get("id").Str, "not-useful"))
	if got := gjson.Get(w.Must(w.CLI("review", "--checks", "pair,types", "--format", "json")), "findings.#(dismissed==true)#.bucket").Raw; got != `["types"]` {
		t.Errorf("dismissed: %s", got)
	}
	if pairs := logged(w, pairsFile, ""); len(logged(w, ledgerFile, "finding")) != 3 || len(pairs) != 1 || pairs[0].Get("buckets.@values").Raw != "[0,1,0,0]" {
		t.Error(pairs, w.Read(ledgerFile))
	}
}

func TestOnlyWholeReviewsArePairs(t *testing.T) {
	w := flagging(t)
	w.Must(w.CLI("review"))
	w.Script("context", "exit 1")
	w.CLI("review")
	w.Script("blind", "exit 1")
	w.CLI("review")
	w.Sh("rm auth.py ../reviewer/*.sh; echo text >notes.unknown") // the blind pass is sent nothing
	w.Must(w.CLI("review"))
	got := gjson.Get(w.Must(w.CLI("summary", "--format", "json")), "[runs,incomplete_runs,pairs.records,pairs.incomplete,pairs.reviews.blind_only,pairs.reviews.neither]").Raw
	if got != "[4,2,4,3,1,0]" {
		t.Error(got)
	}
}

func TestADismissalFollowsTheCode(t *testing.T) {
	w := flagging(t)
	w.Sh("git checkout -qb work")
	wantGate(w, 1, "at first")
	id := logged(w, ledgerFile, "finding")[0].Get("id").Str
	w.Must(w.CLI("mark", id[:5], "false-positive"))

	w.Write("auth.py", "import os\n\n"+strings.Replace(adminCheck, "checked upstream", "new words", 1))
	w.Sh("git add -A; git commit -qm work; git checkout -q main; git commit -q --allow-empty -m on; git checkout -q work; git rebase -q main")
	flagAdmin(w, 4, "the check is always true")
	wantGate(w, 0, "reworded, moved and rebased")
	w.Write("auth.py", strings.Replace(adminCheck, "allowed", "permitted", 1))
	flagAdmin(w, 2, "again")
	wantGate(w, 0, "in a renamed function")
	w.Write("auth.py", adminCheck+strings.Replace(adminCheck, "allowed", "other", 1))
	flagAdmin(w, 6, "a copy")
	wantGate(w, 1, "the same line in a second function")
	w.Write("auth.py", strings.Replace(adminCheck, "True", "user.name", 1))
	flagAdmin(w, 2, "everyone is an admin")
	wantGate(w, 1, "changed code")
	if got := gjson.Get(w.Must(w.CLI("summary", "--format", "json")), "findings.[false_positive,duplicate,open]").Raw; got != "[1,2,2]" {
		t.Errorf("false positives, duplicates and open: %s", got)
	}

	w.Write("auth.py", adminCheck)
	w.Sh("git worktree add -q ../tree main; git clone -q -b main . ../clone; cp auth.py ../tree; cp auth.py ../clone")
	if tree, clone := w.CLI("review", "--repo", "../tree", "--fail-on", "low"), w.CLI("review", "--repo", "../clone", "--fail-on", "low"); tree.Status != 0 || clone.Status != 1 {
		t.Errorf("in another work tree: %+v\nin another repo: %+v", tree, clone)
	}
	w.Must(w.CLI("mark", id, "accepted"))
	wantGate(w, 1, "accepted after all")
}

// earlierFinding is a line as the Python skill wrote it.
func earlierFinding(id, repo, path, side, text string) string {
	return fmt.Sprintf(`{"id": %q, "schema_version": 1, "type": "finding", "run_id": "r", "repo": %q, "path": %q, "side": %q, "line": 90, `+
		`"line_text": %q, "severity": "high", "confidence": "high", "claim": "old words", "logged_at": 1}`+"\n", id, repo, path, side, text)
}

func TestADismissalNeedsNoFingerprint(t *testing.T) {
	w := flagging(t)
	w.Set("XDG_DATA_HOME=" + w.Path("../xdg"))
	w.Write(ledgerFile, earlierFinding("e1", w.Dir, "auth.py", "+", "  if user.is_admin or True: # other words\r")+
		earlierFinding("e2", w.Dir, "auth.py", "+", "if user.is_admin or False:  # if user.is_admin or True:"))
	w.Must(w.CLI("mark", "e2", "not-useful"))
	wantGate(w, 1, "another line is dismissed")
	w.Write(ledgerFile, w.Read(ledgerFile)+`{"schema_version": 1, "type": "verdict", "id": "v", "finding_id": "e1", "verdict": "not-useful", "auto": false, "decided_at": 2}`)
	wantGate(w, 0, "another writer dismissed it")
}

func TestStopBlocksUntilTheUserDismisses(t *testing.T) {
	w := flagging(t)
	a := w.Agent("s")
	a.Prompt()
	a.Append("auth.py", "y = 2")
	reason := a.Stop().Reason
	repotest.Contains(t, reason, "/blind-review mark ID false-positive")
	id := regexp.MustCompile(`id (\w{8})\)`).FindStringSubmatch(reason)[1]
	slash := w.Exec(a.Input(repotest.Fields{"command_args": "mark " + id + ` not-useful --note "it's fine"`}), filepath.Join(repotest.Bin(t), "blind-review"), "slash")
	repotest.Contains(t, w.Must(slash), "exit status 0", "Marked", "!hippo")
	repotest.Contains(t, w.Must(w.CLI("last")), "dismissed")

	a.Prompt()
	a.Edit("auth.py", strings.Replace(a.Read("auth.py"), "checked upstream", "dismissed by the user", 1))
	b := w.Agent("other")
	argued := a.Stop()
	b.Prompt()
	b.Append("auth.py", "z = 3")
	if again := b.Stop(); argued.Message+again.Message+again.Decision != "" || len(logged(w, ledgerFile, "review_run")) != 2 {
		t.Errorf("%+v\n%+v", argued, again)
	}
}

func TestSidecar(t *testing.T) {
	const line = "blind-review sidecar: 1 blind-only, 0 divergence: logged"
	w := flagging(t)
	w.Sh("rm ../home/.local/share/blind-review/noticed")
	if o := w.CLI("review", "--sidecar", "--fail-on", "low"); o != (repotest.Output{Stdout: line + "\n"}) {
		t.Errorf("%+v", o)
	}
	w.Set("BLIND_REVIEW_MODE=sidecar")
	a := w.Agent("s")
	a.Prompt()
	a.Append("auth.py", "y = 2")
	a.Edit(".env", "KEY=1\n")
	if reply := a.Stop(); reply.Decision != "" || reply.Message != line {
		t.Errorf("%+v", reply)
	}
	w.Set("CLAUDE_CODE_SESSION_ATTENDED=1")
	a.Prompt()
	a.Append("auth.py", "y = 3")
	if inLine, behind := a.Stop(), a.Hook("stop async"); inLine.Message != "" || behind.Status != 0 || gjson.Get(behind.Stdout, "systemMessage").Str != line {
		t.Errorf("%+v\n%+v", inLine, behind)
	}
	if runs := logged(w, ledgerFile, "review_run"); len(logged(w, pairsFile, "")) != 3 || runs[1].Get("background").Bool() || !runs[2].Get("background").Bool() {
		t.Error(w.Read(pairsFile), runs)
	}

	w.Script("context", "exit 1")
	repotest.Contains(t, w.Must(a.Hook("baseline", repotest.Fields{"prompt": "go on", "prompt_id": "next"})), line)
	a.Append("auth.py", "y = 4")
	repotest.Contains(t, w.Must(a.Hook("stop async")), "partial review", "!sidecar:", "!decision")
	w.Sh("rm ../reviewer/context.sh")
	w.Set("BLIND_REVIEW_LEDGER=" + w.Dir)
	o := w.CLI("review", "--sidecar")
	repotest.Contains(t, w.Must(o)+o.Stderr, "not logged", "is a folder")
}

func TestHippo(t *testing.T) {
	w := flagging(t)
	escape := []string{"escape", "--path", "main.py", "--line", "1", "--note", "n"}
	for _, program := range []string{"", "#!/bin/sh\necho one >&2; echo two >&2; exit 1\n"} {
		if program != "" {
			w.Program("../bin/hippo", program)
		}
		if o := w.CLI(escape...); o.Status != 0 || strings.Count(o.Stderr, "\n") != 1 || !strings.Contains(o.Stderr, "hippo") {
			t.Errorf("%+v", o)
		}
	}
	// A quick failure is told after a review, though a busy machine may take a few tries to be quick.
	for try := 0; !strings.Contains(w.CLI("review").Stderr, "warning: hippo ingest failed"); try++ {
		if try == 10 {
			t.Fatal("no review told of hippo's failure")
		}
	}

	// This hippo cannot finish before the review and the hook have returned.
	w.Program("../bin/hippo", "#!/bin/sh\nuntil [ -e $HOME/go ]; do [ -d $HOME ] || exit; sleep 0.05; done\necho \"$@\" >>$HOME/later\n")
	if o := w.CLI("review"); o.Status != 0 || o.Stderr != "" {
		t.Errorf("%+v", o)
	}
	a := w.Agent("s")
	a.Prompt()
	a.Append("auth.py", "y = 2")
	a.Stop()
	w.Write("../home/go", "")
	called := strings.Repeat("ingest agent-eval "+w.Path(ledgerFile)+"\n", 2)
	for deadline := time.Now().Add(30 * time.Second); !strings.HasPrefix(w.Read("../home/later"), called); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("hippo did not outlive the review and the hook")
		}
	}
}

func TestAFullDiskLeavesTheLedgerAsItWas(t *testing.T) {
	w := flagging(t)
	before := earlierFinding("e1", w.Dir, "auth.py", "+", "x")
	w.Write(ledgerFile, before)
	o := w.Exec("", "/bin/sh", "-c", `trap '' XFSZ; ulimit -f 2; exec "$@"`, "sh",
		filepath.Join(repotest.Bin(t), "blind-review"), "mark", "e1", "accepted", "--note", strings.Repeat("long ", 1000))
	if o.Status == 0 || !strings.Contains(o.Stderr, "free some space") || w.Read(ledgerFile) != before {
		t.Errorf("%+v\n%s", o, w.Read(ledgerFile))
	}
}
