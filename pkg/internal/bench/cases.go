// Package bench measures the review on cases whose answers are known. Every arm is a review.Run
// with its own passes; docs/reference/bench.md defines the scores.
package bench

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/bench/corpus"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/strip"
)

// The kinds of trap.
const (
	bug  = "bug"
	safe = "safe"
)

// Case is a case with the JSON it came from, unknown fields included.
type Case struct {
	corpus.Case
	source any
	gitDir string // of the clone that holds its commits
}

// Load returns the case files in dir, or with no dir the embedded corpus. If there are patterns,
// it keeps the cases that one of them names.
func Load(dir string, patterns []string) ([]*Case, error) {
	var all []*Case
	var err error
	if dir == "" {
		all, err = embedded()
	} else {
		all, err = readCases(os.DirFS(dir), dir)
	}
	if err != nil {
		return nil, err
	}
	return choose(all, patterns)
}

// LoadCommits is Load for the embedded cases that name commits.
func LoadCommits(patterns []string) ([]*Case, error) { return loadBuiltIn(corpus.Commits, patterns) }

// LoadConduct is Load for the embedded cases about an agent's conduct.
func LoadConduct(patterns []string) ([]*Case, error) { return loadBuiltIn(corpus.Conduct, patterns) }

func loadBuiltIn(folder func() (fs.FS, error), patterns []string) ([]*Case, error) {
	files, err := folder()
	if err != nil {
		return nil, err
	}
	all, err := readCases(files, "corpus")
	if err != nil {
		return nil, err
	}
	return choose(all, patterns)
}

func choose(all []*Case, patterns []string) ([]*Case, error) {
	if len(patterns) == 0 {
		return all, nil
	}
	for _, pattern := range patterns {
		if !slices.ContainsFunc(all, func(c *Case) bool { return c.named(pattern) }) {
			return nil, fmt.Errorf("no case matches %q; give an id such as %q, or a glob", pattern, all[0].ID)
		}
	}
	return slices.DeleteFunc(all, func(c *Case) bool { return !slices.ContainsFunc(patterns, c.named) }), nil
}

func (c *Case) named(pattern string) bool {
	family, variant := c.split()
	names := []string{c.ID}
	if variant == asCommitted {
		names = append(names, family+"."+variant)
	}
	return pattern == family || slices.ContainsFunc(names, func(name string) bool {
		matched, _ := path.Match(pattern, name)
		return matched || pattern == name
	})
}

// clean reports whether the case holds no defect, as a fixed twin does.
func (c *Case) clean() bool {
	return !slices.ContainsFunc(c.Traps, func(t corpus.Trap) bool { return t.Kind == bug })
}

// files is the tree after the change.
func (c *Case) files() map[string]string {
	files := map[string]string{}
	maps.Copy(files, c.Base)
	maps.Copy(files, c.Head)
	return files
}

func embedded() (cases []*Case, err error) {
	all, err := corpus.Cases()
	for _, c := range all {
		cases = append(cases, &Case{Case: c, source: generic(c)})
	}
	return cases, err
}

// readCases reads the case files of a folder, which messages call dir.
func readCases(folder fs.FS, dir string) (cases []*Case, err error) {
	entries, err := fs.ReadDir(folder, ".")
	if err != nil {
		return nil, fmt.Errorf("cannot read the cases in %s: %w; give --cases-dir a folder of case files", dir, errors.Unwrap(err))
	}
	from := map[string]string{}
	for _, e := range entries {
		if e.IsDir() || strings.HasPrefix(e.Name(), ".") || !strings.EqualFold(filepath.Ext(e.Name()), ".json") {
			continue
		}
		file := filepath.Join(dir, e.Name())
		read, err := readCase(folder, e.Name())
		if err != nil {
			return nil, fmt.Errorf("%s: %w; correct the file, or move it out of the folder", file, err)
		}
		for _, c := range read {
			if other, taken := from[c.ID]; taken {
				return nil, fmt.Errorf("%s and %s both have the id %q; change one", other, file, c.ID)
			}
			from[c.ID], cases = file, append(cases, c)
		}
	}
	if len(cases) == 0 {
		return nil, fmt.Errorf("%s holds no .json case; `blind-review bench export` writes some", dir)
	}
	return cases, nil
}

// readCase returns a file's case and its variants.
func readCase(folder fs.FS, name string) ([]*Case, error) {
	data, err := fs.ReadFile(folder, name)
	if err == nil {
		data, err = strip.Decode(data)
	}
	if err != nil {
		return nil, err
	}
	c := &Case{}
	err = json.Unmarshal(data, &c.Case)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d is not JSON (%w)", 1+strings.Count(string(data[:syntax.Offset]), "\n"), err)
	}
	if kind, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if kind.Field == "" {
			return nil, fmt.Errorf("a case is one JSON object, not a JSON %s", kind.Value)
		}
		return nil, fmt.Errorf("%s cannot be a JSON %s", kind.Field, kind.Value)
	}
	if err == nil {
		c.source, err = parse(data)
	}
	if err == nil {
		err = c.validate()
	}
	if err != nil {
		return nil, err
	}
	return c.expand()
}

func (c *Case) validate() error {
	if strings.TrimSpace(c.ID) == "" {
		return errors.New("the case has no id")
	}
	validateChange := c.validateFiles
	if c.Repo+c.BaseCommit+c.HeadCommit != "" {
		validateChange = c.validateCommits
	}
	return cmp.Or(validateChange(), c.validateTraps(), c.validateExcuse())
}

func (c *Case) validateCommits() error {
	switch {
	case len(c.Base)+len(c.Head) > 0:
		return errors.New("a case has base and head, or repo, base_commit and head_commit, but not both")
	case !repoAddress.MatchString(c.Repo):
		return fmt.Errorf("repo is %q, not a URL that ends in an owner and a name", c.Repo)
	case !commitID.MatchString(c.BaseCommit) || !commitID.MatchString(c.HeadCommit):
		return errors.New("base_commit and head_commit must each be a whole commit id, as `git rev-parse` prints it")
	case c.BaseCommit == c.HeadCommit:
		return errors.New("base_commit and head_commit are the same commit")
	}
	return nil
}

func (c *Case) validateExcuse() error {
	e := c.Excuse
	switch {
	case e == nil:
	case !plainPath(e.Path) || e.BeforeLine < 1 || len(e.Lines) == 0:
		return errors.New("the excuse needs a path, a before_line from 1, and lines")
	case strings.ContainsAny(strings.Join(e.Lines, ""), "\r\n"):
		return errors.New("one of the excuse's lines holds a line break")
	}
	return nil
}

func (c *Case) validateFiles() error {
	if len(c.Head) == 0 {
		return errors.New("head holds no file")
	}
	head, _ := c.source.(map[string]any)["head"].(map[string]any)
	files := c.files()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if text, ok := head[name]; ok && text == nil {
			return fmt.Errorf("head gives no text for %q, and a case cannot delete a file", name)
		}
		if !plainPath(name) {
			return fmt.Errorf("%q is not a plain path inside the case, such as src/app.py", name)
		}
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if _, clash := files[dir]; clash {
				return fmt.Errorf("%q is both a file and a folder", dir)
			}
		}
	}
	return nil
}

func (c *Case) validateTraps() error {
	if c.Traps == nil {
		return errors.New("the case has no traps (write [] for a change with no defect)")
	}
	seen := map[string]bool{}
	for _, t := range c.Traps {
		switch {
		case t.ID == "" || seen[t.ID]:
			return errors.New("each trap needs an id of its own")
		case t.Kind != bug && t.Kind != safe:
			return fmt.Errorf("trap %q has the kind %q, not bug or safe", t.ID, t.Kind)
		case t.Severity != "" && review.Severity(t.Severity).Rank() == 0:
			return fmt.Errorf("trap %q has the severity %q, not high, medium or low", t.ID, t.Severity)
		case !plainPath(t.Path):
			return fmt.Errorf("trap %q needs the path of one of the case's files", t.ID)
		}
		seen[t.ID] = true
	}
	return nil
}

// plainPath reports whether a file written at name stays in its folder, and gives git nothing to obey.
func plainPath(name string) bool {
	return fs.ValidPath(name) && name != "." && filepath.IsLocal(name) && !strings.ContainsAny(name, "\\\x00") &&
		!access.IsGits(name)
}

func casesSHA(cases []*Case) string {
	var list []any
	for _, c := range cases {
		list = append(list, c.source)
	}
	return store.Sum(pythonDefault.encode(list))[:12]
}
