// Package claude asks headless Claude Code, on the user's own login.
package claude

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/host/claudecode"
	"blind-review/pkg/internal/reviewer"
	"blind-review/pkg/internal/reviewer/tools"
)

// MinVersion is the oldest Claude Code that can isolate a reviewer.
const MinVersion = "2.1.248"

// Isolation is the flags that keep memory, hooks, plugins, MCP servers and settings out of a reviewer.
var Isolation = []string{"--safe-mode", "--restricted", "--strict-mcp-config", "--disable-slash-commands", "--no-session-persistence"}

type claude struct {
	model, effort string
	agentModel    string
	mayReplace    bool // the user has not chosen the model, so the agent's may stand in for it
	connection    func() (*claudecode.Connection, error)
	replaced      atomic.Bool // the endpoint has refused the model
}

// New returns the reviewer, connected as an agent in the working folder would be.
func New(s *config.Config, _ string) (reviewer.Reviewer, error) {
	here := change.Real(".")
	top, _ := git.Top(here)
	return For(context.Background(), s, &change.Change{Root: cmp.Or(top, here)}), nil
}

// For returns the reviewer, connected as the agent of the change's project is.
func For(ctx context.Context, s *config.Config, c *change.Change) reviewer.Reviewer {
	return &claude{
		model: s.Model, effort: s.Effort, agentModel: s.AgentModel, mayReplace: isDefaultModel(s),
		connection: sync.OnceValues(func() (*claudecode.Connection, error) { return claudecode.ReadConnection(ctx, c) }),
	}
}

func (c *claude) Ask(ctx context.Context, r reviewer.Request) (reviewer.Answer, error) {
	connection, err := c.connection()
	if err != nil {
		return reviewer.Answer{}, reviewer.Standing(err)
	}
	if c.mayReplace {
		return c.askWithFallback(ctx, r, connection)
	}
	return c.ask(ctx, r, connection, c.model)
}

// ask runs the CLI once. Only plain words go in its arguments, since claude.cmd on Windows mangles quotes and line breaks.
func (c *claude) ask(ctx context.Context, r reviewer.Request, connection *claudecode.Connection, model string, env ...string) (reviewer.Answer, error) {
	args := slices.Concat([]string{"-p"}, Isolation, []string{
		"--input-format", "stream-json", "--output-format", "stream-json", "--verbose", "--include-partial-messages", "--tools=",
	})
	if model != config.Inherit { // with no agent to inherit from, the CLI's default stands
		args = append(args, "--model", model)
	}
	if c.effort != config.Inherit {
		args = append(args, "--effort", c.effort)
	}
	if r.BudgetUSD > 0 {
		args = append(args, "--max-budget-usd", strconv.FormatFloat(r.BudgetUSD, 'f', 4, 64))
	}
	if r.Tree != nil {
		args = append(args, "--allowedTools", "mcp__"+tools.ServerName)
	}
	s := &stream{request: r, answer: reviewer.Answer{Argv: append([]string{"claude"}, args...)}}
	program, err := Program(connection, args...)
	if err != nil {
		return s.answer, err
	}
	login, err := loginFile(connection)
	if err != nil {
		return s.answer, err
	}
	if login != "" {
		defer func() { _ = os.Remove(login) }()
		program.Argv = append(program.Argv, "--settings", login)
	}
	program.Env = append(program.Env, env...)
	program.Talk = func(in io.WriteCloser, out io.Reader) error { return s.talk(ctx, in, out) }
	_, errorLine, err := program.Run(ctx)
	s.answer.Cost.Calls = 1

	switch result := s.result; {
	case strings.Contains(errorLine, "unknown option"):
		return s.answer, tooOld(errorLine)
	case s.stopped != nil:
		return s.answer, s.stopped
	case ctx.Err() != nil && !result.Exists():
		return s.answer, err
	case !result.Exists():
		return s.answer, fmt.Errorf("`claude` gave no result (%s); run `blind-review doctor`", cmp.Or(errorLine, fmt.Sprint(cmp.Or(err, errors.New("no output")))))
	case result.Get("subtype").Str == overBudget && s.offered != nil: // the CLI drops an answer that has been paid for
		s.answer.JSON = s.offered
	case result.Get("is_error").Bool():
		return s.answer, failure(result, connection)
	case !result.Get("structured_output").IsObject():
		return s.answer, fmt.Errorf("%w: it answered in prose", reviewer.ErrMalformed)
	default:
		s.answer.JSON = json.RawMessage(result.Get("structured_output").Raw)
	}
	return s.answer, nil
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
