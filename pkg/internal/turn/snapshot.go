package turn

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
)

const (
	maxSnapshot = 48 << 20
	maxWalk     = 20_000 // entries of a folder outside git
	maxTrees    = 64
	stashRef    = "refs/stash"
)

// snapshot is how the project stood at one moment: the commits, and copies of what git cannot give back.
type snapshot struct {
	Taken   time.Time
	Trees   []*tree
	Command string `json:",omitempty"` // the id of the command that left things so, if it was taken for that

	copySince time.Time // files that are older are not copied
	size      int
}

// tree is one repository, or the part of a plain folder that is in none.
type tree struct {
	Dir     string
	Git     bool
	Head    string
	Stash   string
	Log     []git.Move       // the newest moves of HEAD, to find this moment in the reflog later
	Merging bool             `json:",omitempty"` // a merge, pick or rebase was unfinished
	Partial bool             // a plain folder too large to list
	Files   map[string]entry `json:"-"` // in git, the files that differ from Head; otherwise all

	// unstamped are more such files: assets, and those in dependency or build folders. There can be
	// so many that a prompt does not look at them, and their times alone say whether they changed.
	unstamped []string
	onDisk    func(name string) bool
	unlisted  []string // if Partial, the top folders that were not listed in full

	// What git status does not look at. It takes another git to find, so only the note after a command has it.
	Unwatched []string `json:",omitempty"` // files that have been written since the turn began
	Embedded  []string `json:",omitempty"` // repositories
}

// has is change.OnDisk for the tree, with one memory for all callers.
func (t *tree) has() func(name string) bool {
	if t.onDisk == nil {
		t.onDisk = change.OnDisk(t.Dir)
	}
	return t.onDisk
}

func (t *tree) isUnstamped(p string) bool {
	return change.IsAsset(p) || change.GeneratedTop(p, t.has()) != ""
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

// clockTick is how far a file's time can trail the clock.
const clockTick = 10 * time.Millisecond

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

func takeSnapshot(ctx context.Context, root string, copySince time.Time) (*snapshot, error) {
	s := &snapshot{Taken: time.Now(), copySince: copySince}
	return s, s.add(ctx, root)
}

// include adds the repository around dir, and returns its tree. Outside any, or in the one around the root, that is the root's.
func (s *snapshot) include(ctx context.Context, dir string) (*tree, error) {
	root := s.Trees[0]
	top, ok := git.Top(dir)
	if _, around := change.Within(top, root.Dir); !ok || around && !isLinked(root.Dir) {
		return root, nil
	}
	if s.tree(top) == nil {
		if err := s.add(ctx, top); err != nil {
			return nil, err
		}
	}
	return s.tree(top), nil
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
	s.copyFiles(t, paths)
	for _, p := range nested {
		// A linked work tree is taken to be someone else's until the agent is seen to work there.
		if inner := filepath.Join(dir, p); len(s.Trees) < maxTrees && s.tree(inner) == nil && change.GeneratedTop(p+"/x", t.has()) == "" && (!t.Git || !isLinked(inner)) {
			_ = s.add(ctx, inner) // a broken nested repository must not stop the review; an edit in it will bring its error up
		}
	}
	return ctx.Err()
}

// copyFiles keeps the smallest files first, so that a few large ones cannot crowd the source out.
func (s *snapshot) copyFiles(t *tree, listed []string) {
	ours, holdsOurs := change.Within(t.Dir, change.Real(store.Path()))
	var paths []string
	for _, p := range listed {
		switch {
		case holdsOurs && strings.HasPrefix(p, ours+"/"):
		case t.isUnstamped(p):
			t.unstamped = append(t.unstamped, p)
		default:
			paths = append(paths, p)
		}
	}
	for _, p := range paths {
		t.Files[p] = stamp(filepath.Join(t.Dir, p))
	}
	slices.SortFunc(paths, func(a, b string) int { return int(t.Files[a].Size - t.Files[b].Size) })
	for _, p := range paths {
		e := t.Files[p]
		if time.Unix(0, e.Time).Before(s.copySince) {
			continue
		}
		if access.IsSecret(p) {
			data, _ := change.ReadWithin(t.Dir, p)
			e.Traces = access.Traces(data)
			t.Files[p] = e
		}
		if !access.Reviewable(p) || change.Generated(p, t.has()) != "" || s.size+int(e.Size) > maxSnapshot {
			continue
		}
		if data, _ := change.ReadWithin(t.Dir, p); data != nil && !change.IsBinary(data) {
			e.Kept, e.Data = true, data
			t.Files[p] = e
			s.size += len(data)
		}
	}
}

func (t *tree) listRepo(ctx context.Context) (paths, nested []string, err error) {
	repo := git.Repo{Dir: t.Dir}
	t.Log = repo.Reflog(ctx, 2)
	status, err := repo.Status(ctx)
	t.Head = status.Head
	t.Merging = slices.ContainsFunc(unfinished, func(name string) bool { return exists(filepath.Join(repo.GitDir(), name)) })
	if status.Stashed {
		t.Stash = repo.Commit(ctx, stashRef)
	}
	return status.Dirty, status.Nested, err
}

// listFolder goes breadth first, so that in a folder too large to list it is the deepest files that are left out.
func (t *tree) listFolder(ctx context.Context) (paths, nested []string, err error) {
	seen := 0
	for queue := []string{"."}; len(queue) > 0; queue = queue[1:] {
		t.Partial = seen > maxWalk
		if t.Partial || ctx.Err() != nil {
			for _, dir := range queue {
				top, _, _ := strings.Cut(dir, "/")
				t.unlisted = append(t.unlisted, top+"/")
			}
			slices.Sort(t.unlisted)
			t.unlisted = slices.Compact(t.unlisted)
			break
		}
		entries, err := os.ReadDir(filepath.Join(t.Dir, queue[0]))
		if err != nil && queue[0] == "." {
			return nil, nil, err
		}
		seen += len(entries)
		for _, e := range entries {
			switch p := filepath.ToSlash(filepath.Join(queue[0], e.Name())); {
			case e.Name() == ".claude" && !git.IsTop(filepath.Join(t.Dir, p)): // beside these it holds the host's own records
				queue = append(queue, p+"/agents", p+"/commands", p+"/hooks", p+"/rules", p+"/skills")
			case slices.Contains(selfChanging, e.Name()) && !git.IsTop(filepath.Join(t.Dir, p)):
			case !e.IsDir():
				paths = append(paths, p)
			case git.IsTop(filepath.Join(t.Dir, p)):
				nested = append(nested, p)
			case change.GeneratedTop(p+"/", t.has()) != "":
				paths = append(paths, p+"/") // it stands for all in it
			case !git.IsStore(filepath.Join(t.Dir, p)):
				queue = append(queue, p)
			}
		}
	}
	return paths, nested, ctx.Err()
}

// selfChanging are folders that change by themselves, and that outside git no ignore file hides.
var selfChanging = []string{".git", ".hg", ".svn", ".jj", ".cache", ".local", ".npm", ".idea"}

// guessAt guesses, from file times and the reflog, how a tree stood at a moment when it was not recorded.
func (t *tree) guessAt(ctx context.Context, to time.Time) *tree {
	old := *t
	old.Files, old.Partial = map[string]entry{}, !t.Git
	for p, e := range t.Files {
		if changedAt(filepath.Join(t.Dir, p)).Before(to.Add(-clockTick)) {
			old.Files[p] = e
		}
	}
	if len(t.Log) > 0 {
		repo := git.Repo{Dir: t.Dir}
		log := repo.Reflog(ctx, maxMoves)
		old.Head, old.Log = "", nil
		if i := slices.IndexFunc(log, func(m git.Move) bool { return m.Time <= to.Unix() && !madeSince(repo, m.To, m.Time, to) }); i >= 0 {
			old.Head, old.Log = log[i].To, log[i:min(i+2, len(log))]
		}
	}
	return &old
}
