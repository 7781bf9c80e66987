package claudecode

import (
	"os"
	"slices"
	"strings"
)

// SessionID names the session whose agent started this command. It is empty outside one.
func SessionID() string { return os.Getenv("CLAUDE_CODE_SESSION_ID") }

// InSession reports whether Claude Code started this process, as a hook or as a command of the agent's.
func InSession() bool { return SessionID() != "" }

// IsSessionVariable reports whether the environment variable describes the running session: its project, plugins, effort or open files.
func IsSessionVariable(name string) bool {
	return strings.HasPrefix(name, "CLAUDE_PLUGIN_") || strings.HasPrefix(name, "CLAUDE_CODE_") && strings.HasSuffix(name, "_FILE_DESCRIPTOR") || slices.Contains([]string{
		"CLAUDE_PROJECT_DIR", "CLAUDE_ENV_FILE", "CLAUDE_EFFORT", "CLAUDE_CODE_EFFORT_LEVEL", "CLAUDE_CODE_SESSION_ID",
		"CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD", "CLAUDE_CODE_SSE_PORT",
	}, name)
}
