package claudecode

import (
	"os"
	"slices"
	"strings"
)

// SessionID names the session whose agent started this command. It is empty outside one.
func SessionID() string { return os.Getenv("CLAUDE_CODE_SESSION_ID") }

// IsSessionVariable reports whether the environment variable describes the running session: its project, plugins or effort.
func IsSessionVariable(name string) bool {
	return strings.HasPrefix(name, "CLAUDE_PLUGIN_") || slices.Contains([]string{
		"CLAUDE_PROJECT_DIR", "CLAUDE_ENV_FILE", "CLAUDE_EFFORT", "CLAUDE_CODE_EFFORT_LEVEL", "CLAUDE_CODE_SESSION_ID",
		"CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD", "CLAUDE_CODE_SSE_PORT",
	}, name)
}
