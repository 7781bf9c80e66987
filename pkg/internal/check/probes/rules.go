package probes

import (
	"fmt"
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
