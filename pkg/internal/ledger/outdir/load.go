package outdir

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/source"
	"blind-review/pkg/strip"
)

// load reads a change. Unlike a review, it compares a staged copy with the file that it was made from.
func load(ctx context.Context, c *change.Change) ([]*source.File, error) {
	files, err := source.Load(ctx, c.Files)
	if err != nil {
		return nil, err
	}
	var copied map[string]string
	if c.BaseSHA != "" && slices.ContainsFunc(files, isNew) {
		copied = copies(ctx, c)
	}
	for i, f := range files {
		if f.Skip == change.TooLarge && isLargeBinary(ctx, c.Root, c.BaseSHA, f.Path) {
			f.Skip = change.Binary
		}
		from := c.File(copied[f.Path])
		if !isNew(f) || from == nil || leftOut(*from) != "" {
			continue
		}
		joined, err := source.Load(ctx, []change.File{{Path: f.Path, Base: from.Base, Head: f.Head}})
		if err != nil {
			return nil, err
		}
		if _, err := stripSide(from.Path, from.Base); (err == nil) == (f.Unstripped() == nil) {
			files[i], joined[0].BasePath = joined[0], from.Path
		}
	}
	return files, nil
}

func isNew(f *source.File) bool { return f.Base == nil && len(f.Head) > 0 }

// copies maps each file that git takes for a copy to its source.
func copies(ctx context.Context, c *change.Change) map[string]string {
	// Without an answer, a copy is a new file.
	out, _ := git.Repo{Dir: c.Root}.Run(ctx, "diff-index", "-z", "--name-status", "-C", "--diff-filter=C", c.BaseSHA, "--")
	sources := map[string]string{}
	for fields := strings.Split(out, "\x00"); len(fields) >= 3; fields = fields[3:] {
		sources[fields[2]] = fields[1]
	}
	return sources
}

// isLargeBinary judges a file that is too large to read by its start, or by git's word if it is gone.
func isLargeBinary(ctx context.Context, root, base, path string) bool {
	abs := filepath.Join(root, path)
	if info, err := os.Lstat(abs); err == nil {
		return info.Mode().IsRegular() && startsBinary(abs)
	}
	counts := git.Repo{Dir: root}.Line(ctx, "diff-index", "--numstat", "--end-of-options", base, "--", "./"+path)
	return strings.HasPrefix(counts, "-\t-\t")
}

func startsBinary(abs string) bool {
	file, err := os.Open(abs)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	start, _ := io.ReadAll(io.LimitReader(file, 8192))
	_, err = strip.Decode(start)
	return errors.Is(err, strip.ErrBinary)
}
