package turn

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
)

const (
	maxStore    = 200 << 20 // for all sessions, leaving room under 256 MB for the small writes between two measures
	maxSnapshot = 48 << 20
	maxWalk     = 20_000 // entries of a folder outside git
	maxTrees    = 64
	smallWrite  = 128 << 10
	stashRef    = "refs/stash"
)

// hasRoom reports whether n more bytes fit in the store. Measuring it is slow, so small writes do
// that only about once in smallWrite bytes, unless the last measure found it full.
func hasRoom(n int) bool {
	mark := store.Path("turns.full")
	if _, roomy := os.Stat(mark); n == 0 || roomy != nil && n < rand.IntN(smallWrite) {
		return true
	}
	size := store.Size(store.Path("turns"))
	if size < maxStore-smallWrite {
		_ = os.Remove(mark)
	} else {
		_ = store.Write(mark, nil)
	}
	return size+int64(n) < maxStore
}

// snapshot is how the project stood at one moment: the commits, and copies of what git cannot give back.
type snapshot struct {
	Taken time.Time
	Trees []*tree
	size  int
}

// tree is one repository, or the part of a plain folder that is in none.
type tree struct {
	Dir     string
	Git     bool
	Head    string
	Stash   string
	Log     []git.Move       // the newest moves of HEAD, to find this moment in the reflog later
	Partial bool             // a plain folder too large to list
	Files   map[string]entry `json:"-"` // in git, the files that differ from Head; otherwise all
}

type entry struct {
	Size, Time int64 // zero if the file is absent
	Kept       bool
	Data       []byte   `json:"-"`
	Traces     []uint32 // of a secret, which is never copied
}

func stamp(abs string) entry {
	info, err := os.Lstat(abs)
	if err != nil || info.IsDir() {
		return entry{}
	}
	return entry{Size: info.Size(), Time: info.ModTime().UnixNano()}
}

// changedAt is when a file was last written. A removal shows on the nearest folder that is left.
func changedAt(abs string) time.Time {
	for ; abs != filepath.Dir(abs); abs = filepath.Dir(abs) {
		if info, err := os.Lstat(abs); err == nil {
			return info.ModTime()
		}
	}
	return time.Time{}
}

func (e entry) version() Version {
	if e.Kept {
		return Version{true, e.Data}
	}
	return Version{Known: e.Time == 0}
}

func (s *snapshot) tree(dir string) *tree {
	if i := slices.IndexFunc(s.Trees, func(t *tree) bool { return t.Dir == dir }); i >= 0 {
		return s.Trees[i]
	}
	return nil
}

func take(ctx context.Context, root string) (*snapshot, error) {
	s := &snapshot{Taken: time.Now()}
	return s, s.add(ctx, root)
}

// add records dir and the repositories nested in it.
func (s *snapshot) add(ctx context.Context, dir string) error {
	t := &tree{Dir: dir, Git: git.IsTop(dir), Files: map[string]entry{}}
	list := t.listFolder
	if t.Git {
		list = t.listRepo
	}
	paths, nested, err := list(ctx)
	if err != nil {
		return err
	}
	s.Trees = append(s.Trees, t)
	s.copy(t, paths)
	for _, p := range nested {
		// A linked work tree is someone else's desk until the agent is seen to work there.
		if inner := filepath.Join(dir, p); len(s.Trees) < maxTrees && !change.IsGenerated(p+"/x") && (!t.Git || !isLinked(inner)) {
			_ = s.add(ctx, inner) // a broken neighbour must not stop the review; an edit in it will bring its error up
		}
	}
	return ctx.Err()
}

// copy keeps the smallest files first, so that a few large ones cannot crowd the source out.
func (s *snapshot) copy(t *tree, paths []string) {
	ours := change.Real(store.Path())
	paths = slices.DeleteFunc(paths, func(p string) bool {
		_, isOurs := change.Within(ours, filepath.Join(t.Dir, p))
		return isOurs || change.IsGenerated(p)
	})
	for _, p := range paths {
		t.Files[p] = stamp(filepath.Join(t.Dir, p))
	}
	slices.SortFunc(paths, func(a, b string) int { return int(t.Files[a].Size - t.Files[b].Size) })
	for _, p := range paths {
		e := t.Files[p]
		if change.IsSecret(p) {
			data, _ := change.ReadWithin(t.Dir, p)
			e.Traces = change.Traces(data)
			t.Files[p] = e
		}
		if !change.Reviewable(p) || s.size+int(e.Size) > maxSnapshot {
			continue
		}
		if data, _ := change.ReadWithin(t.Dir, p); data != nil && !change.IsBinary(data) {
			e.Kept, e.Data = true, data
			t.Files[p], s.size = e, s.size+len(data)
		}
	}
}

func (t *tree) listRepo(ctx context.Context) (paths, nested []string, err error) {
	repo := git.Repo{Dir: t.Dir}
	t.Log = repo.Reflog(ctx, 2)
	status, err := repo.Status(ctx)
	if t.Head = status.Head; status.Stashed {
		t.Stash = repo.Commit(ctx, stashRef)
	}
	return status.Dirty, status.Nested, err
}

// listFolder goes breadth first, so that in a folder too large to list it is the deepest files that are left out.
func (t *tree) listFolder(ctx context.Context) (paths, nested []string, err error) {
	seen := 0
	for queue := []string{"."}; len(queue) > 0; queue = queue[1:] {
		if t.Partial = seen > maxWalk; t.Partial || ctx.Err() != nil {
			break
		}
		entries, err := os.ReadDir(filepath.Join(t.Dir, queue[0]))
		if err != nil && queue[0] == "." {
			return nil, nil, err
		}
		seen += len(entries)
		for _, e := range entries {
			switch p := filepath.ToSlash(filepath.Join(queue[0], e.Name())); {
			case !e.IsDir():
				paths = append(paths, p)
			case git.IsTop(filepath.Join(t.Dir, p)):
				nested = append(nested, p)
			case !change.IsGenerated(p+"/x") && !slices.Contains(unlisted, e.Name()):
				queue = append(queue, p)
			}
		}
	}
	return paths, nested, ctx.Err()
}

// unlisted are folders that change by themselves, and that outside git no ignore file hides.
var unlisted = []string{".git", ".hg", ".svn", ".jj", ".cache", ".claude", ".local", ".npm", ".idea"}

// save writes the snapshot. If the store is full the copies are left out, and a file that then changes is named as a gap.
func (s *snapshot) save(ctx context.Context, path string) error {
	if s.size >= smallWrite {
		unlock, err := store.Lock(ctx, store.Path("turns.lock"), lockWait)
		if err != nil {
			return err
		}
		defer unlock()
		sweep()
	}
	if !hasRoom(s.size) {
		s.dropCopies()
	}
	head := stored{Snapshot: s, Files: make([][]storedFile, len(s.Trees))}
	parts := [][]byte{nil, {'\n'}}
	for i, t := range s.Trees {
		for p, e := range t.Files {
			head.Files[i], parts = append(head.Files[i], storedFile{[]byte(p), len(e.Data), e}), append(parts, e.Data)
		}
	}
	var err error
	if parts[0], err = json.Marshal(head); err != nil {
		return err
	}
	return store.Write(path, bytes.Join(parts, nil))
}

// stored is the first line of a snapshot's file. The copies follow it, in the same order.
type stored struct {
	Snapshot *snapshot
	Files    [][]storedFile // by tree
}

type storedFile struct {
	Path   []byte // which need not be UTF-8
	Length int
	Entry  entry
}

func (s *snapshot) dropCopies() {
	for _, t := range s.Trees {
		for p, e := range t.Files {
			t.Files[p] = entry{Size: e.Size, Time: e.Time}
		}
	}
}

func loadSnapshot(path string) (*snapshot, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var head stored
	line, copies, _ := bytes.Cut(data, []byte{'\n'})
	damaged := errors.New("the snapshot is damaged")
	if json.Unmarshal(line, &head) != nil || head.Snapshot == nil || len(head.Files) != len(head.Snapshot.Trees) {
		return nil, damaged
	}
	for i, t := range head.Snapshot.Trees {
		t.Files = make(map[string]entry, len(head.Files[i]))
		for _, f := range head.Files[i] {
			if f.Length < 0 || f.Length > len(copies) {
				return nil, damaged
			}
			f.Entry.Data, copies = copies[:f.Length:f.Length], copies[f.Length:]
			t.Files[string(f.Path)] = f.Entry
		}
	}
	return head.Snapshot, nil
}

// rewind guesses, from file times and the reflog, how a tree stood at a moment when it was not recorded.
func (t *tree) rewind(ctx context.Context, to time.Time) *tree {
	old := *t
	old.Files, old.Partial = map[string]entry{}, !t.Git
	for p, e := range t.Files {
		if changedAt(filepath.Join(t.Dir, p)).Before(to.Add(-clockTick)) {
			old.Files[p] = e
		}
	}
	if len(t.Log) > 0 {
		log := git.Repo{Dir: t.Dir}.Reflog(ctx, maxMoves)
		old.Head, old.Log = "", nil
		// The reflog counts whole seconds. A move in the second the turn began is taken to be before it.
		if i := slices.IndexFunc(log, func(m git.Move) bool { return m.Time <= to.Unix() }); i >= 0 {
			old.Head, old.Log = log[i].To, log[i:min(i+2, len(log))]
		}
	}
	return &old
}
