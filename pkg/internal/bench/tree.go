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
	"blind-review/pkg/internal/bench/corpus"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/exhibit"
	"blind-review/pkg/internal/source"
)

// commits is the change between the case's commits, with its excuse. The caller closes it.
func (c *Case) commits(ctx context.Context) (*change.Change, error) {
	work, err := change.Commits(ctx, c.gitDir, c.BaseCommit, c.HeadCommit)
	if err != nil {
		return nil, err
	}
	work.Words = c.words()
	if e := c.Excuse; e != nil {
		text, err := insert(e, work.Read(ctx, e.Path))
		if err == nil {
			err = work.ReplaceHead(ctx, e.Path, text)
		}
		if err != nil {
			work.Close()
			return nil, fmt.Errorf("%w; correct the case's excuse", err)
		}
	}
	return work, nil
}

// withFiles is the case with the text of the files that it changes, and of those that its traps are in.
func (c *Case) withFiles(ctx context.Context, work *change.Change) *Case {
	if c.Repo == "" {
		return c
	}
	filled := *c
	filled.Base, filled.Head = map[string]string{}, map[string]string{}
	for _, f := range work.Files {
		filled.Base[f.Path], filled.Head[f.Path] = string(f.Base), string(f.Head)
	}
	for _, t := range c.Traps {
		if work.File(t.Path) == nil {
			text := string(work.Read(ctx, t.Path))
			filled.Base[t.Path], filled.Head[t.Path] = text, text
		}
	}
	return &filled
}

// open returns the case's change, which lasts until release is called.
func (c *Case) open(ctx context.Context) (work *change.Change, release func(), err error) {
	if c.Repo != "" {
		work, err = c.commits(ctx)
		if err != nil {
			return nil, nil, err
		}
		return work, work.Close, nil
	}
	dir, err := os.MkdirTemp("", "tree-")
	if err != nil {
		return nil, nil, fmt.Errorf("cannot make a temporary folder: %w", err)
	}
	release = func() { _ = os.RemoveAll(dir) }
	if err := c.layOut(dir); err != nil {
		release()
		return nil, nil, fmt.Errorf("cannot lay out its files: %w", err)
	}
	return c.change(change.Real(dir)), release, nil
}

// layOut writes the tree after the change into dir.
func (c *Case) layOut(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	for name, text := range c.files() {
		if err := errors.Join(root.MkdirAll(filepath.Dir(name), 0o700), root.WriteFile(name, []byte(text), 0o600)); err != nil {
			return err
		}
	}
	return nil
}

// change is the case as the engine takes it, laid out in dir.
func (c *Case) change(dir string) *change.Change {
	work := &change.Change{Root: dir, Base: "base", Target: "head", Words: c.words()}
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
// must lie in a file that can be stripped. Commits are scored whatever their anchors: a real defect may
// lie on a line that the change left, or in a file that the review leaves out, which is then a miss.
func (c *Case) unusable(ctx context.Context, work *change.Change, units bool) (string, error) {
	if c.Repo != "" {
		return "", nil
	}
	set, err := exhibit.Select(ctx, work, access.NewPolicy(ctx, work, nil), nil)
	if err != nil {
		return "", err
	}
	shown := func(f *source.File) bool { return f != nil && (!units || f.Unstripped() == nil) }
	for _, t := range c.Traps {
		f := set.File(t.Path)
		if !shown(f) || !slices.ContainsFunc(t.Anchors, func(a corpus.Anchor) bool {
			if text := f.Side(a.Side); t.Pass != "" || c.hasWords() { // the fault may be in a comment, or in a line left unchanged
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
