package hook

import (
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/host"
	"blind-review/pkg/internal/host/caller"
	"blind-review/pkg/internal/host/claudecode"
	"blind-review/pkg/internal/turn"
)

func promptOf(e host.Event) turn.Prompt {
	return turn.Prompt{
		Place: e.Place(), ID: e.PromptID, Notification: e.Notification,
		Text:        claudecode.UsersWords(e.Prompt),
		LastClosing: func() string { return caller.LastClosing(e) },
	}
}

// noteCommand keeps a shell's command for the review. Another tool's input may be anything.
func noteCommand(e host.Event) {
	if tool := e.Tool; tool.Shell {
		e.Session().NoteCommand(change.Command{Line: tool.Command, Failed: tool.Failed, Unfinished: tool.Detached || tool.Interrupted, Output: tool.Output})
	}
}
