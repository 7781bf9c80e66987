package report

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/check/pair"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/source"
)

// node is an object of the log.
type node = map[string]any

const sarifSchema = "https://json.schemastore.org/sarif-2.1.0.json"

// writeSARIF writes the review as a SARIF 2.1.0 log. A rule is a bucket; refuted and control claims are left out.
func writeSARIF(w io.Writer, r *review.Result) error {
	var buckets []string
	rules, results := []node{}, []node{}
	hashes := lineHashes(r.Findings)
	for i, f := range r.Findings {
		if !isAlert(f) {
			continue
		}
		if !slices.Contains(buckets, f.Bucket) {
			buckets = append(buckets, f.Bucket)
			rules = append(rules, sarifRule(f.Bucket))
		}
		results = append(results, sarifResult(f, slices.Index(buckets, f.Bucket), hashes[i]))
	}
	return store.Print(w, node{"$schema": sarifSchema, "version": "2.1.0", "runs": []node{{
		"tool":        node{"driver": node{"name": "blind-review", "rules": rules}},
		"invocations": []node{sarifInvocation(r)},
		"results":     results,
		"properties":  node{"run_id": r.RunID, "state": r.State, "base_sha": r.BaseSHA, "head_sha": r.HeadSHA, "cost": r.Cost},
	}}})
}

// isAlert is false for what the user has dismissed or asked for. A suppression would not do: reviewdog posts a result that has one.
func isAlert(f review.Finding) bool { return !f.Dismissed && f.Verdict != review.Requested }

// lineHashes returns, for each finding, the value by which GitHub knows an alert again. It comes from the code and the kind
// of fault, and not from a line number or the claim's wording. Findings that share both are numbered down the file,
// dismissed ones included, so that to dismiss one does not hand its alert to the next.
func lineHashes(findings []review.Finding) []string {
	order := make([]int, len(findings))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int {
		return cmp.Or(cmp.Compare(findings[i].Line, findings[j].Line), cmp.Compare(findings[i].Claim, findings[j].Claim))
	})
	hashes, seen := make([]string, len(findings)), map[string]int{}
	for _, i := range order {
		f := findings[i]
		code := cmp.Or(f.Fingerprint, f.Code)
		if f.WholeFile != "" { // its fingerprint is of whichever line changed first
			code = ""
		}
		key := store.Key(strings.Join([]string{f.Path, code, f.Category, f.Rule}, "\x00"))
		seen[key]++
		hashes[i] = fmt.Sprintf("%s:%d", key, seen[key])
	}
	return hashes
}

func sarifRule(bucket string) node {
	meaning := cmp.Or(map[string]string{
		pair.Both:        "Found both with and without the comments",
		pair.BlindOnly:   "Found only with the comments taken out",
		pair.ContextOnly: "Found only with the comments and other words to read",
		pair.Divergence:  "The code contradicts a comment",
	}[bucket], "Found by the "+bucket+" check")
	return node{
		"id": bucket, "shortDescription": sarifText(meaning), "fullDescription": sarifText(meaning + ". " + caveat),
		"help": sarifText("Check the claim against the code. Fix the code, or dismiss the finding with `blind-review mark`."),
	}
}

func sarifResult(f review.Finding, rule int, lineHash string) node {
	line, said := sarifPlace(f)
	said = append(said, paragraphs(details(f))...)
	if f.Rule != "" {
		said = append(said, words("Rule", f.Rule))
	}
	result := node{
		"ruleId": f.Bucket, "ruleIndex": rule,
		"level":               cmp.Or(map[review.Severity]string{review.High: "error", review.Low: "note"}[f.Severity], "warning"),
		"locations":           []node{sarifLocation(f.Path, line)},
		"partialFingerprints": node{"primaryLocationLineHash": lineHash, "blindReviewCode/v1": f.Fingerprint},
		"properties": node{
			"id": f.ID, "severity": f.Severity, "confidence": f.Confidence, "category": f.Category,
			"verdict": f.Verdict, "side": f.Side, "line": f.Line,
		},
	}
	if c := f.Comment; c != nil {
		comment := quotedCode("Contradicts a comment ("+authorship(c)+")", c.Quote.Quote)
		related := sarifLocation(c.Path, fileLine(c.Path, c.Line))
		related["id"], related["message"] = 1, sarifMessage(comment)
		result["relatedLocations"], said = []node{related}, slices.Insert(said, 0, comment)
	}
	said = slices.Insert(said, 0, words("", f.Claim))
	result["message"] = sarifMessage(append(said, words("Standing", fmt.Sprintf("%s, id %s. %s", standing(f), shortID(f), caveat)))...)
	return result
}

// sarifPlace returns the line of the file after the change at which a finding is shown, and what it is about if not that line.
func sarifPlace(f review.Finding) (int, []paragraph) {
	switch {
	case f.WholeFile != "":
		return 1, []paragraph{words("", "This is about the whole file.")}
	case f.Side == "-":
		// A review stored by 0.1.0 has no HeadLine, and the old number is the nearest that it knows.
		return fileLine(f.Path, cmp.Or(f.HeadLine, f.Line)), []paragraph{quotedCode(fmt.Sprintf("Removed line %d", f.Line), f.Code)}
	case source.IsNotebook(f.Path):
		return 1, []paragraph{quotedCode(fmt.Sprintf("Line %d of the code cells", f.Line), f.Code)}
	}
	return fileLine(f.Path, f.Line), nil
}

// fileLine is a line that the file has. A notebook's numbers count in its code cells, and not in the file.
func fileLine(path string, line int) int {
	if source.IsNotebook(path) {
		return 1
	}
	return max(line, 1)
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
	for _, f := range r.Findings {
		if !isAlert(f) {
			note("note", fmt.Sprintf("Left out: finding %s at %s (%s)", shortID(f), place(f), standing(f)))
		}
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
