package ledger

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/check/pair"
	"blind-review/pkg/internal/check/recheck"
	"blind-review/pkg/internal/ledger/agenteval"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/source"
)

// Verdicts returns, by finding id, what people have decided of a stored review's findings: the
// verdict on the finding itself, or else the last on the same code in another run.
func Verdicts(r *review.Result) (verdicts map[string]*agenteval.Verdict, warnings []string) {
	if len(r.Findings) == 0 {
		return nil, nil
	}
	l, err := agenteval.Read()
	if err != nil {
		return nil, []string{"verdicts were not read from the ledger: " + err.Error()}
	}
	return verdictsIn(l, r, RunInfo{}), l.Warnings
}

// Refresh brings a stored review up to date with the verdicts that the user has since given.
func Refresh(r *review.Result) {
	verdicts, _ := Verdicts(r)
	markDismissed(r, verdicts)
}

// DismissedByUser returns the ids of the findings that a person has dismissed. A ledger that cannot be read dismisses none.
func DismissedByUser() map[string]bool {
	l, err := agenteval.Read()
	if err != nil {
		return nil
	}
	ids := map[string]bool{}
	for _, f := range l.Findings {
		if f.Status().Dismisses() && f.Decision.By != agenteval.ByAgent {
			ids[f.ID] = true
		}
	}
	return ids
}

func markDismissed(r *review.Result, verdicts map[string]*agenteval.Verdict) {
	for i, f := range r.Findings {
		if v := verdicts[f.ID]; v != nil {
			r.Findings[i].Dismissed = v.Verdict.Dismisses()
		}
	}
}

// verdictsIn is Verdicts for a ledger that has been read.
func verdictsIn(l *agenteval.Ledger, r *review.Result, info RunInfo) map[string]*agenteval.Verdict {
	own := map[string]*agenteval.Verdict{}
	for _, old := range l.Findings {
		if old.Decision != nil && !old.Decision.Auto {
			own[old.ID] = old.Decision
		}
	}
	judged := judgedIn(l, r.Repo, r.RunID, info.Project)
	verdicts := map[string]*agenteval.Verdict{}
	for _, f := range r.Findings {
		v := own[f.ID]
		if v == nil {
			v = locate(r, f, info.Pinned).verdictAmong(judged)
		}
		if v != nil {
			verdicts[f.ID] = v
		}
	}
	return verdicts
}

// judgedIn is the findings of a repo, outside one run, on which a person has given a verdict, here or in the project's files.
func judgedIn(l *agenteval.Ledger, root, runID string, project Project) []*agenteval.Finding {
	judged, repos := slices.Clone(project.findings), repositories{}
	for _, old := range l.Findings {
		// To call a finding a duplicate says nothing of the code.
		if old.Decision != nil && !old.Decision.Auto && old.Status() != agenteval.Duplicate && old.RunID != runID && repos.of(old.Repo) == repos.of(root) {
			judged = append(judged, old)
		}
	}
	return judged
}

// verdictAmong is the verdict that stands on the judged findings that this one repeats, or nil.
func (f located) verdictAmong(judged []*agenteval.Finding) (v *agenteval.Verdict) {
	for _, old := range judged {
		if old.Decision.Beats(v) && f.repeats(old) {
			v = old.Decision
		}
	}
	return v
}

// located is a review's finding with its code.
type located struct {
	review.Finding
	result *review.Result
	pinned bool
	file   *source.File // nil if the review does not hold the line
	text   *source.Text // then, only that line
	anchor source.Anchor
	above  string // of a logged finding: what tells it from the copies of its line
}

func locateLogged(f *agenteval.Finding) located {
	l := locate(&review.Result{Repo: f.Repo}, logged(f), false)
	if f.Copies > 1 {
		l.above = f.Above
	}
	return l
}

func locate(r *review.Result, f review.Finding, pinned bool) located {
	l := located{Finding: f, result: r, pinned: pinned}
	l.file, l.text = sideOf(r, f)
	if l.file == nil {
		l.text, _ = source.Read(f.Path, []byte(f.Code+"\n"))
	}
	l.anchor = l.text.Anchor(f.Line)
	return l
}

// sideOf is the changed file that a finding is in, and its side of it. Both are nil if the review does not hold that line.
func sideOf(r *review.Result, f review.Finding) (*source.File, *source.Text) {
	if r.Set == nil || r.Set.File(f.Path) == nil {
		return nil, nil
	}
	file := r.Set.File(f.Path)
	text := file.Side(f.Side)
	if text == nil || f.Line < 1 || f.Line > len(text.Lines) {
		return nil, nil
	}
	return file, text
}

// repeats reports whether the finding is a logged one again: from the same check, at the same place, and no worse.
func (f located) repeats(old *agenteval.Finding) bool {
	if old.Side != f.Side || check(old.Bucket) != check(f.Bucket) || !f.NoWorseThan(category(old), review.Severity(old.Severity)) {
		return false
	}
	was := stored(old)
	samePath := old.Path == f.Path || f.file != nil && old.Path == f.file.BasePath
	switch {
	case !samePath: // a rename that the change does not show, as of a file that was never committed
		return f.file != nil && (f.file.Old == nil || f.anchor.Nested()) && f.anchor.SamePlace(was) && f.anchor.SameCopy(was) && f.treeLacks(old.Path)
	case old.Fingerprint != "" && (old.Fingerprint == f.Fingerprint || f.file != nil && f.anchor.SamePlace(was)):
		return f.file == nil && (f.above == "" || f.above == old.Above) || f.file != nil && f.anchor.SameCopy(was)
	case old.LineText == "" && old.LineCode == "":
		return old.Claim == f.Claim
	case f.anchor.Empty() || !f.text.Recall(was).SameCode(f.anchor):
		return false
	case old.Fingerprint == "": // its blocks are not known
		return true
	}
	// The line has left its blocks, and this is the only one that it can be.
	return f.file != nil && was.Copies <= 1 && f.text.Find(was) == 0 && f.text.Count(f.anchor.SameCode) == 1
}

// category is a logged finding's, or "" if no finder would give it again: those of 0.1.0, which kept no copies, made up their own.
func category(f *agenteval.Finding) string {
	if f.Copies == 0 && check(f.Bucket) == "" && !slices.Contains(pair.Categories, strings.ToLower(f.Category)) {
		return ""
	}
	return f.Category
}

// treeLacks reports whether the reviewed tree has no file at a path.
func (f located) treeLacks(path string) bool {
	if f.pinned {
		listed, err := git.Repo{Dir: f.result.Repo}.Run(context.Background(), "ls-tree", f.result.HeadSHA, "--", path)
		return err == nil && listed == ""
	}
	_, err := os.Lstat(filepath.Join(f.result.Repo, path))
	return errors.Is(err, fs.ErrNotExist)
}

func stored(f *agenteval.Finding) source.Stored {
	return source.Stored{
		Path: f.Path, Side: f.Side, Fingerprint: f.Fingerprint, LineCode: f.LineCode, LineText: f.LineText,
		Line: f.Line, Copies: f.Copies, Above: f.Above,
	}
}

// check names the check behind a bucket. A defect can move between the pair's buckets and the recheck from one review to the next.
func check(bucket string) string {
	if pair.IsBucket(bucket) || bucket == recheck.Name {
		return ""
	}
	return bucket
}

// repositories remembers the repository of each work tree.
type repositories map[string]string

// of is the same for all the work trees of one repo, however their paths are spelled.
func (known repositories) of(root string) string {
	if known[root] == "" {
		known[root] = change.Real(git.Repo{Dir: change.Real(root)}.CommonDir())
	}
	return known[root]
}
