package probes

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/source"
)

// trace is enough of the flagged code to tell later whether it was changed. It holds nothing of comments.
type trace struct {
	Hash      source.Digest `json:"hash"`                // of the line's code, or of the whole file's
	Copies    int           `json:"copies"`              // lines of the file with that code
	Elsewhere int           `json:"elsewhere,omitempty"` // and of the other reviewed files
	Raw       bool          `json:"raw,omitempty"`       // the file's comments could not be told from its code
}

func traceOf(f review.Finding, reviewed []*source.File) trace {
	t := trace{Raw: f.Text.Err != nil}
	if f.WholeFile != "" {
		t.Hash = f.After.Whole().Digest().AnyLevel()
		return t
	}
	anchor := f.Text.Anchor(f.Line)
	if anchor.Empty() {
		return t
	}
	t.Hash = anchor.Digest()
	if f.Side == "-" && f.After.Count(t.Hash.AnyLevel().Matches) == 0 { // it may be put back at any level
		t.Hash = t.Hash.AnyLevel()
	}
	t.Copies = f.After.Count(t.Hash.Matches)
	for _, other := range reviewed {
		if other.Path != f.Path && f.Side == "+" {
			t.Elsewhere += other.New.Count(t.Hash.AnyLevel().Matches)
		}
	}
	return t
}

// fixedIn reports whether the file, which is nil if it has gone, no longer has the flagged code: or
// for a removed line, has it again. Renaming the function around a line does not change the line.
func (f *Entry) fixedIn(now *source.Text) bool {
	switch {
	case f.Why != "" && f.Trace.Raw && !f.Trace.Hash.Exact(): // the first release hashed such a file without what it took for comments
		return now == nil
	case f.Why != "":
		return !f.isWhole(now)
	case f.Side == "-":
		return now.Count(f.Trace.Hash.Matches) > f.Trace.Copies
	case now == nil:
		return true
	}
	return now.Count(f.Trace.Hash.Matches) < f.Trace.Copies && !f.isIn(now)
}

func (f *Entry) isWhole(t *source.Text) bool {
	return f.Trace.Hash.Matches(t.Whole())
}

// isIn reports whether the text has the flagged line within the same blocks.
func (f *Entry) isIn(t *source.Text) bool {
	return t.Find(source.Stored{Path: f.Path, Side: f.Side, Fingerprint: f.Fingerprint}) != 0
}

// Reconcile compares each finding with the repo at dir: fixed ones are reconciled, and one whose fix was
// undone is open again. For a review of commits only commits count. If the repo cannot tell, nothing changes and the error says why.
func (r Record) Reconcile(ctx context.Context, dir string) error {
	live := slices.DeleteFunc(r.findings(), func(f *Entry) bool { return f.Status != Open && f.Status != Reconciled })
	if len(live) == 0 {
		return nil
	}
	since, err := changeSince(ctx, dir, r[0].Run)
	if err != nil {
		return fmt.Errorf("fixes were not looked for: %w", err)
	}
	now := &tree{ctx: ctx, since: since, reviewed: r[0].Run.Files, texts: map[string]*source.Text{}}
	for _, f := range live {
		text, ok := now.read(f.Path)
		f.Status = Open // also if it cannot be compared, which is no fix
		if ok && (text == nil || (text.Err != nil) == f.Trace.Raw) && f.fixedIn(text) && !now.holdsMoved(f, text == nil) {
			f.Status = Reconciled
		}
	}
	return nil
}

func changeSince(ctx context.Context, dir string, run Run) (*change.Change, error) {
	repo, err := change.Open(dir)
	head := run.HeadSHA
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s is not a git repository; name it with --repo", dir)
	case strings.Trim(head, "0") == "":
		return change.Against(ctx, repo, "HEAD")
	case repo.MergeBase(ctx, head, repo.Commit(ctx, "HEAD")) != head:
		return nil, fmt.Errorf("the checkout does not descend from the reviewed commit %.12s; check out its branch, or run the probes again", head)
	case run.WorkTree:
		return change.Against(ctx, repo, head)
	}
	return change.Range(ctx, repo, head+"..HEAD")
}

// tree is the code as it is now.
type tree struct {
	ctx      context.Context
	since    *change.Change // from the reviewed commit
	reviewed []string
	texts    map[string]*source.Text
}

// read returns nil for a file that has gone, and false for one that cannot be read.
func (t *tree) read(path string) (*source.Text, bool) {
	if text, known := t.texts[path]; known {
		return text, true
	}
	var data []byte
	var skip change.Skip
	if t.since.Pinned() {
		data = t.since.Read(t.ctx, path)
		if changed := t.since.File(path); changed != nil {
			skip = changed.Skip
		} else if data == nil { // it is unchanged, so git failed
			skip = change.Unreadable
		}
	} else {
		data, skip = change.ReadWithin(t.since.Root, path)
	}
	text, err := source.Read(path, data)
	if skip != "" || err != nil {
		return nil, false
	}
	t.texts[path] = text
	return text, true
}

// holdsMoved reports whether the flagged code has turned up in another file. Gone says that its own file has gone.
func (t *tree) holdsMoved(f *Entry, gone bool) bool {
	if f.Why != "" && !gone || f.Why == "" && f.Side == "-" {
		return false
	}
	paths, flagged, found := slices.Clone(t.reviewed), f.Trace.Hash.AnyLevel().Matches, 0
	for _, file := range t.since.Files {
		paths = append(paths, file.Path)
	}
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		if path == f.Path || change.IsDoc(path, nil) {
			continue
		}
		switch text, _ := t.read(path); {
		case text == nil:
		case f.Why != "":
			if f.isWhole(text) || f.isIn(text) {
				return true
			}
		case slices.Contains(t.reviewed, path):
			found += text.Count(flagged)
		default:
			if n := text.Count(flagged); n > 0 {
				before, _ := source.Read(path, t.since.File(path).Base)
				found += max(0, n-before.Count(flagged))
			}
		}
	}
	return found > f.Trace.Elsewhere
}
