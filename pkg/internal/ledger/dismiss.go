package ledger

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/ledger/agenteval"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/source"
)

// markDismissed sets Dismissed on each finding whose code the user last judged not worth raising in
// this repo. It returns, by id, the findings that they judged.
func markDismissed(w *agenteval.Writer, r *review.Result, pinned bool) (dismissedAs map[string]string) {
	here, isHere := repository(r.Repo), map[string]bool{}
	var marked []*agenteval.Finding
	for _, old := range w.Findings {
		if _, known := isHere[old.Repo]; !known {
			isHere[old.Repo] = repository(old.Repo) == here
		}
		if isHere[old.Repo] && old.Decision != nil && !old.Decision.Auto && old.Status() != agenteval.Duplicate {
			marked = append(marked, old)
		}
	}
	dismissedAs = map[string]string{}
	for i, f := range r.Findings {
		last, repeats := &agenteval.Finding{}, matcher(r, f, absent(r, pinned))
		for _, old := range marked {
			if old.Decision.Beats(last.Decision) && repeats(old) {
				last = old
			}
		}
		if last.Status().Dismisses() {
			r.Findings[i].Dismissed, dismissedAs[f.ID] = true, last.ID
		}
	}
	return dismissedAs
}

// names are the paths that a finding's file has and had.
func names(r *review.Result, f review.Finding) []string {
	if file, _ := sideOf(r, f); file != nil && file.BasePath != "" {
		return []string{f.Path, file.BasePath}
	}
	return []string{f.Path}
}

// matcher returns the test of whether f repeats a logged finding: the same check, about the same code.
func matcher(r *review.Result, f review.Finding, gone func(path string) bool) func(old *agenteval.Finding) bool {
	paths := names(r, f)
	file, text := sideOf(r, f)
	line := f.Line
	if text == nil {
		text, _ = source.Read(f.Path, []byte(f.Code+"\n"))
		text, line = cmp.Or(text, &source.Text{}), 1
	}
	now := text.PassageAt(line)
	_, blocks, _ := strings.Cut(text.Signature(line), "\n")
	isAt := func(old *agenteval.Finding, signature string) bool {
		return source.Fingerprint(old.Path, f.Side, signature) == old.Fingerprint
	}
	// inPlace reports whether the dismissed line is this one in the same blocks, however it is spaced.
	inPlace := func(old *agenteval.Finding) bool {
		return file != nil && (isAt(old, text.Signature(line)) ||
			old.LineCode != "" && isAt(old, old.LineCode+"\n"+blocks) && flaggedCode(old, f.Path, text).is(now))
	}
	// moved reports whether the dismissed line has left its block, and this is the only line that it can be.
	moved := func(old *agenteval.Finding) bool {
		return file != nil && text.Find(func(signature string) bool { return isAt(old, signature) }) == 0 && len(flagged{now.Gist}.in(text)) == 1
	}
	return func(old *agenteval.Finding) bool {
		switch {
		case old.Side != f.Side || check(old.Bucket) != check(f.Bucket):
			return false
		case !slices.Contains(paths, old.Path): // a rename that the change does not show, as of a file that was never committed
			return inPlace(old) && (file.Old == nil || blocks != "") && gone(old.Path)
		case old.Fingerprint != "" && (old.Fingerprint == f.Fingerprint || inPlace(old)):
			return true
		case old.LineText == "" && old.LineCode == "":
			return old.Claim == f.Claim
		case text.Err == nil && !within(now.Gist, cmp.Or(old.LineCode, old.LineText)):
			return false
		}
		code := flaggedCode(old, f.Path, text)
		return (code.is(now) || text.Err != nil && slices.Contains(code.in(text), line)) && (old.Fingerprint == "" || moved(old))
	}
}

// absent returns the test of whether the reviewed tree has no file at a path.
func absent(r *review.Result, pinned bool) func(path string) bool {
	return func(path string) bool {
		if pinned {
			listed, err := git.Repo{Dir: r.Repo}.Run(context.Background(), "ls-tree", r.HeadSHA, "--", path)
			return err == nil && listed == ""
		}
		_, err := os.Lstat(filepath.Join(r.Repo, path))
		return errors.Is(err, fs.ErrNotExist)
	}
}

// within reports whether the characters of code, spaces aside, come in order in line. If not, no
// stripping can make them equal, which spares most lines a parse.
func within(code, line string) bool {
	for i := range len(code) {
		if code[i] != ' ' {
			at := strings.IndexByte(line, code[i])
			if at < 0 {
				return false
			}
			line = line[at+1:]
		}
	}
	return true
}

// check names the check behind a bucket. A defect can move between the pair's buckets from one review to the next.
func check(bucket string) string {
	if ofPair(bucket) {
		return ""
	}
	return bucket
}

// repository is the same for all the work trees of one repo, however their paths are spelled.
func repository(root string) string {
	return change.Real(git.Repo{Dir: change.Real(root)}.CommonDir())
}

// Dismissed reports whether the user has dismissed the finding with that id.
func Dismissed(id string) bool {
	r := &review.Result{Findings: []review.Finding{{ID: id}}}
	Refresh(r)
	return r.Findings[0].Dismissed
}

// Refresh brings a stored review up to date with the verdicts that the user has since given its findings.
func Refresh(r *review.Result) {
	if len(r.Findings) == 0 {
		return
	}
	l, err := agenteval.Read()
	if err != nil {
		return
	}
	for i, f := range r.Findings {
		if old, err := l.Find(f.ID); err == nil && old.Decision != nil && !old.Decision.Auto {
			r.Findings[i].Dismissed = old.Status().Dismisses()
		}
	}
}
