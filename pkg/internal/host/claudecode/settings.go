// Package claudecode knows Claude Code: the input of its hooks, and its settings files.
package claudecode

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/base/glob"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
)

// ConfigDir is the folder of the user's Claude Code settings.
func ConfigDir() string {
	return cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(store.Home(), ".claude"))
}

// UserSettingsFile is the path of the user's own Claude Code settings.
func UserSettingsFile() string { return filepath.Join(ConfigDir(), "settings.json") }

// UserSettings reads that file.
func UserSettings() (gjson.Result, error) { return ReadSettings(UserSettingsFile()) }

// ReadSettings reads a Claude Code settings file. One that does not exist is empty.
func ReadSettings(path string) (gjson.Result, error) {
	data, err := config.ReadFile(path)
	if err != nil {
		return gjson.Result{}, err
	}
	return config.Object(data, path)
}

// ReadDenials gathers the rules that bear on a change. A rule that the change itself removes still holds.
// Settings that cannot be read are an error, since they might hold rules.
func ReadDenials(ctx context.Context, c *change.Change) (access.Denials, error) {
	projects := []string{c.Root}
	if dir := os.Getenv("CLAUDE_PROJECT_DIR"); dir != "" {
		projects = append(projects, change.Real(dir))
	} else if _, inside := change.Within(c.Root, change.Real(".")); inside {
		projects = append(projects, change.Real("."))
	}
	seen := map[string]bool{".": true}
	for _, f := range c.Files { // a project nested in this one has rules of its own
		for dir := path.Dir(f.Path); !seen[dir]; dir = path.Dir(dir) {
			seen[dir] = true
			if abs := filepath.Join(c.Root, dir); git.IsTop(abs) {
				projects = append(projects, abs)
			}
		}
	}
	user, err := UserSettings()
	if err != nil {
		return nil, err
	}
	managed, err := ManagedSettings()
	if err != nil {
		return nil, err
	}
	var d denials
	for _, project := range slices.Compact(projects) {
		// Claude Code may let one managed source displace another. The rules of all are kept.
		for _, m := range managed {
			d.add(m.Result, c.Root, project, project)
		}
		// Claude Code reads a user's "/x" from the settings folder. Its author may well have meant the project.
		d.add(user, c.Root, project, change.Real(ConfigDir()))
		d.add(user, c.Root, project, project)
		for _, file := range projectFiles(project) {
			settings, err := ReadSettings(file)
			if err != nil {
				return nil, err
			}
			d.add(settings, c.Root, project, project)
			if rel, _ := change.Within(c.Root, file); c.File(rel) != nil {
				data, _ := c.Before(ctx, rel)
				before, _ := config.Object(data, file)
				d.add(before, c.Root, project, project)
			}
		}
	}
	slices.Sort(d)
	return access.Denials(slices.Compact(d)), nil
}

type denials []string

func (d *denials) add(settings gjson.Result, root, cwd, source string) {
	for _, rule := range denyRules(settings) {
		pattern, ok := readRule(rule.Str)
		switch {
		case !ok:
		case pattern == "" || pattern == "*":
			*d = append(*d, "**")
		case strings.HasPrefix(pattern, "//"):
			*d = append(*d, fromRoot(root, "/", rulePath(pattern[2:]))...)
			*d = append(*d, fromRoot(root, "/", rulePath(change.Real(pattern[1:])))...)
		case hasDrive(pattern):
			*d = append(*d, fromRoot(root, "/", rulePath(pattern))...)
		case strings.HasPrefix(pattern, "~/"):
			*d = append(*d, fromRoot(root, change.Real(store.Home()), pattern[2:])...)
		case strings.HasPrefix(pattern, "/"):
			*d = append(*d, fromRoot(root, source, pattern[1:])...)
		default:
			pattern = strings.TrimPrefix(pattern, "./")
			if folder, all := strings.CutSuffix(pattern, "/**"); all && !strings.Contains(folder, "/") {
				pattern = "**/" + pattern // Claude Code finds a lone folder name at any depth
			}
			*d = append(*d, fromRoot(root, cwd, glob.FromRoot(pattern))...)
		}
	}
}

// denyRules reads every copy of a repeated key. Claude Code takes the last, and gjson's Get the first.
func denyRules(settings gjson.Result) (rules []gjson.Result) {
	for key, permissions := range settings.ForEach {
		for inner, list := range permissions.ForEach {
			if key.Str == "permissions" && inner.Str == "deny" {
				rules = append(rules, list.Array()...)
			}
		}
	}
	return rules
}

// readRule returns the pattern of a rule that bears on the Read tool. It is empty if the rule denies the whole tool.
func readRule(rule string) (pattern string, ok bool) {
	if wholeTool, _ := path.Match(rule, "Read"); wholeTool { // such as "*"
		return "", true
	}
	pattern, ok = strings.CutPrefix(strings.TrimSpace(rule), "Read(")
	pattern = strings.TrimSuffix(pattern, ")")
	// A rule has a layer of escapes of its own, over those of its pattern.
	pattern = strings.ReplaceAll(strings.NewReplacer(`\(`, "(", `\)`, ")").Replace(pattern), `\\`, `\`)
	if bare := strings.TrimRight(pattern, " "); bare != "" && !strings.HasSuffix(bare, `\`) { // as in .gitignore
		pattern = bare
	}
	return pattern, ok
}

// fromRoot rewrites a glob that starts in dir as the globs that mean the same from root, if any do.
func fromRoot(root, dir, pattern string) []string {
	segments := func(p string) []string { return strings.FieldsFunc(p, func(r rune) bool { return r == '/' }) }
	var walk func(parts, folders []string) []string
	walk = func(parts, folders []string) []string {
		switch {
		case len(parts) == 0:
			return []string{"**"} // the rule covers a folder around the root
		case len(folders) == 0:
			return []string{strings.Join(parts, "/")}
		case parts[0] == "**":
			return append(walk(parts[1:], folders), walk(parts, folders[1:])...)
		}
		if (access.Denials{parts[0]}).Covers(folders[0]) {
			return walk(parts[1:], folders[1:])
		}
		return nil
	}
	return walk(segments(path.Join(glob.Escape(rulePath(dir)), pattern)), segments(rulePath(root)))
}

// rulePath writes a path as Claude Code does before it matches rules: C:\Users is /c/Users.
func rulePath(p string) string {
	if hasDrive(p) {
		return "/" + strings.ToLower(p[:1]) + strings.ReplaceAll(p[2:], `\`, "/")
	}
	return filepath.ToSlash(p)
}

func hasDrive(p string) bool {
	return len(p) >= 3 && unicode.IsLetter(rune(p[0])) && p[1] == ':' && (p[2] == '/' || p[2] == '\\')
}
