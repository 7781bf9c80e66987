package runs

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/exhibit"
	"blind-review/pkg/internal/git"
	"blind-review/pkg/internal/ledger"
	"blind-review/pkg/strip"
)

// Reconciled is what Reconcile did with the open findings on added lines.
type Reconciled struct {
	Addressed         []*ledger.Finding
	Stand, PassedOver int
}

// Reconcile gives an automatic verdict to each open finding on an added line whose code is no longer in its file.
func Reconcile(ctx context.Context, l *ledger.Ledger) (Reconciled, error) {
	var order []string
	byFile := map[string][]*ledger.Finding{}
	for _, f := range l.Findings {
		if key := filepath.Join(f.Repo, f.Path); f.Side == "+" && f.Status() == ledger.Open {
			if byFile[key] == nil {
				order = append(order, key)
			}
			byFile[key] = append(byFile[key], f)
		}
	}
	var done Reconciled
	var verdicts []ledger.Record
	for _, key := range order {
		if err := ctx.Err(); err != nil {
			return Reconciled{}, err
		}
		src, lines, readable := readCode(byFile[key][0])
		for _, f := range byFile[key] {
			switch code := flaggedCode(f, f.Path, src); {
			case !readable || len(code) == 0:
				done.PassedOver++
			case slices.ContainsFunc(lines, code.is):
				done.Stand++
			case !checkedOut(ctx, l.Run(f.RunID)):
				done.PassedOver++
			default:
				done.Addressed = append(done.Addressed, f)
				verdicts = append(verdicts, &ledger.Verdict{FindingID: f.ID, Verdict: ledger.LikelyAddressed, Auto: true, DecidedAt: time.Now().UnixMilli()})
			}
		}
	}
	if len(verdicts) == 0 {
		return done, nil
	}
	_, err := ledger.Append(verdicts...)
	return done, err
}

// readCode reads a finding's file as it is now. One that is gone or does not parse says nothing about the finding.
func readCode(f *ledger.Finding) (src []byte, lines []flagged, ok bool) {
	if !filepath.IsAbs(f.Repo) || !filepath.IsLocal(f.Path) {
		return nil, nil, false
	}
	src, _ = change.ReadWithin(change.Real(f.Repo), f.Path)
	text, _ := exhibit.Read(f.Path, src)
	if text == nil || text.Err != nil && !errors.Is(text.Err, strip.ErrUnknownLanguage) {
		return nil, nil, false
	}
	return src, codeLines(text), true
}

// checkedOut is false for a review of a range or a pull request that the work tree has never held.
func checkedOut(ctx context.Context, run *ledger.Run) bool {
	if run == nil || !run.Pinned {
		return true
	}
	repo := git.Repo{Dir: run.Repo}
	head := repo.Commit(ctx, run.HeadSHA)
	return head != "" && repo.MergeBase(ctx, head, "HEAD") == head
}
