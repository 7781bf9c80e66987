package doctor

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/host/claudecode"
	"blind-review/pkg/internal/reviewer/claude"
)

// claude says which CLI, endpoint, login and model a review would use.
func (e *exam) claude(s *config.Config) {
	connection, err := claudecode.ReadConnection(e.ctx, &change.Change{Root: e.root})
	if err != nil {
		e.note(Fault, "endpoint", "%v", err)
		return
	}
	if !e.canIsolate(connection) {
		return
	}
	e.note(OK, "endpoint", "%s", connection.Endpoint())
	e.login(connection)
	e.note(OK, "model", "%s", claude.DescribeModel(s, connection))
}

func (e *exam) canIsolate(connection *claudecode.Connection) bool {
	path, err := claudecode.Executable()
	if err != nil {
		e.note(Fault, "reviewer", "%v", err)
		return false
	}
	version, err := e.ask(connection, "--version")
	if err != nil {
		e.note(Fault, "reviewer", "`claude --version` failed (%v); reinstall Claude Code", err)
		return false
	}
	if claude.OlderThanMin(version) {
		e.note(Fault, "reviewer", "claude %s is too old to isolate a reviewer; run `claude update` to get %s or later", version, claude.MinVersion)
		return false
	}
	if help, _ := e.ask(connection, "--help"); strings.Contains(help, "--print") {
		for _, flag := range claude.Isolation {
			if !strings.Contains(help, flag) {
				e.note(Fault, "reviewer", "claude %s has no %s, so it cannot isolate a reviewer; run `claude update`", version, flag)
				return false
			}
		}
	}
	e.note(OK, "reviewer", "claude %s at %s", version, change.Real(path))
	return true
}

func (e *exam) login(connection *claudecode.Connection) {
	const (
		untried    = "(not tried against the API)"
		oauthToken = "CLAUDE_CODE_OAUTH_TOKEN"
	)
	named := func(name string) string { return name + " in " + cmp.Or(connection.Origin(name), "the environment") }
	text, _ := e.ask(connection, "auth", "status", "--json")
	status := gjson.Parse(text)
	// The cases are in the order in which Claude Code chooses a login.
	switch provider := status.Get("apiProvider").Str; {
	case provider != "" && provider != "firstParty":
		e.note(OK, "login", "your %s account %s", provider, untried)
	case connection.Getenv("ANTHROPIC_AUTH_TOKEN") != "":
		e.note(OK, "login", "%s %s", named("ANTHROPIC_AUTH_TOKEN"), untried)
	case connection.Getenv("ANTHROPIC_API_KEY") != "":
		e.note(OK, "login", "%s %s", named("ANTHROPIC_API_KEY"), untried)
	case connection.Origin("apiKeyHelper") != "":
		e.note(OK, "login", "%s %s", named("apiKeyHelper"), untried)
	case connection.Getenv(oauthToken) != "" && connection.Origin(oauthToken) == "":
		e.note(Warning, "login", "your subscription, by %s, which hooks are not given; put it under `env` in %s", named(oauthToken), claudecode.UserSettingsFile())
	case connection.Getenv(oauthToken) != "":
		e.note(OK, "login", "your subscription, by %s %s", named(oauthToken), untried)
	case !status.Get("loggedIn").Exists():
		e.note(Warning, "login", "`claude auth status` did not say; if reviews fail, run /login in Claude Code")
	case !status.Get("loggedIn").Bool():
		e.note(Fault, "login", "%v", claude.NoLogin(connection))
		return
	case status.Get("subscriptionType").Str != "":
		e.note(OK, "login", "your %s subscription %s", status.Get("subscriptionType").Str, untried)
	default:
		e.note(OK, "login", "%s %s", status.Get("authMethod").Str, untried)
	}
	if connection.Ignored != nil {
		e.note(Warning, "login", "not used: %v", connection.Ignored)
	}
}

// ask runs claude as a review would, and so away from the repo, whose settings could name a command.
func (e *exam) ask(connection *claudecode.Connection, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(e.ctx, 15*time.Second)
	defer cancel()
	program, err := claude.Program(connection, args...)
	if err != nil {
		return "", err
	}
	out, _, err := program.Run(ctx)
	return strings.TrimSpace(string(out)), err
}
