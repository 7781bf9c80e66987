package turn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
	"unicode/utf8"

	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/base/lines"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
)

// batch is work in one root that no review has finished with.
type batch struct {
	Root   string
	Files  []pendingFile
	Unsure bool // commands ran while there was no snapshot, so some of their edits may be missing
}

type pendingFile struct {
	change.File
	Elsewhere bool   `json:",omitempty"` // committed on a branch that is not checked out, or stashed
	Retried   bool   `json:",omitempty"` // one pass has seen it already
	RawPath   []byte `json:",omitempty"` // in place of a Path that is not UTF-8, which JSON would alter
}

func (b *batch) write(path string) error {
	for i, f := range b.Files {
		if !utf8.ValidString(f.Path) {
			b.Files[i].RawPath = []byte(f.Path)
		}
	}
	return store.WriteJSON(path, b)
}

func (s *Session) batches() (paths []string) {
	entries, _ := os.ReadDir(s.Path("pending"))
	for _, e := range entries {
		if filepath.Ext(e.Name()) == ".json" {
			paths = append(paths, s.Path("pending", e.Name()))
		}
	}
	return paths
}

// saveBatch stores a batch after the others.
func (s *Session) saveBatch(b *batch) error {
	if len(b.Files) == 0 && !b.Unsure {
		return nil
	}
	size := 0
	slices.SortStableFunc(b.Files, func(x, y pendingFile) int { return len(x.Base) + len(x.Head) - len(y.Base) - len(y.Head) })
	room := maxSnapshot
	for i, f := range b.Files {
		before := size
		size += (len(f.Base) + len(f.Head)) * 4 / 3 // as base64
		if before < smallWrite && size >= smallWrite {
			room = min(room, int(maxStore-store.Size(store.Path("turns"))))
		}
		if size >= smallWrite && size > room {
			b.Files[i].File = change.File{Path: f.Path, Skip: change.NoBaseline, HandWritten: f.HandWritten}
		}
	}
	return b.write(s.Path("pending", fmt.Sprintf("%020d.json", time.Now().UnixNano())))
}

// HasPending reports whether any work awaits review.
func (s *Session) HasPending() bool { return len(s.batches()) > 0 }

// Work is the pending work in one root, joined into one change.
type Work struct {
	Change *change.Change
	Unsure bool     // the start of the turn was not recorded, so some shell edits may be missing
	Others []string // other roots with pending work

	joined batch
	paths  []string
}

// LockReview waits for any review of this session to end, and keeps others out until release is called.
func (s *Session) LockReview(ctx context.Context, wait time.Duration) (release func(), err error) {
	return store.Lock(ctx, s.Path("review.lock"), wait)
}

// Pending returns the oldest root's work, or nil. It stays pending until Done. A batch that cannot
// be read is dropped and reported, once, in the error.
func (s *Session) Pending(ctx context.Context) (w *Work, lost error) {
	files := map[string]pendingFile{}
	for _, path := range s.batches() {
		var b batch
		if err := store.ReadJSON(path, &b); err != nil || b.Root == "" {
			lost = errors.Join(errors.New("the record of some earlier work was damaged"), os.Remove(path))
			continue
		}
		if w == nil {
			w = &Work{Change: &change.Change{Root: b.Root, Origin: change.Turn, Base: "start of the turn", Target: "this turn"}}
		}
		if b.Root != w.Change.Root {
			w.Others = append(w.Others, b.Root)
			continue
		}
		w.paths = append(w.paths, path)
		w.Unsure = w.Unsure || b.Unsure
		for _, f := range b.Files {
			f.Path = cmp.Or(string(f.RawPath), f.Path)
			if earlier, ok := files[f.Path]; ok {
				f = join(earlier, f)
			}
			files[f.Path] = f
		}
	}
	if w == nil {
		return nil, lost
	}
	c := w.Change
	for _, f := range files {
		if f.Skip == "" && !f.Elsewhere { // the reviewers read the tree as it is now
			head, skip := change.ReadWithin(c.Root, f.Path)
			f = join(f, pendingFile{File: change.File{Path: f.Path, Base: head, Head: head, Skip: skip}, Retried: f.Retried})
		}
		if f.Skip == "" && lines.Same(f.Base, f.Head) {
			f.Skip = f.Partly
		}
		if f.Skip != "" || !lines.Same(f.Base, f.Head) {
			c.Files = append(c.Files, f.File)
			w.joined.Files = append(w.joined.Files, f)
		}
	}
	c.Sort()
	if git.IsTop(c.Root) {
		c.HeadSHA = git.Repo{Dir: c.Root}.Commit(ctx, "HEAD")
		c.BaseSHA = c.HeadSHA
	}
	return w, lost
}

// join is two changes to one file as one, leaving out whatever happened to it between them.
func join(earlier, later pendingFile) pendingFile {
	// Lines of an unknown author do not keep the agent's own from their review.
	switch {
	case later.Skip == change.UnknownAuthor && earlier.Skip == "":
		earlier.Partly = later.Skip
		return earlier
	case earlier.Skip == change.UnknownAuthor && later.Skip == "":
		later.Partly = earlier.Skip
		return later
	}
	later.Partly = cmp.Or(later.Partly, earlier.Partly)
	later.HandWritten = later.HandWritten || earlier.HandWritten
	later.Skip = cmp.Or(later.Skip, earlier.Skip)
	if later.Skip != "" {
		return pendingFile{File: change.File{Path: later.Path, Skip: later.Skip, HandWritten: later.HandWritten, Traces: slices.Concat(earlier.Traces, later.Traces)}}
	}
	later.Base = lines.Apply(later.Base, earlier.Head, earlier.Base)
	return later
}

// Done drops the work. What was saved after Pending read it stays.
func (w *Work) Done() error {
	var errs []error
	for _, path := range w.paths {
		errs = append(errs, os.Remove(path))
	}
	return errors.Join(errs...)
}

// Carry keeps the work for the next review, as one batch in the place of its oldest. After a partial
// review, it drops the files that were in a partial review before. It reports whether any is kept.
func (w *Work) Carry(partial bool) (kept bool, err error) {
	w.joined.Root = w.Change.Root
	if partial {
		w.joined.Files = slices.DeleteFunc(w.joined.Files, func(f pendingFile) bool { return f.Retried })
		for i := range w.joined.Files {
			w.joined.Files[i].Retried = true
		}
	}
	kept = len(w.joined.Files) > 0
	if kept {
		if err := w.joined.write(w.paths[0]); err != nil {
			return true, err
		}
		w.paths = w.paths[1:]
	}
	return kept, w.Done()
}
