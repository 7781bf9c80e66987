package command_test

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/testkit/repotest"
)

func wantSummary(w *repotest.World, path, want string) {
	w.T.Helper()
	if got := gjson.Get(w.Must(w.CLI("summary", "--format", "json")), path).Raw; got != want {
		w.T.Errorf("%s is %s, want %s", path, got, want)
	}
}

func TestRepeatsOfAFindingCountOnce(t *testing.T) {
	for verdict, want := range map[string]string{"": "[1,0,0,2]", "false-positive": "[0,0,1,2]", "accepted": "[0,1,0,2]"} {
		t.Run(verdict, func(t *testing.T) {
			w := flagging(t)
			for range 3 {
				w.Must(w.CLI("review"))
			}
			if verdict != "" {
				w.Must(w.CLI("mark", logged(w, ledgerFile, "finding")[2].Get("id").Str, verdict))
			}
			w.Write("auth.py", strings.Replace(adminCheck, " or True", "", 1))
			repotest.Contains(t, w.Must(w.CLI("reconcile")), "2 repeats marked duplicate")
			wantSummary(w, "findings.[likely_addressed,accepted,false_positive,duplicate]", want)
			wantSummary(w, "pairs.[records,reviews.blind_only,buckets.blind_only]", "[3,1,3]")
		})
	}
}

func TestNumberedRepetitionsAndUnhashedPairsAllCount(t *testing.T) {
	t.Parallel()
	w, text := repotest.New(t), ""
	for _, fields := range []string{`"diff_hash":"a","repetition_index":0,`, `"diff_hash":"a","repetition_index":1,`, ``, `"diff_hash":"b",`} {
		text += strings.Repeat(`{`+fields+`"buckets":{"both":1}}`+"\n", 2)
	}
	w.Write(pairsFile, text)
	wantSummary(w, "pairs.reviews.both", "7")
}

func TestAnotherBranchAddressesNothing(t *testing.T) {
	for name, steps := range map[string][2]string{
		"reviewed once committed": {"git checkout -qb work; git commit -qam work", "git checkout -q main"},
		"committed once reviewed": {"true", "git checkout -qb work; git commit -qam work; git checkout -q main"},
	} {
		t.Run(name, func(t *testing.T) {
			w := flagging(t)
			w.Write("auth.py", "x = 1\n")
			w.Sh("git add -A; git commit -qm first")
			w.Write("auth.py", adminCheck)
			w.Sh(steps[0])
			wantGate(w, 1, "at first")
			w.Sh(steps[1])
			repotest.Contains(t, w.Must(w.CLI("reconcile")), "0 findings marked", "1 passed over")
			w.Sh("git checkout -q work")
			w.Write("auth.py", strings.Replace(adminCheck, " or True", "", 1))
			w.Sh("git commit -qa --amend -m fixed")
			repotest.Contains(t, w.Must(w.CLI("reconcile")), "1 finding marked")
		})
	}
}

func TestADismissalOutlastsSpacingAndARename(t *testing.T) {
	w := flagging(t)
	twice := adminCheck + strings.Replace(adminCheck, "allowed", "other", 1)
	w.Write("auth.py", twice)
	w.Sh("git checkout -qb work")
	wantGate(w, 1, "at first")
	w.Must(w.CLI("mark", logged(w, ledgerFile, "finding")[0].Get("id").Str, "false-positive"))
	w.Write("auth.py", strings.ReplaceAll(twice, "True:", "True :"))
	wantGate(w, 0, "respaced")
	w.Sh("cp auth.py login.py")
	w.Answer("blind", repotest.Finding("login.py", 2, "user.is_admin", "again"))
	wantGate(w, 1, "copied")
	w.Sh("rm auth.py")
	wantGate(w, 0, "renamed")
	w.Sh("git add -A; git commit -qm work; touch auth.py")
	w.Must(w.CLI("review", "main..work", "--fail-on", "low"))
}

func TestAMechanicalRunIsTheSameFromItsFolder(t *testing.T) {
	w := flagging(t)
	w.Must(w.CLI("review", "--mechanical", "--out", w.Path("../out")))
	w.Set("BLIND_REVIEW_LEDGER=" + w.Path("../other.jsonl"))
	w.Must(w.CLI("log", "--out", "../out"))
	const fields = "[units_total,units_failed,id,mode,base,model_id,cli_version,input_tokens,output_tokens,finished_at]"
	own, imported := logged(w, ledgerFile, "review_run")[0].Get(fields).Raw, logged(w, "../other.jsonl", "review_run")[0].Get(fields).Raw
	if own != imported || !strings.HasPrefix(own, "[1,0,") {
		t.Errorf("%s\n%s", own, imported)
	}
}

func TestAnEscapeNamesARealFile(t *testing.T) {
	t.Parallel()
	w := repotest.Repo(t, "sub/f.py", "x = 1\n", "old.py", "x = 1\n")
	w.Sh("git rm -q old.py; git commit -qm fix")
	escape := func(args ...string) []string {
		return append([]string{"escape", "--line", "1", "--note", "n"}, args...)
	}
	for _, path := range []string{"absent.py", "sub", "f.py", "old.py"} {
		wantRefusal(w, "not a file of", escape("--path", path)...)
	}
	w.Must(w.CLI(escape("--path", "f.py", "--repo", "sub")...))
	w.Must(w.CLI(escape("--path", "old.py", "--commit", "HEAD")...))
	if e := logged(w, ledgerFile, "escape"); e[0].Get("path").Str != "sub/f.py" || e[1].Get("path").Str != "old.py" {
		t.Error(e)
	}
}
