package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/ledger/agenteval"
)

// Exported is what an export did.
type Exported struct {
	Written  int
	Removed  int      // cases of findings that are no longer accepted
	Warnings []string // one for each record that gave no case
}

// CheckPrivate refuses a folder in which private code could be committed.
func CheckPrivate(dir string) error {
	if top, ok := git.Top(change.Real(dir)); ok {
		return fmt.Errorf("--out %s is inside the git checkout %s, where private code could be committed; choose a folder outside any checkout", dir, top)
	}
	return nil
}

// Export writes a case into dir for each accepted finding and each escape that has a fix commit.
func Export(ctx context.Context, dir string) (*Exported, error) {
	if err := CheckPrivate(dir); err != nil {
		return nil, err
	}
	l, err := agenteval.Read()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot use --out: %w", err)
	}
	done := &Exported{Warnings: l.Warnings}
	var defects []defect
	for _, f := range l.Findings {
		id := caseID("finding", f.ID)
		if f.Status() != agenteval.Accepted {
			if os.Remove(filepath.Join(dir, id+".json")) == nil {
				done.Removed++
			}
			continue
		}
		d := defect{id: id, repo: f.Repo, path: f.Path, side: f.Side, line: f.Line, text: f.LineText, why: f.Claim, category: f.Category, fix: f.Fix}
		if run := l.Run(f.RunID); run != nil {
			d.base, d.head = run.BaseSHA, run.HeadSHA
		}
		defects = append(defects, d)
	}
	for _, e := range l.Escapes {
		defects = append(defects, defect{id: caseID("escape", e.ID), repo: e.Repo, path: e.Path, side: "+", line: e.Line, why: e.Note, fix: e.FixCommit})
	}
	for _, d := range defects {
		c, err := d.rebuild(ctx)
		switch {
		case ctx.Err() != nil:
			return nil, errors.New("interrupted; run this command again")
		case err != nil: // a case from an earlier export stays: it may be all that is left of the code
			done.Warnings = append(done.Warnings, fmt.Sprintf("skipped %s (%s:%d): %v", d.id, d.path, d.line, err))
			continue
		}
		if err := store.WriteJSON(filepath.Join(dir, d.id+".json"), c.Case); err != nil {
			return nil, fmt.Errorf("cannot write a case: %w", err)
		}
		done.Written++
	}
	return done, nil
}

var fileSafe = regexp.MustCompile(`^[\w-]{1,64}$`)

func caseID(kind, record string) string {
	if !fileSafe.MatchString(record) {
		record = store.Key(record)
	}
	return kind + "-" + record
}
