package hosttest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// APIKey is the dummy key that a new Host logs in with.
const APIKey = "dummy-key-for-a-scripted-api"

// PluginID is the plugin's name within its own marketplace.
const PluginID = "blind-review@blind-review"

// everyday lists the programs on a Host's PATH. Go, a C compiler and any claude
// that this machine has are left out on purpose.
var everyday = strings.Fields(`bash cat chmod cp dirname env find git grep ln ls mkdir mv nice
	nohup ps readlink rm sed setsid sh sleep touch tr uname`)

// A Host is a scratch user account. Nothing of the real user's reaches it.
type Host struct {
	Home string
	Repo string            // where commands run; empty until something is written there
	Bin  string            // the only folder on PATH
	Env  map[string]string // the whole environment
}

// NewHost makes a Host inside dir. Its home has a space in its name, so every
// run tests quoting.
func NewHost(dir string) (*Host, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	h := &Host{Home: filepath.Join(dir, "my home"), Repo: filepath.Join(dir, "storefront"), Bin: filepath.Join(dir, "path")}
	tmp := filepath.Join(dir, "tmp")
	for _, folder := range []string{h.Home, h.Repo, h.Bin, tmp} {
		if err := os.Mkdir(folder, 0o755); err != nil {
			return nil, err
		}
	}
	h.Env = map[string]string{
		"HOME":                h.Home,
		"PATH":                h.Bin,
		"TMPDIR":              tmp,
		"SHELL":               filepath.Join(h.Bin, "bash"),
		"GIT_CONFIG_NOSYSTEM": "1",
		"ANTHROPIC_API_KEY":   APIKey,

		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
	}
	return h, h.Borrow(everyday...)
}

// Borrow puts those of the named programs that this machine has on the Host's PATH.
func (h *Host) Borrow(names ...string) error {
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			if err := os.Symlink(path, filepath.Join(h.Bin, name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Connect gives the Host cli as its claude, and api as the only API it knows.
func (h *Host) Connect(cli string, api *API) error {
	h.Env["ANTHROPIC_BASE_URL"] = api.URL
	// The API is no proxy, so whatever the CLI sends elsewhere is refused here.
	h.Env["HTTPS_PROXY"], h.Env["NO_PROXY"] = api.URL, "127.0.0.1"
	return os.Symlink(cli, filepath.Join(h.Bin, "claude"))
}

// Command prepares a program from the Host's PATH, or one given by its absolute
// path, to run in the repo.
func (h *Host) Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	if !filepath.IsAbs(name) {
		name = filepath.Join(h.Bin, name)
	}
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = h.Repo
	cmd.WaitDelay = 5 * time.Second
	for key, value := range h.Env {
		cmd.Env = append(cmd.Env, key+"="+value)
	}
	return cmd
}

// Run runs a [Host.Command] and returns its standard output.
func (h *Host) Run(ctx context.Context, name string, args ...string) (string, error) {
	return output(h.Command(ctx, name, args...))
}

// Commit writes files to the repo and commits everything in it, making it a
// git repository first if need be.
func (h *Host) Commit(ctx context.Context, message string, files map[string]string) error {
	if err := WriteFiles(h.Repo, files); err != nil {
		return err
	}
	for _, args := range [][]string{
		{"-c", "init.defaultBranch=main", "init", "--quiet"},
		{"add", "--all"},
		{"-c", "user.name=Dev", "-c", "user.email=dev@example.com", "commit", "--quiet", "--message", message},
	} {
		if _, err := h.Run(ctx, "git", args...); err != nil {
			return err
		}
	}
	return nil
}

// Install installs the plugin in dir for the Host's user, with options given as
// key=value. Loading it with --plugin-dir would be quicker, but reviewers do not
// inherit such a plugin, so a review that set off another would go unseen.
func (h *Host) Install(ctx context.Context, dir string, options ...string) error {
	if _, err := h.Run(ctx, "claude", "plugin", "marketplace", "add", dir); err != nil {
		return err
	}
	args := []string{"plugin", "install", PluginID}
	for _, option := range options {
		args = append(args, "--config", option)
	}
	_, err := h.Run(ctx, "claude", args...)
	return err
}

// PluginData returns the folder that Claude Code gives the installed plugin.
func (h *Host) PluginData() string {
	return filepath.Join(h.Home, ".claude", "plugins", "data", "blind-review-blind-review")
}
