package turn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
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
	origin
	Root   string
	Files  []pendingFile
	Unsure bool // commands ran while there was no snapshot, so some of their edits may be missing
	Told   bool `json:",omitempty"` // the user has been told that it is carried
}

type pendingFile struct {
	change.File
	Elsewhere bool   `json:",omitempty"` // committed on a branch that is not checked out, or stashed
	Carried   bool   `json:",omitempty"` // a Stop has left it for a later review
	Tries     int    `json:",omitempty"` // the reviews that got no further with it
	Written   int64  `json:",omitempty"` // the file's time when it was collected, which a rename keeps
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
	s.setOrigin(b)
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
	return b.write(s.Path("pending", batchName(time.Now())))
}

// batchName sorts by time.
func batchName(t time.Time) string { return fmt.Sprintf("%020d.json", t.UnixNano()) }

// HasPending reports whether any work awaits review.
func (s *Session) HasPending() bool { return len(s.batches()) > 0 }

// markEarlier notes that the work now pending is from before the user's latest turn.
func (s *Session) markEarlier() error {
	if !s.HasPending() {
		return nil
	}
	return store.Write(s.Path("earlier"), []byte(batchName(time.Now())))
}

// Work is the pending work in one root.
type Work struct {
	Change *change.Change // all of it
	Latest *change.Change // the part from the user's latest turn that no Stop has dealt with
	Unsure bool           // the start of the turn was not recorded, so some shell edits may be missing
	Told   bool           // the user knows that all of it is carried

	origin  origin
	files   map[string]pendingFile
	earlier map[string]bool // the files that have a part outside Latest
	paths   []string
}

// LockReview waits for any review of this session to end, and keeps others out until release is called.
func (s *Session) LockReview(ctx context.Context, wait time.Duration) (release func(), err error) {
	return store.Lock(ctx, s.Path("review.lock"), wait)
}

// Pending returns each root's work, oldest first. It stays pending until Keep or Done. A batch that cannot
// be read is dropped and reported, once, in the error.
func (s *Session) Pending(ctx context.Context) (all []*Work, lost error) {
	var roots []string
	byRoot := map[string][]storedBatch{}
	boundary, _ := os.ReadFile(s.Path("earlier"))
	for _, path := range s.batches() {
		b := storedBatch{path: path, earlier: filepath.Base(path) < string(boundary)}
		if err := store.ReadJSON(path, &b.batch); err != nil || b.Root == "" {
			lost = errors.Join(errors.New("the record of some earlier work was damaged"), os.Remove(path))
			continue
		}
		if byRoot[b.Root] == nil {
			roots = append(roots, b.Root)
		}
		byRoot[b.Root] = append(byRoot[b.Root], b)
	}
	for _, root := range roots {
		all = append(all, newWork(ctx, root, byRoot[root]))
	}
	return all, lost
}

// storedBatch is a batch as Pending found it.
type storedBatch struct {
	batch
	path    string
	earlier bool // it is from before the user's latest turn
}

func newWork(ctx context.Context, root string, batches []storedBatch) *Work {
	w := &Work{Told: true, earlier: map[string]bool{}}
	var latest []storedBatch
	for _, b := range batches {
		w.paths = append(w.paths, b.path)
		w.origin.add(b.origin)
		w.Unsure, w.Told = w.Unsure || b.Unsure, w.Told && b.Told
		if !b.earlier && !b.Told {
			latest = append(latest, b)
			continue
		}
		for _, f := range b.Files {
			w.earlier[f.name()] = true
		}
	}
	head := ""
	if git.IsTop(root) {
		head = git.Repo{Dir: root}.Commit(ctx, "HEAD")
	}
	w.Change, w.files = joinBatches(ctx, root, head, batches)
	w.Latest = w.Change
	if len(latest) < len(batches) {
		w.Latest, _ = joinBatches(ctx, root, head, latest)
	}
	return w
}

func (f pendingFile) name() string { return cmp.Or(string(f.RawPath), f.Path) }

// joinBatches is the batches as one change that ends at the tree as it is now, which is what the reviewers read.
func joinBatches(ctx context.Context, root, head string, batches []storedBatch) (*change.Change, map[string]pendingFile) {
	c := &change.Change{Root: root, Origin: change.Turn, Base: "start of the turn", Target: "this turn", BaseSHA: head, HeadSHA: head}
	files := map[string]pendingFile{}
	for _, b := range batches {
		for _, f := range b.Files {
			f.Path = f.name()
			if earlier, ok := files[f.Path]; ok {
				f = join(earlier, f)
			}
			files[f.Path] = f
		}
	}
	followDisplaced(ctx, root, files)
	for path, f := range files {
		if f.Skip == "" && !f.Elsewhere {
			now, skip := change.ReadWithin(root, path)
			f = join(f, pendingFile{File: change.File{Path: path, Base: now, Head: now, Skip: skip}})
		}
		if f.Skip == "" && lines.Same(f.Base, f.Head) {
			f.Skip = f.Partly
		}
		if f.Skip == "" && lines.Same(f.Base, f.Head) {
			delete(files, path)
			continue
		}
		files[path], c.Files = f, append(c.Files, f.File)
	}
	c.Sort()
	return c, files
}

// join is two changes to one file as one, leaving out whatever happened to it between them.
func join(earlier, later pendingFile) pendingFile {
	later.Carried, later.Tries = later.Carried || earlier.Carried, max(later.Tries, earlier.Tries)
	// Lines of an unknown author do not keep the agent's own from their review.
	switch {
	case later.Skip == change.UnknownAuthor && earlier.Skip == "":
		earlier.Partly = later.Skip
		return earlier
	case earlier.Skip == change.UnknownAuthor && later.Skip == "":
		later.Partly = earlier.Skip
		return later
	}
	later.Written = cmp.Or(later.Written, earlier.Written)
	later.Partly = cmp.Or(later.Partly, earlier.Partly)
	later.HandWritten = later.HandWritten || earlier.HandWritten
	later.Skip = cmp.Or(later.Skip, earlier.Skip)
	if later.Skip != "" {
		later.Base, later.Head, later.Traces = nil, nil, slices.Concat(earlier.Traces, later.Traces)
		return later
	}
	later.Base = lines.Apply(later.Base, earlier.Head, earlier.Base)
	return later
}

// Earlier reports whether a file has a part that Latest lacks.
func (w *Work) Earlier(path string) bool { return w.earlier[path] }

// Carried reports whether an earlier Stop left the file for a later review.
func (w *Work) Carried(path string) bool { return w.files[path].Carried }

// Tries is how many reviews got no further with the file.
func (w *Work) Tries(path string) int { return w.files[path].Tries }

// Elsewhere reports whether the file's change is not in the work tree, but on another branch or in the stash.
func (w *Work) Elsewhere(path string) bool { return w.files[path].Elsewhere }

// Done drops the work. What was saved after Pending read it stays.
func (w *Work) Done() error {
	var errs []error
	for _, path := range w.paths {
		errs = append(errs, os.Remove(path))
	}
	return errors.Join(errs...)
}

// Keep leaves some files pending, each with its count of tries, as one batch in the place of the oldest. It drops the rest.
func (w *Work) Keep(tries map[string]int) error {
	kept := batch{origin: w.origin, Root: w.Change.Root, Told: true}
	for _, path := range slices.Sorted(maps.Keys(tries)) {
		if f, ok := w.files[path]; ok {
			f.Carried, f.Tries = true, tries[path]
			kept.Files = append(kept.Files, f)
		}
	}
	if len(kept.Files) > 0 {
		if err := kept.write(w.paths[0]); err != nil {
			return err
		}
		w.paths = w.paths[1:]
	}
	return w.Done()
}
