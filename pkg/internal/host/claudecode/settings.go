// Package claudecode knows Claude Code: the input of its hooks, and its settings files.
package claudecode

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
)

// ConfigDir is the folder of the user's Claude Code settings.
func ConfigDir() string {
	return cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(store.Home(), ".claude"))
}

// UserSettings is the user's own Claude Code settings file.
func UserSettings() (gjson.Result, error) {
	return ReadSettings(filepath.Join(ConfigDir(), "settings.json"))
}

// ReadSettings reads a Claude Code settings file. One that does not exist is empty.
func ReadSettings(path string) (gjson.Result, error) {
	data, err := config.ReadFile(path)
	if err != nil {
		return gjson.Result{}, err
	}
	return config.Object(data, path)
}

// Denials are the organisation's, the user's and the project's Read deny rules, as globs from the root of a change.
// A restricted reviewer loads no settings, so it has to be handed them.
type Denials []string

// Covers reports whether a rule closes the file at the slash path p. Like Claude Code, it ignores
// letter case and takes braces, and a ! or ^ that opens a class, for themselves; it also tries their usual meaning.
func (d Denials) Covers(p string) bool {
	p = strings.ToLower(p)
	return slices.ContainsFunc(d, func(glob string) bool {
		glob = "/" + strings.ToLower(glob)
		return change.Match(glob, p) || strings.ContainsAny(glob, "{[") && change.Match(plainMarks.Replace(glob), p)
	})
}

var plainMarks = strings.NewReplacer(`\\`, `\\`, `\[`, `\[`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`, "[!", `[\!`, "[^", `[\^`)

// ReadDenials gathers the rules that bear on a change. A rule that the change itself removes still holds.
// Settings that cannot be read are an error, since they might hold rules.
func ReadDenials(c *change.Change) (Denials, error) {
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
	var d Denials
	for _, project := range slices.Compact(projects) {
		// Claude Code may let one managed source displace another. The rules of all are kept.
		for _, m := range managed {
			d.add(m.Result, c.Root, project, project)
		}
		// Claude Code reads a user's "/x" from the settings folder. Its author may well have meant the project.
		d.add(user, c.Root, project, change.Real(ConfigDir()))
		d.add(user, c.Root, project, project)
		files := []string{filepath.Join(project, ".claude", "settings.json"), filepath.Join(project, ".claude", "settings.local.json")}
		if repo := (git.Repo{Dir: project}); repo.IsLinked() { // it shares the main checkout's local settings
			files = append(files, filepath.Join(filepath.Dir(repo.CommonDir()), ".claude", "settings.local.json"))
		}
		for _, file := range files {
			settings, err := ReadSettings(file)
			if err != nil {
				return nil, err
			}
			d.add(settings, c.Root, project, project)
			if rel, _ := change.Within(c.Root, file); c.File(rel) != nil {
				before, _ := config.Object(c.File(rel).Base, file)
				d.add(before, c.Root, project, project)
			}
		}
	}
	slices.Sort(d)
	return slices.Compact(d), nil
}

func (d *Denials) add(settings gjson.Result, root, cwd, source string) {
	for _, rule := range denyRules(settings) {
		glob, ok := readRule(rule.Str)
		switch {
		case !ok:
		case glob == "" || glob == "*":
			*d = append(*d, "**")
		case strings.HasPrefix(glob, "//"):
			*d = append(*d, fromRoot(root, "/", glob[2:])...)
			*d = append(*d, fromRoot(root, "/", filepath.ToSlash(change.Real(glob[1:])))...)
		case strings.HasPrefix(glob, "~/"):
			*d = append(*d, fromRoot(root, change.Real(store.Home()), glob[2:])...)
		case strings.HasPrefix(glob, "/"):
			*d = append(*d, fromRoot(root, source, glob[1:])...)
		default:
			glob = strings.TrimPrefix(glob, "./")
			if folder, all := strings.CutSuffix(glob, "/**"); all && !strings.Contains(folder, "/") {
				glob = "**/" + glob // Claude Code finds a lone folder name at any depth
			}
			*d = append(*d, fromRoot(root, cwd, change.Anchor(glob))...)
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
func readRule(rule string) (glob string, ok bool) {
	if wholeTool, _ := path.Match(rule, "Read"); wholeTool { // such as "*"
		return "", true
	}
	glob, ok = strings.CutPrefix(strings.TrimSpace(rule), "Read(")
	glob = strings.TrimSuffix(glob, ")")
	// A rule has a layer of escapes of its own, over those of its pattern.
	glob = strings.ReplaceAll(strings.NewReplacer(`\(`, "(", `\)`, ")").Replace(glob), `\\`, `\`)
	if bare := strings.TrimRight(glob, " "); bare != "" && !strings.HasSuffix(bare, `\`) { // as in .gitignore
		glob = bare
	}
	return glob, ok
}

// EscapeGlob returns the glob that matches only the path p.
func EscapeGlob(p string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`).Replace(p)
}

// fromRoot rewrites a glob that starts in dir as the globs that mean the same from root, if any do.
func fromRoot(root, dir, glob string) []string {
	segments := func(p string) []string { return strings.FieldsFunc(p, func(r rune) bool { return r == '/' }) }
	var walk func(pattern, folders []string) []string
	walk = func(pattern, folders []string) []string {
		switch {
		case len(pattern) == 0:
			return []string{"**"} // the rule covers a folder around the root
		case len(folders) == 0:
			return []string{strings.Join(pattern, "/")}
		case pattern[0] == "**":
			return append(walk(pattern[1:], folders), walk(pattern, folders[1:])...)
		}
		if (Denials{pattern[0]}).Covers(folders[0]) {
			return walk(pattern[1:], folders[1:])
		}
		return nil
	}
	return walk(segments(path.Join(EscapeGlob(filepath.ToSlash(dir)), glob)), segments(filepath.ToSlash(root)))
}
