package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"blind-review/pkg/internal/access/mask"
	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/base/lines"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/ledger/agenteval"
)

func (a *App) escapeCommand() *cobra.Command {
	var e agenteval.Escape
	c := &cobra.Command{
		Use:     "escape --path FILE --line N --note TEXT",
		Short:   "Record a defect that review missed",
		Example: "  blind-review escape --repo . --path src/auth.py --line 42 --note 'expired tokens pass' --commit HEAD",
		Args:    cobra.NoArgs,
		RunE:    func(c *cobra.Command, _ []string) error { return a.escape(c.Context(), &e) },
	}
	c.Flags().StringVar(&e.Repo, "repo", ".", "a folder of the repository")
	c.Flags().StringVar(&e.Path, "path", "", "the `FILE`, from the top of the repository")
	c.Flags().IntVar(&e.Line, "line", 0, "the faulty line, as numbered before the fix")
	c.Flags().StringVar(&e.Note, "note", "", "what the defect was")
	c.Flags().StringVar(&e.FixCommit, "commit", "", "the `REV` that fixed it")
	return c
}

func (a *App) escape(ctx context.Context, e *agenteval.Escape) (err error) {
	switch info, statErr := os.Stat(e.Repo); {
	case e.Path == "" || strings.TrimSpace(e.Note) == "" || e.Line < 1:
		return errors.New("escape needs --path FILE, --line N (from 1) and --note TEXT")
	case statErr != nil || !info.IsDir():
		return fmt.Errorf("%s is not a folder; give --repo the folder of the repository", e.Repo)
	}
	e.Note = mask.Text(e.Note)
	named := change.Real(e.Repo)
	e.Repo, e.RecordedAt = change.RootOf(e.Repo), time.Now().UnixMilli()
	if e.FixCommit, err = fullCommit(ctx, e.Repo, e.FixCommit); err != nil {
		return err
	}
	if e.Path, err = escapedFile(ctx, e, named); err != nil {
		return err
	}
	if _, err := agenteval.Append(e); err != nil {
		return err
	}
	if e.FixCommit != "" {
		blobs := git.Repo{Dir: e.Repo}.Blobs(ctx, change.MaxFile)
		defer blobs.Close()
		if before, err := blobs.At(e.FixCommit+"^", e.Path); err == nil && len(lines.Split(before)) < e.Line {
			a.warn(fmt.Sprintf("%s has no line %d in the parent of %.12s, so `bench export` cannot use this escape", e.Path, e.Line, e.FixCommit))
		}
	}
	return a.wrote(ctx, "Recorded escape %s at %s:%d.", e.ID, e.Path, e.Line)
}

// escapedFile returns the escape's path from the top of its repo. It may be given from there, from the
// folder that --repo named or from the working folder, and the fix may have removed the file.
func escapedFile(ctx context.Context, e *agenteval.Escape, named string) (string, error) {
	repo := git.Repo{Dir: e.Repo}
	for _, dir := range []string{e.Repo, named, change.Real(".")} {
		file := filepath.Join(dir, e.Path)
		if filepath.IsAbs(e.Path) {
			file = change.Real(e.Path)
		}
		path, inside := change.Within(e.Repo, file)
		if !inside {
			continue
		}
		if info, err := os.Stat(file); err == nil && !info.IsDir() || e.FixCommit != "" && repo.Line(ctx, "cat-file", "-t", e.FixCommit+"^:"+path) == "blob" {
			return path, nil
		}
	}
	return "", fmt.Errorf("--path %s is not a file of %s; give it from the top of the repository, with --commit if the fix removed it", e.Path, e.Repo)
}
