package change

import (
	"context"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"blind-review/pkg/internal/base/git"
)

// Read returns any file of the tree as it is after the change, or nil. It is safe for concurrent use.
func (c *Change) Read(ctx context.Context, name string) []byte {
	if f := c.File(name); f != nil {
		return f.Head
	}
	if !filepath.IsLocal(name) {
		return nil
	}
	if !c.pinned {
		data, _ := ReadWithin(c.Root, name)
		return data
	}
	c.reading.Lock()
	defer c.reading.Unlock()
	if c.blobs == nil {
		c.blobs = c.repo.Blobs(context.WithoutCancel(ctx), MaxFile)
	}
	if c.ids.Load() == nil {
		data, _ := c.blobs.At(c.HeadSHA, name)
		return data
	}
	id := c.BlobID(name)
	if id == "" {
		return nil
	}
	data, _ := c.blobs.Read(id)
	return data
}

// BlobID returns git's name for the content of a file in a pinned tree that has been listed, or "".
// It is "" for the change's own files too, whose content need not be the commit's.
func (c *Change) BlobID(name string) string {
	if ids := c.ids.Load(); ids != nil && c.File(name) == nil {
		return (*ids)[name]
	}
	return ""
}

// ReadEach is Read for many files that List gave. It calls visit, from several goroutines, for each that is there.
func (c *Change) ReadEach(ctx context.Context, names []string, visit func(i int, data []byte)) {
	read, batch := c.readFromDisk, 32
	if c.pinned { // each batch starts git
		read, batch = c.readFromGit, max(len(names)/runtime.GOMAXPROCS(0)+1, 256)
	}
	var next atomic.Int64
	var wg sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		wg.Go(func() {
			for ctx.Err() == nil {
				from := int(next.Add(int64(batch))) - batch
				if from >= len(names) {
					return
				}
				read(ctx, names[from:min(from+batch, len(names))], func(i int, data []byte) {
					if ctx.Err() == nil {
						visit(from+i, data)
					}
				})
			}
		})
	}
	wg.Wait()
}

func (c *Change) readFromGit(ctx context.Context, names []string, visit func(i int, data []byte)) {
	var ids []string
	var at []int
	for i, name := range names {
		if f := c.File(name); f != nil {
			visit(i, f.Head)
		} else {
			ids, at = append(ids, c.BlobID(name)), append(at, i)
		}
	}
	c.repo.Blobs(ctx, MaxFile).Each(ids, func(n int, data []byte) { visit(at[n], data) })
}

// readFromDisk looks for links on the way to a folder once, and not for each of its files.
func (c *Change) readFromDisk(_ context.Context, names []string, visit func(i int, data []byte)) {
	linkless := ""
	for i := range names {
		var data []byte
		switch dir := path.Dir(names[i]); {
		case c.File(names[i]) != nil:
			data = c.File(names[i]).Head
		case dir == linkless:
			data, _ = ReadFile(filepath.Join(c.Root, names[i]))
		default:
			data, _ = ReadWithin(c.Root, names[i])
			if data != nil {
				linkless = dir
			}
		}
		if data != nil {
			visit(i, data)
		}
	}
}

// List returns, in order, the files of the tree after the change that git does not ignore, in nested repositories too.
func (c *Change) List(ctx context.Context) (names []string, err error) {
	if c.pinned {
		var entries []git.Entry
		entries, err = c.repo.Files(ctx, c.HeadSHA)
		if err != nil {
			return nil, err
		}
		ids := make(map[string]string, len(entries))
		for _, e := range entries {
			if e.IsFile() && filepath.IsLocal(e.Path) {
				names, ids[e.Path] = append(names, e.Path), e.ID
			}
		}
		c.ids.Store(&ids)
	} else {
		names, err = listFolder(ctx, c.Root)
	}
	for _, f := range c.Files {
		names = append(names, f.Path) // the user may have named one that git ignores
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		f := c.File(name)
		return f != nil && f.Head == nil
	})
	slices.Sort(names)
	return slices.Compact(names), err
}

func listFolder(ctx context.Context, dir string) (files []string, err error) {
	if !git.IsTop(dir) {
		return Walk(dir)
	}
	files, repos, err := git.Repo{Dir: dir}.WorkFiles(ctx)
	for _, name := range repos {
		nested := filepath.Join(dir, name)
		if !git.IsTop(nested) || Real(nested) != nested {
			continue
		}
		inner, _ := listFolder(ctx, nested) // one that git cannot read stays closed
		for _, file := range inner {
			files = append(files, path.Join(name, file))
		}
	}
	return files, err
}
