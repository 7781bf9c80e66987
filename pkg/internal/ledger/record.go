package ledger

import (
	"cmp"
	"errors"
	"slices"

	"blind-review/pkg/internal/check/pair"
	"blind-review/pkg/internal/ledger/agenteval"
	"blind-review/pkg/internal/review"
)

// RunInfo is what the ledger wants to know of a review beyond its result.
type RunInfo struct {
	Session    string // the Claude Code session, if any
	Background bool   // nobody is waiting
	Pinned     bool   // a commit was reviewed, not the work tree
	Rechecks   []agenteval.Recheck
	Project    Project
}

// Recorded is what Record did.
type Recorded struct {
	Logged bool // the logs hold the review, from now or from before
	Grew   bool // the ledger is due to be sent to hippo
}

// Record is what every review passes through before the gate. It marks the findings that the user has
// dismissed, appends to the ledger and the pair log what they lack, and saves the review for `last`.
// What goes wrong becomes one of the result's warnings.
func Record(r *review.Result, info RunInfo) Recorded {
	r.Warnings = append(r.Warnings, info.Project.warnings...)
	grew, err := log(r, info)
	for _, problem := range []error{err, save(r)} {
		if problem != nil {
			r.Warnings = append(r.Warnings, problem.Error())
		}
	}
	return Recorded{Grew: grew, Logged: loggable(r) && err == nil}
}

// loggable reports whether a review asked anything and has its answers, and so belongs in the logs.
func loggable(r *review.Result) bool {
	return len(r.Calls) > 0 && r.State != review.Waiting && r.State != review.Skipped
}

func log(r *review.Result, info RunInfo) (grew bool, err error) {
	if !loggable(r) {
		return false, nil
	}
	w, err := agenteval.Lock()
	if err != nil {
		markDismissed(r, verdictsIn(&agenteval.Ledger{}, r, info))
		return false, errors.Join(err, logPair(r))
	}
	defer w.Close()
	verdicts := verdictsIn(w.Ledger, r, info)
	markDismissed(r, verdicts)
	records := []agenteval.Record{runRecord(r, info)}
	for _, f := range r.Findings {
		records = append(records, findingRecord(r, f))
		if v := verdicts[f.ID]; v != nil && f.Dismissed { // so that one dismissal counts once in the useful rate
			records = append(records, &agenteval.Verdict{
				FindingID: f.ID, Verdict: agenteval.Duplicate, Auto: true, DecidedAt: r.FinishedAt, Note: "dismissed before, as " + v.FindingID,
			})
		}
	}
	for _, c := range info.Rechecks {
		if c.Fixed && !w.Has(r.RunID) {
			records = append(records, &agenteval.Verdict{
				FindingID: c.FindingID, Verdict: agenteval.LikelyAddressed, Auto: true, By: agenteval.ByRecheck, DecidedAt: r.FinishedAt, Note: c.Reason,
			})
		}
	}
	added, err := w.Append(records...)
	return len(added) > 0, errors.Join(err, logPair(r))
}

func mode(r *review.Result) string {
	switch {
	case r.Mechanical:
		return "mechanical"
	case slices.ContainsFunc(r.Passes, func(o review.Outcome) bool { return o.Name == pair.Blind }):
		return "stripped"
	}
	return "checks"
}

func runRecord(r *review.Result, info RunInfo) *agenteval.Run {
	run := &agenteval.Run{
		Header: agenteval.Header{ID: r.RunID}, Agent: agenteval.Agent, Mode: mode(r), Repo: r.Repo, Base: cmp.Or(r.Base, "(whole files)"),
		BaseSHA: r.BaseSHA, HeadSHA: r.HeadSHA, InputSHA256: r.InputSHA256, StartedAt: r.StartedAt, FinishedAt: r.FinishedAt,
		RequestedModel: r.Model, Effort: r.Effort,
		InputTokens: &r.Cost.InputTokens, OutputTokens: &r.Cost.OutputTokens,
		CacheReadTokens: &r.Cost.CacheReadTokens, CacheCreationTokens: &r.Cost.CacheCreationTokens,
		State: string(r.State), Reviewer: r.Reviewer, CostUSD: r.Cost.USD, Background: info.Background, Pinned: info.Pinned,
		Accounts: r.Accounts, Rechecks: info.Rechecks,
	}
	run.SetSession(info.Session)
	var models []string
	answering := r.Calls
	if r.Mechanical { // such a run is known by its units, as in its out folder
		answering = r.FirstCalls()
	}
	for _, c := range answering {
		models, run.CLIVersion = append(models, c.Answer.Models...), cmp.Or(run.CLIVersion, c.Answer.Version)
	}
	for _, c := range r.FirstCalls() {
		run.UnitsTotal++
		if c.Err != nil {
			run.UnitsFailed++
		}
	}
	run.ModelID = agenteval.JoinModels(models)
	return run
}

func findingRecord(r *review.Result, f review.Finding) *agenteval.Finding {
	record := &agenteval.Finding{
		Header: agenteval.Header{ID: f.ID}, RunID: r.RunID, Repo: r.Repo, Path: f.Path, Side: f.Side, Line: max(f.Line, 1),
		Severity: string(f.Severity), Confidence: cmp.Or(f.Confidence, "medium"), Claim: f.Claim, LoggedAt: r.FinishedAt,
		LineText: f.Code, Category: f.Category, Bucket: f.Bucket, Fingerprint: f.Fingerprint, Verifier: string(f.Verdict),
	}
	if _, text := sideOf(r, f); text != nil {
		at := text.Anchor(f.Line).Store(f.Path, f.Side)
		record.Copies, record.Above = at.Copies, at.Above
		if text.Err == nil {
			record.LineCode = at.LineCode
		}
	}
	return record
}
