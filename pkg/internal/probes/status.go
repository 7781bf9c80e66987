package probes

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/exhibit"
	"blind-review/pkg/internal/ledger"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/store"
)

// trace is enough of the flagged code to tell later whether it was changed. It holds nothing of comments or spacing.
type trace struct {
	Hash   string `json:"hash"`          // of the line's code, or of the whole file's
	Copies int    `json:"copies"`        // lines of the file with that code
	Raw    bool   `json:"raw,omitempty"` // the file's comments could not be told from its code
}

func codeLines(t *exhibit.Text) (code []string) {
	if t == nil {
		return nil
	}
	lines := t.Code
	if t.Err != nil {
		lines = t.Lines
	}
	for _, line := range lines {
		code = append(code, strings.Join(strings.Fields(line), ""))
	}
	return code
}

func wholeHash(t *exhibit.Text) string { return store.Key(strings.Join(codeLines(t), "")) }

func copies(t *exhibit.Text, hash string) (n int) {
	for _, code := range codeLines(t) {
		if code != "" && store.Key(code) == hash {
			n++
		}
	}
	return n
}

func traceOf(f review.Finding) trace {
	t := trace{Raw: f.Text.Err != nil}
	if f.WholeFile != "" {
		t.Hash = wholeHash(f.After)
		return t
	}
	code := codeLines(f.Text)[f.Line-1:]
	// A line without code stands for the code that follows it.
	if i := slices.IndexFunc(code, func(line string) bool { return line != "" }); i >= 0 {
		t.Hash = store.Key(code[i])
		t.Copies = copies(f.After, t.Hash)
	}
	return t
}

// fixedIn reports whether the file, which is nil if it has gone, no longer has the flagged code: or
// for a removed line, has it again. Renaming the function around a line does not change the line.
func (f *Finding) fixedIn(now *exhibit.Text) bool {
	switch {
	case f.Why != "":
		return wholeHash(now) != f.Trace.Hash
	case f.Side == "-":
		return copies(now, f.Trace.Hash) > f.Trace.Copies
	case now == nil:
		return true
	}
	return copies(now, f.Trace.Hash) < f.Trace.Copies &&
		now.Find(func(signature string) bool { return review.Fingerprint(f.Path, f.Side, signature) == f.Fingerprint }) == 0
}

// Reconcile compares each finding with the work tree at dir: fixed ones are reconciled, and one whose
// fix was undone is open again. If the tree cannot tell, nothing changes and the error says why.
func (r Record) Reconcile(ctx context.Context, dir string) error {
	live := slices.DeleteFunc(r.findings(), func(f *Finding) bool { return f.Status != Open && f.Status != Reconciled })
	if len(live) == 0 {
		return nil
	}
	repo, err := change.Open(dir)
	if err != nil {
		return fmt.Errorf("fixes were not looked for, as %s is not a git repository; name it with --repo", dir)
	}
	head := r[0].Run.HeadSHA
	if strings.Trim(head, "0") == "" {
		head = "HEAD"
	} else if repo.MergeBase(ctx, head, repo.Commit(ctx, "HEAD")) != head {
		return fmt.Errorf("fixes were not looked for, as the checkout does not descend from the reviewed commit %.12s; check out its branch, or run the probes again", head)
	}
	since, err := change.Against(ctx, repo, head)
	if err != nil {
		return fmt.Errorf("fixes were not looked for: %w", err)
	}
	texts := map[string]*exhibit.Text{}
	for _, f := range live {
		data, skip := change.ReadWithin(repo.Dir, f.Path)
		now, read := texts[f.Path]
		if !read {
			if now, err = exhibit.Read(f.Path, data); skip != "" || err != nil || now != nil && (now.Err != nil) != f.Trace.Raw {
				f.Status = Open // it cannot be compared, which is no fix
				continue
			}
			texts[f.Path] = now
		}
		if f.Status = Open; f.fixedIn(now) && (now != nil || !f.movedIn(since)) {
			f.Status = Reconciled
		}
	}
	return nil
}

// movedIn reports whether the flagged code of a file that has gone is in a new one.
func (f *Finding) movedIn(c *change.Change) bool {
	return slices.ContainsFunc(c.Files, func(file change.File) bool {
		if file.Base != nil {
			return false
		}
		t, _ := exhibit.Read(file.Path, file.Head)
		return t != nil && (wholeHash(t) == f.Trace.Hash || copies(t, f.Trace.Hash) > 0)
	})
}

// Decide applies people's verdicts from the ledger: the one on the finding itself, or else the last on
// the same probe's finding on the same code in another run. A finding with neither keeps its status.
func (r Record) Decide() (warnings []string) {
	if len(r.findings()) == 0 {
		return nil
	}
	l, err := ledger.Read()
	if err != nil {
		return []string{"verdicts were not read from the ledger: " + err.Error()}
	}
	byID, byCode := map[string]*ledger.Verdict{}, map[string]*ledger.Verdict{}
	for _, f := range l.Findings {
		if v := f.Decision; v != nil && !v.Auto {
			code := f.Bucket + f.Fingerprint
			if byID[f.ID] = v; f.Repo == r[0].Run.Repo && v.Verdict != ledger.Duplicate && v.Beats(byCode[code]) {
				byCode[code] = v
			}
		}
	}
	for _, p := range r {
		for _, f := range p.Findings {
			v := byID[f.ID]
			if other := byCode[p.Name+f.Fingerprint]; v == nil && other != nil && !r.has(other.FindingID) {
				v = other
			}
			f.decide(v)
		}
	}
	return l.Warnings
}

func (f *Finding) decide(v *ledger.Verdict) {
	switch {
	case v == nil:
	case v.Verdict == ledger.NotUseful:
		f.Status = WontFix
	case v.Verdict == ledger.FalsePositive:
		f.Status = FalsePositive
	case f.Status != Reconciled:
		f.Status = Open
	}
}

func (r Record) has(id string) bool {
	return slices.ContainsFunc(r.findings(), func(f *Finding) bool { return f.ID == id })
}
