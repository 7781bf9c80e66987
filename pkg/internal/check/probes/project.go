package probes

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/base/lines"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/strip"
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

const (
	rulesDir      = projectDir + "/rules"
	rulesVariable = "CODE_REVIEW_RULES_DIR"
	maxRules      = 64 << 10 // bytes, which go with every call of the probe
)

// giveRules adds the project's rules to a probe's checklist, or else the built-in ones.
func (p *project) giveRules(to *probe) error {
	files, err := p.ruleFiles()
	if err != nil {
		return err
	}
	own := len(files) > 0
	if !own {
		files = []projectFile{{"built-in", []byte(prompt("rules.md"))}}
	}
	var b strings.Builder
	for _, f := range files {
		data, err := strip.Decode(f.data)
		if err != nil {
			return fmt.Errorf("the rule file %s is not text; save it as UTF-8, or move it out of the folder", f.path)
		}
		text := lines.Split([]byte(strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n")))
		for i := range text {
			text[i] = inert.Code(strings.TrimRight(text[i], " \t"))
		}
		body := strings.TrimSpace(strings.Join(text, "\n"))
		if body == "" {
			return fmt.Errorf("the rule file %s is empty; write the rule in it, or remove it", f.path)
		}
		ids := declaredIDs(body)
		if own { // for the rules in it that have no id
			ids = append(ids, inert.Line(strings.TrimSuffix(path.Base(f.path), path.Ext(f.path)), 64))
		}
		to.ruleIDs = append(to.ruleIDs, ids...)
		fmt.Fprintf(&b, "\n=== Rule ids: %s\n%s\n", strings.Join(ids, ", "), body)
	}
	if b.Len() > maxRules {
		return fmt.Errorf("the project's rules come to %d KB, over the limit of %d KB; shorten them", b.Len()>>10, maxRules>>10)
	}
	to.checklist += b.String()
	return nil
}

var (
	codeFence = regexp.MustCompile("(?ms)^[ \t]*(?:```|~~~).*?^[ \t]*(?:```|~~~)")
	// declaration is an id field, or a heading or list item that opens with a word that holds a digit, hyphen or underscore.
	declaration = regexp.MustCompile(`(?im)(?:^|[{,])[ \t-]*["']?id["']?[ \t]*:\s*["']?([\w.-]*\w)|^[ \t]*(?:#+|[-*+]|\d+[.)])[ \t]+\W{0,2}([a-z]+[\d_-](?:[\w.-]*\w)?)`)
)

// declaredIDs returns the ids that a rule file declares outside its code fences.
func declaredIDs(text string) (ids []string) {
	for _, m := range declaration.FindAllStringSubmatch(codeFence.ReplaceAllString(text, ""), -1) {
		ids = append(ids, m[1]+m[2])
	}
	return ids
}

// ruleFiles reads the folder that the environment names, or else the project's.
func (p *project) ruleFiles() ([]projectFile, error) {
	from, dir, named := p, rulesDir, os.Getenv(rulesVariable)
	if named != "" {
		abs := filepath.Clean(named)
		if !filepath.IsAbs(abs) {
			abs = filepath.Join(p.change.Root, abs)
		}
		var inside bool
		dir, inside = change.Within(p.change.Root, abs)
		if !inside {
			abs = change.Real(abs)
			dir, inside = change.Within(p.change.Root, abs)
		}
		if !inside || dir == "." {
			from, dir = &project{ctx: p.ctx, change: &change.Change{Root: filepath.Dir(abs)}}, filepath.Base(abs)
		}
	}
	files, err := from.folder(dir, isRuleFile)
	switch {
	case err != nil:
		return nil, err
	case len(files) == 0 && named != "":
		return nil, fmt.Errorf("%s is %s, which is not a folder with rule files in it; correct it, or unset it", rulesVariable, named)
	case len(files) == 0:
		if names, _ := list(p.change.Root, dir); !slices.ContainsFunc(names, isRuleFile) && len(names) > 0 {
			p.warn("%s has no rule file, so the built-in rules apply", dir)
		}
	}
	for _, f := range files {
		if from == p && p.policy.Refuse(p.ctx, f.path, f.data) != "" {
			return nil, fmt.Errorf("a Read deny rule covers the rule file %s, or it holds a secret; lift the rule, move the file, or switch %s off", f.path, repoGuard)
		}
	}
	return files, nil
}

// isRuleFile passes over what editors and systems leave in a folder, its README, and secrets.
func isRuleFile(name string) bool {
	base := strings.ToLower(path.Base(name))
	return !strings.HasPrefix(base, ".") && !strings.HasSuffix(base, "~") && !access.IsSecret(name) &&
		!slices.Contains([]string{"readme", "thumbs", "desktop"}, strings.TrimSuffix(base, path.Ext(base))) &&
		!slices.Contains([]string{".bak", ".orig", ".swp"}, path.Ext(base))
}
