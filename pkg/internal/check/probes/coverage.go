package probes

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/source"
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
func (m Measure) Of(files []*source.File) (all []Coverage) {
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
func uncovered(f *source.File, blocks []block) []int {
	hit, lines := map[int]bool{}, []int{}
	for _, b := range blocks {
		for n := max(b.from, 1); n <= b.to; n++ {
			hit[n] = hit[n] || b.hit
		}
	}
	continueStatements(f.New, hit)
	for n, code := range f.Added() {
		if ran, counted := hit[n]; counted && !ran && strings.ContainsFunc(code, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
			lines = append(lines, n)
		}
	}
	return lines
}

var (
	quoted   = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`)
	endsOpen = regexp.MustCompile(`(?:[\\,.=*/%&|?]|[^+]\+|[^-]-)\s*$`)
	goesOn   = regexp.MustCompile(`^\s*(?:[.?:+|]|&&|[-*/] )`)
)

// continueStatements counts the later lines of a statement that never ran, as most profiles name only its first.
func continueStatements(t *source.Text, hit map[int]bool) {
	lines := t.Code
	if t.Err != nil {
		lines = t.Lines
	}
	var unrun, open, inString bool
	brackets := 0
	for i, line := range lines {
		if ran, counted := hit[i+1]; counted {
			unrun, inString, brackets = !ran, false, 0
		} else if strings.TrimSpace(line) == "" {
			continue
		} else {
			unrun = unrun && (open || goesOn.MatchString(line))
			if unrun {
				hit[i+1] = false
			}
		}
		if !unrun {
			continue
		}
		inString = inString != ((strings.Count(line, `"""`)+strings.Count(line, "'''")+strings.Count(line, "`"))%2 == 1)
		line = quoted.ReplaceAllString(line, "x")
		for _, ends := range []string{"()", "[]", "{}"} {
			brackets += strings.Count(line, ends[:1]) - strings.Count(line, ends[1:])
		}
		open = inString || brackets > 0 || brackets == 0 && endsOpen.MatchString(line)
	}
}

// mismatches says where the profile and the change do not fit, which the user should hear.
func (m Measure) mismatches(files []*source.File) (said []string) {
	all := m.Of(files)
	if m != nil && len(all) > 0 && !slices.ContainsFunc(all, func(c Coverage) bool { return c.Measured }) {
		return []string{"the coverage file names none of the changed files; check that it is this project's, and that the tests load them"}
	}
	for _, c := range all {
		if c.Stale {
			said = append(said, fmt.Sprintf("the coverage file has lines past the end of %s, so it was not used there; run the tests again", c.Path))
		}
	}
	return said
}

// Cover lays the coverage file over the change. If the file is itself part of the change, it is taken out.
func Cover(ctx context.Context, file string, c *change.Change) (Measure, error) {
	p := &profile{path: change.Real(file), files: map[string][]block{}}
	if err := p.read(file); err != nil {
		return nil, fmt.Errorf("cannot use the coverage file %s: %w", file, err)
	}
	own, _ := change.Within(c.Root, p.path)
	c.Files = slices.DeleteFunc(c.Files, func(f change.File) bool { return f.Path == own })
	return p.over(ctx, c), nil
}

// brief is what the probe is told of the files on its page.
func (m Measure) brief(files []*source.File) string {
	var b strings.Builder
	b.WriteString("\nFrom a coverage run of the tests. A line that ran may still be unchecked.\n")
	for _, c := range m.Of(files) {
		fmt.Fprintf(&b, "%s: %s\n", inert.Code(c.Path), inert.Cut(c.String(), 2000))
	}
	return b.String()
}
