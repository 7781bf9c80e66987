package report_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
	"gopkg.in/yaml.v3"

	"blind-review/pkg/internal/testkit/repotest"
)

// workflow is the one in the manual.
func workflow(t *testing.T) string {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(repotest.Checkout(), "docs", "ci.md"))
	block := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(page)
	if block == nil {
		t.Fatalf("docs/ci.md has no workflow (%v)", err)
	}
	return string(block[1])
}

func TestActionlintAcceptsTheWorkflow(t *testing.T) {
	t.Parallel()
	actionlint, w := repotest.Tool(t, "actionlint"), repotest.New(t)
	shellcheck := "-shellcheck=" + filepath.Join(repotest.Checkout(), ".cache", "bin", "shellcheck") // it is left out if .ci/tools has not run
	w.Must(w.Exec(workflow(t), actionlint, shellcheck, "-"))
	if o := w.Exec(strings.Replace(workflow(t), "steps.review.", "steps.revue.", 1), actionlint, "-"); o.Status != 1 {
		t.Errorf("a misspelt step was accepted: %+v", o)
	}
}

// comment is one on a pull request. Its line is zero if it is on a whole file.
type comment struct {
	ID   int    `json:"id"`
	Path string `json:"path"`
	Line int    `json:"line"`
	Side string `json:"side"`
	Body string `json:"body"`
}

// pullRequest is a pull request on a stand-in for GitHub, and a runner for its job.
type pullRequest struct {
	*repotest.World
	api     string
	context map[string]string // the value of each expression

	mu       sync.Mutex
	comments []comment
	lastID   int
}

const (
	payBefore = "def pay(user, order):\n    a()\n    b()\n    c()\n    d()\n    e()\n    f()\n    g()\n    h()\n" +
		"    @needs({\"role\": \"`admin`\"})\n    def send():\n        bank.send(order)\n    send()\n"
	payAfter = "import bank\ndef pay(user, order):\n    a()\n    b()\n    c()\n    d()\n    e()\n    f()\n    g()\n    h()\n" +
		"    def send():\n        bank.send(order)\n    send()\n    log(f\"{user}\")\n    retry()\n"
)

// openPullRequest makes one whose target has since gained lines, so that the merge commit's numbers are not the head's.
func openPullRequest(t *testing.T) *pullRequest {
	reviewdog := repotest.Tool(t, "reviewdog")
	w := repotest.Repo(t, "pay.py", payBefore, "gone.py", "x = 1\ncheck(x)\n", "caller.py", "import pay\npay.pay(None, 1)\n", "late.py", "one()\ntwo()\nthree()\nfour()\n")
	w.Sh("git checkout -q -b topic && git rm -q gone.py")
	w.Write("pay.py", payAfter, "late.py", "one()\ntwo()\nthree()\nfour()\nfive()\n", "new.py", "import os\nos.remove(path)\n")
	w.Sh("git add -A && git commit -q -m topic && git checkout -q main")
	w.Write("late.py", "import a\nimport b\none()\ntwo()\nthree()\nfour()\n")
	w.Sh("git commit -qam later && git checkout -q -b merge && git merge -q --no-edit topic && mv ../app ../origin && mkdir ../app")
	git := func(args string) string { return w.Sh("git -C ../origin " + args) }

	// What would be compiled or downloaded is linked instead. The link to reviewdog holds only for the version that is pinned.
	w.Program("../source/scripts/build", fmt.Sprintf("#!/bin/sh\nmkdir \"$1\" && ln -s '%s'/* \"$1\"\n", repotest.Bin(t)))
	w.Program("../bin/go", fmt.Sprintf("#!/bin/sh\nln -s '%s'\"/reviewdog-${2#github.com/reviewdog/reviewdog/cmd/reviewdog@v}/reviewdog\" \"$GOBIN\"\n", filepath.Dir(filepath.Dir(reviewdog))))
	w.Program("../bin/npm", "#!/bin/sh\n")
	w.Program("../bin/node", "#!/bin/sh\n")
	commit := w.Sh("cd ../source && git init -q && git add -A && git commit -qm source && git rev-parse HEAD")

	p := &pullRequest{World: w, context: map[string]string{
		"github.event.pull_request.head.sha": strings.TrimSpace(git("rev-parse topic")),
		"github.event.pull_request.base.sha": strings.TrimSpace(git("rev-parse main")),
		"vars.BLIND_REVIEW_SOURCE":           "file://" + w.Path("../source"), "vars.BLIND_REVIEW_COMMIT": strings.TrimSpace(commit),
		"github.token": "dummy-token", "secrets.ANTHROPIC_API_KEY": "dummy-key", "secrets.ANTHROPIC_API_KEY != ''": "true",
	}}
	head := p.context["github.event.pull_request.head.sha"]
	w.Write("../event.json", `{"repository":{"name":"shop","owner":{"login":"acme"}},"pull_request":{"number":7,"head":{"sha":"`+head+`"}}}`)
	p.serve(git("diff main...topic"), head)
	return p
}

func (p *pullRequest) serve(diff, head string) {
	mux := http.NewServeMux()
	handle := func(pattern string, answer func(r *http.Request) any) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			p.mu.Lock()
			defer p.mu.Unlock()
			_ = json.NewEncoder(w).Encode(answer(r))
		})
	}
	post := func(r *http.Request) any {
		var posted struct {
			comment
			Commit   string `json:"commit_id"`
			Comments []comment
		}
		if err := json.NewDecoder(r.Body).Decode(&posted); err != nil || posted.Commit != head || r.Header.Get("Authorization") != "Bearer dummy-token" {
			p.T.Errorf("a post on commit %q with %q: %v", posted.Commit, r.Header.Get("Authorization"), err)
		}
		if posted.Path != "" {
			posted.Comments = []comment{posted.comment}
		}
		for _, c := range posted.Comments {
			p.lastID++
			c.ID = p.lastID
			p.comments = append(p.comments, c)
		}
		return struct{}{}
	}
	mux.HandleFunc("GET /repos/acme/shop/pulls/7", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, diff) })
	handle("GET /repos/acme/shop", func(*http.Request) any { return map[string]string{"html_url": p.api + "/acme/shop"} })
	handle("GET /repos/acme/shop/pulls/7/comments", func(*http.Request) any { return p.comments })
	handle("POST /repos/acme/shop/pulls/7/comments", post)
	handle("POST /repos/acme/shop/pulls/7/reviews", post)
	handle("DELETE /repos/acme/shop/pulls/comments/{id}", func(r *http.Request) any {
		p.comments = slices.DeleteFunc(p.comments, func(c comment) bool { return fmt.Sprint(c.ID) == r.PathValue("id") })
		return nil
	})
	server := httptest.NewServer(mux)
	p.T.Cleanup(server.Close)
	p.api = server.URL
}

// posted returns the comments' bodies, by "path:line".
func (p *pullRequest) posted() map[string]string {
	p.mu.Lock()
	defer p.mu.Unlock()
	bodies := map[string]string{}
	for _, c := range p.comments {
		at := fmt.Sprintf("%s:%d", c.Path, c.Line)
		if c.Side != "RIGHT" || bodies[at] != "" {
			p.T.Errorf("a second comment at %s, or one on side %q", at, c.Side)
		}
		bodies[at] = c.Body
	}
	return bodies
}

type step struct {
	Name, ID, If, Uses, Run string
	Env, With               map[string]string
}

var expression = regexp.MustCompile(`\$\{\{ (.*?) \}\}`)

func (p *pullRequest) expand(s string) string {
	return expression.ReplaceAllStringFunc(s, func(match string) string {
		value, known := p.context[expression.FindStringSubmatch(match)[1]]
		if !known {
			p.T.Fatalf("the runner does not know %s", match)
		}
		return value
	})
}

// runJob does as a runner does, and returns the names of the steps that failed, and the log.
func (p *pullRequest) runJob() (failed, log string) {
	var file struct {
		Jobs map[string]struct{ Steps []step }
	}
	if err := yaml.Unmarshal([]byte(workflow(p.T.(*testing.T))), &file); err != nil {
		p.T.Fatal(err)
	}
	p.Sh("find . -mindepth 1 -delete && rm -rf ../temp ../path ../summary && mkdir ../temp")
	for _, s := range file.Jobs["review"].Steps {
		runs := failed == ""
		if s.If != "" {
			p.context["!cancelled() && steps.review.outcome != 'skipped'"] = fmt.Sprint(p.context["steps.review.outcome"] != "skipped")
			runs = p.expand(s.If) == "true"
		}
		outcome := "skipped"
		if runs {
			o := p.runStep(s)
			outcome, log = "success", log+o.Stdout+o.Stderr
			if o.Status != 0 {
				outcome, failed = "failure", failed+s.Name
			}
		}
		p.context["steps."+s.ID+".outcome"] = outcome
	}
	return failed, log
}

func (p *pullRequest) runStep(s step) repotest.Output {
	if strings.HasPrefix(s.Uses, "actions/checkout@") {
		depth := ""
		if s.With["fetch-depth"] != "0" {
			depth = "--depth 1"
		}
		p.Sh(fmt.Sprintf("git clone -q %s --no-single-branch file://%s . && git checkout -q --detach %s", depth, p.Path("../origin"), cmp.Or(p.expand(s.With["ref"]), "merge")))
	}
	if expression.MatchString(s.Run) {
		p.T.Errorf("step %s puts an expression in its script; pass it in env", s.Name)
	}
	runner := *p.World
	runner.Env = append(slices.Clone(p.Env), "GITHUB_ACTIONS=true", "GITHUB_API_URL="+p.api, "GITHUB_EVENT_NAME=pull_request",
		"GITHUB_EVENT_PATH="+p.Path("../event.json"), "GITHUB_PATH="+p.Path("../path"), "GITHUB_STEP_SUMMARY="+p.Path("../summary"), "RUNNER_TEMP="+p.Path("../temp"),
		"PATH="+strings.ReplaceAll(p.Read("../path"), "\n", ":")+p.Sh(`printf %s "$PATH"`))
	for name, value := range s.Env {
		runner.Set(name + "=" + p.expand(value))
	}
	return runner.Exec("", "bash", "-ec", s.Run)
}

func (p *pullRequest) expectJob(wantFailed string) (log string) {
	p.T.Helper()
	failed, log := p.runJob()
	if failed != wantFailed {
		p.T.Fatalf("the steps that failed are %q, want %q\n%s", failed, wantFailed, log)
	}
	return log
}

func claims(severity string, list ...[]any) string {
	var findings []map[string]any
	for _, c := range list {
		findings = append(findings, map[string]any{"path": c[0], "side": c[1], "line": c[2], "quote": c[3], "claim": c[4],
			"severity": severity, "confidence": "high", "category": "correctness", "evidence": "as shown", "assumption": ""})
	}
	data, _ := json.Marshal(map[string]any{"findings": findings})
	return string(data)
}

func TestTheWorkflowCommentsOnTheRightLines(t *testing.T) {
	t.Parallel()
	p := openPullRequest(t)
	p.Set("BLIND_REVIEW_CHECKS=pair,probes")
	p.Answer("blind", claims("high",
		[]any{"late.py", "+", 5, "five()", "It runs too late."},
		[]any{"pay.py", "-", 10, "@needs(", "@needs is gone."},
		[]any{"pay.py", "+", 14, `log(f"{user}")`, "`log(f\"{user}\")` leaks {0} through `hooks[0](user)`."},
		[]any{"pay.py", "+", 6, "d()", "It now runs twice."},
		[]any{"pay.py", "+", 15, "retry()", "It never stops."},
		[]any{"gone.py", "-", 2, "check(x)", "Nothing checks x."},
		[]any{"caller.py", "+", 2, "pay.pay(None, 1)", "It passes no user."}))
	p.Answer("impact-analysis", claims("high", []any{"new.py", "+", 0, "nothing imports it", "It is never run."}))
	p.expectJob("Review")
	repotest.Contains(t, p.posted()["pay.py:15"], "It never stops.")

	p.Must(p.CLI("mark", gjson.Get(p.CLI("last", "--format", "json").Stdout, `findings.#(line==15).id`).Str, "false-positive"))
	log := p.expectJob("Review")
	want := map[string][]string{
		"late.py:5": {"It runs too late."},
		"pay.py:11": {"@needs is gone.", "Removed line 10: @needs({\"role\": \"`admin`\"})"},
		"pay.py:14": {`log(f"{user}") leaks {0} through hooks[0](user).`},
		"pay.py:0":  {"It now runs twice.", "/pay.py#L6"},
		"new.py:1":  {"It is never run.", "the whole file", "nothing imports it"},
	}
	posted := p.posted()
	if len(posted) != len(want) {
		t.Errorf("want %d comments: %q", len(want), posted)
	}
	for at, parts := range want {
		all, prose := rendered(t, posted[at])
		repotest.Contains(t, all, parts...)
		repotest.Contains(t, prose, "!@", "!{{")
	}
	log = regexp.MustCompile(`(line=\d+),(file=[^:]+)`).ReplaceAllString(log, "$2,$1") // reviewdog gives them in either order
	repotest.Contains(t, log, "::error file=gone.py,line=1", "Nothing checks x.", "::error file=caller.py,line=2", "!It never stops.")
	repotest.Contains(t, p.Read("../summary"), "Nothing checks x.", "It passes no user.", "It now runs twice.")
}

func TestTheWorkflowFailsUnlessTheReviewIsWholeAndPasses(t *testing.T) {
	t.Parallel()
	p := openPullRequest(t)
	expectComments := func(n int) {
		t.Helper()
		if posted := p.posted(); len(posted) != n {
			t.Fatalf("want %d comments: %q", n, posted)
		}
	}
	medium := claims("medium", []any{"late.py", "+", 5, "five()", "It runs too late."})

	p.Answer("blind", medium)
	p.Script("context", "exit 1")
	p.expectJob("Review")
	repotest.Contains(t, p.Read("../summary"), "partial review")
	expectComments(1)

	p.Answer("context", `{"findings":[]}`)
	p.expectJob("")
	expectComments(1)

	p.Script("blind", "exit 1")
	p.Script("context", "exit 1")
	p.expectJob("Review")
	repotest.Contains(t, p.Read("../summary"), "review failed")
	expectComments(1)

	p.Answer("blind", `{"findings":[]}`)
	p.Answer("context", `{"findings":[]}`)
	p.expectJob("")
	expectComments(0)

	p.context["vars.BLIND_REVIEW_SOURCE"] = ""
	repotest.Contains(t, p.expectJob("Install"), "set BLIND_REVIEW_SOURCE")

	p.context["secrets.ANTHROPIC_API_KEY != ''"] = "false" // as for a fork
	repotest.Contains(t, p.expectJob("Check for the key"), "Not reviewed")
}
