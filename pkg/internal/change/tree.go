package change

import (
	"context"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/base/glob"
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

// Before returns a file as it stood before the change, or nil. Where the change holds no copy, as of a turn's prose, that is the last commit's.
func (c *Change) Before(ctx context.Context, name string) ([]byte, Skip) {
	f := c.File(name)
	switch {
	case f == nil || c.Whole:
		return c.Read(ctx, name), ""
	case f.Skip == "":
		return f.Base, ""
	case c.BaseSHA == "":
		return nil, ""
	}
	blobs := c.repository().Blobs(ctx, MaxFile)
	defer blobs.Close()
	data, err := blobs.At(c.BaseSHA, name)
	return data, SkipFor(err)
}

// IsUsersDraft reports whether the change is what a person has not committed yet, or whole files that they named.
func (c *Change) IsUsersDraft() bool {
	return c.Whole || c.Origin != Turn && !c.pinned && (c.BaseSHA == "" || c.Base == "HEAD")
}

// ProjectFile reads a file that sets up the review. It is the checkout's, unless an agent's turn, a branch, a range
// or a pull request edits it: such a change is judged by the file as it stood before, and so cannot loosen its own review.
func (c *Change) ProjectFile(ctx context.Context, name string) ([]byte, Skip) {
	if !c.noCheckout && (c.File(name) == nil || c.IsUsersDraft()) {
		return ReadWithin(c.Root, name)
	}
	return c.Before(ctx, name)
}

// FilesBefore returns, by name, the project's files that match a glob. Those that the change edits are as they stood before it.
// A branch gets those that its base has now, whenever it forked.
func (c *Change) FilesBefore(ctx context.Context, pattern string) map[string][]byte {
	files := map[string][]byte{}
	if c.baseTip == "" || c.baseTip == c.BaseSHA {
		for _, name := range c.listBefore(ctx, pattern) {
			if data, _ := c.Before(ctx, name); data != nil {
				files[name] = data
			}
		}
		return files
	}
	dir, _, _ := strings.Cut(pattern, "/*")
	names, _ := c.repository().Run(ctx, "ls-tree", "-r", "-z", "--name-only", "--full-tree", c.baseTip, "--", dir)
	blobs := c.repository().Blobs(ctx, MaxFile)
	defer blobs.Close()
	for name := range strings.SplitSeq(names, "\x00") {
		if glob.Match(pattern, name) {
			files[name], _ = blobs.At(c.baseTip, name)
		}
	}
	return files
}

// listBefore lists the files that match a glob, or did before the change. The glob starts with a folder.
func (c *Change) listBefore(ctx context.Context, pattern string) (names []string) {
	dir, _, _ := strings.Cut(pattern, "/*")
	if c.pinned {
		out, _ := c.repo.Run(ctx, "ls-tree", "-r", "-z", "--name-only", "--full-tree", c.HeadSHA, "--", dir)
		names = strings.Split(out, "\x00")
	} else {
		found, _ := Walk(filepath.Join(c.Root, dir)) // most projects have none
		for _, name := range found {
			names = append(names, path.Join(dir, name))
		}
	}
	for _, f := range c.Files {
		names = append(names, f.Path)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !glob.Match(pattern, name) })
}
