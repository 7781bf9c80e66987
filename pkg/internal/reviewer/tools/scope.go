package tools

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/base/glob"
)

// spellings returns what a model may have meant by a path, likeliest first. Models make up a root, so
// the leading folders of an absolute path are dropped one by one. The tree's own root is "".
func spellings(given string) []string {
	name := path.Clean(strings.ReplaceAll(given, `\`, "/"))
	absolute := strings.HasPrefix(name, "/") || len(name) > 2 && name[1:3] == ":/"
	name = strings.TrimPrefix(name, "/")
	if name == "." || name == "" {
		return []string{""}
	}
	names := []string{name}
	if strings.Contains(given, `\`) {
		names = append(names, given)
	}
	for absolute && strings.Contains(name, "/") {
		_, name, _ = strings.Cut(name, "/")
		names = append(names, name)
	}
	return names
}

// under returns the part of sorted names that is the file dir or lies in the folder dir.
func under(names []string, dir string) []string {
	if dir == "" {
		return names
	}
	if i, found := slices.BinarySearch(names, dir); found {
		return names[i : i+1]
	}
	from, _ := slices.BinarySearch(names, dir+"/")
	to, _ := slices.BinarySearch(names, dir+"0") // the character after the slash
	return names[from:to]
}

// scope returns, in order, the files that a call's path and glob select, and the path as the tree spells it.
func (s *Set) scope(ctx context.Context, a arguments) (dir string, names []string, err error) {
	listed, err := s.tree.Files()
	if err != nil {
		return "", nil, errUnlisted
	}
	for _, dir = range spellings(a.Path) {
		names = under(listed, dir)
		if len(names) == 0 || access.NamesDependencies(dir) || access.NamesDependencies(a.Glob) && a.Glob[0] != '!' {
			names = slices.Concat(names, s.tree.Installed(ctx, dir))
			slices.Sort(names)
			names = slices.Compact(names)
		}
		if len(names) > 0 || dir == "" {
			break
		}
	}
	if len(names) == 0 && dir != "" {
		return "", nil, s.notFound(a.Path)
	}
	if a.Glob == "" {
		return dir, names, nil
	}
	pattern, negated := strings.CutPrefix(a.Glob, "!")
	if !doublestar.ValidatePattern(pattern) {
		return "", nil, fmt.Errorf("%.200q is not a glob; write one such as *.go or src/**/*.{ts,tsx}", a.Glob)
	}
	return dir, access.Filter(names, func(name string) bool { return matches(pattern, dir, name) != negated }), nil
}

// matches takes a glob from the root or from dir, as models write both.
func matches(pattern, dir, name string) bool {
	return pattern == "." || glob.Match(pattern, name) || dir != "" && glob.Match(pattern, strings.TrimPrefix(name, dir+"/"))
}

// errUnlisted leaves out git's own message, which names the repo's folder.
var errUnlisted = errors.New("the repository's files cannot be listed; answer with what you have")

// notFound is the same for a closed file as for an absent one.
func (s *Set) notFound(given string) error {
	listed, _ := s.tree.Files()
	wanted := spellings(given)[0]
	var alike []string
	for _, name := range listed {
		if name != wanted && strings.EqualFold(path.Base(name), path.Base(wanted)) && len(alike) < 5 {
			alike = append(alike, name)
		}
	}
	if len(alike) > 0 {
		return fmt.Errorf("nothing can be read at %.300q; files with that name: %s", given, strings.Join(alike, ", "))
	}
	return fmt.Errorf("nothing can be read at %.300q; paths start at the repository's root, and list shows them", given)
}
