package git

import (
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Worktree is a linked work tree.
type Worktree struct {
	Dir  string
	Made time.Time
}

// Worktrees lists the repository's linked work trees that are on disk, without starting git.
func (r Repo) Worktrees() (all []Worktree) {
	records := filepath.Join(r.CommonDir(), "worktrees")
	entries, _ := os.ReadDir(records)
	for _, e := range entries {
		record := filepath.Join(records, e.Name())
		link, _ := os.ReadFile(filepath.Join(record, "gitdir"))
		dir := filepath.Dir(strings.TrimSpace(string(link)))
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(record, dir)
		}
		info, err := os.Stat(filepath.Join(record, "commondir")) // git writes it once
		if err == nil && IsTop(dir) {
			all = append(all, Worktree{dir, info.ModTime()})
		}
	}
	return all
}

// isBare reports whether the repository in gitDir has no work tree of its own.
func isBare(gitDir string) bool {
	if _, err := os.Lstat(filepath.Join(gitDir, "commondir")); err == nil {
		return false // a linked work tree, which a bare repository may have
	}
	for _, name := range []string{"config", "config.worktree"} {
		data, _ := os.ReadFile(filepath.Join(gitDir, name))
		for line := range strings.Lines(string(data)) {
			key, value, _ := strings.Cut(line, "=")
			if strings.TrimSpace(key) == "bare" && strings.TrimSpace(value) == "true" {
				return true
			}
		}
	}
	return false
}

// IsStore reports whether dir is where git keeps a repository's objects, whatever its name.
func IsStore(dir string) bool {
	for _, name := range []string{"HEAD", "objects", "refs"} {
		if _, err := os.Lstat(filepath.Join(dir, name)); err != nil {
			return false
		}
	}
	return true
}

// StoredAt is when an object was written here. It is zero once the object has been packed.
func (r Repo) StoredAt(id string) time.Time {
	if len(id) > 2 {
		if info, err := os.Stat(filepath.Join(r.CommonDir(), "objects", id[:2], id[2:])); err == nil {
			return info.ModTime()
		}
	}
	return time.Time{}
}
