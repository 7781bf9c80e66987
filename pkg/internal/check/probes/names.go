package probes

import (
	"context"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/base/text"
	"blind-review/pkg/internal/change"
)

// resolver finds the repo's files that a profile's names stand for.
type resolver struct {
	*profile
	change *change.Change
	byBase map[string][]string // all the repo's files
}

func baseKey(name string) string { return strings.ToLower(path.Base(name)) }

func slashed(name string) string { return path.Clean(strings.ReplaceAll(name, `\`, "/")) }

func parts(name string) int { return strings.Count(name, "/") + 1 }

// shared is the number of parts with which both paths end.
func shared(a, b string) (n int) {
	x, y := strings.Split(a, "/"), strings.Split(b, "/")
	for n < min(len(x), len(y)) && strings.EqualFold(x[len(x)-1-n], y[len(y)-1-n]) {
		n++
	}
	return n
}

// over matches the profile's names to the change's files. Of two names for one file, the closer wins.
func (p *profile) over(ctx context.Context, c *change.Change) Measure {
	r, changed := resolver{p, c, map[string][]string{}}, map[string][]string{}
	files, _ := git.Repo{Dir: c.Root}.Unignored(ctx, ".") // without them, the changed files alone are matched
	for _, f := range c.Files {
		files, changed[baseKey(f.Path)] = append(files, f.Path), append(changed[baseKey(f.Path)], f.Path)
	}
	slices.Sort(files)
	for _, file := range slices.Compact(files) {
		if f := c.File(file); f == nil || f.Head != nil {
			r.byBase[baseKey(file)] = append(r.byBase[baseKey(file)], file)
		}
	}
	m, closest := Measure{}, map[string]int{}
	for name, blocks := range p.files {
		name = slashed(name)
		if len(changed[baseKey(name)]) == 0 {
			continue
		}
		file := r.resolve(ctx, name, changed[baseKey(name)])
		if c.File(file) == nil {
			continue
		}
		distance := parts(name) + parts(file) - 2*shared(name, file)
		if strings.EqualFold(name, slashed(filepath.Join(c.Root, file))) {
			distance = 0
		}
		if best, seen := closest[file]; !seen || distance < best {
			m[file], closest[file] = slices.Clone(blocks), distance
		} else if distance == best {
			m[file] = append(m[file], blocks...)
		}
	}
	return m
}

// resolve returns the repo's file that a name stands for, or "". Changed are the changed files with its base name.
func (r resolver) resolve(ctx context.Context, name string, changed []string) string {
	c := r.change
	if r.golang {
		modules := 0
		for _, file := range changed {
			if full := importPath(ctx, c, file); strings.EqualFold(full, name) {
				return file
			} else if full != "" {
				modules++
			}
		}
		if host, _, _ := strings.Cut(name, "/"); modules == len(changed) && host != "" && !strings.HasSuffix(host, ":") && c.File(name) == nil {
			return "" // another package's
		}
	}
	var fulls []string
	for _, source := range r.sources {
		fulls = append(fulls, path.Join(slashed(source), name))
	}
	if len(fulls) == 0 || absolute.MatchString(name) {
		fulls = []string{name}
	}
	for _, full := range fulls {
		if rel, inside := change.Within(c.Root, change.Real(full)); inside && path.IsAbs(full) && r.has(rel) {
			return rel
		}
		if file := r.nearest(full); shared(full, file) > parts(name) {
			return file
		}
	}
	if dir, inside := change.Within(c.Root, filepath.Dir(r.path)); inside && !path.IsAbs(name) {
		for ; dir != "."; dir = path.Dir(dir) {
			if file := path.Join(dir, name); r.has(file) {
				return file
			}
		}
	}
	// A base name alone ties a file at the top only to a name from the top, and one in a folder only to a bare name.
	file := r.nearest(name)
	if shared(name, file) == 1 && (parts(file) == 1 && !slices.ContainsFunc(fulls, r.mayBeAtTop) || parts(file) > 1 && parts(name) > 1) {
		return ""
	}
	return file
}

func (r resolver) has(file string) bool { return slices.Contains(r.byBase[baseKey(file)], file) }

// nearest is the one file that shares the longest ending with name, or "". In a tie, a file whose whole path is shared wins.
func (r resolver) nearest(name string) (best string) {
	top := 0
	for _, file := range r.byBase[baseKey(name)] {
		n := shared(name, file)
		rank := 3 * n
		if strings.HasSuffix("/"+name, "/"+file) {
			rank += 2
		} else if n == parts(file) { // in another letter case
			rank++
		}
		if rank > top {
			best, top = file, rank
		} else if rank == top {
			best = ""
		}
	}
	return best
}

var (
	absolute = regexp.MustCompile(`^(?:/|\w+:/)`)
	copied   = regexp.MustCompile(`(?i)/(?:dist|node_modules|vendor|site-packages)(?:/|$)`)
)

// mayBeAtTop reports whether a name's folder can be the top of the repo, perhaps on another machine.
func (r resolver) mayBeAtTop(name string) bool {
	dir, repo := path.Dir(name), filepath.Base(r.change.Root)
	switch {
	case strings.Trim(dir, "./") == "" || strings.EqualFold(path.Base(dir), repo):
		return true
	case !absolute.MatchString(name) || copied.MatchString(dir) || strings.Contains(dir, "/"+repo+"/"):
		return false
	}
	for other := range r.files { // the profile may show that the top is further up
		other = slashed(other)
		for _, file := range r.byBase[baseKey(other)] {
			if top, ok := strings.CutSuffix(other, "/"+file); ok && strings.HasPrefix(dir, top+"/") {
				return false
			}
		}
	}
	return true
}

var moduleLine = regexp.MustCompile(`(?m)^\s*module\s+"?([^\s"]+)`)

// importPath is a Go file's name in a profile, or "" if it is in no module.
func importPath(ctx context.Context, c *change.Change, file string) string {
	for dir := path.Dir(file); ; dir = path.Dir(dir) {
		if m := moduleLine.FindSubmatch(text.Decode(c.Read(ctx, path.Join(dir, "go.mod")))); m != nil {
			return path.Join(string(m[1]), strings.TrimPrefix(file, dir+"/"))
		}
		if dir == "." {
			return ""
		}
	}
}
