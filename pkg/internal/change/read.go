package change

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"blind-review/pkg/internal/base/git"
)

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
	f, err := os.OpenFile(abs, os.O_RDONLY|syscall.O_NONBLOCK, 0) // the flag spares Go four system calls a file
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
