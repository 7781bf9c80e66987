package hook

import (
	"context"
	"errors"
	"os"
	"time"

	"blind-review/pkg/internal/host"
	"blind-review/pkg/internal/host/caller"
	"blind-review/pkg/internal/turn"
)

// Track handles PostToolUse and PostToolUseFailure.
func Track() int {
	err := handle(10*time.Second, func(ctx context.Context, e host.Event) error {
		var before map[string]turn.Version
		if e.Tool.MayEndUnheard {
			before = e.Session().Found(e.Tool.ID)
			e.Tool.Duration = e.Session().Heard(e.Tool.ID)
		}
		switch tool := e.Tool; {
		case tool.Kind == host.Patches:
			var errs []error
			for _, path := range tool.Paths {
				errs = append(errs, e.Session().Edited(ctx, e.Place(), path, before[path]))
			}
			return errors.Join(errs...)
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
		caller.WriteReply(os.Stdout, reply)
	}
	return 0
}

// beforeTool handles PreToolUse.
func beforeTool(ctx context.Context, e host.Event) error {
	var errs []error
	if e.Tool.Kind == host.WritesAnywhere {
		errs = append(errs, e.Session().BeforeCommand(ctx, e.Place(), e.Command()))
	}
	if e.Tool.MayEndUnheard {
		errs = append(errs, e.Session().Expect(ctx, e.Tool.ID, e.Cwd, e.Tool.Paths))
	}
	return errors.Join(errs...)
}

// AfterCommand handles PostToolUse and PostToolUseFailure for a command, in the background, since it starts git.
func AfterCommand() int {
	return logFailure(handle(25*time.Second, func(ctx context.Context, e host.Event) error {
		return e.Session().AfterCommand(ctx, e.Place(), e.Command())
	}))
}
