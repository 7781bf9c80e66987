package runs

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/git"
	"blind-review/pkg/internal/ledger"
	"blind-review/pkg/internal/review"
)

// markDismissed sets Dismissed on each finding whose code the user last judged not worth raising in
// this repo. It returns, by id, the findings that they judged.
func markDismissed(w *ledger.Writer, r *review.Result) (dismissedAs map[string]string) {
	var places []ledger.Place
	for _, f := range r.Findings {
		texts := []string{f.Code, f.Claim}
		if _, text := source(r, f); text != nil {
			texts = append(texts, ownCode(text, f.Line))
		}
		for _, path := range names(r, f) {
			for _, text := range texts {
				places = append(places, ledger.Place{Path: path, Side: f.Side, Text: text})
			}
		}
	}
	here, isHere := repository(r.Repo), map[string]bool{}
	marked := slices.DeleteFunc(w.Marked(places...), func(old *ledger.Finding) bool {
		if _, known := isHere[old.Repo]; !known {
			isHere[old.Repo] = repository(old.Repo) == here
		}
		return !isHere[old.Repo] || old.Status() == ledger.Duplicate // a duplicate's twin may be real
	})
	dismissedAs = map[string]string{}
	for i, f := range r.Findings {
		last, repeats := &ledger.Finding{}, matcher(r, f)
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
	if file, _ := source(r, f); file != nil && file.BasePath != "" {
		return []string{f.Path, file.BasePath}
	}
	return []string{f.Path}
}

// matcher returns the test of whether f repeats a logged finding: the same check, about the same code.
func matcher(r *review.Result, f review.Finding) func(old *ledger.Finding) bool {
	paths := names(r, f)
	file, text := source(r, f)
	var now flagged
	var src []byte
	if text != nil {
		now, src = codeAt(text, f.Line), file.Head
	} else {
		now = flaggedCode(&ledger.Finding{LineText: f.Code}, f.Path, nil)
	}
	// moved reports whether the dismissed line has left its block, and this is the only line that it can be.
	moved := func(old *ledger.Finding) bool {
		return text.Find(func(signature string) bool { return review.Fingerprint(old.Path, f.Side, signature) == old.Fingerprint }) == 0 &&
			len(slices.DeleteFunc(codeLines(text), func(line flagged) bool { return !now.is(line) })) == 1
	}
	return func(old *ledger.Finding) bool {
		switch {
		case old.Side != f.Side || !slices.Contains(paths, old.Path) || check(old.Bucket) != check(f.Bucket):
			return false
		case old.Fingerprint != "" && (old.Fingerprint == f.Fingerprint ||
			text != nil && old.Fingerprint == review.Fingerprint(old.Path, f.Side, text.Signature(f.Line))):
			return true
		case old.LineText == "" && old.LineCode == "":
			return old.Claim == f.Claim
		case !slices.ContainsFunc(now, func(r reading) bool { return within(r.code, cmp.Or(old.LineCode, old.LineText)) }):
			return false
		}
		return flaggedCode(old, f.Path, src).is(now) && (old.Fingerprint == "" || text != nil && moved(old))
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
	dir := git.Repo{Dir: change.Real(root)}.GitDir()
	if common, err := os.ReadFile(filepath.Join(dir, "commondir")); err == nil {
		if path := strings.TrimSpace(string(common)); filepath.IsAbs(path) {
			dir = path
		} else {
			dir = filepath.Join(dir, path)
		}
	}
	return change.Real(dir)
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
	w, err := ledger.Lock()
	if err != nil {
		return
	}
	defer w.Close()
	for i, f := range r.Findings {
		if mark := w.Mark(f.ID); mark != ledger.Open {
			r.Findings[i].Dismissed = mark.Dismisses()
		}
	}
}
