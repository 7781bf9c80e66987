package claudecode

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
)

// layer is one settings file, and how much of it the user has agreed to.
type layer struct {
	path    string
	values  gjson.Result
	agreed  gjson.Result // a value is trusted if it is the same here
	edited  bool         // by the change under review, in a folder that is trusted
	project string       // the agent's folder, if the file is a project's
	managed bool
}

func (l layer) trusts(key string) bool {
	return l.project == "" || l.agreed.Get(key).Exists() && l.agreed.Get(key).String() == l.values.Get(key).String()
}

func (l layer) trustsVariable(name string) bool {
	agreed, ok := variables(l.agreed)[name]
	return l.project == "" || ok && agreed == variables(l.values)[name]
}

// distrust says why one of the file's settings is not followed.
func (l layer) distrust(name string) error {
	if l.edited {
		return fmt.Errorf("the change under review sets %s in %s; if you want that, put it in your own .claude/settings.local.json", name, l.path)
	}
	return fmt.Errorf("%s sets %s, and you have not trusted that folder; to follow it, run `claude` in %s and accept the trust prompt, or set the same yourself", l.path, name, l.project)
}

func variables(settings gjson.Result) map[string]string {
	env := map[string]string{}
	for name, value := range settings.Get("env").ForEach {
		env[name.Str] = value.String()
	}
	return env
}

func (l layer) hasLogin() bool {
	return l.values.Get(keyHelper).Str != "" && l.trusts(keyHelper) ||
		slices.ContainsFunc(credentials, func(name string) bool { return variables(l.values)[name] != "" && l.trustsVariable(name) })
}

// readLayers returns the settings of the change's agent, weakest first.
func readLayers(ctx context.Context, c *change.Change) ([]layer, error) {
	user, err := UserSettings()
	if err != nil {
		return nil, err
	}
	layers := []layer{{path: UserSettingsFile(), values: user}}
	for _, project := range agentFolders(c.Root) {
		for _, file := range projectFiles(project) {
			if change.Real(file) == change.Real(UserSettingsFile()) { // the project is the home folder
				continue
			}
			l, err := projectLayer(ctx, c, project, file)
			if err != nil {
				return nil, err
			}
			layers = append(layers, l)
		}
	}
	managed, err := ManagedSettings()
	for _, m := range managed {
		if !m.Remote { // the CLI decides for itself whether those apply
			layers = append(layers, layer{path: m.Path, values: m.Result, managed: true})
		}
	}
	return layers, err
}

// agentFolders are where the agent was started, or outside a hook may have been.
func agentFolders(root string) []string {
	if dir := os.Getenv("CLAUDE_PROJECT_DIR"); dir != "" {
		return []string{change.Real(dir)}
	}
	here := change.Real(".")
	if _, inside := change.Within(root, here); inside && here != root {
		return []string{root, here}
	}
	return []string{root}
}

const localSettings = "settings.local.json"

// projectFiles are the settings files of an agent started in dir, weakest first.
func projectFiles(dir string) []string {
	files := []string{filepath.Join(dir, ".claude", "settings.json")}
	if repo := (git.Repo{Dir: dir}); repo.IsLinked() { // it shares the main checkout's local settings
		files = append(files, filepath.Join(filepath.Dir(repo.CommonDir()), ".claude", localSettings))
	}
	return append(files, filepath.Join(dir, ".claude", localSettings))
}

func projectLayer(ctx context.Context, c *change.Change, project, file string) (layer, error) {
	values, err := ReadSettings(file)
	l := layer{path: file, values: values, project: project}
	switch {
	case err != nil || len(values.Map()) == 0:
	case filepath.Base(file) == localSettings && isUsersOwn(ctx, file):
		l.agreed = values
	case isTrusted(project):
		l.agreed = values
		// Trust in a folder does not extend to what a branch under review has put there.
		if rel, _ := change.Within(c.Root, change.Real(file)); c.File(rel) != nil {
			data, _ := c.Before(ctx, rel)
			l.agreed, _ = config.Object(data, file)
			l.edited = true
		}
	}
	return l, err
}

// isUsersOwn reports whether the file is known not to have come with a repo, even by way of a link or a submodule.
func isUsersOwn(ctx context.Context, file string) bool {
	project := filepath.Dir(filepath.Dir(file))
	if _, inRepo := git.Top(project); !inRepo {
		return InSession() // it may be from an archive, but the user has started the agent there
	}
	listed, err := git.Repo{Dir: project}.Run(ctx, "ls-files", "-z")
	return err == nil && !slices.ContainsFunc(strings.Split(listed, "\x00"), func(name string) bool {
		return strings.EqualFold(name, ".claude") || strings.EqualFold(name, ".claude/"+localSettings)
	})
}

// isTrusted reports whether the user has accepted Claude Code's trust prompt for dir, or a folder around it
// in the same repo.
func isTrusted(dir string) bool {
	state, _ := os.ReadFile(filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), store.Home()), ".claude.json"))
	projects := gjson.GetBytes(state, "projects").Map()
	accepted := func(dir string) bool { return projects[filepath.ToSlash(dir)].Get("hasTrustDialogAccepted").Bool() }
	for !accepted(dir) && !git.IsTop(dir) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	repo := git.Repo{Dir: dir}
	return accepted(dir) || repo.IsLinked() && isRegistered(repo) && accepted(filepath.Dir(change.Real(repo.CommonDir())))
}

// isRegistered reports whether a worktree's repo knows of it. Any folder can claim to be one.
func isRegistered(worktree git.Repo) bool {
	link, _ := os.ReadFile(filepath.Join(worktree.GitDir(), "gitdir"))
	path := strings.TrimSpace(string(link))
	if !filepath.IsAbs(path) {
		path = filepath.Join(worktree.GitDir(), path)
	}
	_, inside := change.Within(change.Real(worktree.CommonDir()), change.Real(worktree.GitDir()))
	return inside && change.Real(filepath.Dir(path)) == worktree.Dir
}
