package access

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// View is what a pass can read of the repo.
type View int

// The views.
const (
	Nothing  View = iota
	CodeOnly      // with the prose gone, and without the files that cannot be stripped
	AsWritten
)

// Tree is the files that a reviewer may read, as they are after the change. It is safe for concurrent use.
type Tree struct {
	View View
	// Files lists the paths that may be open, in order. What is in a file can still close it.
	Files func() ([]string, error)
	// Read returns nil for a file that is closed, absent, a link or too large.
	Read func(name string) []byte
	// ClosedGlobs covers what Read refuses, for a reviewer that opens files itself.
	ClosedGlobs func() []string
}

// Tree returns the open files, for as long as ctx lasts.
func (p *Policy) Tree(ctx context.Context) *Tree {
	return &Tree{
		View: AsWritten,
		Files: sync.OnceValues(func() ([]string, error) {
			names, err := p.change.List(ctx)
			return slices.DeleteFunc(names, func(name string) bool { return p.Refuse(ctx, name) != "" }), err
		}),
		Read: func(name string) []byte {
			data := p.change.Read(ctx, name)
			if p.Refuse(ctx, name, data) != "" {
				return nil
			}
			return data
		},
		ClosedGlobs: sync.OnceValue(func() []string { return p.closedGlobs(ctx) }),
	}
}

// Export writes the tree into dir.
func (t *Tree) Export(dir string) error {
	names, err := t.Files()
	if err != nil {
		return err
	}
	for _, name := range names {
		if data := t.Read(name); data != nil {
			file := filepath.Join(dir, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, data, 0o600)); err != nil {
				return err
			}
		}
	}
	return nil
}
