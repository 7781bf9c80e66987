package turn

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"blind-review/pkg/internal/base/git"
)

const maxMoves = 1000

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
		moves = append(moves, m)
		parent = ""
		if len(f) > 2 {
			parent = f[2]
		}
	}
	if amended := oldHead != "" && parent == repo.Commit(ctx, oldHead+"^"); len(moves) > 0 && !amended {
		moves = append(moves, git.Move{To: parent, Action: "pull"})
	}
	return moves
}
