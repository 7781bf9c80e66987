package folder

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/base/store"
)

const (
	keepFor       = 14 * 24 * time.Hour
	maxCacheBytes = 2 << 30
	diskBlock     = 4096 // the least that a file takes
)

// cache keeps the text of files in one view, since stripping and masking a repo can take minutes.
type cache struct{ dir, salt string }

// newCache knows the program by its executable, as builds that strip or mask differently can share a version number.
func newCache(view access.View) (cache, error) {
	program, err := os.Executable()
	if err != nil {
		return cache{}, err
	}
	info, err := os.Stat(program)
	if err != nil {
		return cache{}, err
	}
	return cache{store.Path("views"), fmt.Sprint(view, info.Size(), info.ModTime().UnixNano())}, nil
}

// path is where the text is kept. The file's name is part of the key, as it chooses the language.
func (c cache) path(name, stamp string) string {
	key := store.Sum(c.salt + "\x00" + name + "\x00" + stamp)
	return filepath.Join(c.dir, key[:2], key[2:32])
}

// sweepCache removes what is old, and the oldest of the rest beyond the bound. It looks at every file, so it runs at most hourly.
func sweepCache() {
	mark := store.Path("views", "swept")
	if info, err := os.Stat(mark); err == nil && time.Since(info.ModTime()) < time.Hour {
		return
	}
	_ = store.Write(mark, nil)
	type entry struct {
		path string
		size int64
		made time.Time
	}
	var entries []entry
	_ = filepath.WalkDir(store.Path("views"), func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			if info, err := d.Info(); err == nil {
				entries = append(entries, entry{path, max(info.Size(), diskBlock), info.ModTime()})
			}
		}
		return nil
	})
	slices.SortFunc(entries, func(a, b entry) int { return b.made.Compare(a.made) })
	var total int64
	for _, e := range entries {
		total += e.size
		if total > maxCacheBytes || time.Since(e.made) > keepFor {
			_ = os.Remove(e.path)
		}
	}
}
