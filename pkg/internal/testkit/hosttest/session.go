package hosttest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// A Session is a running Claude Code that stays open between turns, as an
// interactive one does. A one-shot run would make background hooks wait.
type Session struct {
	// Watch, if set, sees each line of the CLI's stream-json output as it is read.
	Watch func(event gjson.Result)

	cmd    *exec.Cmd
	stdin  io.WriteCloser
	events *json.Decoder
	stderr strings.Builder
}

// Start starts Claude Code in the repo, allowed to edit files and run commands.
func (h *Host) Start(ctx context.Context) (*Session, error) {
	s := &Session{cmd: h.Command(ctx, "claude", "-p", "--verbose", "--include-hook-events",
		"--input-format", "stream-json", "--output-format", "stream-json",
		"--permission-mode", "acceptEdits", "--allowedTools", "Bash")}
	s.cmd.Stderr = &s.stderr
	stdout, err := s.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	s.events = json.NewDecoder(stdout)
	if s.stdin, err = s.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	return s, s.cmd.Start()
}

// Ask sends a prompt and returns the turn that answers it.
func (s *Session) Ask(prompt string) (Turn, error) {
	message := object{"type": "user", "message": object{"role": "user", "content": prompt}}
	if _, err := fmt.Fprintln(s.stdin, marshal(message)); err != nil {
		return nil, s.ended(err)
	}
	return s.Next()
}

// Interrupt sends a prompt, presses Esc once ready reports true, and returns what there was of the turn.
func (s *Session) Interrupt(prompt string, ready func() bool) (Turn, error) {
	over := make(chan struct{})
	defer close(over)
	go func() {
		for !ready() {
			select {
			case <-over:
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
		fmt.Fprintln(s.stdin, marshal(object{"type": "control_request", "request_id": "esc", "request": object{"subtype": "interrupt"}}))
	}()
	return s.Ask(prompt)
}

// Next waits for the end of the next turn, such as one that a hook's wake starts.
func (s *Session) Next() (Turn, error) {
	var turn Turn
	for {
		var line json.RawMessage
		if err := s.events.Decode(&line); err != nil {
			return turn, s.ended(err)
		}
		event := gjson.ParseBytes(line)
		if s.Watch != nil {
			s.Watch(event)
		}
		turn = append(turn, event)
		if event.Get("type").Str == "result" {
			return turn, nil
		}
	}
}

func (s *Session) ended(cause error) error {
	return errors.Join(fmt.Errorf("claude ended in the middle of a turn: %w", cause), s.Close())
}

// Close ends the session as a user would, and waits for Claude Code to exit.
// Closing it again does nothing.
func (s *Session) Close() error {
	if s.cmd.ProcessState != nil {
		return nil
	}
	s.stdin.Close()
	for s.events.Decode(new(json.RawMessage)) == nil {
		// Unread output would keep it from exiting.
	}
	if err := s.cmd.Wait(); err != nil {
		return fmt.Errorf("claude: %w\n%s", err, &s.stderr)
	}
	return nil
}

// A Turn is what the CLI printed from one prompt to its result.
type Turn []gjson.Result

// Notices returns the lines that hooks addressed to the user.
func (t Turn) Notices() string {
	var lines []string
	for _, event := range t {
		if event.Get("subtype").Str == "informational" {
			lines = append(lines, event.Get("content").Str)
		}
	}
	return strings.Join(lines, "\n")
}

// Hooks returns the CLI's record of each hook that finished for an event such as
// "Stop", with its stdout, stderr and exit_code.
func (t Turn) Hooks(name string) []gjson.Result {
	var runs []gjson.Result
	for _, event := range t {
		if event.Get("subtype").Str == "hook_response" && event.Get("hook_event").Str == name {
			runs = append(runs, event)
		}
	}
	return runs
}

// Result returns the agent's last words.
func (t Turn) Result() string { return t[len(t)-1].Get("result").Str }
