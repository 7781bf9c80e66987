package codex

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/base/glob"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/base/text"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/reviewer"
	"blind-review/pkg/internal/reviewer/child"
)

// No flag keeps the AGENTS.md of Codex's home folder from the model, so each call gets a home of
// its own, with the user's login and choice of provider and nothing else of theirs.

type table = map[string]any

// codexUser is the user's own set-up of Codex.
type codexUser struct {
	home     string
	settings table
}

func readCodexUser() (codexUser, error) {
	u := codexUser{home: change.Real(cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(store.Home(), ".codex")))}
	path := filepath.Join(u.home, "config.toml")
	data, err := config.ReadFile(path)
	if err == nil {
		err = toml.Unmarshal(text.Decode(data), &u.settings)
	}
	if fault, ok := errors.AsType[*toml.DecodeError](err); ok { // its message gives no position
		line, _ := fault.Position()
		path = fmt.Sprintf("%s at line %d", path, line)
	}
	if err != nil {
		return u, fmt.Errorf("cannot read Codex's settings: %w; correct %s", err, path)
	}
	return u, nil
}

// keyring reports whether the login is filed in the system keyring, under the path of the real home.
func (u codexUser) keyring() bool {
	_, err := os.Stat(filepath.Join(u.home, "auth.json"))
	kept := u.settings["cli_auth_credentials_store"]
	return err != nil && os.Getenv("CODEX_API_KEY") == "" && (kept == "keyring" || kept == "auto")
}

// denials are the paths that any of the user's permission profiles closes, as globs from root.
func (u codexUser) denials(root string) (globs []string) {
	var walk func(at string, rule any)
	walk = func(at string, rule any) {
		if rules, nested := rule.(table); nested {
			for name, rule := range rules {
				walk(filepath.Join(at, name), rule)
			}
			return
		}
		if rule != "deny" && rule != "none" {
			return
		}
		first, rest, _ := strings.Cut(filepath.ToSlash(at), "/")
		switch {
		case first == ":workspace_roots" || first == ":project_roots":
			globs = append(globs, cmp.Or(rest, "**"))
		case first == "~":
			at = filepath.Join(store.Home(), rest)
			fallthrough
		case filepath.IsAbs(at):
			if pattern, inside := change.Within(root, change.Real(at)); inside && pattern != "." {
				globs = append(globs, pattern, glob.Escape(pattern))
			} else if before, after, deep := strings.Cut(at, "**"); deep {
				if _, around := change.Within(change.Real(before), root); around {
					globs = append(globs, "**"+filepath.ToSlash(after))
				}
			}
		}
	}
	profiles, _ := u.settings["permissions"].(table)
	for _, profile := range profiles {
		if profile, ok := profile.(table); ok {
			walk("", profile["filesystem"])
		}
	}
	return globs
}

// settings is the config.toml of a reviewer.
func (c *codex) settings(user codexUser, prompt string) table {
	off, features := table{"enabled": false}, table{}
	for _, name := range []string{
		"apps", "plugins", "hooks", "memories", "goals", "tool_suggest", "shell_tool", "shell_snapshot", "sleep_tool",
		"view_image", "image_generation", "browser_use", "computer_use", "daemon_auto_start", "unbounded_connection_retries",
	} {
		features[name] = false
	}
	s := table{
		"approval_policy": "never", "sandbox_mode": "read-only", "web_search": "disabled", "check_for_update_on_startup": false,
		"project_doc_max_bytes": 0, "project_root_markers": []string{},
		"include_environment_context": false, "include_permissions_instructions": false,
		"include_apps_instructions": false, "include_collaboration_mode_instructions": false,
		"features": features, "agents": off, "analytics": off, "feedback": off,
		"tools":  table{"update_plan": off, "experimental_request_user_input": off},
		"skills": table{"include_instructions": false, "bundled": off, "config": mentionedSkills(prompt)},
	}
	for _, key := range []string{
		"model", "model_reasoning_effort", "model_provider", "model_providers", "model_context_window",
		"openai_base_url", "chatgpt_base_url", "forced_login_method", "forced_chatgpt_workspace_id",
	} {
		if value, set := user.settings[key]; set {
			s[key] = value
		}
	}
	if c.model != config.Inherit && c.model != config.Default().Model { // our default is a name that Codex does not know
		s["model"] = c.model
	}
	if c.effort != config.Inherit {
		s["model_reasoning_effort"] = c.effort
	}
	return s
}

// mentionedSkills switches off every skill that the prompt could name. Codex takes "$name" anywhere
// in a prompt, shell code included, or a link "[$name](path)", as a call for that skill's text. It has
// no switch for all skills.
func mentionedSkills(prompt string) []table {
	rules, seen := []table{}, map[string]bool{}
	for _, m := range regexp.MustCompile(`\$([\w:-]+)(?:\]\s*\(\s*(?:skill://|file://)?([^)$]*))?`).FindAllStringSubmatch(prompt, -1) {
		if seen[m[0]] {
			continue
		}
		seen[m[0]] = true
		rules = append(rules, table{"name": m[1], "enabled": false})
		path := strings.ToValidUTF8(strings.TrimSpace(m[2]), "")
		if path == "" {
			continue
		}
		if !filepath.IsAbs(path) && path[0] != '~' {
			path = filepath.Join("work", path) // a link starts from the working folder, and a rule from the home
		}
		rules = append(rules, table{"path": path, "enabled": false})
	}
	return rules
}

// codexChild lays out the home and the working folder of one call. The caller runs cleanup, even after an error.
func codexChild(user codexUser, settings table, r reviewer.Request) (c child.Program, cleanup func(), err error) {
	cleanup = func() {}
	if err := os.MkdirAll(store.Path("tmp"), 0o700); err != nil {
		return c, cleanup, err
	}
	home, err := os.MkdirTemp(store.Path("tmp"), "codex-")
	if err != nil {
		return c, cleanup, err
	}
	cleanup = func() { _ = os.RemoveAll(home) }
	direct := strings.Trim(cmp.Or(os.Getenv("NO_PROXY"), os.Getenv("no_proxy"))+",127.0.0.1", ",")
	c = child.Program{
		Argv: []string{"codex", "exec", "--output-schema", "schema.json"}, Dir: filepath.Join(home, "work"),
		Env:   []string{"CODEX_HOME=" + home, "CODEX_SQLITE_HOME=" + home, "NO_PROXY=" + direct, "no_proxy=" + direct},
		Stdin: []byte(strings.ToValidUTF8(r.Prompt, "\ufffd")),
	}
	settings["model_instructions_file"] = filepath.Join(home, "system.md")
	configured, err := toml.Marshal(settings)
	files := map[string][]byte{
		"config.toml": configured, "system.md": []byte(r.System), "work/schema.json": []byte(strictSchema(gjson.ParseBytes(r.Schema))),
		// With no environment to run in, the patch tool, which cannot be switched off, reaches no file.
		"environments.toml": []byte("default = \"none\"\ninclude_local = false\n"),
	}
	for i, image := range r.Images {
		name := fmt.Sprintf("%d.png", i+1) // the model is shown this path
		png, decodeErr := base64.StdEncoding.DecodeString(image)
		err = errors.Join(err, decodeErr)
		files["work/"+name] = png
		c.Argv = append(c.Argv, "--image", name)
	}
	// Without --strict-config, a Codex that had renamed one of our settings would carry on without it.
	c.Argv = slices.Concat(c.Argv, []string{"--strict-config", "--json", "--ephemeral", "--skip-git-repo-check", "--ignore-rules", "-"})
	for name, data := range files {
		err = errors.Join(err, store.Write(filepath.Join(home, name), data))
	}
	// Links, since a token that Codex renews must reach the user's own file: the old one stops working.
	for _, name := range []string{"auth.json", ".env"} {
		from, to := filepath.Join(user.home, name), filepath.Join(home, name)
		if _, statErr := os.Stat(from); statErr != nil {
			continue
		}
		if linkErr := os.Symlink(from, to); linkErr != nil {
			err = errors.Join(err, os.Link(from, to))
		}
	}
	return c, cleanup, err
}
