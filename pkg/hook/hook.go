// Package hook is the door to the hook executables. Each function reads one event from standard
// input and returns the exit status. None of them links a parser, and none can break a turn.
package hook

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/base/proc"
	"blind-review/pkg/internal/host"
	"blind-review/pkg/internal/turn"
)

// handle runs a hook under a time limit that is inside the host's own, and turns a panic into an error.
func handle(limit time.Duration, hook func(context.Context, host.Event) error) (err error) {
	if os.Getenv(proc.Nested) != "" {
		return nil
	}
	_ = os.Unsetenv("GOMAXPROCS") // the launcher's limit is for this process, not for the review
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("internal error: %v", r)
		}
	}()
	e, err := host.ReadEvent(os.Stdin)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	return hook(ctx, e)
}

// quietly logs a failure for the host's debug output. Stop meets the same fault, and tells the user.
func quietly(err error) int {
	if err != nil {
		fmt.Fprintln(os.Stderr, "blind-review:", err)
	}
	return 0
}

// Baseline handles UserPromptSubmit.
func Baseline() int {
	return quietly(handle(25*time.Second, func(ctx context.Context, e host.Event) error {
		tellHeld(e.Session())
		return e.Session().Begin(ctx, turn.Prompt{
			Place:        e.Place(),
			ID:           e.Get("prompt_id").Str,
			Notification: strings.HasPrefix(strings.TrimSpace(e.Get("prompt").Str), "<task-notification>"),
		})
	}))
}

// End handles SessionEnd.
func End() int {
	return quietly(handle(time.Second, func(ctx context.Context, e host.Event) error {
		return e.Session().End(ctx, e.Place())
	}))
}

var (
	editTools = []string{"Edit", "MultiEdit", "Write", "NotebookEdit"}
	// Any tool that is not known to be harmless is taken to be able to write anywhere.
	readTools = []string{
		"Read", "Grep", "Glob", "LS", "NotebookRead", "WebFetch", "WebSearch", "TodoWrite", "AskUserQuestion", "ToolSearch",
		"Skill", "Task", "Agent", "ExitPlanMode", "EnterPlanMode",
	}
)

// Track handles PostToolUse and PostToolUseFailure.
func Track() int {
	err := handle(10*time.Second, func(ctx context.Context, e host.Event) error {
		tool, at := e.Get("tool_name").Str, e.Place()
		if slices.Contains(readTools, tool) {
			return nil
		}
		path := editedFile(e)
		if path == "" {
			took := time.Duration(e.Get("duration_ms").Int()) * time.Millisecond
			return e.Session().Ran(ctx, at.Cwd, e.Get("tool_input.command").Str, took)
		}
		if e.Get("error").Exists() && !e.Get("is_interrupt").Bool() { // an edit tool that fails has written nothing
			return nil
		}
		return e.Session().Edited(ctx, at, filepath.Clean(path), original(e.Get("tool_response")))
	})
	if err != nil { // nothing else will know that a tool ran
		var reply host.Reply
		reply.Tell("an edit was not recorded and may go unreviewed: %v. Run `/blind-review doctor`, then `/blind-review`.", err)
		reply.Write(os.Stdout)
	}
	return 0
}

// editedFile is the path that an edit tool was given, taken from the working folder. It is empty for any other tool.
func editedFile(e host.Event) string {
	path := e.Get("tool_input.file_path").Str + e.Get("tool_input.notebook_path").Str
	switch {
	case path == "" || !slices.Contains(editTools, e.Get("tool_name").Str):
		return ""
	case filepath.IsAbs(path):
		return path
	}
	return filepath.Join(e.Place().Cwd, path)
}

// original is what an edit tool says the file held.
func original(response gjson.Result) turn.Version {
	if response.Get("type").Str == "create" {
		return turn.Version{Known: true}
	}
	for _, field := range []string{"originalFile", "original_file"} {
		if text := response.Get(field); text.Type == gjson.String {
			return turn.Version{Known: true, Data: append([]byte{}, text.Str...)}
		}
	}
	return turn.Version{}
}
