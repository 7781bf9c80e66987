// Package folder lays a tree out on disk, for the reviewers that read files themselves.
//
// A folder is named by what it holds and by nothing else. So it never changes, a repeat finds it
// there, and its name tells no more than its files do.
package folder

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/singleflight"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/base/store"
)

// leaf is the folder's own name. It is alone in its parent, so that ".." shows no other view.
const leaf = "tree"

// home is beside the data folder, whose name would tell a reviewer what is asking, and which holds every pass's requests.
func home(elem string) string { return filepath.Join(filepath.Dir(store.Path()), "review-trees", elem) }

// Recent returns a folder that holds the tree, for a reviewer that answers now.
func Recent(ctx context.Context, tree *access.Tree) (string, error) {
	defer keepNewest(home("1"), 6)
	return In(ctx, tree, home("1"))
}

// Lasting returns a folder that holds the tree, for a reviewer that may answer days later.
func Lasting(ctx context.Context, tree *access.Tree) (string, error) {
	defer keepNewest(home("2"), math.MaxInt)
	return In(ctx, tree, home("2"))
}

// building lets the calls of one pass share the work.
var building singleflight.Group

// In returns a folder under parent that holds the tree. It is the caller's to remove.
func In(ctx context.Context, tree *access.Tree, parent string) (string, error) {
	name, err, _ := building.Do(fmt.Sprintf("%p %s", tree, parent), func() (any, error) { return find(ctx, tree, parent) })
	switch {
	case err != nil && ctx.Err() != nil:
		return "", fmt.Errorf("the repo's files were still being prepared for the reviewer, which will go on from there: %w", context.Cause(ctx))
	case err != nil:
		return "", fmt.Errorf("cannot lay out the repo's files for the reviewer: %w; free some space, or check that %s is writable", err, parent)
	}
	return filepath.Join(parent, fmt.Sprint(name), leaf), nil
}

// find returns the name of the tree's folder, which it builds unless the same sources have been seen before.
func find(ctx context.Context, tree *access.Tree, parent string) (string, error) {
	names, err := tree.Files()
	if err != nil {
		return "", err
	}
	stamps, err := tree.Stamps(ctx)
	if err != nil {
		return "", err
	}
	kept, err := newCache(tree.View)
	if err != nil {
		return "", err
	}
	known, _ := os.ReadFile(kept.path("", digest(names, stamps)))
	name := string(known)
	if name == "" || !exists(filepath.Join(parent, name, leaf)) {
		b := builder{tree: tree, cache: kept, names: names, stamps: slices.Clone(stamps), sums: make([]string, len(names))}
		name, err = b.build(ctx, parent)
		if err != nil {
			return "", err
		}
		_ = store.Write(kept.path("", digest(names, b.stamps)), []byte(name)) // without it a repeat is only slower
		sweepCache()
	}
	now := time.Now()
	return name, os.Chtimes(filepath.Join(parent, name), now, now)
}

func exists(file string) bool {
	_, err := os.Lstat(file)
	return err == nil
}

// digest sums up the names that have a value, with their values.
func digest(names, values []string) string {
	h := sha256.New()
	for i, name := range names {
		if values[i] != "" {
			h.Write([]byte(name + "\x00" + values[i] + "\x00"))
		}
	}
	return fmt.Sprintf("%.12x", h.Sum(nil))
}

// builder fills a new folder. Its slices run side by side.
type builder struct {
	tree          *access.Tree
	cache         cache
	names, stamps []string
	sums          []string // of the text of each file that is in place

	dir  string
	made sync.Map // the folders under dir
}

func (b *builder) build(ctx context.Context, parent string) (name string, err error) {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	staging, err := os.MkdirTemp(parent, ".new-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(staging) }()
	b.dir = filepath.Join(staging, leaf)
	if err := os.Mkdir(b.dir, 0o700); err != nil {
		return "", err
	}
	if err := b.placeCached(ctx); err != nil {
		return "", err
	}
	if err := b.placeRest(ctx); err != nil {
		return "", err
	}
	name = digest(b.names, b.sums)
	final := filepath.Join(parent, name)
	_ = os.Remove(final) // it goes only if someone has emptied it
	err = os.Rename(staging, final)
	if exists(filepath.Join(final, leaf)) { // another source, or another process, may have given the same files
		return name, nil
	}
	return "", err
}

func (b *builder) placeCached(ctx context.Context) error {
	var group errgroup.Group
	workers := runtime.GOMAXPROCS(0)
	for w := range workers {
		group.Go(func() error {
			for i := w * len(b.names) / workers; i < (w+1)*len(b.names)/workers && ctx.Err() == nil; i++ {
				cached := b.cache.path(b.names[i], b.stamps[i])
				if data, _ := os.ReadFile(cached); len(data) > 0 {
					if err := b.place(i, data, cached); err != nil {
						return err
					}
				}
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

// placeRest makes the text of the files that the cache lacks.
func (b *builder) placeRest(ctx context.Context) error {
	var at []int
	var names []string
	for i, name := range b.names {
		if b.sums[i] == "" {
			at, names = append(at, i), append(names, name)
		}
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	b.tree.ReadEach(ctx, names, func(n int, data []byte, stamp func() string) {
		b.stamps[at[n]] = stamp() // the file may have been edited since it was stamped
		cached := b.cache.path(names[n], b.stamps[at[n]])
		_ = store.Write(cached, data) // where the cache cannot be written, place makes a copy
		_ = os.Chmod(cached, readOnly)
		if err := b.place(at[n], data, cached); err != nil {
			fail(err)
		}
	})
	return context.Cause(ctx)
}

// readOnly guards the cache and other folders, which share the file.
const readOnly = 0o400

// place links a file into the folder or, across file systems, copies it.
func (b *builder) place(i int, data []byte, cached string) error {
	dir, file := path.Dir(b.names[i]), filepath.Join(b.dir, b.names[i])
	if _, made := b.made.Load(dir); !made {
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			return err
		}
		b.made.Store(dir, true)
	}
	b.sums[i] = store.Sum(data)
	err := os.Link(cached, file)
	if err == nil || errors.Is(err, fs.ErrExist) { // two names may differ only in case
		return nil
	}
	return os.WriteFile(file, data, readOnly)
}

// keepNewest removes all but the n folders that were last asked for, and spares any that a reviewer may still be reading.
func keepNewest(parent string, n int) {
	entries, _ := os.ReadDir(parent)
	var infos []fs.FileInfo
	for _, e := range entries {
		if info, err := e.Info(); err == nil {
			infos = append(infos, info)
		}
	}
	slices.SortFunc(infos, func(a, b fs.FileInfo) int {
		return cmp.Or(b.ModTime().Compare(a.ModTime()), strings.Compare(a.Name(), b.Name()))
	})
	for i, info := range infos {
		if idle := time.Since(info.ModTime()); idle > keepFor || i >= n && idle > time.Hour {
			// Renamed first, so that a removal which is cut short leaves nothing that looks whole.
			old := filepath.Join(parent, ".old-"+store.Key(info.Name()))
			_ = os.Rename(filepath.Join(parent, info.Name()), old)
			_ = os.RemoveAll(old)
		}
	}
}
