package access

import (
	"cmp"
	"context"
	"regexp"
	"runtime"
	"slices"
	"sync"

	"blind-review/pkg/internal/base/store"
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
	// Root is the user's folder. No reviewer is told it.
	Root string
	// Files lists the paths that may be open, in order. What is in a file can still close it.
	Files func() ([]string, error)
	// Installed lists, in order, the source of dependencies under a folder. Git ignores it, so Files leaves it out.
	Installed func(ctx context.Context, dir string) []string
	// Read returns nil for a file that is closed, ignored, absent, a link or too large.
	Read func(name string) []byte
	// ReadEach is Read for many listed files. It calls visit, from several goroutines, for each that is open.
	ReadEach func(ctx context.Context, names []string, visit func(i int, data []byte, stamp func() string))
	// Stamps gives each of Files the stamp that ReadEach would, at less cost. Files with the same path, view
	// and stamp read the same. A stamp depends on comments, so no reviewer may see one.
	Stamps func(ctx context.Context) ([]string, error)
	// Candidates returns the listed names in which a line may match. Which others it returns depends on comments and secrets.
	Candidates func(ctx context.Context, names []string, re *regexp.Regexp) []string
}

// Tree returns the open files, for as long as ctx lasts. Their text is not yet masked: reviewers get a source.View of it.
func (p *Policy) Tree(ctx context.Context) *Tree {
	c := p.change
	unignored := sync.OnceValues(func() ([]string, error) { return c.List(ctx) })
	t := &Tree{View: AsWritten, Root: c.Root, Installed: p.installed}
	t.Files = sync.OnceValues(func() ([]string, error) {
		names, err := unignored()
		return Filter(names, func(name string) bool { return p.Refuse(ctx, name) == "" }), err
	})
	// A path must be listed letter for letter, so no other spelling of a closed file gets past the rules.
	isListed := func(name string) bool {
		names, _ := unignored()
		_, found := slices.BinarySearch(names, name)
		return found
	}
	t.Read = func(name string) []byte {
		if c.File(name) == nil && !p.isInstalled(name) && !isListed(name) {
			return nil
		}
		data := c.Read(ctx, name)
		if p.Refuse(ctx, name, data) != "" {
			return nil
		}
		return data
	}
	t.ReadEach = func(ctx context.Context, names []string, visit func(int, []byte, func() string)) {
		c.ReadEach(ctx, names, func(i int, data []byte) {
			if !HoldsKey(data) {
				visit(i, data, func() string { return p.stamp(names[i], data) })
			}
		})
	}
	t.Stamps = func(ctx context.Context) ([]string, error) {
		names, err := t.Files()
		stamps := make([]string, len(names))
		if c.Pinned() {
			for i, name := range names {
				stamps[i] = c.BlobID(name)
				if stamps[i] == "" {
					stamps[i] = store.Sum(c.Read(ctx, name))
				}
			}
		} else {
			t.ReadEach(ctx, names, func(i int, _ []byte, stamp func() string) { stamps[i] = stamp() })
		}
		return stamps, cmp.Or(err, context.Cause(ctx))
	}
	t.Candidates = func(_ context.Context, names []string, _ *regexp.Regexp) []string { return names }
	return t
}

func (p *Policy) stamp(name string, data []byte) string {
	if id := p.change.BlobID(name); id != "" {
		return id
	}
	return store.Sum(data)
}

// Only returns the tree with the files that keep accepts.
func (t *Tree) Only(keep func(name string) bool) *Tree {
	part := t.Listing(func(names []string) []string { return Filter(names, keep) })
	part.Read = func(name string) []byte {
		if !keep(name) {
			return nil
		}
		return t.Read(name)
	}
	return part
}

// Listing returns the tree with shorter listings. Choose returns some of the names, in order.
func (t *Tree) Listing(choose func(names []string) []string) *Tree {
	part := *t
	part.Files = sync.OnceValues(func() ([]string, error) {
		names, err := t.Files()
		return choose(names), err
	})
	part.Installed = func(ctx context.Context, dir string) []string { return choose(t.Installed(ctx, dir)) }
	part.Stamps = func(ctx context.Context) ([]string, error) {
		all, _ := t.Files()
		stamps, err := t.Stamps(ctx)
		names, _ := part.Files()
		kept := make([]string, len(names))
		for i, name := range names {
			at, _ := slices.BinarySearch(all, name)
			kept[i] = stamps[at]
		}
		return kept, err
	}
	return &part
}

// Filter returns the names that keep accepts, in order. It calls keep from several goroutines, as there may be very many.
func Filter(names []string, keep func(name string) bool) []string {
	share := len(names)/runtime.GOMAXPROCS(0) + 1
	parts := make([][]string, len(names)/share+1)
	var wg sync.WaitGroup
	for i := range parts {
		wg.Go(func() {
			for _, name := range names[i*share : min((i+1)*share, len(names))] {
				if keep(name) {
					parts[i] = append(parts[i], name)
				}
			}
		})
	}
	wg.Wait()
	return slices.Concat(parts...)
}
