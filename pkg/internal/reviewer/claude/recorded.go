package claude

import (
	"fmt"
	"strings"

	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/host/claudecode"
	"blind-review/pkg/internal/reviewer"
)

// Recorded is the claude reviewer sent to another address with a dummy key, so that it spends nothing.
func Recorded(c *config.Config, baseURL string) reviewer.Reviewer {
	var env []string
	for _, name := range routes {
		env = append(env, name+"=")
	}
	return &claude{c.Model, c.Effort, append(env,
		"ANTHROPIC_BASE_URL="+baseURL, "ANTHROPIC_API_KEY=audit", "ANTHROPIC_AUTH_TOKEN=", "ANTHROPIC_CUSTOM_HEADERS=",
		"NO_PROXY=127.0.0.1", "no_proxy=127.0.0.1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
	)}
}

// routes are the variables that decide where the CLI sends a request.
var routes = []string{
	"ANTHROPIC_BASE_URL", "ANTHROPIC_UNIX_SOCKET", "CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY",
	"CLAUDE_CODE_USE_MANTLE", "CLAUDE_CODE_USE_ANTHROPIC_AWS", "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD",
}

// checkRoute fails if managed settings, which win over the environment, would send a recorded call to a real API.
func checkRoute() error {
	managed, err := claudecode.ManagedSettings()
	for _, m := range managed {
		for _, name := range routes {
			if value := strings.ToLower(m.Get("env." + name).String()); !m.Remote && value != "" && value != "0" && value != "false" {
				return fmt.Errorf("%s sets %s, so a request cannot be sent to the recorder; `blind-review review --dry-run` prints what blind-review itself sends", m.Path, name)
			}
		}
	}
	return err
}
