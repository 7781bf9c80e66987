package probes

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/source"
)

// trace is enough of the flagged code to tell later whether it was changed. It holds nothing of comments.
type trace struct {
	// Hash is of the line's code, or of the whole file's. Its parts go from coarse to fine, and only those present
	// are compared: the code without spaces, with the spaces that count, and a line's depth where indentation counts.
	Hash      string `json:"hash"`
	Copies    int    `json:"copies"`              // lines of the file with that code
	Elsewhere int    `json:"elsewhere,omitempty"` // and of the other reviewed files
	Raw       bool   `json:"raw,omitempty"`       // the file's comments could not be told from its code
}

func hashOf(gist string) string {
	return store.Key(strings.Join(strings.Fields(gist), "")) + "-" + store.Key(gist)
}

func lineHash(p source.Passage) string { return fmt.Sprintf("%s/%d/", hashOf(p.Gist), p.Level) }

func anyDepth(hash string) string {
	hash, _, _ = strings.Cut(hash, "/")
	return hash
}

func copies(t *source.Text, hash string) int {
	lines := map[int]bool{}
	for p := range t.Passages() {
		if hash != "" && strings.HasPrefix(lineHash(p), hash) {
			lines[p.Line] = true
		}
	}
	return len(lines)
}

func traceOf(f review.Finding, reviewed []*source.File) trace {
	t := trace{Raw: f.Text.Err != nil}
	if f.WholeFile != "" {
		t.Hash = hashOf(f.After.Essence())
		return t
	}
	p := f.Text.PassageAt(f.Line)
	if p.Gist == "" {
		return t
	}
	if t.Hash = lineHash(p); f.Side == "-" && copies(f.After, anyDepth(t.Hash)) == 0 { // it may be put back at any depth
		t.Hash = anyDepth(t.Hash)
	}
	t.Copies = copies(f.After, t.Hash)
	for _, other := range reviewed {
		if other.Path != f.Path && f.Side == "+" {
			t.Elsewhere += copies(other.New, anyDepth(t.Hash))
		}
	}
	return t
}

// fixedIn reports whether the file, which is nil if it has gone, no longer has the flagged code: or
// for a removed line, has it again. Renaming the function around a line does not change the line.
func (f *Finding) fixedIn(now *source.Text) bool {
	switch {
	case f.Why != "":
		return !f.isWhole(now)
	case f.Side == "-":
		return copies(now, f.Trace.Hash) > f.Trace.Copies
	case now == nil:
		return true
	}
	return copies(now, f.Trace.Hash) < f.Trace.Copies && !f.isIn(now)
}

func (f *Finding) isWhole(t *source.Text) bool {
	return strings.HasPrefix(hashOf(t.Essence()), f.Trace.Hash)
}

// isIn reports whether the text has the flagged line within the same blocks.
func (f *Finding) isIn(t *source.Text) bool {
	return t.Find(func(signature string) bool { return source.Fingerprint(f.Path, f.Side, signature) == f.Fingerprint }) != 0
}

// Reconcile compares each finding with the repo at dir: fixed ones are reconciled, and one whose fix was
// undone is open again. For a review of commits only commits count. If the repo cannot tell, nothing changes and the error says why.
func (r Record) Reconcile(ctx context.Context, dir string) error {
	live := slices.DeleteFunc(r.findings(), func(f *Finding) bool { return f.Status != Open && f.Status != Reconciled })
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
	if !t.since.Pinned() {
		data, skip = change.ReadWithin(t.since.Root, path)
	} else if data = t.since.Read(t.ctx, path); t.since.File(path) != nil {
		skip = t.since.File(path).Skip
	} else if data == nil { // it is unchanged, so git failed
		skip = change.Unreadable
	}
	text, err := source.Read(path, data)
	if skip != "" || err != nil {
		return nil, false
	}
	t.texts[path] = text
	return text, true
}

// holdsMoved reports whether the flagged code has turned up in another file. Gone says that its own file has gone.
func (t *tree) holdsMoved(f *Finding, gone bool) bool {
	if f.Why != "" && !gone || f.Why == "" && f.Side == "-" {
		return false
	}
	paths, hash, found := slices.Clone(t.reviewed), anyDepth(f.Trace.Hash), 0
	for _, file := range t.since.Files {
		paths = append(paths, file.Path)
	}
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		if path == f.Path || change.IsDoc(path) {
			continue
		}
		switch text, _ := t.read(path); {
		case text == nil:
		case f.Why != "":
			if f.isWhole(text) || f.isIn(text) {
				return true
			}
		case slices.Contains(t.reviewed, path):
			found += copies(text, hash)
		default:
			if n := copies(text, hash); n > 0 {
				before, _ := source.Read(path, t.since.File(path).Base)
				found += max(0, n-copies(before, hash))
			}
		}
	}
	return found > f.Trace.Elsewhere
}
