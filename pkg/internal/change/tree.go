package change

import (
	"context"
	"path"
	"path/filepath"
	"slices"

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
	data, _ := c.blobs.At(c.HeadSHA, name)
	return data
}

// List returns, in order, the files of the tree after the change that git does not ignore, in nested repositories too.
func (c *Change) List(ctx context.Context) (names []string, err error) {
	if c.pinned {
		var entries []git.Entry
		entries, err = c.repo.Files(ctx, c.HeadSHA)
		for _, e := range entries {
			if e.IsFile() && filepath.IsLocal(e.Path) {
				names = append(names, e.Path)
			}
		}
	} else {
		names, err = listFolder(ctx, c.Root)
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

func listFolder(ctx context.Context, dir string) (files []string, err error) {
	if !git.IsTop(dir) {
		return Walk(dir)
	}
	names, err := git.Repo{Dir: dir}.Unignored(ctx, ".")
	for _, name := range names {
		nested := filepath.Join(dir, name)
		if !git.IsTop(nested) || Real(nested) != nested {
			files = append(files, name)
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
	repo := git.Repo{Dir: c.Root}
	if c.pinned {
		repo = c.repo
	}
	blobs := repo.Blobs(ctx, MaxFile)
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
