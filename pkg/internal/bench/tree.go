package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/bench/corpus"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/exhibit"
	"blind-review/pkg/internal/source"
)

// treeName stands for the case's files. It is made of nothing that a reviewer may not see.
func (c *Case) treeName() string { return store.Key(canonical.encode(generic(c.files()))) }

// layOut writes the tree after the change into dir. A file that is already right is left alone, as
// a relayed reviewer may be reading it.
func (c *Case) layOut(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	for name, text := range c.files() {
		if there, err := root.ReadFile(name); err == nil && string(there) == text {
			continue
		}
		if err := errors.Join(root.MkdirAll(filepath.Dir(name), 0o700), root.WriteFile(name, []byte(text), 0o600)); err != nil {
			return err
		}
	}
	return nil
}

// change is the case as the engine takes it, laid out in dir.
func (c *Case) change(dir string) *change.Change {
	work := &change.Change{Root: dir, Base: "base", Target: "head"}
	for name, text := range c.Head {
		f := change.File{Path: name, Head: append([]byte{}, text...)}
		if before, ok := c.Base[name]; ok {
			f.Base = append([]byte{}, before...)
		}
		if f.Base == nil || !bytes.Equal(f.Base, f.Head) {
			work.Files = append(work.Files, f)
		}
	}
	work.Sort()
	return work
}

// unusable says why no reviewer could be scored on the case, if that is so. With units set, a trap
// must lie in a file that can be stripped.
func (c *Case) unusable(ctx context.Context, work *change.Change, units bool) (string, error) {
	set, err := exhibit.Select(ctx, work, access.NewPolicy(ctx, work, nil), nil)
	if err != nil {
		return "", err
	}
	shown := func(f *source.File) bool { return f != nil && (!units || f.Unstripped() == nil) }
	for _, t := range c.Traps {
		f := set.File(t.Path)
		if !shown(f) || !slices.ContainsFunc(t.Anchors, func(a corpus.Anchor) bool {
			if text := f.Side(a.Side); t.Pass != "" { // such a pass may judge a comment, or an unchanged line
				return text != nil && a.Line <= len(text.Lines)
			}
			return f.Changed(a.Side, a.Line)
		}) {
			return fmt.Sprintf("trap %q has no anchor on a changed line of code that reviewers are shown", t.ID), nil
		}
	}
	if !slices.ContainsFunc(set.Files, shown) {
		return "it changes no code that reviewers are shown", nil
	}
	return "", nil
}
