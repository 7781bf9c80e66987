// Package hook is the body of the hook executables. Each function reads one event from standard
// input and returns the exit status. None of them links a parser, and none can break a turn.
package hook

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"blind-review/pkg/internal/base/proc"
	"blind-review/pkg/internal/host"
	"blind-review/pkg/internal/host/caller"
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
	e, err := caller.ReadEvent(os.Stdin)
	if unknown, ok := errors.AsType[caller.UnknownError](err); ok {
		unknown.TellOnce(os.Stdout)
		return nil
	}
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	return hook(ctx, e)
}

// logFailure writes to the host's debug output, and returns status 0. Stop meets the same fault, and tells the user.
func logFailure(err error) int {
	if err != nil {
		fmt.Fprintln(os.Stderr, "blind-review:", err)
	}
	return 0
}

// Baseline handles UserPromptSubmit, and PreToolUse for a command or a patch.
func Baseline() int {
	return logFailure(handle(25*time.Second, func(ctx context.Context, e host.Event) error {
		if e.Tool.Name != "" {
			return beforeTool(ctx, e)
		}
		if e.Subagent {
			return nil
		}
		defer tellHeld(e.Session()) // afterwards, as Begin may take over another session's lines
		return e.Session().Begin(ctx, promptOf(e))
	}))
}

// End handles SessionEnd.
func End() int {
	return logFailure(handle(time.Second, func(ctx context.Context, e host.Event) error {
		return e.Session().End(ctx, e.Place())
	}))
}
