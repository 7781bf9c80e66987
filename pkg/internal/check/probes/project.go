package probes

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/change"
)

// project reads the files that set up a project's probes. No link is followed.
type project struct {
	ctx      context.Context
	change   *change.Change
	policy   *access.Policy
	warnings []string
}

type projectFile struct {
	path string
	data []byte
}

// folder returns the wanted files under dir, a slash path from the root that matches in any letter case.
// Want is given paths from dir.
func (p *project) folder(dir string, want func(name string) bool) (files []projectFile, err error) {
	names, err := list(p.change.Root, dir)
	if err != nil {
		return nil, err
	}
	for _, f := range p.change.Files { // it may have deleted some
		names = append(names, f.Path)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if len(name) <= len(dir) || !strings.EqualFold(name[:len(dir)+1], dir+"/") || !want(name[len(dir)+1:]) {
			continue
		}
		data, skip := p.read(name)
		if skip != "" {
			return nil, fmt.Errorf("cannot use %s (%s); put a plain text file in its place", name, skip)
		}
		if data != nil {
			files = append(files, projectFile{name, data})
		}
	}
	return files, nil
}

func (p *project) read(name string) ([]byte, change.Skip) {
	c := p.change
	switch changed := c.File(name); {
	case changed == nil || c.Whole:
	case c.IsUsersDraft():
		p.warn("this change edits %s, which sets up the probes and was read from the checkout; check that edit by eye", name)
	case c.Origin != change.Turn:
		p.warn("this change edits %s, which sets up the probes and was read from the base; the edit applies once it is merged", name)
	case changed.Skip != "":
		p.warn("this turn changed %s, so the probes took it from the last commit", name)
	}
	return c.ProjectFile(p.ctx, name)
}

func (p *project) warn(format string, args ...any) {
	p.warnings = append(p.warnings, fmt.Sprintf(format, args...))
}

// list returns the slash paths from root of everything under dir that is not a folder.
func list(root, dir string) (names []string, err error) {
	at := "."
	for part := range strings.SplitSeq(dir, "/") {
		entries, err := os.ReadDir(filepath.Join(root, at))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return e.Name() == part })
		if i < 0 {
			i = slices.IndexFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), part) })
		}
		if i < 0 {
			return nil, nil
		}
		at = path.Join(at, entries[i].Name())
		if !entries[i].IsDir() {
			return nil, fmt.Errorf("%s is a file or a link, and links are never followed; put a folder in its place", at)
		}
	}
	names, err = change.Walk(filepath.Join(root, at))
	for i := range names {
		names[i] = path.Join(at, names[i])
	}
	return names, err
}
