// Package change says what is under review: files before and after, and the tree they belong to.
// It knows nothing of languages, so the hook executables can use it.
package change

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"blind-review/pkg/internal/base/git"
)

// MaxFile is the size of the largest file that is read.
const MaxFile = 2 << 20

// Skip is the reason why a file's content is not at hand.
type Skip string

// The reasons.
const (
	TooLarge   Skip = "larger than 2 MB"
	Binary     Skip = "binary"
	Link       Skip = "a symbolic link, which is never followed"
	NoContent  Skip = "no file content, such as a submodule"
	Unreadable Skip = "could not be read"
	NotFetched Skip = "missing from this partial clone; `git diff` on the same commits fetches it"
	Ignored    Skip = "ignored by git"
	NoBaseline Skip = "its earlier content was not recorded"
	Secret     Skip = "withheld: may hold secrets"
)

// File is one path before and after. A side is nil where the file does not exist.
type File struct {
	Path       string // from the root, with slashes
	Base, Head []byte
	Skip       Skip     `json:",omitempty"`
	Traces     []uint32 `json:",omitempty"` // of a secret's base side, in place of it
}

// Origin is what set off the review of a change.
type Origin int

// The origins.
const (
	Asked Origin = iota // a person asked for the review
	Turn                // an agent's pending work, at the end of a turn
)

// Change is a set of files to review.
type Change struct {
	Root             string // the user's folder
	Origin           Origin
	Base, Target     string // what is compared, in the user's words
	BaseSHA, HeadSHA string // empty where there is no commit
	Whole            bool   // the files are reviewed whole, not as a difference
	Files            []File // by path

	repo    git.Repo // holds HeadSHA, when pinned
	pinned  bool     // the head side is HeadSHA, not the work tree
	scratch string
}

// Pinned reports whether the head side is a commit. If so, Root does not show it; Export does.
func (c *Change) Pinned() bool { return c.pinned }

// Close removes what was fetched for the change.
func (c *Change) Close() {
	if c.scratch != "" {
		_ = os.RemoveAll(c.scratch)
	}
}

// File returns the changed file at path, or nil.
func (c *Change) File(path string) *File {
	if i, ok := slices.BinarySearchFunc(c.Files, path, func(f File, p string) int { return strings.Compare(f.Path, p) }); ok {
		return &c.Files[i]
	}
	return nil
}

// Sort puts Files in order, one to a path.
func (c *Change) Sort() {
	slices.SortStableFunc(c.Files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	c.Files = slices.CompactFunc(c.Files, func(a, b File) bool { return a.Path == b.Path })
}

// Read returns any file of the tree as it is after the change, or nil.
func (c *Change) Read(ctx context.Context, path string) []byte {
	if f := c.File(path); f != nil {
		return f.Head
	}
	if !filepath.IsLocal(path) {
		return nil
	}
	if !c.pinned {
		data, _ := ReadWithin(c.Root, path)
		return data
	}
	blobs := c.repo.Blobs(ctx, MaxFile)
	defer blobs.Close()
	data, _ := blobs.At(c.HeadSHA, path)
	return data
}

// ReadBase returns any file of the tree as it was before the change, or nil.
func (c *Change) ReadBase(ctx context.Context, path string) []byte {
	if f := c.File(path); f != nil && !c.Whole {
		return f.Base
	}
	return c.Read(ctx, path)
}

// ReadWithin is ReadFile for a path from root, refusing one that leads through a link.
func ReadWithin(root, path string) ([]byte, Skip) {
	abs := filepath.Join(root, path)
	if dir, err := filepath.EvalSymlinks(filepath.Dir(abs)); err == nil && dir != filepath.Dir(abs) {
		return nil, Link
	}
	return ReadFile(abs)
}

// ReadFile returns a plain file's content. For an absent file it returns nil and no reason.
func ReadFile(abs string) ([]byte, Skip) {
	info, err := os.Lstat(abs)
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return nil, ""
	case err != nil:
		return nil, Unreadable
	case info.Mode()&fs.ModeSymlink != 0:
		return nil, Link
	case info.IsDir() && !git.IsTop(abs):
		return nil, "" // a folder took the file's place
	case !info.Mode().IsRegular():
		return nil, NoContent
	case info.Size() > MaxFile:
		return nil, TooLarge
	}
	f, err := os.Open(abs)
	if err != nil {
		return nil, Unreadable
	}
	defer func() { _ = f.Close() }()
	data := make([]byte, info.Size())
	n, err := io.ReadFull(f, data)
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, io.EOF) {
		return nil, Unreadable
	}
	return data[:n], ""
}

// SkipFor turns a failure to read from git into a reason.
func SkipFor(err error) Skip {
	switch {
	case err == nil:
		return ""
	case errors.Is(err, git.ErrTooLarge):
		return TooLarge
	case errors.Is(err, git.ErrNotFetched):
		return NotFetched
	}
	return Unreadable
}

// Real makes path absolute and resolves its links, as far as it exists.
func Real(path string) string {
	path, _ = filepath.Abs(path)
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Real(parent), filepath.Base(path))
	}
	return path
}

// Within returns the slash path from dir to abs, if abs is dir or lies under it.
func Within(dir, abs string) (string, bool) {
	rel, err := filepath.Rel(dir, abs)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}

// RootOf returns the top of the work tree around dir, or dir itself outside git.
func RootOf(dir string) string {
	dir = Real(dir)
	if top, ok := git.Top(dir); ok {
		return top
	}
	return dir
}

// Export writes the pinned head side into dir, without links, private keys and the files that omit names.
func (c *Change) Export(ctx context.Context, dir string, omit func(path string) bool) error {
	entries, err := c.repo.Files(ctx, c.HeadSHA)
	if err != nil {
		return err
	}
	blobs := c.repo.Blobs(ctx, MaxFile)
	defer blobs.Close()
	for _, e := range entries {
		if !e.IsFile() || !filepath.IsLocal(e.Path) || Match(".git", strings.ToLower(e.Path)) || omit(e.Path) {
			continue
		}
		data, err := blobs.Read(e.ID)
		if errors.Is(err, git.ErrTooLarge) || HoldsKey(data) {
			continue
		}
		path := filepath.Join(dir, e.Path)
		if err == nil {
			err = os.MkdirAll(filepath.Dir(path), 0o700)
		}
		if err == nil {
			err = os.WriteFile(path, data, 0o600)
		}
		if err != nil {
			return fmt.Errorf("cannot lay out %s for the reviewers: %w", c.Target, err)
		}
	}
	return nil
}
