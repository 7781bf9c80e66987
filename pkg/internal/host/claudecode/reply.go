package claudecode

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"blind-review/pkg/internal/host"
)

// Write gives Claude Code a block, and lines for the user. Either may be empty.
func Write(stdout io.Writer, block string, lines []string) {
	host.WriteOutput(stdout, block, strings.Join(lines, "\n"))
}

// WriteWake gives the agent the block of a background hook, which Claude Code takes from standard error.
func WriteWake(stderr io.Writer, r host.Reply) { fmt.Fprintln(stderr, r.Block) }

// MaxSlashReply is under the size at which Claude Code swaps a hook's text for a preview.
const MaxSlashReply = 9500

// WriteSlashReply gives the agent the output of a slash command.
func WriteSlashReply(stdout io.Writer, text string) error {
	return json.NewEncoder(stdout).Encode(map[string]any{
		"hookSpecificOutput": map[string]string{"hookEventName": "UserPromptExpansion", "additionalContext": text},
	})
}
