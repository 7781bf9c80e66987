// Package codex asks the headless Codex CLI, on the user's own login.
package codex

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/reviewer"
	"blind-review/pkg/internal/reviewer/child"
	"blind-review/pkg/internal/reviewer/tools"
)

// minCodex is the oldest Codex CLI that is known to isolate a reviewer.
const minCodex = "0.177.3"

const updateCodex = "run `npm install -g @openai/codex` to get " + minCodex + " or later"

type codex struct {
	model, effort string

	mu      sync.Mutex
	version string // once it has been found new enough
}

// New returns the reviewer.
func New(s *config.Config, _ string) (reviewer.Reviewer, error) {
	return &codex{model: s.Model, effort: s.Effort}, nil
}

// Version returns the version of the Codex CLI on PATH, or why it cannot serve as a reviewer.
func Version(ctx context.Context) (string, error) {
	out, errorLine, err := child.Program{Argv: []string{"codex", "--version"}}.Run(ctx)
	version := regexp.MustCompile(`\d+\.\d+\.\d+`).FindString(string(out))
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return "", errors.New("`codex` is not on PATH; " + updateCodex)
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case err != nil || version == "":
		return "", fmt.Errorf("`codex --version` failed (%s); %s", cmp.Or(errorLine, "it gave no version"), updateCodex)
	case slices.Compare(versionParts(version), versionParts(minCodex)) < 0:
		return version, fmt.Errorf("version %s of Codex is not known to isolate a reviewer; %s", version, updateCodex)
	}
	return version, nil
}

func versionParts(version string) []int {
	v := make([]int, 3)
	_, _ = fmt.Sscanf(version, "%d.%d.%d", &v[0], &v[1], &v[2])
	return v
}

func (c *codex) checkedVersion(ctx context.Context) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.version == "" {
		version, err := Version(ctx)
		if err != nil {
			return version, err
		}
		c.version = version
	}
	return c.version, nil
}

func (c *codex) Ask(ctx context.Context, r reviewer.Request) (answer reviewer.Answer, err error) {
	answer.Version, err = c.checkedVersion(ctx)
	if err != nil {
		return answer, err
	}
	user, err := readCodexUser()
	if err != nil {
		return answer, err
	}
	settings := c.settings(user, r.Prompt)
	if r.Tree != nil {
		denials := access.Denials(user.denials(r.Tree.Root))
		r.Tree = r.Tree.Only(func(name string) bool { return !denials.Covers(name) })
		server, stop, err := serve(tools.New(ctx, r))
		if err != nil {
			return answer, fmt.Errorf("cannot serve the repo's files to Codex on loopback: %w%s", err, sandboxHint())
		}
		defer stop()
		settings["mcp_servers"] = table{tools.ServerName: server}
		r.System += "\n\nYou have no shell. Read the repository with the list, search and read tools of the files server."
	}
	run, cleanup, err := codexChild(user, settings, r)
	defer cleanup()
	if err != nil {
		return answer, fmt.Errorf("cannot prepare a folder for Codex: %w; run `blind-review doctor`%s", err, sandboxHint())
	}
	answer.Argv = run.Argv
	if model, named := settings["model"].(string); named {
		answer.Models = []string{model}
	}
	out, errorLine, err := run.Run(ctx)
	text, ending := readCodexEvents(out, &answer)
	switch kind := ending.Get("type").Str; {
	case kind == "turn.completed":
		answer.JSON = reviewer.Unwrap([]byte(text))
		return answer, nil
	case ctx.Err() != nil:
		return answer, context.Cause(ctx)
	case kind == "turn.failed":
		return answer, codexFailure(ending.Get("error.message").Str, user)
	case strings.Contains(errorLine, "unknown configuration field") || strings.Contains(errorLine, "unexpected argument"):
		return answer, fmt.Errorf("version %s of Codex refused a reviewer's settings (%s); update blind-review, or install Codex %s", answer.Version, errorLine, minCodex)
	}
	return answer, fmt.Errorf("`codex` gave no result (%s); check that `codex exec hello` works", cmp.Or(errorLine, fmt.Sprint(cmp.Or(err, errors.New("no output")))))
}

// readCodexEvents returns the model's last message and the event that ended the turn, and notes the usage in the answer.
func readCodexEvents(out []byte, a *reviewer.Answer) (text string, ending gjson.Result) {
	for line := range bytes.Lines(out) {
		if !json.Valid(line) {
			continue
		}
		switch event := gjson.ParseBytes(line); event.Get("type").Str {
		case "item.completed":
			if event.Get("item.type").Str == "agent_message" {
				text = event.Get("item.text").Str
			}
		case "turn.completed", "turn.failed":
			ending = event
		}
	}
	usage := ending.Get("usage")
	if usage.IsObject() {
		a.Usage = json.RawMessage(usage.Raw)
	}
	// Codex counts cached tokens as part of the input, where Cost counts each token once.
	read, written := usage.Get("cached_input_tokens").Int(), usage.Get("cache_write_input_tokens").Int()
	a.Cost = reviewer.Cost{
		Calls: 1, InputTokens: max(0, usage.Get("input_tokens").Int()-read-written), OutputTokens: usage.Get("output_tokens").Int(),
		CacheReadTokens: read, CacheCreationTokens: written,
	}
	return text, ending
}

// codexFailure names the cause of a failed turn, and its fix. Codex gives only a sentence, or the API's own JSON.
func codexFailure(message string, user codexUser) error {
	said := inert.Line(cmp.Or(gjson.Get(message, "error.message").Str, message), 160)
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(strings.ToLower(message), part) })
	}
	switch refused := has("status 401", "status 403", "sign in again"); {
	case refused && user.keyring():
		return errors.New("a reviewer cannot use a Codex login that is kept in the system keyring; set CODEX_API_KEY, " +
			`or set cli_auth_credentials_store = "file" in Codex's config.toml and run ` + "`codex login`")
	case refused:
		return errors.New("the API refused Codex's login, or it has none; run `codex login`, or correct CODEX_API_KEY")
	case has("429 too many", "usage limit", "quota"):
		return fmt.Errorf("the API's rate or usage limit was reached (%s); wait, or choose another model", said)
	case has("context window", "context_length"):
		return errors.New("the change is too long for the model; review it in parts with --files, or choose another model")
	case has("status 404", "model_not_found", "is not supported"):
		return fmt.Errorf("the API refused the model or its effort (%s); choose another with `blind-review config set`", said)
	case has("status 5", "high demand", "at capacity"):
		return errors.New("the API is overloaded or down; try again later")
	}
	return fmt.Errorf("`codex` failed (%s); check that `codex exec hello` works%s", said, sandboxHint())
}

// sandboxHint is the end of an error message for a review that a Codex agent started.
func sandboxHint() string {
	if os.Getenv("CODEX_SANDBOX_NETWORK_DISABLED") == "" {
		return ""
	}
	return "; this command is in Codex's sandbox, which has no network, so run it outside"
}
