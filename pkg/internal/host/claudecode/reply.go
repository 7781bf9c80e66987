package claudecode

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"blind-review/pkg/internal/host"
)

// Output is what Claude Code reads from a hook.
type Output struct {
	Decision string `json:"decision,omitempty"`
	Reason   string `json:"reason,omitempty"`        // for the agent
	Message  string `json:"systemMessage,omitempty"` // for the user
}

func (o Output) write(w io.Writer) {
	if o != (Output{}) {
		_ = json.NewEncoder(w).Encode(o) // there is nowhere left to report a failure
	}
}

// WriteReply answers a hook's event, if the reply says anything.
func WriteReply(stdout io.Writer, r host.Reply) {
	o := Output{Reason: r.Block, Message: r.Line()}
	if r.Block != "" {
		o.Decision = "block"
	}
	o.write(stdout)
}

// WriteLines answers a hook's event with lines for the user, if there are any.
func WriteLines(stdout io.Writer, lines []string) {
	Output{Message: strings.Join(lines, "\n")}.write(stdout)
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
