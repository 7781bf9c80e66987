// Package store owns the data folder: where it is, and how files in it are written, locked and swept.
package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/rogpeppe/go-internal/robustio"

	"blind-review/pkg/internal/base/inert"
)

// Path joins elem to the data folder.
func Path(elem ...string) string {
	base := os.Getenv("XDG_DATA_HOME")
	if !filepath.IsAbs(base) {
		base = filepath.Join(Home(), ".local", "share")
	}
	return filepath.Join(base, "blind-review", filepath.Join(elem...))
}

// Home is the user's home folder. It is never relative, which would put our files in the repo.
func Home() string {
	if home, err := os.UserHomeDir(); err == nil && filepath.IsAbs(home) {
		return home
	}
	return filepath.Join(os.TempDir(), fmt.Sprintf("home-%d", os.Getuid()))
}

// Sum is the SHA-256 of data, in hex.
func Sum[T string | []byte](data T) string {
	sum := sha256.Sum256([]byte(data))
	return hex.EncodeToString(sum[:])
}

// Key turns any text into a short name that is safe as a file name.
func Key(text string) string { return Sum(text)[:16] }

// Write replaces the file at path in one step, private to the user. It does not sync:
// hooks cannot afford to, and what they write is of no use after a power cut.
func Write(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(dir, ".tmp-")
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	err = errors.Join(err, f.Close())
	if err == nil {
		err = robustio.Rename(f.Name(), path) // Windows refuses while another process reads the file
	}
	if err != nil {
		_ = os.Remove(f.Name())
	}
	return err
}

// Read reads a file that another process may be replacing with Write, which on Windows takes more than one try.
func Read(path string) ([]byte, error) { return robustio.ReadFile(path) }

// Marshal is JSON for people to read: indented by two spaces, with no HTML escapes and a final line break.
func Marshal(v any) ([]byte, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	err := enc.Encode(v)
	return inert.JSON(buf.Bytes()), err
}

// Print writes v to w as Marshal gives it.
func Print(w io.Writer, v any) error {
	data, err := Marshal(v)
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}

// WriteJSON is Write for a value.
func WriteJSON(path string, v any) error {
	data, err := Marshal(v)
	if err != nil {
		return err
	}
	return Write(path, data)
}

// ReadJSON decodes the file at path into v.
func ReadJSON(path string, v any) error {
	data, err := Read(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, v); err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	return nil
}

// Lock takes the lock file at path, waiting no longer than wait. The system frees it if the process dies.
func Lock(ctx context.Context, path string, wait time.Duration) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", path, err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// Sweep removes the entries of dir that have not changed for age.
func Sweep(dir string, age time.Duration) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if info, err := e.Info(); err == nil && time.Since(info.ModTime()) > age {
			_ = os.RemoveAll(filepath.Join(dir, e.Name()))
		}
	}
}

// Size adds up the files under dir.
func Size(dir string) (total int64) {
	_ = filepath.WalkDir(dir, func(_ string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			if info, err := d.Info(); err == nil {
				total += info.Size()
			}
		}
		return nil
	})
	return total
}

// IsOutput reports whether a slash path from an --out folder is one that any run may write there.
func IsOutput(name string) bool {
	first, _, _ := strings.Cut(name, "/")
	return first == "report.json" || first == "requests" || first == "answers" || strings.HasPrefix(first, "tree-")
}

// AppendLines adds whole lines to the file at path in one write, which no other append can split.
// A torn last line is ended first, so that it cannot take the next one with it.
func AppendLines(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(appendTo(f, data), f.Close())
}

func appendTo(f *os.File, data []byte) error {
	before, err := f.Stat()
	if err != nil {
		return err
	}
	if last := []byte{0}; before.Size() > 0 {
		if _, err := f.ReadAt(last, before.Size()-1); err != nil || last[0] != '\n' {
			data = append([]byte{'\n'}, data...)
		}
	}
	n, err := f.Write(data)
	if err != nil && n > 0 {
		// Take back the part that fitted, unless another writer's record has come after it.
		if after, statErr := f.Stat(); statErr == nil && after.Size() == before.Size()+int64(n) {
			_ = f.Truncate(before.Size()) // if it stays, readers skip it
		}
	}
	return err
}

// FirstTime makes an empty file at path, and reports whether there was none. If it cannot be made, each time is the first.
func FirstTime(path string) bool {
	_ = os.MkdirAll(filepath.Dir(path), 0o700)
	f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		_ = f.Close()
	}
	return !errors.Is(err, fs.ErrExist)
}
