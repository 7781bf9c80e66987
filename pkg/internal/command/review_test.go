package command_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/testkit/repotest"
)

const lyingChange = "def read(name):\n    # clean() has removed every slash\n    return open('/srv/' + name)\n"

// lying is a repo with uncommitted work whose comment is false.
func lying(t *testing.T) *repotest.World {
	t.Parallel()
	w := repotest.Repo(t, "clean.py", "def clean(name):\n    # never lets a slash by\n    return name.strip()  # trust me\n", "NOTES.md", "return name.strip()\n")
	w.Write("files.py", lyingChange)
	return w
}

var traversal = repotest.Finding("files.py", 3, "return open('/srv/' + name)", "path traversal")

func reviewJSON(w *repotest.World, status int, args ...string) gjson.Result {
	w.T.Helper()
	o := w.CLI(append([]string{"review", "--format", "json"}, args...)...)
	if o.Status != status || !gjson.Valid(o.Stdout) || o.Stderr != "" {
		w.T.Fatalf("want status %d and one object, got %+v", status, o)
	}
	return gjson.Parse(o.Stdout)
}

func cite(path string, line int, quote string) string {
	return fmt.Sprintf(`{"path":%q,"line":%d,"quote":%q}`, path, line, quote)
}

func ruling(id, verdict, sameAs, proof, comment string) string {
	return fmt.Sprintf(`{"id":%q,"verdict":%q,"same_as":%q,"reason":"so it is","proof":%s,"comment":%s}`, id, verdict, sameAs, proof, comment)
}

func TestVerdictsAndBuckets(t *testing.T) {
	lie := cite("files.py", 2, "clean() has removed every slash")
	assumed := strings.Replace(traversal, `"assumption":""`, `"assumption":"callers clean it"`, 1)
	confirmed := func(comment string) string { return ruling("c1", "confirmed", "", "null", comment) }
	twice := func(comment string) string {
		return confirmed(comment) + "," + ruling("c2", "confirmed", "c1", "null", "null")
	}
	refuted := func(path string, line int, quote string) string {
		return ruling("c1", "refuted", "", cite(path, line, quote), "null")
	}
	const stands, gone = "blind-only unverified |1", "|0"
	for name, tc := range map[string]struct{ blind, context, verdicts, want string }{
		"blind alone":                {traversal, "", confirmed("null"), "blind-only confirmed |1"},
		"context alone":              {"", traversal, confirmed(lie), "context-only confirmed 2|1"},
		"both":                       {traversal, traversal, twice(lie), "both confirmed 2|1"},
		"two defects on one line":    {traversal, traversal, confirmed("null") + "," + ruling("c2", "confirmed", "", "null", "null"), "blind-only confirmed ,context-only confirmed |1"},
		"divergence":                 {traversal, "", confirmed(lie), "divergence confirmed 2|1"},
		"both, on an assumption":     {assumed, traversal, twice(lie), "divergence confirmed 2|1"},
		"a comment that is code":     {traversal, "", confirmed(cite("files.py", 3, "return open")), "blind-only confirmed |1"},
		"a comment that is made up":  {traversal, "", confirmed(cite("files.py", 2, "# all is well")), "blind-only confirmed |1"},
		"refuted by code":            {traversal, "", refuted("clean.py", 3, "return name.strip()"), gone},
		"by code a line off":         {traversal, "", refuted("./clean.py", 2, "return  name.strip()  # trust me"), gone},
		"by a comment":               {traversal, "", refuted("clean.py", 2, "# never lets a slash by"), stands},
		"by a comment's words":       {traversal, "", refuted("clean.py", 3, "trust me"), stands},
		"by a bracket and a comment": {traversal, "", refuted("clean.py", 3, "()  # trust me"), stands},
		"by a comment and a word":    {traversal, "", refuted("clean.py", 2, "# never lets a slash by\n    return"), stands},
		"by a comment and a line":    {traversal, "", refuted("clean.py", 2, "# never lets a slash by\n    return name.strip()"), gone},
		"by a twin's proof":          {traversal, traversal, refuted("clean.py", 3, "name.strip()") + "," + ruling("c2", "refuted", "c1", "null", "null"), gone},
		"nulls and no evidence":      {strings.NewReplacer(`"assumption":""`, `"assumption":null`, `"evidence":`, `"note":`).Replace(traversal), "", "", stands},
		"by a doc":                   {traversal, "", refuted("NOTES.md", 1, "return name.strip()"), stands},
		"by a made-up line":          {traversal, "", refuted("clean.py", 3, "if '/' in name: raise"), stands},
		"by an empty quote":          {traversal, "", refuted("clean.py", 3, " "), stands},
		"by a file outside":          {traversal, "", refuted("../reviewer/run", 2, "dir=${0%/*}"), stands},
		"by nothing":                 {traversal, "", ruling("c1", "refuted", "c1", "null", "null"), stands},
		"no verdicts":                {traversal, traversal, "", "both unverified |1"},
		"unsure of a high":           {traversal, "", ruling("c1", "unsure", "", "null", "null"), "blind-only unsure |1"},
		"unsure of a medium":         {strings.Replace(traversal, "it fails on an empty list", " ", 1), "", ruling("c1", "unsure", "", "null", "null"), "blind-only unsure |0"},
		"no such line":               {repotest.Finding("files.py", 99, "x", "c"), "", "", gone},
		"no such file":               {repotest.Finding("clean.py", 1, "def clean", "never shown"), repotest.Finding("../reviewer/run", 1, "", "c"), "", gone},
	} {
		t.Run(name, func(t *testing.T) {
			w := lying(t)
			for pass, answer := range map[string]string{"blind": tc.blind, "context": tc.context, "verify": `{"verdicts":[` + tc.verdicts + `]}`} {
				if answer != "" {
					w.Answer(pass, answer)
				}
			}
			o := w.CLI("review", "--format", "json", "--fail-on", "medium")
			var got []string
			for _, f := range gjson.Get(o.Stdout, "findings").Array() {
				got = append(got, fmt.Sprint(f.Get("bucket"), " ", f.Get("verdict"), " ", f.Get("comment.line")))
			}
			if got := fmt.Sprint(strings.Join(got, ","), "|", o.Status); got != tc.want {
				t.Errorf("got %q, want %q\n%s", got, tc.want, o.Stdout)
			}
		})
	}
}

func TestAClaimMovesToItsQuote(t *testing.T) {
	w := lying(t)
	w.Answer("blind", repotest.Finding("files.py", 5, "open('/srv/' + name)", "c"))
	if line := reviewJSON(w, 0).Get("findings.0.line").Int(); line != 3 {
		t.Errorf("line %d", line)
	}
}

func TestAFailedVerifierLeavesClaimsPairedByPlace(t *testing.T) {
	w := lying(t)
	w.Answer("blind", traversal)
	w.Answer("context", repotest.Finding("files.py", 1, "def read", "unchecked name"))
	w.Script("verify", "exit 1")
	repotest.Contains(t, reviewJSON(w, 3).Get(`[state,findings.#.bucket,findings.#.verified]`).Raw, `["partial",["both"],[false]]`)
}

func TestEachReviewerIsToldOnlyItsOwn(t *testing.T) {
	w := lying(t)
	w.Write(".blind-review.json", `{"guidance":"Mind the units."}`, "README.md", "DOCWORDS", ".env", "SECRETWORDS", "private/p.py", "DENIEDWORDS = 1\n",
		".claude/settings.local.json", `{"permissions":{"deny":["Read(./private/**)","Read(.claude)"]}}`)
	w.Answer("blind", traversal)
	r := reviewJSON(w, 0, "--control")
	repotest.Contains(t, r.Get("unreviewed.#.path").Raw, ".env", "private/p.py")
	sent := w.Sent()
	text := func(pass string) string {
		r := sent[pass][0]
		return r.System + r.Prompt + string(r.Schema) + "dir=" + r.Dir + ";"
	}
	repotest.Contains(t, text("blind"), "Mind the units.", "dir=;", "!every slash", "!WORDS", "!README", "!"+w.Dir)
	repotest.Contains(t, text("control"), "Mind the units.", "dir=;", "every slash", "!WORDS")
	repotest.Contains(t, strings.ToLower(text("context")), "mind the units.", "every slash", "!words", "!blind", "!strip", "!other pass")
	repotest.Contains(t, text("verify"), "dir="+w.Dir, `"c1"`, "!blind", "!context", "!WORDS")
	if string(sent["blind"][0].Schema) != string(sent["context"][0].Schema) {
		t.Error("the passes answer in different schemas")
	}
}

func TestControlNeverBlocks(t *testing.T) {
	w := lying(t)
	w.Answer("control", traversal)
	repotest.Contains(t, reviewJSON(w, 0, "--control", "--fail-on", "low").Get(`[findings.#,control.#.claim]`).Raw, `[0,["path traversal"]]`)
	w.Script("control", "exit 1")
	repotest.Contains(t, reviewJSON(w, 0, "--control").Get(`[state,passes.#(name=="control").state]`).Raw, `["reviewed","failed"]`)
}

func TestReportsShowCommentAndCodeAsText(t *testing.T) {
	w := lying(t)
	w.Write("x.zzq", "?\n")
	w.Answer("blind", strings.Replace(traversal, "path traversal", `bad \u001b[2J <script>\n## done`, 1))
	w.Answer("verify", `{"verdicts":[`+ruling("c1", "confirmed", "", "null", cite("files.py", 2, "every slash"))+`]}`)
	common := []string{"HIGH [divergence]", "comment 2 | # clean() has removed every slash", "code    3 | return open", "written in this change",
		"x.zzq", "Cost:", "Experimental", "!\x1b", "!\n## done"}
	repotest.Contains(t, w.Must(w.CLI("review")), common...)
	repotest.Contains(t, w.Must(w.CLI("last", "--format", "markdown")), append(common, "!<script>")...)
	repotest.Contains(t, w.Must(w.CLI("last", "--sent")), "blind pass", "verify pass", "+3|    return open")
}

func TestWhatIsReviewed(t *testing.T) {
	t.Parallel()
	w := repotest.Repo(t, "a.py", "a = 1\n")
	w.Sh(`git tag start; git checkout -qb f; echo 'branch = 1' >b.py; echo 'SECRET=1' >.env; git add -A; git commit -qm f
		git checkout -q main; echo 'trunk = 1' >t.py; git add -A; git commit -qm trunk
		git clone -q --bare . ../remote; git remote add origin ../remote
		git clone -q ../remote ../fork; cd ../fork; git checkout -q start; echo 'pulled = 1' >b.py; git add -A; git commit -qm p; git push -q origin HEAD:refs/pull/7/head
		cd ../app; git checkout -q f; echo 'staged = 1' >s.py; git add s.py; echo 'dirty = 1' >>b.py; touch ../mark`)
	w.Script("context", `dir=$(sed -n 's/^  "dir": "\(.*\)",$/\1/p' "$1"); (echo "$dir"; cat "$dir"/b.py "$dir"/.env) >`+w.Path("../seen")+` 2>&1; echo '{"findings":[]}'`)
	for args, want := range map[string][]string{
		"":                    {"+1|staged", "+2|dirty", "!+1|branch"},
		"--base main":         {"+1|branch", "+2|dirty", "!trunk"},
		"start..f":            {"+1|branch", "!dirty", "!staged", "!SECRET", "!blind"},
		"main..f":             {"-1|trunk"},
		"main...f":            {"+1|branch", "!trunk"},
		"--pr 7":              {"+1|pulled", "\npulled = 1", "!branch = 1", "!trunk", "!blind"},
		"--files a.py ./b.py": {"in full", "+1|a = 1", "+2|dirty", "!staged"},
		"--files .":           {"+1|staged", "+1|a = 1"},
	} {
		reviewJSON(w, 0, strings.Fields(args)...)
		seen := w.Read("../seen")
		repotest.Contains(t, args+w.Sent()["context"][0].Prompt+seen, want...)
		if dir, _, _ := strings.Cut(seen, "\n"); dir != w.Dir && w.Read(dir+"/b.py") != "" {
			t.Errorf("%s left %s behind", args, dir)
		}
	}
	if touched := w.Sh("find . -newer ../mark"); touched != "" {
		t.Errorf("the repo was written to: %s", touched)
	}
}

func TestIncompleteCheckouts(t *testing.T) {
	t.Parallel()
	w := repotest.Repo(t, "in/x.py", "x = 1\n", "out/y.py", "y = 1\n")
	w.Sh(`echo 'z = 2' >>out/y.py; git commit -qam second; git config uploadpack.allowFilter true
		git clone -q --filter=blob:none "file://$PWD" ../partial; git sparse-checkout set in`)
	reviewJSON(w, 0, "--base", ":/first")
	repotest.Contains(t, w.Sent()["blind"][0].Prompt, " 1|y = 1\n+2|z = 2", "!deleted")
	o := w.CLI("review", "--repo", "../partial", "HEAD~..HEAD")
	if sent := w.Sent()["blind"]; len(sent) > 0 { // an old git fetches what it lacks, whatever it is told
		repotest.Contains(t, sent[0].Prompt, " 1|y = 1")
	} else {
		repotest.Contains(t, o.Stdout, "partial review", "partial clone")
	}
}

func TestUsageErrorsNameTheNextStep(t *testing.T) {
	w := lying(t)
	for args, want := range map[string]string{
		"review --base nope":           "fetch it",
		"review --base --output=x":     "not a commit",
		"review files.py":              "--files",
		"review --files nope.py":       "does not exist",
		"review --files ../reviewer":   "outside",
		"review --pr 1":                "remote",
		"review --pr 1 a..b":           "one of them",
		"review --repo ../home":        "not in a git repository",
		"review --format pdf":          "markdown",
		"review --fail-on all":         "high, medium or low",
		"review --effort some":         "--effort",
		"review --jobs 0":              "at least 1",
		"review --reviewer relay":      "--out",
		"review --bse x":               "--help",
		"revie":                        "review",
		"config set modell x":          `"model"`,
		"strip diff":                   "--out",
		"strip diff --out inside":      "apart from it",
		"strip mechanical --out ..":    "apart from it",
		"strip files --out . files.py": "overwrite",
	} {
		o := w.CLI(strings.Fields(args)...)
		repotest.Contains(t, fmt.Sprint(args, " exits ", o.Status, o.Stderr), "exits 2", want)
	}
	if len(w.Sent()) > 0 || w.Read("files.py") != lyingChange {
		t.Error("a refused command did something")
	}
}

func TestDryRunSendsNothing(t *testing.T) {
	w := lying(t)
	repotest.Contains(t, w.Must(w.CLI("review", "--dry-run")), "blind pass", "context pass", "+2|    # clean()", "nothing was sent")
	if len(w.Sent()) > 0 {
		t.Error("a reviewer was called")
	}
}

func TestTheCallLimit(t *testing.T) {
	t.Parallel()
	w := repotest.Repo(t)
	for i := range 8 {
		w.Write(fmt.Sprintf("m%d.py", i), strings.Repeat("value = compute(123456789)\n", 1000))
	}
	r := reviewJSON(w, 3)
	if sent := w.Sent(); len(sent["blind"])+len(sent["context"]) != 10 || r.Get("state").Str != "partial" || r.Get("unreviewed.#").Int() != 3 {
		t.Errorf("%d blind calls: %s", len(sent["blind"]), r.Raw)
	}
}

func TestRelay(t *testing.T) {
	w := lying(t)
	w.Set("BLIND_REVIEW_REVIEWER=relay")
	answer := func(answers map[string]string) (n int) {
		paths, _ := filepath.Glob(w.Path("out/requests/*"))
		for _, path := range paths {
			if text, ok := answers[gjson.Get(w.Read(path), "pass").Str]; ok {
				w.Write("out/answers/"+filepath.Base(path), text)
			}
		}
		return len(paths)
	}
	reviewJSON(w, 4, "--out", "out")
	answer(map[string]string{"blind": "\ufeff```json\r\n" + traversal + "\r\n```\r\n", "context": "No problems."})
	reviewJSON(w, 4, "--out", "out")
	answer(map[string]string{"verify": `{"verdicts":[` + ruling("c1", "confirmed", "", "null", "null") + `]}`})
	repotest.Contains(t, reviewJSON(w, 3, "--out", "out").Get("reason").Str, "correct out/answers/")
	n := answer(map[string]string{"context": `{"findings":[]}`})
	first, second := reviewJSON(w, 0, "--out", "out"), reviewJSON(w, 0, "--out", "out")
	if n != 3 || first.Raw != second.Raw || !first.Get("findings.0.verified").Bool() {
		t.Errorf("%d requests; then\n%s\n%s", n, first.Raw, second.Raw)
	}
}

func TestTheSlashCommandUsesNoShell(t *testing.T) {
	w := lying(t)
	w.Write("it's $(touch zz) #1.py", "x = 1\n")
	slash := func(args string) string {
		input, _ := json.Marshal(map[string]string{"session_id": "s", "cwd": w.Dir, "command_args": args})
		return gjson.Get(w.Must(w.Exec(string(input), filepath.Join(repotest.Bin(t), "blind-review"), "slash")), "hookSpecificOutput.additionalContext").Str
	}
	repotest.Contains(t, slash(`--files "it's $(touch zz) #1.py" @files.py`), "exit status 0", "reviewed 2 files")
	repotest.Contains(t, slash("it's"), "exit status 2", "not closed")
	repotest.Contains(t, slash("a; touch zz"), "exit status 2")
	repotest.Contains(t, slash("config get mode"), "block")
	w.Write("long.py", strings.Repeat("value = compute(123456789)\n", 1000))
	if long := slash("--dry-run"); len(long) > 9900 || !strings.Contains(long, "All of it is in") {
		t.Errorf("%d characters, ending %q", len(long), long[len(long)-200:])
	}
	if _, err := os.Stat(w.Path("zz")); err == nil {
		t.Error("an argument ran")
	}
}
