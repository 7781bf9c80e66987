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

// step is a difference between two commits, to be made in a file's content.
type step struct {
	from, to  string
	own       bool // it undoes one of the agent's commits
	elsewhere bool // and that commit is no longer in the work tree: it is stashed, or on another branch
	maybe     bool // git does not record whether the work tree went through it, so it is made only where it explains a difference
}

// history says how to get from the present HEAD to what the tree would hold had the agent written
// nothing: undo its commits, and keep whatever came with a pull, merge, rebase or switch.
type history struct {
	steps            []step
	paths            []string // what the agent's commits touched
	earlierMayBeGone bool     // uncommitted work from before the turn may have been stashed or left on another branch
}

func readHistory(ctx context.Context, old, now *tree, since time.Time, runs []run) (*history, error) {
	repo := git.Repo{Dir: now.Dir}
	h := &history{earlierMayBeGone: old.Stash != now.Stash}
	h.addUnfinished(ctx, repo, now.Head)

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
			switched, h.earlierMayBeGone = true, true
		case strings.HasPrefix(action, "merge ") && slices.ContainsFunc(runs, func(r run) bool { return r.UsedWorktree }):
			if err := h.undoMergedCommits(ctx, repo, before, m.To, since); err != nil {
				return nil, err
			}
		case action == "reset":
			h.steps = append(h.steps, step{from: m.To, to: before, maybe: true})
			h.earlierMayBeGone = true
		case strings.HasPrefix(action, "commit") || action == "revert" || strings.HasSuffix(action, "(continue)") ||
			action == "" && before != "" && repo.Commit(ctx, m.To+"^") == before: // made with plumbing
			elsewhere := switched && repo.MergeBase(ctx, m.To, now.Head) != m.To
			if err := h.undo(ctx, repo, step{from: m.To, to: before, own: true, elsewhere: elsewhere}); err != nil {
				return nil, err
			}
			// Of a commit that ends a conflict, only the resolution is the agent's.
			if action == "commit (merge)" {
				h.addMerge(ctx, repo, before, repo.Commit(ctx, m.To+"^2"))
			} else if strings.HasSuffix(action, "(continue)") {
				h.addMerge(ctx, repo, before, old.Head)
			}
		}
	}
	h.addApplied(ctx, repo, old, now, runs)
	return h, cmp.Or(h.undoStashes(ctx, repo, old, now, since), ctx.Err())
}

func (h *history) undo(ctx context.Context, repo git.Repo, s step) error {
	changed, err := repo.Changed(ctx, s.to, s.from)
	for _, e := range changed {
		h.paths = append(h.paths, e.Path)
	}
	h.steps = append(h.steps, s)
	return err
}

// undoMergedCommits undoes the commits that a merge brought in and that were made here during the turn.
func (h *history) undoMergedCommits(ctx context.Context, repo git.Repo, before, after string, since time.Time) error {
	out, err := repo.Run(ctx, "rev-list", "--no-merges", "--parents", "--max-age", strconv.FormatInt(since.Unix(), 10), after, "--not", before, "--remotes")
	for line := range strings.Lines(out) {
		if f := strings.Fields(line); len(f) == 2 && err == nil {
			err = h.undo(ctx, repo, step{from: f[0], to: f[1], own: true})
		}
	}
	return err
}

// undoStashes counts each stash made during the turn as a commit that the agent left behind.
func (h *history) undoStashes(ctx context.Context, repo git.Repo, old, now *tree, since time.Time) error {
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
		err = cmp.Or(err, h.undo(ctx, repo, step{from: f[0], to: f[2], elsewhere: true, maybe: true}))
		if len(f) > 4 {
			err = cmp.Or(err, h.undo(ctx, repo, step{from: f[4], elsewhere: true, maybe: true}))
		}
	}
	return err
}

// addUnfinished accounts for a merge, pick or rebase that has changed the work tree but not yet HEAD.
func (h *history) addUnfinished(ctx context.Context, repo git.Repo, head string) {
	for _, name := range []string{"MERGE_HEAD", "SQUASH_MSG", "CHERRY_PICK_HEAD", "REBASE_HEAD"} {
		data, _ := os.ReadFile(filepath.Join(repo.GitDir(), name))
		if exists(filepath.Join(repo.GitDir(), "reftable")) && data == nil { // where some of these are not files
			data = []byte(repo.Commit(ctx, name))
		}
		words := strings.Fields(string(data))
		i := slices.IndexFunc(words, func(w string) bool { return len(w) >= 40 })
		if i < 0 {
			continue
		}
		id := repo.Commit(ctx, words[i])
		if name == "MERGE_HEAD" || name == "SQUASH_MSG" {
			h.addMerge(ctx, repo, head, id)
		} else {
			h.addPick(ctx, repo, id)
		}
	}
}

// addApplied accounts for what squash merges, picks and stashes put in the work tree.
func (h *history) addApplied(ctx context.Context, repo git.Repo, old, now *tree, runs []run) {
	var revs []string
	for _, r := range runs {
		revs = append(revs, r.Applied...)
	}
	if old.Stash != "" && (old.Stash != now.Stash || slices.Contains(revs, stashRef)) {
		h.addPick(ctx, repo, old.Stash)
		h.addPick(ctx, repo, repo.Commit(ctx, old.Stash+"^3")) // its untracked files
	}
	slices.Sort(revs)
	for _, rev := range slices.Compact(revs) {
		if rev == stashRef || strings.HasPrefix(rev, "-") {
			continue
		}
		id := repo.Commit(ctx, rev)
		if !slices.ContainsFunc(h.steps, func(s step) bool { return s.own && repo.MergeBase(ctx, s.from, id) == s.from }) {
			h.addMerge(ctx, repo, old.Head, id)
			h.addPick(ctx, repo, id)
		}
	}
}

func (h *history) addMerge(ctx context.Context, repo git.Repo, head, other string) {
	if head != "" && other != "" {
		h.steps = append(h.steps, step{from: repo.MergeBase(ctx, head, other), to: other, maybe: true})
	}
}

func (h *history) addPick(ctx context.Context, repo git.Repo, id string) {
	if id != "" {
		h.steps = append(h.steps, step{from: repo.Commit(ctx, id+"^"), to: id, maybe: true})
	}
}
