package turn

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/base/lines"
	"blind-review/pkg/internal/change"
)

// followDisplaced keeps track of pending work that has left its file without being undone: the
// user has renamed the file, or has stashed the work or left it on another branch.
func followDisplaced(ctx context.Context, root string, files map[string]pendingFile) {
	if !git.IsTop(root) {
		return
	}
	repo := git.Repo{Dir: root}
	blobs := repo.Blobs(ctx, change.MaxFile)
	defer blobs.Close()
	tips := sync.OnceValue(func() (ids []string) {
		for _, b := range listBranches(ctx, repo) {
			ids = append(ids, b.tip)
		}
		return append(ids, repo.Commit(ctx, stashRef), repo.Commit(ctx, stashRef+"^3"))
	})
	for _, path := range slices.Sorted(maps.Keys(files)) {
		f := files[path]
		if f.Skip != "" || f.Elsewhere || f.Head == nil || lines.Same(f.Base, f.Head) {
			continue
		}
		now, skip := change.ReadWithin(root, path)
		if skip != "" || !lines.Same(lines.Apply(now, f.Head, f.Base), now) {
			continue // some of it is still there
		}
		if now == nil {
			renamed := f.renamedTo(ctx, repo)
			if _, taken := files[renamed]; renamed != "" && !taken {
				delete(files, path)
				f.Path, f.RawPath = renamed, nil
				files[renamed] = f
				continue
			}
		}
		f.Elsewhere = slices.ContainsFunc(tips(), func(id string) bool {
			data, _ := blobs.At(id, path)
			return f.isIn(data)
		})
		files[path] = f
	}
}

// isIn reports whether content has all of the file's change.
func (f pendingFile) isIn(content []byte) bool {
	return content != nil && lines.Same(lines.Apply(content, f.Base, f.Head), content)
}

// renamedTo returns the path of a file that is no older than f, is mostly the same, and has its change. It is "" if there is none.
func (f pendingFile) renamedTo(ctx context.Context, repo git.Repo) string {
	rows, longest := lines.Split(f.Head), ""
	for _, row := range rows {
		if len(row) > len(longest) && len(row) < 1000 && !strings.Contains(row, "\x00") {
			longest = row
		}
	}
	if longest == "" || f.Written == 0 {
		return ""
	}
	for _, path := range repo.Holding(ctx, longest) {
		if stamp(filepath.Join(repo.Dir, path)).Time < f.Written {
			continue
		}
		if content, _ := change.ReadWithin(repo.Dir, path); f.isIn(content) && 2*lines.Distance(f.Head, content) <= len(rows) {
			return path
		}
	}
	return ""
}
