package claude

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/host/claudecode"
	"blind-review/pkg/internal/reviewer"
)

const (
	overBudget = "error_max_budget_usd"

	// The user's turn is held while the CLI waits to try again.
	mostRetries = 2
	longestWait = 15 * time.Second
)

// refusedModel is a failure that another model might not meet.
type refusedModel struct{ error }

func (e refusedModel) Unwrap() error { return e.error }

// failure names the cause of a result that is an error, in the CLI's own words, and its fix.
func failure(result gjson.Result, connection *claudecode.Connection) error {
	words := cmp.Or(result.Get("result").Str, result.Get("errors.0").Str, result.Get("subtype").Str)
	said, namesModel := inert.Line(words, 300), strings.Contains(strings.ToLower(words), "model")
	switch status, subtype := result.Get("api_error_status").Int(), result.Get("subtype").Str; {
	case subtype == "error_max_structured_output_retries":
		return fmt.Errorf("%w: %s", reviewer.ErrMalformed, said)
	case subtype == overBudget:
		return errors.New("a reviewer spent its share of the budget; raise budget_usd with `blind-review config set`")
	case result.Get("terminal_reason").Str == "prompt_too_long":
		return errors.New("the change is too long for the model; review it in parts with --files, or choose another model")
	case strings.Contains(words, "Not logged in"):
		return reviewer.Standing(NoLogin(connection))
	case status == http.StatusTooManyRequests:
		return fmt.Errorf("a limit was reached (%s); wait until it lifts, or choose another model", said)
	case status >= http.StatusInternalServerError:
		return fmt.Errorf("the API is overloaded or down (%s); try again later", said)
	case status == http.StatusNotFound || status >= http.StatusBadRequest && namesModel:
		return refusedModel{fmt.Errorf("the API refused the model (%s); choose another with `blind-review config set model`", said)}
	case status == http.StatusForbidden:
		return refusedModel{fmt.Errorf("the API refused the login or the model (%s); `blind-review doctor` shows which are used", said)}
	case status == http.StatusUnauthorized:
		return fmt.Errorf("the API refused the login (%s); run /login in Claude Code, or correct the API key", said)
	}
	return fmt.Errorf("`claude` failed (%s); run `blind-review doctor`", said)
}

// longRetry is an error if the CLI has said that it will wait longer, or more often, than a turn should.
func longRetry(event gjson.Result) error {
	wait := time.Duration(event.Get("retry_delay_ms").Int()) * time.Millisecond
	if wait <= longestWait && event.Get("attempt").Int() <= mostRetries+1 {
		return nil
	}
	said := inert.Line(strings.TrimSpace(event.Get("error_status").String()+" "+event.Get("error").Str), 80)
	return fmt.Errorf("`claude` was told to retry in %s (%s); try again then, or choose another model", wait.Round(time.Second), said)
}

func tooOld(evidence string) error {
	return reviewer.Standing(fmt.Errorf("this Claude Code cannot isolate a reviewer (%s); run `claude update` to get %s or later", evidence, MinVersion))
}

// NoLogin says why the CLI has no login on this connection, and how to give it one.
func NoLogin(connection *claudecode.Connection) error {
	token := "run `claude setup-token`, and put the token under `env` as CLAUDE_CODE_OAUTH_TOKEN (or a key as ANTHROPIC_API_KEY) in " + claudecode.UserSettingsFile()
	switch {
	case connection.Ignored != nil:
		return fmt.Errorf("`claude` is not logged in: %w", connection.Ignored)
	case connection.HostKeepsLogin:
		return errors.New("the app that runs Claude Code keeps its login from hooks; " + token)
	case claudecode.InSession(): // the agent has a login, so it is one that is not passed on
		return errors.New("`claude` is not logged in, since Claude Code keeps this session's login from hooks; " + token)
	}
	return errors.New("`claude` is not logged in; run /login in Claude Code, or " + token)
}
