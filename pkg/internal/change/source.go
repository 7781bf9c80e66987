package change

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"blind-review/pkg/internal/base/git"
)

// Open finds the repository around dir.
func Open(dir string) (git.Repo, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return git.Repo{}, fmt.Errorf("%s is not a folder; give --repo the folder of a git repository", dir)
	}
	top, ok := git.Top(Real(dir))
	if !ok {
		return git.Repo{}, fmt.Errorf("%s is not in a git repository; use --repo DIR, or --files PATH to review whole files", Real(dir))
	}
	return git.Repo{Dir: top}, nil
}

func commit(ctx context.Context, repo git.Repo, rev string) (string, error) {
	if id := repo.Commit(ctx, rev); id != "" {
		return id, nil
	}
	if _, err := repo.Run(ctx, "rev-parse", "--git-dir"); err != nil {
		return "", err
	}
	return "", fmt.Errorf("%q is not a commit here; check its spelling, or fetch it", rev)
}

func mergeBase(ctx context.Context, repo git.Repo, a, b string) (string, error) {
	if id := repo.MergeBase(ctx, a, b); id != "" {
		return id, nil
	}
	return "", fmt.Errorf("%.12s and %.12s share no history here; fetch more of it, or name both ends as A..B", a, b)
}

// Branch is the work tree, with the repositories nested in it, against the point where it left
// base. With no base it is the uncommitted work.
func Branch(ctx context.Context, repo git.Repo, base string) (*Change, error) {
	c, nested, err := workTree(ctx, repo, base, true)
	if err != nil {
		return nil, err
	}
	for _, dir := range nested {
		inner := git.Repo{Dir: filepath.Join(repo.Dir, dir)}
		sub, err := Branch(ctx, inner, inner.Commit(ctx, repo.Line(ctx, "rev-parse", "--quiet", "--verify", c.BaseSHA+":"+dir)))
		if err != nil {
			c.Files = append(c.Files, File{Path: dir, Skip: Unreadable})
			continue
		}
		for _, f := range sub.Files {
			f.Path = path.Join(dir, f.Path)
			c.Files = append(c.Files, f)
		}
	}
	c.Sort()
	return c, nil
}

// Against is the work tree against base itself. A nested repository that differs is one file without content.
func Against(ctx context.Context, repo git.Repo, base string) (*Change, error) {
	c, nested, err := workTree(ctx, repo, base, false)
	if err != nil {
		return nil, err
	}
	for _, dir := range nested {
		status, err := git.Repo{Dir: filepath.Join(repo.Dir, dir)}.Status(ctx)
		if err != nil || len(status.Dirty) > 0 || status.Head != repo.Line(ctx, "rev-parse", "--quiet", "--verify", c.BaseSHA+":"+dir) {
			c.Files = append(c.Files, File{Path: dir, Skip: NoContent})
		}
	}
	c.Sort()
	return c, nil
}

func workTree(ctx context.Context, repo git.Repo, base string, fromMergeBase bool) (c *Change, nested []string, err error) {
	status, err := repo.Status(ctx)
	if err != nil {
		return nil, nil, err
	}
	c = &Change{Root: repo.Dir, Base: cmp.Or(base, "HEAD"), Target: "work tree", BaseSHA: status.Head, HeadSHA: status.Head}
	if c.Base != "HEAD" {
		c.BaseSHA, err = commit(ctx, repo, base)
		if err == nil && fromMergeBase && c.HeadSHA != "" {
			c.baseTip = c.BaseSHA
			c.BaseSHA, err = mergeBase(ctx, repo, c.baseTip, c.HeadSHA)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	committed, err := repo.Changed(ctx, c.BaseSHA, c.HeadSHA)
	if err != nil {
		return nil, nil, err
	}
	blobs := repo.Blobs(ctx, MaxFile)
	defer blobs.Close()
	dirty := map[string]bool{}
	for _, p := range status.Dirty {
		head, skip := ReadWithin(repo.Dir, p)
		dirty[p] = true
		c.add(blobs, File{Path: p, Head: head, Skip: skip})
	}
	for _, e := range committed {
		if dirty[e.Path] {
			continue
		}
		head, skip := ReadWithin(repo.Dir, e.Path)
		if head == nil && skip == "" && e.IsFile() { // left out of a sparse checkout
			head, err = blobs.At(c.HeadSHA, e.Path)
			skip = SkipFor(err)
		}
		c.add(blobs, File{Path: e.Path, Head: head, Skip: skip})
	}
	return c, status.Nested, ctx.Err()
}

// add completes f with its base side, and keeps it if the sides differ.
func (c *Change) add(blobs *git.Blobs, f File) {
	if f.Skip == "" {
		var err error
		f.Base, err = blobs.At(c.BaseSHA, f.Path)
		f.Skip = SkipFor(err)
	}
	if f.Skip != "" || !bytes.Equal(f.Base, f.Head) || (f.Base == nil) != (f.Head == nil) {
		c.Files = append(c.Files, f)
	}
}

// Range is commit B against commit A for "A..B", and against their merge base for "A...B".
func Range(ctx context.Context, repo git.Repo, spec string) (*Change, error) {
	from, to, ok := strings.Cut(spec, "..")
	if !ok {
		return nil, fmt.Errorf("%q is not a range; use A..B, --base REF for a branch, or --files PATH for whole files", spec)
	}
	to, symmetric := strings.CutPrefix(to, ".")
	c := &Change{Root: repo.Dir, Base: cmp.Or(from, "HEAD"), Target: cmp.Or(to, "HEAD"), repo: repo, pinned: true}
	var err error
	if c.BaseSHA, err = commit(ctx, repo, c.Base); err != nil {
		return nil, err
	}
	if c.HeadSHA, err = commit(ctx, repo, c.Target); err != nil {
		return nil, err
	}
	if symmetric {
		c.baseTip = c.BaseSHA
		if c.BaseSHA, err = mergeBase(ctx, repo, c.baseTip, c.HeadSHA); err != nil {
			return nil, err
		}
	}
	return c, c.loadCommits(ctx)
}

func (c *Change) loadCommits(ctx context.Context) error {
	entries, err := c.repo.Changed(ctx, c.BaseSHA, c.HeadSHA)
	if err != nil {
		return err
	}
	blobs := c.repo.Blobs(ctx, MaxFile)
	defer blobs.Close()
	for _, e := range entries {
		f := File{Path: e.Path}
		switch {
		case e.IsFile():
			f.Head, err = blobs.Read(e.ID)
			if f.Head == nil {
				f.Skip = cmp.Or(SkipFor(err), Unreadable)
			}
		case e.IsSubmodule():
			f.Skip = NoContent
		case !e.IsAbsent():
			f.Skip = Link
		}
		c.add(blobs, f)
	}
	c.Sort()
	return ctx.Err()
}

// Whole is the named files and folders in full. A relative path is looked for in the working
// folder, then in dir. Within a folder, what git ignores is left out.
func Whole(ctx context.Context, dir string, paths []string) (*Change, error) {
	c := &Change{Root: RootOf(dir), Target: "files", Whole: true}
	repo := git.Repo{Dir: c.Root}
	inGit := git.IsTop(c.Root)
	if inGit {
		c.HeadSHA = repo.Commit(ctx, "HEAD")
	}
	for _, name := range paths {
		abs, rel, info, err := locate(c.Root, dir, name)
		if err != nil {
			return nil, err
		}
		found := []string{rel}
		if info.IsDir() && inGit {
			found, err = repo.Unignored(ctx, rel)
		} else if info.IsDir() {
			found, err = Walk(abs)
			for i := range found {
				found[i] = path.Join(rel, found[i])
			}
		}
		if err != nil {
			return nil, err
		}
		for _, p := range found {
			if head, skip := ReadWithin(c.Root, p); head != nil || skip != "" {
				c.Files = append(c.Files, File{Path: p, Head: head, Skip: skip, HandWritten: !info.IsDir()})
			}
		}
	}
	c.Sort()
	return c, nil
}

func locate(root, dir, name string) (abs, rel string, info fs.FileInfo, err error) {
	err = fmt.Errorf("%s does not exist; check the path", name)
	for _, candidate := range []string{name, filepath.Join(dir, name)} {
		abs, _ = filepath.Abs(candidate)
		abs = filepath.Join(Real(filepath.Dir(abs)), filepath.Base(abs))
		if Real(abs) == root {
			abs = root
		}
		info, statErr := os.Lstat(abs)
		if statErr != nil {
			continue
		}
		if rel, ok := Within(root, abs); ok {
			return abs, rel, info, nil
		}
		err = fmt.Errorf("%s is outside %s; name the folder that holds it with --repo", name, root)
	}
	return "", "", nil, err
}

// Walk lists the files under dir as slash paths, leaving out .git.
func Walk(dir string) (paths []string, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(p string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return errors.Join(fmt.Errorf("cannot list %s", filepath.Join(dir, p)), err)
		case d.Name() == ".git" && d.IsDir():
			return fs.SkipDir
		case !d.IsDir() && d.Name() != ".git":
			paths = append(paths, p)
		}
		return nil
	})
	return paths, err
}
