package change

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"blind-review/pkg/internal/base/glob"
	"blind-review/pkg/internal/base/text"
)

// RuleFile is a project's instructions to its agents.
type RuleFile struct{ Path, Text string }

var (
	ruleNames = []string{"CLAUDE.md", "AGENTS.md", ".claude/CLAUDE.md"}
	// ruleImport is a line that stands for another file.
	ruleImport = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)(?:^|\s)@([\w./-]+\.md)\b`) })
	pathsField = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)\A---\s*\n(?:.*\n)*?paths:(.*(?:\n[ \t]*- .*)*)(?:.*\n)*?---`)
	})
)

// RuleFiles returns the rules that cover the given files, as they stood before the change. Those nearest to a file come first.
func (c *Change) RuleFiles(ctx context.Context, covered []string) (files []RuleFile) {
	dirs := []string{"."}
	for _, name := range covered {
		for dir := path.Dir(name); !slices.Contains(dirs, dir); dir = path.Dir(dir) {
			dirs = append(dirs, dir)
		}
	}
	slices.SortFunc(dirs, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	var queue []string
	for _, dir := range dirs {
		for _, name := range ruleNames {
			queue = append(queue, path.Join(dir, name))
		}
	}
	queue = append(queue, c.listBefore(ctx, ".claude/rules/**/*.md")...)
	for i := 0; i < len(queue); i++ {
		data, _ := c.Before(ctx, queue[i])
		rules := strings.TrimSpace(strings.ReplaceAll(string(text.Decode(data)), "\r\n", "\n"))
		if rules == "" || !applies(rules, covered) || slices.ContainsFunc(files, func(f RuleFile) bool { return f.Text == rules }) {
			continue
		}
		files = append(files, RuleFile{queue[i], rules})
		for _, m := range ruleImport().FindAllStringSubmatch(rules, 10) {
			queue = append(queue, path.Join(path.Dir(queue[i]), m[1]))
		}
	}
	return files
}

// applies reads the globs under "paths" in a rule file's front matter. Without them it applies to all.
func applies(rules string, covered []string) bool {
	field := pathsField().FindStringSubmatch(rules)
	if field == nil {
		return true
	}
	for word := range strings.FieldsSeq(strings.NewReplacer(`",`, " ", `',`, " ", ", ", " ").Replace(field[1])) {
		pattern := strings.Trim(word, `[]"'`)
		if pattern != "-" && pattern != "" && slices.ContainsFunc(covered, func(name string) bool { return glob.Match(pattern, name) }) {
			return true
		}
	}
	return false
}
