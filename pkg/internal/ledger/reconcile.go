package ledger

import (
	"bytes"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/ledger/agenteval"
	"blind-review/pkg/internal/source"
	"blind-review/pkg/strip"
)

// Reconciled is what Reconcile did with the open findings on added lines.
type Reconciled struct {
	Addressed                     []*agenteval.Finding
	Duplicates, Stand, PassedOver int
}

// Reconcile gives an automatic verdict to each open finding on an added line whose code is no longer in its file,
// unless a recheck found that the defect outlived it.
// Of a finding's repeats, only one that nobody has judged or credited is likely addressed: the others are duplicates.
func Reconcile(ctx context.Context, l *agenteval.Ledger) (Reconciled, error) {
	repos := repositories{}
	counted := map[string]string{} // by repeatKey, the id of the finding that counts in the useful rate
	unfixed := map[string]bool{}   // by repeatKey, the defects that a recheck found still there
	var open []*agenteval.Finding
	for _, f := range l.Findings {
		if f.Unfixed {
			unfixed[repeatKey(f, repos)] = true
		}
		switch {
		case f.Side != "+":
		case f.Status() == agenteval.Open:
			open = append(open, f)
		case !f.Decision.Auto || f.Status() == agenteval.LikelyAddressed:
			counted[repeatKey(f, repos)] = f.ID
		}
	}
	var done Reconciled
	var verdicts []agenteval.Record
	for _, findings := range byFile(open) {
		if err := ctx.Err(); err != nil {
			return Reconciled{}, err
		}
		now := readCode(findings[0].Repo, findings[0].Path)
		if now == nil {
			done.PassedOver += len(findings)
			continue
		}
		branches := sync.OnceValue(func() []branchEdit { return branchEdits(ctx, findings[0]) })
		for _, f := range findings {
			code, key := now.Recall(stored(f)), repeatKey(f, repos)
			onBranch := func(b branchEdit) bool { return b.tip.Count(code.SameCode) > b.fork.Count(code.SameCode) }
			verdict := &agenteval.Verdict{FindingID: f.ID, Verdict: agenteval.LikelyAddressed, Auto: true, DecidedAt: time.Now().UnixMilli()}
			switch {
			case code.Empty():
				done.PassedOver++
			case unfixed[key] || now.Count(code.SameCode) > 0:
				done.Stand++
			case !checkedOut(ctx, l.Run(f.RunID)) || slices.ContainsFunc(branches(), onBranch):
				done.PassedOver++
			case counted[key] != "":
				verdict.Verdict, verdict.Note = agenteval.Duplicate, "a repeat of "+counted[key]
				verdicts = append(verdicts, verdict)
				done.Duplicates++
			default:
				counted[key] = f.ID
				verdicts = append(verdicts, verdict)
				done.Addressed = append(done.Addressed, f)
			}
		}
	}
	if err := ctx.Err(); err != nil || len(verdicts) == 0 { // an interrupted git has told nothing of the branches
		return done, err
	}
	_, err := agenteval.Append(verdicts...)
	return done, err
}

// byFile groups findings by their file, in order.
func byFile(findings []*agenteval.Finding) (groups [][]*agenteval.Finding) {
	index := map[string]int{}
	for _, f := range findings {
		path := filepath.Join(f.Repo, f.Path)
		if _, known := index[path]; !known {
			index[path] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[path]] = append(groups[index[path]], f)
	}
	return groups
}

// repeatKey is what a finding shares with its repeats. One without a fingerprint has none.
func repeatKey(f *agenteval.Finding, repos repositories) string {
	if f.Fingerprint == "" {
		return f.ID
	}
	return repos.of(f.Repo) + "\x00" + check(f.Bucket) + "\x00" + f.Category + "\x00" + f.Fingerprint
}

// readCode reads a finding's file as it is now. One that is gone or does not parse says nothing about the finding, and gives nil.
func readCode(root, path string) *source.Text {
	if !filepath.IsAbs(root) || !filepath.IsLocal(path) {
		return nil
	}
	src, _ := change.ReadWithin(change.Real(root), path)
	text, _ := source.Read(path, src)
	if text == nil || text.Err != nil && !errors.Is(text.Err, strip.ErrUnknownLanguage) {
		return nil
	}
	return text
}

// checkedOut is false if the reviewed commit is not in the checkout's history. A review of the work
// tree outlasts a rebase or an amended commit, which leaves that commit on no branch.
func checkedOut(ctx context.Context, run *agenteval.Run) bool {
	if run == nil {
		return true
	}
	repo := git.Repo{Dir: run.Repo}
	head := repo.Commit(ctx, run.HeadSHA)
	if head != "" && repo.MergeBase(ctx, head, "HEAD") == head {
		return true
	}
	return !run.Pinned && (head == "" || repo.Line(ctx, "for-each-ref", "--count=1", "--contains", head, "refs/heads") == "")
}

// branchEdit is a file where a branch left the checkout's history, and at the branch's tip.
type branchEdit struct{ fork, tip *source.Text }

// branchEdits is what the latest unmerged branches, and the stash, did to a finding's file.
func branchEdits(ctx context.Context, f *agenteval.Finding) (edits []branchEdit) {
	repo := git.Repo{Dir: f.Repo}
	tips, _ := repo.Run(ctx, "for-each-ref", "--count=20", "--sort=-committerdate", "--no-merged=HEAD", "--format=%(objectname)", "refs/heads", "refs/stash")
	blobs := repo.Blobs(ctx, change.MaxFile)
	defer blobs.Close()
	for tip := range strings.FieldsSeq(tips) {
		after, _ := blobs.At(tip, f.Path)
		if before, _ := blobs.At(repo.MergeBase(ctx, tip, "HEAD"), f.Path); !bytes.Equal(before, after) {
			var b branchEdit
			b.fork, _ = source.Read(f.Path, before)
			b.tip, _ = source.Read(f.Path, after)
			edits = append(edits, b)
		}
	}
	return edits
}
