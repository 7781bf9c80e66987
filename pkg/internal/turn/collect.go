package turn

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/base/glob"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
)

// collect turns the trail into pending work and moves the snapshot up to now. If the agent has been
// idle, a person may have edited since its last tool ran. On an error the trail stays for the next try.
func (s *Session) collect(ctx context.Context, st *state, idle bool) error {
	tr, err := s.readTrail()
	if err != nil {
		return err
	}
	// A command that began and was never heard to end was cut off with its session.
	st.TasksLeft = st.TasksLeft || tr.background
	tr.background = st.TasksLeft || exists(s.Path("command"))
	root := st.Root
	if file := filepath.Join(root, config.RepoFile); !idle || !changedAt(file).After(tr.last) {
		st.LeftSettings, _ = config.ReadFile(file)
	}
	if idle && !changedAt(config.UserFile()).After(tr.last) {
		_ = s.noteUserSettings(*st) // the work matters more than the line
	}
	old, err := loadSnapshot(s.Path("snapshot"))
	noSnapshot := err != nil
	if noSnapshot {
		old = &snapshot{Taken: tr.first.Add(-time.Second)}
	}
	now, err := takeSnapshot(ctx, root, time.Time{})
	if err != nil {
		return err
	}
	left := s.loadLeft(tr)
	for _, t := range left.Trees {
		for _, p := range t.Embedded {
			_, _ = now.include(ctx, filepath.Join(t.Dir, p)) // like any nested repository, it may be broken
		}
	}
	edits, err := now.locate(ctx, tr, old.Taken)
	if err != nil {
		return err
	}
	work := map[string]*batch{}
	for _, t := range now.Trees {
		c := &comparison{session: s, trail: tr, edits: edits[t], now: t, old: old.tree(t.Dir), left: left.tree(t.Dir), since: old.Taken, idle: idle}
		files, err := c.run(ctx)
		if err != nil {
			return err
		}
		batchRoot := root
		prefix, inside := change.Within(root, t.Dir)
		if !inside || t.Dir != root && git.IsTop(root) && isLinked(t.Dir) {
			batchRoot, prefix = t.Dir, "."
		}
		if work[batchRoot] == nil {
			work[batchRoot] = &batch{Root: batchRoot}
		}
		for _, e := range edits[t] { // also one that took an earlier edit back
			work[batchRoot].noteEdit(e.last)
		}
		for _, f := range files {
			if prefix != "." {
				f.Path = prefix + "/" + f.Path
			}
			work[batchRoot].Files = append(work[batchRoot].Files, f)
		}
	}
	if noSnapshot && (len(tr.runs) > 0 || tr.background) {
		work[root].Unsure = true
	}
	for _, b := range work {
		if err := s.saveBatch(b); err != nil {
			return fmt.Errorf("cannot save the turn's change: %w", err)
		}
	}
	s.dropSnapshot()
	if err := os.RemoveAll(s.Path("trail")); err != nil {
		return err
	}
	return now.save(ctx, s.Path("snapshot"))
}

// locate adds the repositories that the trail leads into, and sorts the edits by tree.
// An edit outside the project and outside any repository is scratch work, and is dropped.
func (s *snapshot) locate(ctx context.Context, tr *trail, since time.Time) (map[*tree]map[string]edit, error) {
	s.includeVisited(ctx, tr, since)
	edits := map[*tree]map[string]edit{}
	for abs, e := range tr.edits {
		t, err := s.include(ctx, filepath.Dir(abs))
		if err != nil {
			return nil, err
		}
		if p, ok := change.Within(t.Dir, abs); ok && (!glob.Match(".git", p) || glob.Match("/.git/hooks", p)) {
			if edits[t] == nil {
				edits[t] = map[string]edit{}
			}
			edits[t][p] = e
		}
	}
	return edits, nil
}

// includeVisited adds the checkouts that commands ran in, named or made. A command may have written
// nothing there, so a broken repository is no error.
func (s *snapshot) includeVisited(ctx context.Context, tr *trail, since time.Time) {
	for _, r := range tr.runs {
		if r.Cwd != "" {
			_, _ = s.include(ctx, change.Real(r.Cwd))
		}
		for _, dir := range r.Checkouts {
			_, _ = s.include(ctx, dir)
		}
	}
	for _, t := range s.Trees {
		if !t.Git || len(tr.runs) == 0 {
			continue
		}
		for _, w := range (git.Repo{Dir: t.Dir}).Worktrees() {
			if w.Made.After(since.Add(-clockTick)) && tr.ranAt(w.Made) {
				_, _ = s.include(ctx, change.Real(w.Dir))
			}
		}
	}
}
