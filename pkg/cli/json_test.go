package cli_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/command/audit"
	"blind-review/pkg/internal/testkit/repotest"
)

func typeOf(v gjson.Result) string {
	switch {
	case v.IsObject():
		return "object"
	case v.IsArray():
		return "array"
	case v.IsBool():
		return "boolean"
	}
	return strings.ToLower(v.Type.String())
}

var (
	// opaque objects are another format's, or are pinned by themselves.
	opaque = regexp.MustCompile(`\.(schema|answer|usage|partial|review)$|^probes(-verify)? \.probes\[\]$`)
	// keyed objects have data for keys.
	keyed = regexp.MustCompile(`\.(trap_hits\w*|sha256|waiting|base|head)$|^bench-key $`)
)

// tour runs commands in a world, and notes how each ended and the shape of its JSON.
type tour struct {
	*repotest.World
	shapes map[string][]string
	exits  []string
}

func (r *tour) walk(doc, path string, v gjson.Result) {
	if path != "" {
		r.shapes[doc] = append(r.shapes[doc], path+" "+typeOf(v))
	}
	if !v.IsObject() && !v.IsArray() || opaque.MatchString(doc+" "+path) {
		return
	}
	for key, item := range v.ForEach {
		switch {
		case v.IsArray():
			r.walk(doc, path+"[]", item)
		case keyed.MatchString(doc + " " + path):
			r.walk(doc, path+".*", item)
		default:
			r.walk(doc, path+"."+key.Str, item)
		}
	}
}

func (r *tour) note(doc, text string) gjson.Result {
	r.T.Helper()
	if !gjson.Valid(text) {
		r.T.Fatalf("This breaks users: %s is not one JSON value:\n%s", doc, text)
	}
	r.walk(doc, "", gjson.Parse(text))
	return gjson.Parse(text)
}

// run notes the exit status of a command in the case described, and its output as doc unless that is empty.
func (r *tour) run(doc, line, when string) gjson.Result {
	r.T.Helper()
	args := strings.Fields(line)
	if doc != "" {
		args = append(args, "--format", "json")
	}
	o := r.CLI(args...)
	r.T.Logf("%s: %d %s", line, o.Status, o.Stderr)
	name, _, _ := strings.Cut("blind-review "+line, " -")
	r.exits = append(r.exits, fmt.Sprintf("%s, %s: %d", regexp.MustCompile(` [0-9a-f]{16}`).ReplaceAllString(strings.TrimSpace(name), " ID"), when, o.Status))
	if doc == "" {
		return gjson.Result{}
	}
	return r.note(doc, o.Stdout)
}

func (r *tour) glob(pattern string) []string {
	r.T.Helper()
	paths, _ := filepath.Glob(r.Path(pattern))
	if len(paths) == 0 {
		r.T.Fatalf("This breaks users: no file is written as %s", pattern)
	}
	return paths
}

// files notes each file that matches, or for JSON Lines each record, by its type if it has one.
func (r *tour) files(doc, pattern string) {
	r.T.Helper()
	for _, path := range r.glob(pattern) {
		if filepath.Ext(path) != ".jsonl" {
			r.note(doc, r.Read(path))
			continue
		}
		for line := range strings.Lines(r.Read(path)) {
			r.note(strings.ReplaceAll(doc, "TYPE", gjson.Get(line, "type").Str), line)
		}
	}
}

// schema notes what a reviewer must answer. Whether a field is required is part of its fact, as requiring one breaks a reviewer.
func (r *tour) schema(path string, s gjson.Result) {
	for key, p := range s.Get("properties").ForEach {
		name, need := path+"."+regexp.MustCompile(`^f\d+$`).ReplaceAllString(key.Str, "*"), "optional"
		if strings.Contains(s.Get("required").Raw, key.Raw) {
			need = "required"
		}
		r.shapes["answers"] = append(r.shapes["answers"], fmt.Sprint(name, " ", p.Get("type").Value(), ", ", need))
		for _, value := range p.Get("enum").Array() {
			if !strings.ContainsAny(value.Str, "0123456789") { // the rest are labels in one request
				r.shapes["answers"] = append(r.shapes["answers"], name+" takes "+value.Str)
			}
		}
		r.schema(name, p)
		r.schema(name+"[]", p.Get("items"))
	}
}

func TestJSONAndExitStatuses(t *testing.T) {
	t.Parallel()
	r := &tour{World: shop(t), shapes: map[string][]string{}}
	r.Set("CLAUDE_CODE_SESSION_ID=one")
	r.Write("notes.xyz", "what is this\n", "README.md", "Shop\n", ".blind-review.json", `{"reviewer":"relay"}`)
	for _, stage := range []func(){r.reviews, r.strips, r.probes, r.critic, r.bench, r.ledger, r.hooks, r.requests, r.failures} {
		stage()
	}
	// A real audit needs Claude Code, and pkg/internal/command/audit runs one. The command prints this type as it is.
	r.note("audit", encode(audit.Report{Leaks: []string{""}, Drift: []string{""}, Added: []string{""}}))
	pinned, _ := filepath.Glob("testdata/surface/json/*.txt")
	for _, path := range pinned {
		if doc := strings.TrimSuffix(filepath.Base(path), ".txt"); r.shapes[doc] == nil {
			t.Errorf("This breaks users: the JSON that %s describes is no longer written", path)
		}
	}
	for doc, facts := range r.shapes {
		pin(t, "json/"+doc, facts)
	}
	pin(t, "exits", r.exits)
}

func (r *tour) reviews() {
	r.run("", "last", "with no review stored")
	r.run("dry-run", "review --dry-run", "a dry run")
	r.run("review", "review --control --out ../review", "with findings")
	r.files("review-out", "../review/report.json")
	r.run("last", "last", "with findings")
	r.run("last-sent", "last --sent", "with findings")
	r.note("sarif", r.CLI("last", "--format", "sarif").Stdout)
	r.run("", "review --fail-on high", "with a finding at --fail-on")
	r.run("", "review --sidecar --fail-on high", "as a sidecar, whatever it finds")
	r.run("review", "review --checks pair,probes,types", "with findings")
	r.run("review", "review --reviewer relay --out ../relay", "waiting for the relay")
	r.files("request", "../relay/requests/*.json")
	pricedClaude(r.World)
	r.run("review", "review --mechanical --reviewer claude --out ../mechanical", "with findings")
	r.files("manifest", "../mechanical/manifest.json")
	r.files("mechanical-run", "../mechanical/run.json")
	r.files("mechanical-result", "../mechanical/results/*.json")
	r.files("mechanical-payload", "../mechanical/payloads/*.json")
	r.run("config", "config", "done")
}

func (r *tour) strips() {
	for _, kind := range []string{"diff", "mechanical", "files"} {
		r.run("", "strip "+kind+" --out ../strip-"+kind+map[string]string{"files": " shop.py"}[kind], "done")
		r.files("manifest-"+kind, "../strip-"+kind+"/manifest.json")
	}
	r.run("", "strip diff --out inside", "with --out in the repo")
}

func (r *tour) probes() {
	r.Write("../lcov.info", "SF:shop.py\nDA:2,1\nDA:7,0\nend_of_record\n")
	r.run("dry-run", "probes --dry-run", "a dry run")
	r.run("probes", "probes --coverage ../lcov.info --out ../probes", "with a high finding")
	r.files("probe-file", "../probes/probes/*.json")
	r.run("probes-verify", "probes --verify ../probes", "verifying a report with a high finding")
	r.Write("../probes/code-review.md", r.Read("../probes/code-review.md")+"All is well.\n")
	r.run("probes-verify", "probes --verify ../probes", "verifying an edited report")
	r.run("", "probes --reviewer relay --out ../probes-relay", "waiting for the relay")
	r.run("", "probes HEAD..HEAD", "with nothing found")
}

func (r *tour) critic() {
	r.run("critic", "critic run", "with no map")
	r.run("", "critic add home --reference design/home.png --file site/home.png --paths site/** --viewport small=200x200", "done")
	r.files("critic-map", "design/prototype/critic-map.json")
	r.run("critic", "critic run --reviewer relay --out ../critic-relay", "waiting for the relay")
	r.run("critic", "critic run --out ../critic", "with a pass")
	r.files("critic-out", "../critic/report.json")
	r.run("critic", "critic run --fail-on low", "with a finding at --fail-on")
	r.files("critic-score", data+"critic/scores.jsonl")
	r.run("critic-calibrate", "critic calibrate", "with a wrong answer")
}

func (r *tour) bench() {
	r.run("bench", "bench run --cases-dir ../cases --reps 2 --record", "done")
	r.run("bench", "bench run --cases-dir ../cases --reps 1 --mechanical --reviewer claude --record", "done")
	r.files("bench-result", data+"private-results.jsonl")
	r.run("bench-summary", "bench summary", "done")
	r.run("bench-unfinished", "bench run --cases-dir ../cases --reps 1 --reviewer relay --out ../bench", "waiting for the relay")
	r.files("bench-key", "../bench/key.json")
}

func (r *tour) ledger() {
	found := r.run("review", "review", "with findings").Get("findings.#.id").Array()
	r.run("", "mark "+found[1].Str+" false-positive --note checked", "done")
	r.run("review", "review", "with findings")
	r.run("findings", "findings --status all", "done")
	r.run("", "findings --since soon", "with a bad time")
	r.run("", "mark "+found[1].Str+" false-positive --note checked --project", "done")
	r.files("dismissal", ".blind-review-dismissed/*.json")
	r.Sh("rm -r .blind-review-dismissed")
	r.Sh("git add shop.py && git commit -qm mean")
	r.Write("shop.py", strings.Replace(after, "len(items)", "max(1, len(items))", 1))
	r.Sh("git commit -qam fix")
	r.run("", "mark "+found[0].Str+" accepted --commit HEAD", "done")
	priced := gjson.Get(r.Read("../mechanical/report.json"), "findings.0.id").Str
	r.run("", "mark "+priced+" accepted", "done")
	r.run("", "mark 0000000000000000 accepted", "with an unknown id")
	r.run("", "escape --path shop.py --line 7 --note missed --commit HEAD", "done")
	r.run("", "reconcile", "done")
	r.run("", "log --out ../mechanical", "done")
	r.run("", "log --out ../cases", "with no run in the folder")
	r.Write("../pair.json", `{"traps":[{"id":"empty"}],"blind_findings":[{"matched_trap_id":"empty","verdict":"hit"}],"context_findings":[]}`)
	r.files("pair", data+"pairs.jsonl")
	r.run("", "log-pair ../pair.json", "done")
	r.run("", "bench export --out ../exported", "done")
	r.files("bench-case", "../exported/*.json")
	r.files("ledger-TYPE", data+"findings.jsonl")
	r.run("summary", "summary", "done")
	r.run("summary", "summary --repo . --since 1d", "done")
	r.run("", "install --agent codex", "done")
	r.files("install-record", ".agents/skills/.blind-review-skills.json")
	r.Sh("rm -r .agents")
}

func (r *tour) hooks() {
	a := r.Agent("two") // session one has lines waiting about the verdicts that it gave
	a.Prompt()
	a.Edit("shop.py", after)
	o := a.Hook("stop")
	r.note("hook-stop", o.Stdout)
	r.exits = append(r.exits, fmt.Sprint("the Stop hook, blocking: ", o.Status))
}

func (r *tour) requests() {
	for _, path := range r.glob("../reviewer/sent/*") {
		request := r.note("request", r.Read(path))
		r.schema(request.Get("pass").Str+" ", request.Get("schema"))
	}
}

func (r *tour) failures() {
	r.run("", "doctor", "with no fault")
	r.run("", "", "with no command")
	r.run("", "nonsense", "an unknown command")
	r.run("", "review --nonsense", "with an unknown flag")
	r.run("", "review --base nonsense", "with an unknown commit")
	r.run("", "config set nonsense 1", "an unknown key")
	r.run("review", "review HEAD..HEAD", "with no change")
	for _, pass := range []string{"blind", "behavior-review", "visual"} {
		r.Script(pass, "exit 1")
	}
	r.run("review", "review --mechanical --out ../mechanical", "partial")
	r.files("mechanical-result", "../mechanical/results/*.json")
	r.run("last-sent", "last --sent", "after a partial review")
	r.Script("context", "exit 1")
	r.run("review", "review", "failed")
	r.run("probes", "probes --out ../probes", "with a required probe failed")
	r.files("probe-file", "../probes/probes/*.json")
	r.Write("site/home.png", picture(50))
	r.run("critic", "critic run", "with a failed reviewer")
	r.run("bench-unfinished", "bench run --cases-dir ../cases --reps 1", "with a failed reviewer")
	r.Set("BLIND_REVIEW_MODE=nonsense")
	r.run("", "review", "with a bad setting")
	r.run("", "doctor", "with a fault")
}
