package ledger

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"blind-review/pkg/internal/check/pair"
	"blind-review/pkg/internal/ledger/agenteval"
	"blind-review/pkg/internal/report"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/source"
)

// List returns a repo's findings that have one of the statuses, the most severe first and then the newest.
// A defect that several reviews found is listed once, as the latest put it.
func List(ctx context.Context, filter Filter, statuses []agenteval.Status) (*report.List, error) {
	l, err := agenteval.Read()
	if err != nil {
		return nil, err
	}
	project := projectNow(ctx, filter.Root)
	judged := judgedIn(l, filter.Root, "", project)
	list := &report.List{Repo: filter.Root, Findings: []report.Listed{}, Warnings: append(l.Warnings, project.warnings...)}
	kept := keptReviews()
	latestRun, repos := map[string]string{}, repositories{}
	texts := map[string]*source.Text{}
	gone := 0
	for _, f := range slices.Backward(l.Findings) {
		if !filter.Passes(f.Repo, time.UnixMilli(f.LoggedAt)) {
			continue
		}
		key := repeatKey(f, repos)
		if f.Copies > 1 { // else an edit above the line would make it another defect
			key += f.Above
		}
		status, note := standing(f, judged)
		if status != agenteval.Duplicate && latestRun[key] == "" {
			latestRun[key] = f.RunID
		}
		if !slices.Contains(statuses, status) {
			continue
		}
		if status == agenteval.Open && latestRun[key] != f.RunID {
			list.Repeats++
			continue
		}
		finding, view := kept.finding(f)
		finding.Dismissed = status.Dismisses()
		listed := report.Listed{Finding: finding, Status: string(status), Note: note, RunID: f.RunID, LoggedAt: f.LoggedAt, ReviewedLine: f.Line, View: view}
		switch line, known := lineNow(filter.Root, f, texts); {
		case line > 0:
			listed.Line = line
		case known && status == agenteval.Open && !f.Unfixed:
			gone++
		}
		list.Findings = append(list.Findings, listed)
	}
	if gone > 0 {
		list.Warnings = append(list.Warnings, fmt.Sprintf("The code of %s has changed since; `blind-review reconcile` closes those that were addressed.", report.Count(gone, "open finding")))
	}
	slices.SortStableFunc(list.Findings, func(a, b report.Listed) int { return cmp.Compare(b.Severity.Rank(), a.Severity.Rank()) })
	return list, nil
}

// standing is a finding's status, and the reason given. An open one takes the verdict on the same code in another review, or the project's.
func standing(f *agenteval.Finding, judged []*agenteval.Finding) (status agenteval.Status, note string) {
	v := f.Decision
	if v == nil {
		v = locateLogged(f).verdictAmong(slices.DeleteFunc(slices.Clone(judged), func(old *agenteval.Finding) bool { return old.RunID == f.RunID }))
	}
	if v == nil {
		return agenteval.Open, ""
	}
	return v.Verdict, v.Note
}

// lineNow is where a finding's code is in a checkout, or 0. It is not known for a removed line, or without a fingerprint or the file.
// Texts holds the files that have been read, by path.
func lineNow(root string, f *agenteval.Finding, texts map[string]*source.Text) (line int, known bool) {
	if f.Side != "+" || f.Fingerprint == "" {
		return 0, false
	}
	text, read := texts[f.Path]
	if !read {
		text = readCode(root, f.Path)
		texts[f.Path] = text
	}
	return text.Find(stored(f)), text != nil
}

// logged is as much of a finding as the ledger has.
func logged(f *agenteval.Finding) review.Finding {
	verdict := cmp.Or(review.Verdict(f.Verifier), review.Unverified)
	return review.Finding{
		ID: f.ID, Bucket: cmp.Or(f.Bucket, pair.BlindOnly), Path: f.Path, Side: f.Side, Line: f.Line, Code: cmp.Or(f.LineText, f.LineCode),
		Severity: review.Severity(f.Severity), Confidence: f.Confidence, Category: f.Category, Claim: f.Claim, Passes: []string{},
		Verdict: verdict, Verified: verdict == review.Confirmed, Fingerprint: f.Fingerprint,
	}
}
