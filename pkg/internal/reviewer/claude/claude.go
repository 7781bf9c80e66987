// Package claude asks headless Claude Code, on the user's own login.
package claude

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/reviewer"
	"blind-review/pkg/internal/reviewer/child"
)

// MinVersion is the oldest Claude Code that can isolate a reviewer.
const MinVersion = "2.1.248"

// Isolation is the flags that keep memory, hooks, plugins, MCP servers and settings out of a reviewer.
var Isolation = []string{"--safe-mode", "--restricted", "--strict-mcp-config", "--disable-slash-commands", "--no-session-persistence"}

type claude struct {
	model, effort string
	env           []string // overrides the environment, the user's settings included
}

// New returns the reviewer.
func New(s *config.Config, _ string) (reviewer.Reviewer, error) {
	return &claude{model: s.Model, effort: s.Effort}, nil
}

func (c *claude) Ask(ctx context.Context, r reviewer.Request) (reviewer.Answer, error) {
	if c.env != nil {
		if err := checkRoute(); err != nil {
			return reviewer.Answer{}, err
		}
	}
	argv := slices.Concat([]string{"claude", "-p"}, Isolation, []string{
		"--input-format", "stream-json", "--output-format", "stream-json", "--verbose",
		"--system-prompt", r.System, "--json-schema", string(r.Schema),
	})
	if c.model != config.Inherit { // with no agent to inherit from, the CLI's default stands
		argv = append(argv, "--model", c.model)
	}
	if c.effort != config.Inherit {
		argv = append(argv, "--effort", c.effort)
	}
	if r.BudgetUSD > 0 {
		argv = append(argv, "--max-budget-usd", strconv.FormatFloat(r.BudgetUSD, 'f', 4, 64))
	}
	if r.Dir == "" {
		argv = append(argv, "--tools", "")
	} else {
		argv = append(argv, "--tools", "Read,Grep,Glob")
	}
	if r.Tree != nil {
		argv = append(argv, "--disallowedTools")
		for _, glob := range r.Tree.ClosedGlobs() {
			argv = append(argv, denyRule(glob))
		}
	}
	answer := reviewer.Answer{Argv: slices.Clone(argv)}
	login, err := c.loginFile()
	if err != nil {
		return answer, err
	}
	if login != "" {
		defer func() { _ = os.Remove(login) }()
		argv = append(argv, "--settings", login)
	}
	// Left alone, the CLI retries a bad key for three minutes.
	env := append([]string{"CLAUDE_CODE_MAX_RETRIES=2", "MAX_STRUCTURED_OUTPUT_RETRIES=3"}, c.env...)
	out, errorLine, err := child.Program{Argv: argv, Dir: r.Dir, Env: env, Stdin: claudeMessage(r)}.Run(ctx)
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return answer, errors.New("`claude` is not on PATH; install Claude Code or add it to PATH")
	case strings.Contains(errorLine, "unknown option"):
		return answer, fmt.Errorf("this Claude Code cannot isolate a reviewer (%s); run `claude update` to get %s or later", errorLine, MinVersion)
	}
	result := readClaudeEvents(out, &answer)
	switch {
	case OlderThanMin(answer.Version):
		return answer, fmt.Errorf("version %s of Claude Code cannot isolate a reviewer; run `claude update` to get %s or later", answer.Version, MinVersion)
	case ctx.Err() != nil && !result.Exists():
		return answer, err
	case !result.Exists():
		return answer, fmt.Errorf("`claude` gave no result (%s); run `blind-review doctor`", cmp.Or(errorLine, fmt.Sprint(cmp.Or(err, errors.New("no output")))))
	case result.Get("is_error").Bool():
		return answer, claudeFailure(result)
	case !result.Get("structured_output").IsObject():
		return answer, fmt.Errorf("%w: it answered in prose", reviewer.ErrMalformed)
	}
	answer.JSON = json.RawMessage(result.Get("structured_output").Raw)
	return answer, nil
}

// denyRule writes a glob from the working folder as a rule. The flag's parser splits on a closing
// bracket, so brackets in a name become wildcards. It also halves each pair of backslashes.
func denyRule(glob string) string {
	glob = strings.NewReplacer(`\\`, `\\\\`, `\(`, "*", `\)`, "*", "(", "*", ")", "*").Replace(glob)
	if strings.HasPrefix(glob, "**") {
		return "Read(" + glob + ")"
	}
	return "Read(./" + glob + ")"
}

// claudeMessage is the prompt as one stream-json line. Without client_composed, the CLI would attach any
// file that the code mentions as @path.
func claudeMessage(r reviewer.Request) []byte {
	var content any = r.Prompt
	if len(r.Images) > 0 {
		var blocks []any
		for _, png := range r.Images {
			blocks = append(blocks, map[string]any{"type": "image", "source": map[string]string{"type": "base64", "media_type": "image/png", "data": png}})
		}
		content = append(blocks, map[string]string{"type": "text", "text": r.Prompt})
	}
	line, _ := json.Marshal(map[string]any{"type": "user", "client_composed": true, "message": map[string]any{"role": "user", "content": content}})
	return append(line, '\n')
}

// readClaudeEvents finds the result among the CLI's lines, and notes the version and cost in the answer.
func readClaudeEvents(out []byte, a *reviewer.Answer) (result gjson.Result) {
	for line := range bytes.Lines(out) {
		switch kind := gjson.GetBytes(line, "type").Str; {
		case kind == "system":
			a.Version = cmp.Or(a.Version, gjson.GetBytes(line, "claude_code_version").Str)
		case kind == "result" && json.Valid(line):
			result = gjson.ParseBytes(line)
		}
	}
	usage := result.Get("usage")
	if usage.IsObject() {
		a.Usage = json.RawMessage(usage.Raw)
	}
	a.Cost = reviewer.Cost{
		USD: max(0, result.Get("total_cost_usd").Float()), Calls: 1,
		InputTokens: usage.Get("input_tokens").Int(), OutputTokens: usage.Get("output_tokens").Int(),
		CacheReadTokens: usage.Get("cache_read_input_tokens").Int(), CacheCreationTokens: usage.Get("cache_creation_input_tokens").Int(),
	}
	for _, model := range result.Get("modelUsage.@keys").Array() {
		a.Models = append(a.Models, model.Str)
	}
	slices.Sort(a.Models)
	return result
}

// claudeFailure names the cause of a result that is an error, and its fix.
func claudeFailure(result gjson.Result) error {
	said := inert.Line(cmp.Or(result.Get("result").Str, result.Get("errors.0").Str, result.Get("subtype").Str), 160)
	switch status, subtype := result.Get("api_error_status").Int(), result.Get("subtype").Str; {
	case subtype == "error_max_structured_output_retries":
		return fmt.Errorf("%w: %s", reviewer.ErrMalformed, said)
	case subtype == "error_max_budget_usd":
		return errors.New("a reviewer spent its share of the budget; raise budget_usd with `blind-review config set`")
	case result.Get("terminal_reason").Str == "prompt_too_long":
		return errors.New("the change is too long for the model; review it in parts with --files, or choose another model")
	case status == 401 || status == 403:
		return fmt.Errorf("the API refused the login (%d); run /login in Claude Code, or correct the API key", status)
	case strings.Contains(said, "Not logged in"):
		return errors.New("`claude` is not logged in; run /login in Claude Code, or set ANTHROPIC_API_KEY (hooks are not given CLAUDE_CODE_OAUTH_TOKEN)")
	case status == 429:
		return errors.New("the API's rate limit was reached (429); wait, or choose another model")
	case status == 404:
		return fmt.Errorf("the API does not know the model (%s); choose another with `blind-review config set model`", said)
	case status >= 500:
		return fmt.Errorf("the API is overloaded or down (%d); try again later", status)
	}
	return fmt.Errorf("`claude` failed (%s); run `blind-review doctor`", said)
}

// OlderThanMin reports whether text starts with a version before MinVersion.
func OlderThanMin(text string) bool {
	parse := func(s string) []int {
		v := make([]int, 3)
		if n, _ := fmt.Sscanf(s, "%d.%d.%d", &v[0], &v[1], &v[2]); n < 3 {
			return nil
		}
		return v
	}
	return parse(text) != nil && slices.Compare(parse(text), parse(MinVersion)) < 0
}
