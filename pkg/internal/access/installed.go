package access

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"blind-review/pkg/internal/change"
)

// What git ignores is closed, since that is where people keep what must not be shared. The exception is the
// source of installed dependencies, without which a reviewer has to guess what a library does.

// dependencyFolders are filled by a package manager. Package change knows which need a manifest beside them.
var dependencyFolders = []string{"node_modules", "site-packages", "vendor", "bower_components"}

// sourceSuffixes are those of the languages whose packages are installed in these folders, and of their native parts.
var sourceSuffixes = []string{
	".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".vue", ".svelte", ".css", ".scss", ".sol",
	".py", ".pyi", ".pyx", ".go", ".php", ".rb", ".rs", ".c", ".h", ".cc", ".cpp", ".hpp", ".java", ".kt", ".swift", ".m", ".proto",
}

// NamesDependencies reports whether a path or a glob names a folder of dependencies.
func NamesDependencies(p string) bool {
	return slices.ContainsFunc(strings.Split(p, "/"), func(part string) bool { return slices.Contains(dependencyFolders, part) })
}

// isInstalled reports whether the path is that of a dependency's source. What is installed belongs to the work tree, and to no commit.
func (p *Policy) isInstalled(name string) bool {
	if p.change.Pinned() || !fs.ValidPath(name) || strings.ContainsAny(name, `\:`) ||
		!slices.Contains(sourceSuffixes, path.Ext(name)) || strings.Contains(path.Base(name), ".config.") {
		return false
	}
	parts := strings.Split(name, "/")
	for i, part := range slices.Backward(parts) {
		if strings.HasPrefix(part, ".") {
			return false
		}
		if slices.Contains(dependencyFolders, part) {
			beside := filepath.Join(p.change.Root, path.Join(parts[:i]...))
			if change.GeneratedTop(part+"/file", change.OnDisk(beside)) != "" {
				return true
			}
		}
	}
	return false
}

func (p *Policy) installed(ctx context.Context, dir string) (names []string) {
	dir = path.Clean(dir)
	abs := filepath.Join(p.change.Root, dir)
	if p.change.Pinned() || !fs.ValidPath(dir) || change.Real(abs) != abs {
		return nil
	}
	_ = fs.WalkDir(os.DirFS(p.change.Root), dir, func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil || d.IsDir() && IsGits(name):
			return fs.SkipDir
		case d.Type().IsRegular() && p.isInstalled(name) && p.Refuse(ctx, name) == "":
			names = append(names, name)
		}
		return ctx.Err()
	})
	slices.Sort(names)
	return names
}
