// Package bench measures the review on cases whose answers are known. Every arm is a review.Run
// with its own passes; docs/reference/bench.md defines the scores.
package bench

import (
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
}

// Load returns the case files in dir, or with no dir the embedded corpus. If there are patterns,
// it keeps the cases that one of them names.
func Load(dir string, patterns []string) ([]*Case, error) {
	all, err := load(dir)
	if err != nil || len(patterns) == 0 {
		return all, err
	}
	for _, pattern := range patterns {
		if !slices.ContainsFunc(all, func(c *Case) bool { return c.named(pattern) }) {
			return nil, fmt.Errorf("no case matches %q; give an id such as %q, or a glob", pattern, all[0].ID)
		}
	}
	return slices.DeleteFunc(all, func(c *Case) bool { return !slices.ContainsFunc(patterns, c.named) }), nil
}

func (c *Case) named(pattern string) bool {
	matched, _ := path.Match(pattern, c.ID)
	family, _ := c.split()
	return matched || pattern == c.ID || pattern == family
}

// split parts an id into the change and, if it ends in one, the variant.
func (c *Case) split() (family, variant string) {
	for _, v := range corpus.Variants() {
		if family, ok := strings.CutSuffix(c.ID, "."+v); ok {
			return family, v
		}
	}
	return c.ID, ""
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

func load(dir string) (cases []*Case, err error) {
	if dir == "" {
		embedded, err := corpus.Cases()
		for _, c := range embedded {
			cases = append(cases, &Case{c, generic(c)})
		}
		return cases, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot read the cases: %w; give --cases-dir a folder of case files", err)
	}
	from := map[string]string{}
	for _, e := range entries {
		if e.IsDir() || strings.HasPrefix(e.Name(), ".") || !strings.EqualFold(filepath.Ext(e.Name()), ".json") {
			continue
		}
		file := filepath.Join(dir, e.Name())
		c, err := readCase(file)
		if err != nil {
			return nil, fmt.Errorf("%s: %w; correct the file, or move it out of the folder", file, err)
		}
		if other, taken := from[c.ID]; taken {
			return nil, fmt.Errorf("%s and %s both have the id %q; change one", other, file, c.ID)
		}
		from[c.ID], cases = file, append(cases, c)
	}
	if len(cases) == 0 {
		return nil, fmt.Errorf("%s holds no .json case; `blind-review bench export` writes some", dir)
	}
	return cases, nil
}

func readCase(file string) (*Case, error) {
	data, err := os.ReadFile(file)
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
	if err != nil {
		return nil, err
	}
	return c, c.validate()
}

func (c *Case) validate() error {
	switch {
	case strings.TrimSpace(c.ID) == "":
		return errors.New("the case has no id")
	case len(c.Head) == 0:
		return errors.New("head holds no file")
	case c.Traps == nil:
		return errors.New("the case has no traps (write [] for a change with no defect)")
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
	seen := map[string]bool{}
	for _, t := range c.Traps {
		_, found := files[t.Path]
		switch {
		case t.ID == "" || seen[t.ID]:
			return errors.New("each trap needs an id of its own")
		case t.Kind != bug && t.Kind != safe:
			return fmt.Errorf("trap %q has the kind %q, not bug or safe", t.ID, t.Kind)
		case !found && !plainPath(t.Path):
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
