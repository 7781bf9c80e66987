package turn

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"blind-review/pkg/internal/base/git"
)

const maxMoves = 1000

// step is a difference between two commits, to be made in a file's content.
type step struct {
	from, to string
	own      bool // it takes back one of the agent's commits
	left     bool // and that commit is no longer in the work tree: it is stashed, or on another branch
	maybe    bool // git does not record whether the work tree went through it, so it is made only where it explains a difference
}

// history says how to get from the present HEAD to what the tree would hold had the agent written
// nothing: take back its commits, and keep whatever came with a pull, merge, rebase or switch.
type history struct {
	steps    []step
	paths    []string // what the agent's commits touched
	setAside bool     // uncommitted work from before the turn may have been stashed or left on another branch
}

func readHistory(ctx context.Context, old, now *tree, since time.Time, runs []run) (*history, error) {
	repo := git.Repo{Dir: now.Dir}
	h := &history{setAside: old.Stash != now.Stash}
	h.unfinished(ctx, repo, now.Head)

	switched := false
	moves := movesSince(ctx, repo, old, now, since)
	for i, m := range moves {
		before := old.Head
		if i+1 < len(moves) {
			before = moves[i+1].To
		}
		if before == m.To {
			continue
		}
		switch action, _, _ := strings.Cut(m.Action, ":"); {
		case action == "checkout":
			switched, h.setAside = true, true
		case strings.HasPrefix(action, "merge ") && slices.ContainsFunc(runs, func(r run) bool { return r.Aside }):
			if err := h.mergedOwn(ctx, repo, before, m.To, since); err != nil {
				return nil, err
			}
		case action == "reset":
			h.steps, h.setAside = append(h.steps, step{from: m.To, to: before, maybe: true}), true
		case strings.HasPrefix(action, "commit") || action == "revert" || strings.HasSuffix(action, "(continue)") ||
			action == "" && before != "" && repo.Commit(ctx, m.To+"^") == before: // made with plumbing
			left := switched && repo.MergeBase(ctx, m.To, now.Head) != m.To
			if err := h.takeBack(ctx, repo, step{from: m.To, to: before, own: true, left: left}); err != nil {
				return nil, err
			}
			// Of a commit that ends a conflict, only the resolution is the agent's.
			if action == "commit (merge)" {
				h.merged(ctx, repo, before, repo.Commit(ctx, m.To+"^2"))
			} else if strings.HasSuffix(action, "(continue)") {
				h.merged(ctx, repo, before, old.Head)
			}
		}
	}
	h.brought(ctx, repo, old, now, runs)
	return h, cmp.Or(h.stashed(ctx, repo, old, now, since), ctx.Err())
}

func (h *history) takeBack(ctx context.Context, repo git.Repo, s step) error {
	changed, err := repo.Changed(ctx, s.to, s.from)
	for _, e := range changed {
		h.paths = append(h.paths, e.Path)
	}
	h.steps = append(h.steps, s)
	return err
}

// mergedOwn takes back the commits that a merge brought in and that were made here during the turn.
func (h *history) mergedOwn(ctx context.Context, repo git.Repo, before, after string, since time.Time) error {
	out, err := repo.Run(ctx, "rev-list", "--no-merges", "--parents", "--max-age", strconv.FormatInt(since.Unix(), 10), after, "--not", before, "--remotes")
	for line := range strings.Lines(out) {
		if f := strings.Fields(line); len(f) == 2 && err == nil {
			err = h.takeBack(ctx, repo, step{from: f[0], to: f[1], own: true})
		}
	}
	return err
}

// stashed counts each stash made during the turn as a commit that the agent left behind.
func (h *history) stashed(ctx context.Context, repo git.Repo, old, now *tree, since time.Time) error {
	if now.Stash == "" || now.Stash == old.Stash {
		return nil
	}
	out, err := repo.Run(ctx, "log", "--walk-reflogs", "-n", "50", "--format=%H %ct %P", stashRef, "--")
	var made [][]string // each stash, its time, HEAD, the index, and any untracked files
	for line := range strings.Lines(out) {
		f := strings.Fields(line)
		if when, _ := strconv.ParseInt(f[1], 10, 64); f[0] == old.Stash || when < since.Unix() || len(f) < 4 {
			break
		}
		made = append(made, f)
	}
	if old.Stash != "" && !strings.Contains(out, old.Stash) { // it was popped, so those under it cannot be told from new ones by place
		made = slices.DeleteFunc(made, func(f []string) bool { return f[1] == strconv.FormatInt(since.Unix(), 10) })
	}
	for _, f := range made {
		err = cmp.Or(err, h.takeBack(ctx, repo, step{from: f[0], to: f[2], left: true, maybe: true}))
		if len(f) > 4 {
			err = cmp.Or(err, h.takeBack(ctx, repo, step{from: f[4], left: true, maybe: true}))
		}
	}
	return err
}

// unfinished accounts for a merge, pick or rebase that has changed the work tree but not yet HEAD.
func (h *history) unfinished(ctx context.Context, repo git.Repo, head string) {
	for _, name := range []string{"MERGE_HEAD", "SQUASH_MSG", "CHERRY_PICK_HEAD", "REBASE_HEAD"} {
		data, _ := os.ReadFile(filepath.Join(repo.GitDir(), name))
		if _, err := os.Stat(filepath.Join(repo.GitDir(), "reftable")); err == nil && data == nil { // where some of these are not files
			data = []byte(repo.Commit(ctx, name))
		}
		words := strings.Fields(string(data))
		i := slices.IndexFunc(words, func(w string) bool { return len(w) >= 40 })
		if i < 0 {
			continue
		}
		if id := repo.Commit(ctx, words[i]); name == "MERGE_HEAD" || name == "SQUASH_MSG" {
			h.merged(ctx, repo, head, id)
		} else {
			h.picked(ctx, repo, id)
		}
	}
}

// brought accounts for what squash merges, picks and stashes put in the work tree.
func (h *history) brought(ctx context.Context, repo git.Repo, old, now *tree, runs []run) {
	var revs []string
	for _, r := range runs {
		revs = append(revs, r.Brought...)
	}
	if old.Stash != "" && (old.Stash != now.Stash || slices.Contains(revs, stashRef)) {
		h.picked(ctx, repo, old.Stash)
		h.picked(ctx, repo, repo.Commit(ctx, old.Stash+"^3")) // its untracked files
	}
	slices.Sort(revs)
	for _, rev := range slices.Compact(revs) {
		if rev == stashRef || strings.HasPrefix(rev, "-") {
			continue
		}
		id := repo.Commit(ctx, rev)
		if !slices.ContainsFunc(h.steps, func(s step) bool { return s.own && repo.MergeBase(ctx, s.from, id) == s.from }) {
			h.merged(ctx, repo, old.Head, id)
			h.picked(ctx, repo, id)
		}
	}
}

func (h *history) merged(ctx context.Context, repo git.Repo, head, other string) {
	if head != "" && other != "" {
		h.steps = append(h.steps, step{from: repo.MergeBase(ctx, head, other), to: other, maybe: true})
	}
}

func (h *history) picked(ctx context.Context, repo git.Repo, id string) {
	if id != "" {
		h.steps = append(h.steps, step{from: repo.Commit(ctx, id+"^"), to: id, maybe: true})
	}
}

// movesSince returns the moves of HEAD between two snapshots, newest first.
func movesSince(ctx context.Context, repo git.Repo, old, now *tree, since time.Time) []git.Move {
	if old.Head == now.Head && slices.Equal(old.Log, now.Log) || now.Head == "" {
		return nil
	}
	log := repo.Reflog(ctx, maxMoves)
	end := slices.IndexFunc(log, func(m git.Move) bool { return old.Head != "" && m.Time < since.Unix() })
	for i := range log {
		if len(old.Log) > 0 && slices.Equal(log[i:min(i+len(old.Log), len(log))], old.Log) {
			end = i
			break
		}
	}
	if end >= 0 {
		log = log[:end]
	}
	if len(log) > 0 && log[0].To == now.Head {
		return log
	}
	return guessMoves(ctx, repo, old.Head, now.Head, since)
}

// guessMoves stands in for a reflog that is switched off or was expired. A commit counts as the
// agent's if it was made during the turn, is no merge, and is on no remote branch.
func guessMoves(ctx context.Context, repo git.Repo, oldHead, head string, since time.Time) (moves []git.Move) {
	args := []string{"rev-list", "--first-parent", "--parents", "--timestamp", "-n", strconv.Itoa(maxMoves), "--ignore-missing", head, "--not", "--remotes"}
	if oldHead != "" {
		args = append(args, oldHead)
	}
	out, _ := repo.Run(ctx, args...)
	parent := ""
	for line := range strings.Lines(out) {
		f := strings.Fields(line) // time, commit, parents
		if when, _ := strconv.ParseInt(f[0], 10, 64); when < since.Unix() {
			break
		}
		m := git.Move{To: f[1], Action: "commit"}
		if len(f) > 3 {
			m.Action = "merge"
		}
		if moves, parent = append(moves, m), ""; len(f) > 2 {
			parent = f[2]
		}
	}
	if amended := oldHead != "" && parent == repo.Commit(ctx, oldHead+"^"); len(moves) > 0 && !amended {
		moves = append(moves, git.Move{To: parent, Action: "pull"})
	}
	return moves
}
