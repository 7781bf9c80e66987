package report

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/check/pair"
	"blind-review/pkg/internal/review"
)

// node is an object of the log.
type node = map[string]any

// writeSARIF writes the review as a SARIF 2.1.0 log. A rule is a bucket; refuted and control claims are left out.
func writeSARIF(w io.Writer, r *review.Result) error {
	var buckets []string
	rules, results := []node{}, []node{}
	for _, f := range r.Findings {
		if !slices.Contains(buckets, f.Bucket) {
			buckets = append(buckets, f.Bucket)
			rules = append(rules, sarifRule(f.Bucket))
		}
		results = append(results, sarifResult(f, slices.Index(buckets, f.Bucket)))
	}
	data, err := store.Marshal(node{"version": "2.1.0", "runs": []node{{
		"tool":        node{"driver": node{"name": "blind-review", "rules": rules}},
		"invocations": []node{sarifInvocation(r)},
		"results":     results,
		"properties":  node{"run_id": r.RunID, "state": r.State, "base_sha": r.BaseSHA, "head_sha": r.HeadSHA, "cost": r.Cost},
	}}})
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}

func sarifRule(bucket string) node {
	meaning := cmp.Or(map[string]string{
		pair.Both:        "Found both with and without the comments",
		pair.BlindOnly:   "Found only with the comments taken out",
		pair.ContextOnly: "Found only with the whole repository to read",
		pair.Divergence:  "The code contradicts a comment",
	}[bucket], "Found by the "+bucket+" check")
	return node{"id": bucket, "shortDescription": sarifText(meaning), "help": sarifText(meaning + ". " + caveat)}
}

func sarifResult(f review.Finding, rule int) node {
	line, said := f.Line, details(f)
	// A region counts lines of the file as it is now, so neither of these has one.
	switch {
	case f.WholeFile != "":
		line, said = 0, slices.Insert(said, 0, detail{"About the whole file", f.WholeFile})
	case f.Side == "-":
		line, said = 0, slices.Insert(said, 0, detail{fmt.Sprintf("Removed line %d", f.Line), f.Code})
	}
	if f.Rule != "" {
		said = append(said, detail{"Rule", f.Rule})
	}
	result := node{
		"ruleId": f.Bucket, "ruleIndex": rule,
		"level":               cmp.Or(map[review.Severity]string{review.High: "error", review.Low: "note"}[f.Severity], "warning"),
		"locations":           []node{sarifLocation(f.Path, line)},
		"partialFingerprints": node{"blindReviewCode/v1": f.Fingerprint},
		"properties": node{
			"id": f.ID, "severity": f.Severity, "confidence": f.Confidence, "category": f.Category,
			"verdict": f.Verdict, "side": f.Side, "line": f.Line,
		},
	}
	if c := f.Comment; c != nil {
		comment := detail{"Contradicts a comment (" + authorship(c) + ")", c.Quote.Quote}
		related := sarifLocation(c.Path, c.Line)
		related["id"], related["message"] = 1, sarifMessage("", comment)
		result["relatedLocations"], said = []node{related}, slices.Insert(said, 0, comment)
	}
	if f.Dismissed {
		result["suppressions"] = []node{{"kind": "external", "status": "accepted", "justification": "Dismissed with `blind-review mark`."}}
	}
	result["message"] = sarifMessage(f.Claim, append(said, detail{"Standing", fmt.Sprintf("%s, id %s. %s", standing(f), shortID(f), caveat)})...)
	return result
}

// sarifInvocation says what was not reviewed, so that a log with no results does not pass for a clean one.
func sarifInvocation(r *review.Result) node {
	nothingToDo := r.State == review.Skipped && !slices.ContainsFunc(r.Passes, func(p review.Outcome) bool { return p.State == review.Failed })
	whole := (r.State == review.Reviewed || nothingToDo && len(r.Files) == 0) && !r.Unfinished
	told := []node{}
	note := func(level, text string) node {
		told = append(told, node{"level": level, "message": sarifText(text)})
		return told[len(told)-1]
	}
	if !whole {
		note("error", headline(r))
	} else if nothingToDo {
		note("note", headline(r))
	}
	for _, g := range r.Unreviewed {
		note("warning", g.Path+" was not reviewed in full: "+gapReason(g))["locations"] = []node{sarifLocation(g.Path, 0)}
	}
	for _, line := range exemptLines(r) {
		note("note", "Needed no review ("+line+")")
	}
	for _, warning := range notes(r) {
		note("warning", warning)
	}
	return node{"executionSuccessful": whole, "toolExecutionNotifications": told}
}

// sarifLocation is a line of a file, or the whole file if line is 0. The repo's own place on disk stays out of the log.
func sarifLocation(path string, line int) node {
	// A colon would make the start of a relative reference a scheme.
	uri := strings.ReplaceAll((&url.URL{Path: path}).EscapedPath(), ":", "%3A")
	uri = strings.NewReplacer("[", "%5B", "]", "%5D").Replace(uri)
	at := node{"artifactLocation": node{"uri": uri, "uriBaseId": "%SRCROOT%"}}
	if line > 0 {
		at["region"] = node{"startLine": line}
	}
	return node{"physicalLocation": at}
}

// sarifMessage is a paragraph for the lead, if there is one, and for each detail.
func sarifMessage(lead string, said ...detail) node {
	var plain, markdown []string
	if lead != "" {
		plain, markdown = append(plain, inert.Line(lead, maxField)), append(markdown, inert.Markdown(lead, maxField))
	}
	for _, d := range said {
		plain = append(plain, d.label+": "+inert.Line(d.text, maxField))
		markdown = append(markdown, "**"+d.label+":** "+inert.Markdown(d.text, maxField))
	}
	return node{"text": unlink(strings.Join(plain, "\n\n")), "markdown": unlink(strings.Join(markdown, "\n\n"))}
}

func sarifText(text string) node { return node{"text": unlink(inert.Line(text, maxField))} }

// unlink disarms what SARIF reads as markup even in plain text: links, and the braces of placeholders.
var unlink = strings.NewReplacer("](", "] (", "{", "{{", "}", "}}").Replace
