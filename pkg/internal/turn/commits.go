package turn

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"blind-review/pkg/internal/base/git"
)

// branch is a local or remote one.
type branch struct {
	ref, tip string
	time     int64 // of its newest commit
}

func (b branch) isRemote() bool { return strings.HasPrefix(b.ref, "refs/remotes/") }

// listBranches returns the branches that were committed to last.
func listBranches(ctx context.Context, repo git.Repo) (all []branch) {
	out, _ := repo.Run(ctx, "for-each-ref", "--count=30", "--sort=-committerdate", "--format=%(refname) %(objectname) %(committerdate:unix) %(symref)", "refs/heads", "refs/remotes")
	for line := range strings.Lines(out) {
		if f := strings.Fields(line); len(f) == 3 {
			when, _ := strconv.ParseInt(f[2], 10, 64)
			all = append(all, branch{f[0], f[1], when})
		}
	}
	return all
}

// madeSince reports whether a commit, which git dates to a whole second, is newer than since.
func madeSince(repo git.Repo, id string, second int64, since time.Time) bool {
	if second != since.Unix() {
		return second > since.Unix()
	}
	stored := repo.StoredAt(id)
	return stored.IsZero() || stored.After(since.Add(-clockTick))
}

// commit is one that is no merge.
type commit struct {
	id, parent          string
	authored, committed int64
}

// madeHere returns, newest first, the commits of revs that were made on this machine during the turn.
func (h *history) madeHere(ctx context.Context, moves []git.Move, revs ...string) (made []commit) {
	args := []string{"log", "--no-merges", "--topo-order", "--ignore-missing", "--format=%H %at %ct %P", "-n", strconv.Itoa(maxMoves), "--max-age=" + strconv.FormatInt(h.since.Unix(), 10)}
	args = append(args, slices.DeleteFunc(revs, func(rev string) bool { return rev == "^" })...)
	pushed := false
	for _, b := range h.branches() {
		switch {
		case !b.isRemote() || b.time < h.since.Unix():
		case h.repo.WasPushed(ctx, b.ref):
			pushed = true
		default:
			args = append(args, "^"+b.tip)
		}
	}
	if !pushed { // or what was fetched may be the agent's own
		args = append(args, "^FETCH_HEAD")
		for _, m := range moves {
			if strings.HasPrefix(m.Action, "pull") {
				args = append(args, "^"+m.To)
			}
		}
	}
	out, _ := h.repo.Run(ctx, append(args, "--")...)
	for line := range strings.Lines(out) {
		f := append(strings.Fields(line), "") // the first commit has no parent
		if len(f) < 4 {
			continue
		}
		c := commit{id: f[0], parent: f[3]}
		c.authored, _ = strconv.ParseInt(f[1], 10, 64)
		c.committed, _ = strconv.ParseInt(f[2], 10, 64)
		if !h.own[c.id] && madeSince(h.repo, c.id, c.committed, h.since) {
			made = append(made, c)
		}
	}
	return made
}

// strayCommits returns what the agent committed in work trees that are gone: the commits that were
// written while one of its commands ran, and that no work tree's reflog knows as made there.
func (h *history) strayCommits(ctx context.Context, moves []git.Move, tr *trail) []commit {
	common := h.repo.CommonDir()
	if changedAt(filepath.Join(common, "worktrees")).Before(h.since.Add(-clockTick)) { // none has been removed
		return nil
	}
	var tips []string
	for _, b := range h.branches() {
		if b.time >= h.since.Unix() {
			tips = append(tips, b.tip)
		}
	}
	for _, m := range moves {
		if strings.HasPrefix(m.Action, "merge ") {
			tips = append(tips, m.To)
		}
	}
	if len(tips) == 0 {
		return nil
	}
	known := map[string]bool{}
	for _, w := range append(h.repo.Worktrees(), git.Worktree{Dir: h.repo.Dir}, git.Worktree{Dir: filepath.Dir(common)}) {
		for _, m := range (git.Repo{Dir: w.Dir}).Reflog(ctx, maxMoves) {
			visit := strings.HasPrefix(m.Action, "merge ") || strings.HasPrefix(m.Action, "checkout:") || strings.HasPrefix(m.Action, "reset:") ||
				strings.HasSuffix(m.Action, "Fast-forward")
			known[m.To] = known[m.To] || !visit
		}
	}
	return slices.DeleteFunc(h.madeHere(ctx, moves, tips...), func(c commit) bool {
		second := time.Unix(c.committed, 0)
		return known[c.id] || c.authored < h.since.Unix() || !tr.ranBetween(second, second.Add(time.Second))
	})
}
