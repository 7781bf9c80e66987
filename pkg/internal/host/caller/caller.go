// Package caller decides which coding agent has started this process, and speaks to it through that one's adapter.
package caller

import (
	"cmp"
	"errors"
	"io"
	"slices"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/host"
	"blind-review/pkg/internal/host/claudecode"
	"blind-review/pkg/internal/host/codex"
	"blind-review/pkg/internal/host/copilot"
)

type adapter struct {
	event       func(host.Input) host.Event
	lastClosing func(transcript string) string
	write       func(stdout io.Writer, block string, lines []string)
}

// current goes by the hook's environment. The three hosts' inputs are alike, and gain and lose fields with each version.
func current() adapter {
	switch {
	case copilot.RanHook():
		return adapter{copilot.Event, copilot.LastClosing, copilot.Write}
	case codex.RanHook():
		return adapter{codex.Event, codex.LastClosing, codex.Write}
	}
	return adapter{claudecode.Event, claudecode.LastClosing, claudecode.Write}
}

// SessionID names the session whose agent started this command. It is empty outside one.
func SessionID() string {
	return cmp.Or(claudecode.SessionID(), codex.SessionID(), copilot.SessionID())
}

// eventNames are those of hooks.json. An input with no name is taken on its other fields.
var eventNames = []string{
	"", "SessionStart", "UserPromptSubmit", "UserPromptExpansion", "PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop", "SessionEnd",
}

// UnknownError is the error for input that none of the hosts would send.
type UnknownError struct{ session string }

func (UnknownError) Error() string {
	return "this agent's hooks are not those of Claude Code, Codex or Copilot CLI, so its turns are not reviewed; run `blind-review review` for a review"
}

// TellOnce gives the error to the user, unless they have had it in this session.
func (u UnknownError) TellOnce(stdout io.Writer) {
	if store.FirstTime(store.Path("tmp", "unknown-host-"+store.Key(u.session))) {
		WriteLines(stdout, []string{"blind-review: " + u.Error() + "."})
	}
}

// ReadEvent reads a hook's input, and completes it from the hook's environment.
func ReadEvent(r io.Reader) (host.Event, error) {
	data, err := host.ReadInput(r)
	if err != nil && !errors.Is(err, host.ErrNotAnObject) {
		return host.Event{}, err
	}
	in := host.Fields(data)
	session := in["session_id"].Str
	// A host that is known to be calling has a fault, and no failure of its review may pass in silence.
	isKnown := copilot.RanHook() || codex.RanHook() || claudecode.InSession() && (len(in) == 0 || session == claudecode.SessionID())
	switch {
	case !isKnown && (session == "" || !slices.Contains(eventNames, in["hook_event_name"].Str)):
		return host.Event{}, UnknownError{cmp.Or(in["conversation_id"].Str, in["sessionId"].Str, session)}
	case session == "":
		return host.Event{}, cmp.Or(err, errors.New("the hook's input has no session_id"))
	}
	e := current().event(in)
	e.Raw = data
	return e, nil
}

// LastClosing reads the agent's last message from the event's transcript.
func LastClosing(e host.Event) string { return current().lastClosing(e.Transcript) }

// WriteReply answers a hook's event, if the reply says anything.
func WriteReply(stdout io.Writer, r host.Reply) {
	var lines []string
	if line := r.Line(); line != "" {
		lines = append(lines, line)
	}
	current().write(stdout, r.Block, lines)
}

// WriteLines answers a hook's event with lines for the user, if there are any.
func WriteLines(stdout io.Writer, lines []string) { current().write(stdout, "", lines) }
