package change

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"blind-review/pkg/internal/base/glob"
)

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
	blobs := c.repository().Blobs(ctx, MaxFile)
	defer blobs.Close()
	for _, name := range c.listAt(ctx, c.baseTip, globFolder(pattern)) {
		if glob.Match(pattern, name) {
			files[name], _ = blobs.At(c.baseTip, name)
		}
	}
	return files
}

// listBefore lists the files that match a glob, or did before the change. The glob starts with a folder.
func (c *Change) listBefore(ctx context.Context, pattern string) (names []string) {
	dir := globFolder(pattern)
	if c.pinned {
		names = c.listAt(ctx, c.HeadSHA, dir)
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

func globFolder(pattern string) string {
	dir, _, _ := strings.Cut(pattern, "/*")
	return dir
}

// listAt lists the files under a folder of a commit.
func (c *Change) listAt(ctx context.Context, commit, dir string) []string {
	out, _ := c.repository().Run(ctx, "ls-tree", "-r", "-z", "--name-only", "--full-tree", commit, "--", dir)
	return strings.Split(out, "\x00")
}
