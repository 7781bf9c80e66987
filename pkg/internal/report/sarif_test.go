package report_test

import (
	"html"
	"math/rand/v2"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldmarkhtml "github.com/yuin/goldmark/renderer/html"

	"blind-review/pkg/internal/check/pair"
	"blind-review/pkg/internal/exhibit"
	"blind-review/pkg/internal/report"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/testkit/repotest"
)

func sarifOf(t *testing.T, r *review.Result) string {
	t.Helper()
	var b strings.Builder
	if err := report.Formats["sarif"](&b, r); err != nil || !gjson.Valid(b.String()) {
		t.Fatalf("%v\n%s", err, &b)
	}
	return b.String()
}

func expectJSON(t *testing.T, json string, want map[string]string) {
	t.Helper()
	for path, value := range want {
		if got := gjson.Get(gjson.Get(json, "@ugly").Raw, path).String(); got != value {
			t.Errorf("%s is %q, want %q", path, got, value)
		}
	}
}

func TestSARIFResults(t *testing.T) {
	log := sarifOf(t, &review.Result{
		State: review.Reviewed, Repo: "/home/dev/shop", Refuted: []review.Finding{{Claim: "refuted"}}, Advisory: []review.Finding{{Claim: "control"}},
		Findings: []review.Finding{
			{Bucket: pair.Divergence, Path: "a.py", Side: "+", Line: 4, Severity: review.High, Fingerprint: "f1", Claim: "see [this](1) <img src=x> {0} f({x}) \x1b[2J",
				Comment: &review.Comment{Quote: review.Quote{Path: "b.py", Line: 3, Quote: "# never empty"}}},
			{Bucket: "repo-guard", Path: "a.py", Side: "-", Line: 9, HeadLine: 7, Code: "check(user)", Rule: "R7", Severity: review.Medium},
			{Bucket: "types", Path: "a.py", Side: "+", Line: 2, Severity: review.Low},
			{Bucket: "repo-guard", Path: "a.py", Side: "+", Line: 5, WholeFile: "it has no test", Severity: review.Low},
			{Bucket: "types", Path: "stored-by-0.1.0.py", Side: "-", Line: 9, Severity: review.Low},
			{Bucket: "types", Path: "a.ipynb", Side: "+", Line: 3, Code: "fit(x)", Severity: review.Low},
			{Bucket: pair.Both, ID: "aaaa", Path: "a.py", Line: 2, Claim: "a known fault", Verdict: review.Confirmed, Dismissed: true},
			{Bucket: pair.Both, ID: "bbbb", Path: "a.py", Line: 3, Claim: "a wanted fault", Verdict: review.Requested},
		},
	})
	expectJSON(t, gjson.Get(log, "runs.0").Raw, map[string]string{
		"tool.driver.rules.#.id": `["divergence","repo-guard","types"]`,
		"results.#.ruleIndex":    `[0,1,2,1,2,2]`,
		"results.#.level":        `["error","warning","note","note","note","note"]`,
		"results.#.locations.0.physicalLocation.region.startLine":            `[4,7,2,1,9,1]`,
		"results.0.relatedLocations.0.physicalLocation.artifactLocation.uri": "b.py",
		"results.0.relatedLocations.0.physicalLocation.region.startLine":     "3",
		"results.0.partialFingerprints.blind*":                               "f1",
		"tool.driver.rules.#(fullDescription.text!=\"\")#|#":                 "3",
		"invocations.0.toolExecutionNotifications.#.message.text":            `["Left out: finding aaaa at a.py:2 (verified, dismissed)","Left out: finding bbbb at a.py:3 (requested)"]`,
	})
	repotest.Contains(t, log, "Removed line 9: check(user)", "Rule: R7", "it has no test", "# never empty", "{{0}} f({x})",
		"!this](", `!\u001b`, "!/home/dev", "!refuted", "!control", "!known fault", "!wanted fault", "Line 3 of the code cells: fit(x)", `"$schema"`)
	repotest.Contains(t, gjson.Get(log, "runs.0.results.0.message.markdown").Str, "&lt;img", "!<img")
}

func TestSARIFLineHashes(t *testing.T) {
	hashes := func(findings ...review.Finding) (list []string) {
		for _, hash := range gjson.Get(sarifOf(t, &review.Result{Findings: findings}), "runs.0.results.#.partialFingerprints.primaryLocationLineHash").Array() {
			list = append(list, hash.Str)
		}
		return list
	}
	at := func(line int, fingerprint, category, claim string) review.Finding {
		return review.Finding{Path: "a.py", Side: "+", Line: line, Fingerprint: fingerprint, Category: category, Claim: claim}
	}
	first := hashes(at(3, "f", "security", "a"), at(3, "f", "correctness", "b"), at(9, "f", "security", "c"), at(5, "g", "security", "d"))
	if len(slices.Compact(slices.Sorted(slices.Values(first)))) != 4 {
		t.Fatalf("want four different hashes: %q", first)
	}
	dismissed := at(13, "f", "security", "z")
	dismissed.Dismissed = true
	later := hashes(at(15, "g", "security", "w"), at(19, "f", "security", "x"), at(13, "f", "correctness", "y"), dismissed)
	if want := []string{first[3], first[2], first[1]}; !slices.Equal(later, want) {
		t.Errorf("moved, reworded and reordered, with one dismissed: %q, want %q", later, want)
	}
}

var (
	codeElement = regexp.MustCompile(`<code>.*?</code>`)
	element     = regexp.MustCompile(`</?(p|code|strong)>`)
)

// rendered is the text that a reader sees of some Markdown, and the part of it that is outside code.
func rendered(t *testing.T, markdown string) (all, prose string) {
	t.Helper()
	var page strings.Builder
	github := goldmark.New(goldmark.WithExtensions(extension.Strikethrough, extension.Table), goldmark.WithRendererOptions(goldmarkhtml.WithUnsafe()))
	if err := github.Convert([]byte(markdown), &page); err != nil {
		t.Fatal(err)
	}
	text := func(s string) string { return html.UnescapeString(element.ReplaceAllString(s, "")) }
	return text(page.String()), text(codeElement.ReplaceAllString(page.String(), ""))
}

func TestSARIFCodeReadsAsWritten(t *testing.T) {
	pieces := []string{"{", "}", "{0}", "{{", "`", "``", "@admin", "](", "[", "<b>", "</code>", "&amp;", "&#123;", `\`, "*", "_", "~~", "|", "x", " x "}
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		code := "f"
		for range 1 + random.IntN(6) {
			code += pieces[random.IntN(len(pieces))]
		}
		code = strings.Join(strings.Fields(code), " ")
		unquoted := strings.ReplaceAll(code, "`", "")
		f := review.Finding{Side: "-", Line: 1, Code: code, Claim: "See ``` " + strings.ReplaceAll(code, "`", "'") + " ``` here", Evidence: "See " + unquoted + " `"}
		message := gjson.Get(sarifOf(t, &review.Result{Findings: []review.Finding{f}}), "runs.0.results.0.message")
		all, prose := rendered(t, message.Get("markdown").Str)
		repotest.Contains(t, all, "Removed line 1: "+code+"\n", "See "+strings.ReplaceAll(code, "`", "'")+" here\n", strings.Join(strings.Fields(f.Evidence), " ")+"\n")
		repotest.Contains(t, prose, "! @admin", "!{@admin")
		repotest.Contains(t, message.Get("markdown").Str, "!{0}")
		repotest.Contains(t, message.Get("text").Str, "Removed line 1: "+strings.NewReplacer("{0}", "{{0}}", "](", "] (").Replace(code)+"\n")
		if t.Failed() {
			t.Fatalf("for %q", code)
		}
	}
}

func TestSARIFNeverCallsAFailureClean(t *testing.T) {
	gap := []exhibit.Gap{{Path: "big file.py", Reason: "over 2 MB"}}
	for _, c := range []struct {
		review.Result
		successful, levels string
	}{
		{review.Result{State: review.Reviewed}, "true", `[]`},
		{review.Result{State: review.Reviewed, Unreviewed: gap, Warnings: []string{"w"}}, "true", `["warning","warning"]`},
		{review.Result{State: review.Skipped, Reason: "only docs changed"}, "true", `["note"]`},
		{review.Result{State: review.Skipped, Reason: "the budget is spent", Files: []string{"a.py"}}, "false", `["error"]`},
		{review.Result{State: review.Partial, Reason: "a file is too large", Unreviewed: gap}, "false", `["error","warning"]`},
		{review.Result{State: review.Failed, Reason: "not logged in"}, "false", `["error"]`},
		{review.Result{State: review.Waiting, Reason: "waiting for answers"}, "false", `["error"]`},
	} {
		log := sarifOf(t, &c.Result)
		expectJSON(t, log, map[string]string{
			"runs.0.results": "[]", "runs.0.invocations.0.executionSuccessful": c.successful,
			"runs.0.invocations.0.toolExecutionNotifications.#.level": c.levels,
		})
		if repotest.Contains(t, log, c.Reason); c.Unreviewed != nil {
			repotest.Contains(t, log, `"big%20file.py"`, "over 2 MB")
		}
	}
}

var oddPaths = []string{"a b/c#d?.py", "100%.py", "%41.py", "c:d.py", "日本語.py", `q"[x]\.py`, "-a+b&.py"}

func TestSARIFPathsSurviveAsURIs(t *testing.T) {
	for _, path := range append([]string{"new\nline.py", "caf\xe9.py"}, oddPaths...) {
		log := sarifOf(t, &review.Result{Findings: []review.Finding{{Path: path, Line: 1}}})
		uri := gjson.Get(log, "runs.0.results.0.locations.0.physicalLocation.artifactLocation.uri").Str
		if u, err := url.Parse(uri); err != nil || u.Path != path || u.Scheme != "" || strings.ContainsAny(uri, ` "[]\`) {
			t.Errorf("%q became %q (%v)", path, uri, err)
		}
	}
}

func TestReviewdogReadsOurSARIF(t *testing.T) {
	reviewdog := repotest.Tool(t, "reviewdog")
	w := repotest.Repo(t, "guard.py", "def pay(user):\n    check(user)\n    charge(user)\n")
	w.Write("guard.py", "def pay(user):\n    charge(user)\n")
	want := map[string]string{"guard.py": "2"}
	claims := []string{strings.Replace(gjson.Get(repotest.Finding("guard.py", 2, "check(user)", "the check is gone"), "findings.0").Raw, `"+"`, `"-"`, 1)}
	for _, path := range oddPaths {
		w.Write(path, "# never empty\nx = items[0]\n")
		want[path], claims = "2", append(claims, gjson.Get(repotest.Finding(path, 2, "x = items[0]", "it may be empty"), "findings.0").Raw)
	}
	w.Answer("blind", `{"findings":[`+strings.Join(claims, ",")+`]}`)
	w.Answer("verify", `{"verdicts":[{"id":"c1","verdict":"confirmed","reason":"r"}]}`)
	w.Answer("divergence", `{"comments":[{"id":"c1","path":"100%.py","line":1,"quote":"# never empty"}]}`)
	reviewed := w.CLI("review", "--format", "sarif", "--fail-on", "high")
	if reviewed.Status != 1 || w.Must(w.CLI("last", "--format", "sarif")) != reviewed.Stdout {
		t.Fatalf("want exit status 1, and the same log from last: %+v", reviewed)
	}

	read := w.Exec(reviewed.Stdout, reviewdog, "-f=sarif", "-reporter=rdjson", "-filter-mode=nofilter", "-fail-level=error")
	found := gjson.Get(read.Stdout, "diagnostics").Array()
	if read.Status != 1 || len(found) != len(want) {
		t.Fatalf("want exit status 1 and %d diagnostics: %+v", len(want), read)
	}
	for _, d := range found {
		if line, known := want[d.Get("location.path").Str]; !known || line != d.Get("location.range.start.line").String() || d.Get("severity").Str != "ERROR" {
			t.Errorf("unexpected diagnostic %s", d.Raw)
		}
	}
	expectJSON(t, read.Stdout, map[string]string{`diagnostics.#(code.value=="divergence").related_locations.0.location.path`: "100%.py"})
}
