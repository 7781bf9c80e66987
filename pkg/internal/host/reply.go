package host

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"blind-review/pkg/internal/base/inert"
)

// Reply is a hook's answer. The zero Reply lets the turn go on in silence.
// Its JSON passes between our own executables; a host is given its adapter's encoding.
type Reply struct {
	Block    string   // the reason for the agent to go on working; empty for no block
	Headline string   // if set, opens the user's line in place of the product's name
	Notes    []string // for the user, each one line of inert text
}

// Tell adds a note for the user, unless it is empty.
func (r *Reply) Tell(format string, args ...any) {
	if note := inert.Line(fmt.Sprintf(format, args...), 1400); note != "" {
		r.Notes = append(r.Notes, note)
	}
}

// Line is the one line that the user sees. It is empty if there is nothing to tell.
func (r Reply) Line() string { return r.line("blind-review") }

// BackgroundLine is Line for a reply that is shown some time after the turn that it is about.
func (r Reply) BackgroundLine() string { return r.line("blind-review (in the background)") }

func (r Reply) line(sender string) string {
	line := r.Headline
	for _, note := range r.Notes {
		if line == "" {
			line = sender + ": " + note
		} else if first, size := utf8.DecodeRuneInString(note); size > 0 {
			line = sentence(line) + " " + string(unicode.ToUpper(first)) + note[size:]
		}
	}
	if len(r.Notes) > 0 && strings.HasSuffix(line, ".") {
		return sentence(line)
	}
	return line
}

// sentence ends text with one full stop, which may be that of a quotation.
func sentence(text string) string {
	text = strings.TrimSuffix(text, ".")
	if strings.HasSuffix(text, `."`) {
		return text
	}
	return text + "."
}

// Output is the answer that every host reads from a hook.
type Output struct {
	Decision string `json:"decision,omitempty"`
	Reason   string `json:"reason,omitempty"`        // for the agent
	Message  string `json:"systemMessage,omitempty"` // for the user
}

// WriteOutput writes an Output, unless there is neither a block nor a message.
func WriteOutput(stdout io.Writer, block, message string) {
	o := Output{Reason: block, Message: message}
	if block != "" {
		o.Decision = "block"
	}
	if o != (Output{}) {
		_ = json.NewEncoder(stdout).Encode(o) // there is nowhere left to report a failure
	}
}

// WithoutSlash rewords advice for a host that does not have the slash command.
func WithoutSlash(text string) string {
	return strings.NewReplacer("`/blind-review`", "`blind-review review`", "`/blind-review ", "`blind-review ", " /blind-review ", " blind-review ").Replace(text)
}
