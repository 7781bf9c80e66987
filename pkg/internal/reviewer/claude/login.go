package claude

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/host/claudecode"
	"blind-review/pkg/internal/reviewer"
	"blind-review/pkg/internal/reviewer/child"
)

// Program is a run of the CLI with the connection's environment, in an empty folder.
func Program(connection *claudecode.Connection, args ...string) (child.Program, error) {
	executable, err := claudecode.Executable()
	if err != nil {
		return child.Program{}, reviewer.Standing(err)
	}
	// Left alone, the CLI retries a bad key for three minutes, and under its watchdog waits out a usage limit.
	env := append(connection.Environ(), fmt.Sprint("CLAUDE_CODE_MAX_RETRIES=", mostRetries), "CLAUDE_CODE_RETRY_WATCHDOG=", "MAX_STRUCTURED_OUTPUT_RETRIES=3")
	env = append(env, "MAX_MCP_OUTPUT_TOKENS=50000") // our tools bound their own results, and a user's lower limit would cut them
	return child.Program{Argv: append([]string{executable}, args...), Env: env}, nil
}

// loginFile holds the connection's settings, which --restricted would drop. It is a private file because
// an argument would show in the process list.
func loginFile(connection *claudecode.Connection) (string, error) {
	if len(connection.Settings) == 0 {
		return "", nil
	}
	dir := store.Path("tmp")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	f, err := os.CreateTemp(dir, "login-*.json")
	if err != nil {
		return "", err
	}
	return f.Name(), errors.Join(json.NewEncoder(f).Encode(connection.Settings), f.Close())
}

// payer reads the CLI's account of the login that it uses.
func payer(account gjson.Result) reviewer.Payer {
	provider, token, key := account.Get("apiProvider").Str, account.Get("tokenSource").Str, account.Get("apiKeySource").Str
	switch {
	case provider != "" && provider != "firstParty":
		return reviewer.Provider
	case token == "ANTHROPIC_AUTH_TOKEN" || token == "apiKeyHelper" || key != "" && key != "none":
		return reviewer.APIKey
	case account.Get("subscriptionType").Exists() || token == "CLAUDE_CODE_OAUTH_TOKEN" || token == "claude.ai":
		return reviewer.Subscription
	}
	return ""
}
