package turn

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"blind-review/pkg/internal/base/git"
)

// step is a difference between two commits, to be made in a file's content.
type step struct {
	from, to  string
	own       bool // it undoes one of the agent's commits
	elsewhere bool // and that commit is no longer in the work tree: it is stashed, or on another branch
	maybe     bool // git does not record whether the work tree went through it, so it is made only where it explains a difference

	paths map[string]bool // all that differ, if they have been listed
}

// history says how to get from the present HEAD to what the tree would hold had the agent written
// nothing: undo its commits, and keep whatever came with a pull, merge, rebase or switch.
type history struct {
	repo  git.Repo
	since time.Time

	steps            []step
	paths            []string        // what the agent's commits touched
	own              map[string]bool // those commits
	restored         []string        // commits that a command took whole files from
	earlierMayBeGone bool            // uncommitted work from before the turn may have been stashed, aborted or left on another branch

	branches func() []branch
}

// importing are the first words of the reflog entries of git commands that bring commits and write no code.
var importing = []string{"pull", "merge", "rebase", "cherry-pick", "am", "clone", "branch", "Branch", "fetch"}

func readHistory(ctx context.Context, old, now *tree, since time.Time, tr *trail) (*history, error) {
	repo := git.Repo{Dir: now.Dir}
	h := &history{repo: repo, since: since, own: map[string]bool{}, earlierMayBeGone: old.Stash != now.Stash || old.Merging}
	h.branches = sync.OnceValue(func() []branch { return listBranches(ctx, repo) })
	h.addUnfinished(ctx, repo, now.Head)

	inHead := sync.OnceValue(func() map[string]bool { return h.commitsOf(ctx, now.Head, old.Head) })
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
		action, _, _ := strings.Cut(m.Action, ":")
		switch verb, _, _ := strings.Cut(action, " "); {
		case action == "checkout":
			switched, h.earlierMayBeGone = true, true
		case action == "reset":
			h.steps = append(h.steps, step{from: m.To, to: before, maybe: true})
			h.earlierMayBeGone = true
		case verb == "commit" || action == "revert" || strings.HasSuffix(action, "(continue)") ||
			action == "" && before != "" && repo.Commit(ctx, m.To+"^") == before: // made with plumbing
			h.undoOwn(m.To, before, switched && !inHead()[m.To])
			// Of a commit that ends a conflict, only the resolution is the agent's.
			if action == "commit (merge)" {
				h.addMerge(ctx, repo, before, repo.Commit(ctx, m.To+"^2"))
			} else if strings.HasSuffix(action, "(continue)") {
				h.addMerge(ctx, repo, before, old.Head)
			}
		case !slices.Contains(importing, verb) && (before != "" || action != ""):
			// Another tool moved HEAD, as jj does. Its words say nothing, so the commits have to.
			made := h.madeHere(ctx, moves, m.To, "^"+before)
			for _, c := range made {
				h.undoOwn(c.id, c.parent, switched && !inHead()[c.id])
			}
			if len(made) > 0 && before != "" { // they may be earlier commits, rewritten
				h.addMerge(ctx, repo, m.To, before)
			}
			switched, h.earlierMayBeGone = switched || len(made) == 0, true
		}
	}
	if len(tr.runs) > 0 {
		for _, c := range h.strayCommits(ctx, moves, tr) {
			h.undoOwn(c.id, c.parent, !inHead()[c.id])
		}
	}
	for i, s := range h.steps {
		if s.own {
			if err := h.listPaths(ctx, &h.steps[i]); err != nil {
				return nil, err
			}
		}
	}
	h.addApplied(ctx, repo, old, now, tr.runs)
	return h, cmp.Or(h.undoStashes(ctx, repo, old, now, since), ctx.Err())
}

// undoOwn undoes one of the agent's commits. A row of them is one step, however long.
func (h *history) undoOwn(commit, before string, elsewhere bool) {
	h.own[commit] = true
	if n := len(h.steps) - 1; n >= 0 && h.steps[n].own && h.steps[n].to == commit && h.steps[n].elsewhere == elsewhere {
		h.steps[n].to = before
		return
	}
	h.steps = append(h.steps, step{from: commit, to: before, own: true, elsewhere: elsewhere})
}

func (h *history) listPaths(ctx context.Context, s *step) error {
	changed, err := h.repo.Changed(ctx, s.to, s.from)
	s.paths = make(map[string]bool, len(changed))
	for _, e := range changed {
		s.paths[e.Path] = true
		h.paths = append(h.paths, e.Path)
	}
	return err
}

func (h *history) undo(ctx context.Context, s step) error {
	err := h.listPaths(ctx, &s)
	h.steps = append(h.steps, s)
	return err
}

// commitsOf returns the newest commits that tip has and without lacks.
func (h *history) commitsOf(ctx context.Context, tip, without string) map[string]bool {
	args := []string{"rev-list", "-n", strconv.Itoa(maxMoves), "--ignore-missing", tip}
	if without != "" {
		args = append(args, "^"+without)
	}
	out, _ := h.repo.Run(ctx, args...)
	ids := map[string]bool{}
	for id := range strings.FieldsSeq(out) {
		ids[id] = true
	}
	return ids
}

// holdsOwn reports whether one of the agent's commits is, or leads to, the commit id.
func (h *history) holdsOwn(ctx context.Context, id string) bool {
	if len(h.own) == 0 {
		return false
	}
	for c := range h.commitsOf(ctx, id, "") {
		if h.own[c] {
			return true
		}
	}
	return false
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
		err = cmp.Or(err, h.undo(ctx, step{from: f[0], to: f[2], elsewhere: true, maybe: true}))
		if len(f) > 4 {
			err = cmp.Or(err, h.undo(ctx, step{from: f[4], elsewhere: true, maybe: true}))
		}
	}
	return err
}

// unfinished are the files in which git names the other side of a merge, pick or rebase, until it is over.
var unfinished = []string{"MERGE_HEAD", "SQUASH_MSG", "CHERRY_PICK_HEAD", "REBASE_HEAD"}

// addUnfinished accounts for a merge, pick or rebase that has changed the work tree but not yet HEAD.
func (h *history) addUnfinished(ctx context.Context, repo git.Repo, head string) {
	for _, name := range unfinished {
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
	var revs, restored []string
	for _, r := range runs {
		revs, restored = append(revs, r.Applied...), append(restored, r.Restored...)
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
		first, last, isRange := strings.Cut(rev, "..")
		if !isRange {
			last = rev
		}
		id := repo.Commit(ctx, last)
		switch {
		case id == "" || h.holdsOwn(ctx, id):
		case isRange:
			h.addMerge(ctx, repo, repo.Commit(ctx, cmp.Or(first, "HEAD")), id)
		default:
			h.addMerge(ctx, repo, old.Head, id)
			h.addPick(ctx, repo, id)
		}
	}
	slices.Sort(restored)
	for _, rev := range slices.Compact(restored) {
		if id := repo.Commit(ctx, rev); id != "" && h.isOthersWork(ctx, id, old.Head) {
			h.addMerge(ctx, repo, old.Head, id)
			h.restored = append(h.restored, id)
		}
	}
}

// isOthersWork reports whether files taken from a commit come from elsewhere. To go back to an earlier commit
// that is no branch's tip is to undo later work, and that is the agent's doing.
func (h *history) isOthersWork(ctx context.Context, id, head string) bool {
	if id == head || h.holdsOwn(ctx, id) {
		return false
	}
	return h.repo.MergeBase(ctx, head, id) != id || slices.ContainsFunc(h.branches(), func(b branch) bool { return b.tip == id })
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
