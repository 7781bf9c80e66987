package hook

import (
	"context"
	"os"
	"time"

	"blind-review/pkg/internal/host"
	"blind-review/pkg/internal/host/claudecode"
)

// Track handles PostToolUse and PostToolUseFailure.
func Track() int {
	err := handle(10*time.Second, func(ctx context.Context, e host.Event) error {
		switch tool := e.Tool; {
		case tool.Kind == host.WritesAnywhere:
			noteCommand(e)
			return e.Session().Ran(ctx, e.Command())
		case tool.Kind == host.EditsFile && !tool.Failed: // an edit tool that fails has written nothing
			return e.Session().Edited(ctx, e.Place(), tool.Path, tool.Before)
		}
		return nil
	})
	if err != nil { // nothing else will know that a tool ran
		var reply host.Reply
		reply.Tell("an edit was not recorded and may go unreviewed: %v. Run `/blind-review doctor`, then `/blind-review`.", err)
		claudecode.WriteReply(os.Stdout, reply)
	}
	return 0
}

// AfterCommand handles PostToolUse and PostToolUseFailure for a command, in the background, since it starts git.
func AfterCommand() int {
	return logFailure(handle(25*time.Second, func(ctx context.Context, e host.Event) error {
		return e.Session().AfterCommand(ctx, e.Place(), e.Command())
	}))
}
