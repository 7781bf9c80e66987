package probes

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/exhibit"
	"blind-review/pkg/internal/inert"
	"blind-review/pkg/internal/passes"
)

// Coverage is what a profile says of one changed file.
type Coverage struct {
	Path      string `json:"path"`
	Measured  bool   `json:"measured"`        // the profile has the file
	Stale     bool   `json:"stale,omitempty"` // but with lines past its end
	Uncovered []int  `json:"uncovered"`       // changed lines of code that no test ran
}

func (c Coverage) String() string {
	switch {
	case !c.Measured:
		return "not in the coverage data"
	case c.Stale:
		return "the coverage data is of another version of this file"
	case len(c.Uncovered) == 0:
		return "no changed line is uncovered"
	}
	var runs []string
	for rest := c.Uncovered; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n] == rest[0]+n {
			n++
		}
		run := strconv.Itoa(rest[0])
		if n > 1 {
			run += "-" + strconv.Itoa(rest[n-1])
		}
		runs, rest = append(runs, run), rest[n:]
	}
	return "uncovered changed lines " + strings.Join(runs, ", ")
}

// Measure is a profile laid over a change: the blocks of each changed file that it has.
type Measure map[string][]block

// Of sets the profile against the lines that the change wrote in each file.
func (m Measure) Of(files []*exhibit.File) (all []Coverage) {
	for _, f := range files {
		if f.New == nil {
			continue
		}
		blocks, measured := m[f.Path]
		c := Coverage{Path: f.Path, Measured: measured, Uncovered: []int{}}
		c.Stale = slices.ContainsFunc(blocks, func(b block) bool { return b.to > len(f.New.Lines)+1 })
		if !c.Stale {
			c.Uncovered = uncovered(f, blocks)
		}
		all = append(all, c)
	}
	slices.SortFunc(all, func(a, b Coverage) int { return strings.Compare(a.Path, b.Path) })
	return all
}

// uncovered counts a line as covered if any block on it ran, and passes over bare brackets.
func uncovered(f *exhibit.File, blocks []block) []int {
	hit, lines := map[int]bool{}, []int{}
	for _, b := range blocks {
		for n := max(b.from, 1); n <= b.to; n++ {
			hit[n] = hit[n] || b.hit
		}
	}
	for n, code := range passes.Added(f) {
		if ran, counted := hit[n]; counted && !ran && strings.ContainsFunc(code, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
			lines = append(lines, n)
		}
	}
	return lines
}

// Doubts says where the profile and the change do not fit, which the user should hear.
func (m Measure) Doubts(files []*exhibit.File) (doubts []string) {
	all := m.Of(files)
	if m != nil && len(all) > 0 && !slices.ContainsFunc(all, func(c Coverage) bool { return c.Measured }) {
		return []string{"the coverage file names none of the changed files; check that it is this project's, and that the tests load them"}
	}
	for _, c := range all {
		if c.Stale {
			doubts = append(doubts, fmt.Sprintf("the coverage file has lines past the end of %s, so it was not used there; run the tests again", c.Path))
		}
	}
	return doubts
}

// Cover lays the coverage file over the change, and has the test-coverage probe told what it shows.
// If the file is itself part of the change, it is taken out.
func Cover(ctx context.Context, file string, c *change.Change, probes []*passes.Pass) (Measure, error) {
	i := slices.IndexFunc(probes, func(p *passes.Pass) bool { return p.Name == passes.TestCoverage })
	if i < 0 {
		return nil, fmt.Errorf("--coverage is for the %s probe, which this project has switched off; leave the flag out", passes.TestCoverage)
	}
	p, err := readProfile(file)
	if err != nil {
		return nil, err
	}
	own, _ := change.Within(c.Root, p.path)
	c.Files = slices.DeleteFunc(c.Files, func(f change.File) bool { return f.Path == own })
	m := p.over(ctx, c)
	probes[i].Brief = m.brief
	return m, nil
}

// brief is what the probe is told of the files on its page.
func (m Measure) brief(files []*exhibit.File) string {
	var b strings.Builder
	b.WriteString("\nFrom a coverage run of the tests. A line that ran may still be unchecked.\n")
	for _, c := range m.Of(files) {
		fmt.Fprintf(&b, "%s: %s\n", inert.Code(c.Path), inert.Cut(c.String(), 2000))
	}
	return b.String()
}

// over matches the profile's names to the change's files. Of two names for one file, the closer wins.
func (p *profile) over(ctx context.Context, c *change.Change) Measure {
	byBase := map[string][]string{}
	for _, f := range c.Files {
		base := strings.ToLower(path.Base(f.Path))
		byBase[base] = append(byBase[base], f.Path)
	}
	m, closest := Measure{}, map[string]int{}
	for name, blocks := range p.files {
		name = slashed(name)
		changed := byBase[strings.ToLower(path.Base(name))]
		if len(changed) == 0 {
			continue
		}
		file := p.resolve(ctx, c, name, changed)
		if !slices.Contains(changed, file) {
			continue
		}
		distance := max(0, strings.Count(name, "/")-strings.Count(file, "/"))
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

func slashed(name string) string { return path.Clean(strings.ReplaceAll(name, `\`, "/")) }

// resolve returns the repo's file that a name stands for, or "". Changed are the changed files with its base name.
func (p *profile) resolve(ctx context.Context, c *change.Change, name string, changed []string) string {
	if p.golang {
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
	for _, guess := range p.guesses(c.Root, name) {
		if slices.Contains(changed, guess) || c.Read(ctx, guess) != nil {
			return guess
		}
		if i := slices.IndexFunc(changed, func(file string) bool { return strings.EqualFold(file, guess) }); i >= 0 {
			return changed[i]
		}
	}
	// The tests ran in some folder of the repo.
	under := slices.DeleteFunc(slices.Clone(changed), func(file string) bool {
		return !strings.HasSuffix(strings.ToLower(file), "/"+strings.ToLower(name))
	})
	if len(under) == 1 {
		return under[0]
	}
	return ""
}

// guesses are the paths from the root that a name may stand for, the likeliest first.
func (p *profile) guesses(root, name string) (paths []string) {
	tails := func(full string, longerThan int) {
		if rel, inside := change.Within(root, change.Real(full)); inside && path.IsAbs(full) {
			paths = append(paths, rel)
		}
		for more := true; more && len(full) > longerThan; _, full, more = strings.Cut(full, "/") {
			paths = append(paths, full)
		}
	}
	for _, source := range p.sources {
		tails(path.Join(slashed(source), name), len(name))
	}
	if dir, inside := change.Within(root, filepath.Dir(p.path)); inside && !path.IsAbs(name) {
		for ; dir != "."; dir = path.Dir(dir) {
			paths = append(paths, path.Join(dir, name))
		}
	}
	tails(name, 0)
	return paths
}

var moduleLine = regexp.MustCompile(`(?m)^\x{feff}?\s*module\s+"?([^\s"]+)`)

// importPath is a Go file's name in a profile, or "" if it is in no module.
func importPath(ctx context.Context, c *change.Change, file string) string {
	for dir := path.Dir(file); ; dir = path.Dir(dir) {
		if m := moduleLine.FindSubmatch(c.Read(ctx, path.Join(dir, "go.mod"))); m != nil {
			return path.Join(string(m[1]), strings.TrimPrefix(file, dir+"/"))
		}
		if dir == "." {
			return ""
		}
	}
}
