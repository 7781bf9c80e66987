package hook

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/host"
	"blind-review/pkg/internal/proc"
	"blind-review/pkg/internal/store"
	"blind-review/pkg/internal/turn"
)

// quiet is how long the agent must go without an edit for a burst to be over.
const quiet = 2 * time.Second

// Types handles PostToolUse in the background, when types_on is edit. Of the hooks that a burst of
// edits starts, the last has the burst judged, and wakes the agent if there is a suggestion.
func Types() int {
	var reply host.Reply
	var session *turn.Session
	err := handle(880*time.Second, func(ctx context.Context, e host.Event) error {
		root, settings, _ := e.Session().Settings(e.Place())
		path := e.Get("tool_input.file_path").Str + e.Get("tool_input.notebook_path").Str
		if settings.TypesOn != "edit" || settings.Mode == config.Off || !slices.Contains(editTools, e.Get("tool_name").Str) || path == "" {
			return nil
		}
		if session = e.Session(); !filepath.IsAbs(path) {
			path = filepath.Join(e.Place().Cwd, path)
		}
		last, err := session.Burst().Join(ctx, root, path, original(e.Get("tool_response")))
		if last == nil || err != nil {
			return err
		}
		if time.Sleep(quiet); !last() {
			return nil
		}
		// Edits that come while the judge is busy wait here, and share its next call.
		unlock, err := store.Lock(ctx, session.Path("judge.lock"), settings.Timeout+10*time.Second)
		if err != nil {
			return err
		}
		defer unlock()
		if !last() {
			return nil
		}
		return delegate(ctx, "burst", e, &reply)
	})
	if session == nil {
		return quietly(err)
	}
	if err != nil {
		reply = host.Reply{}
		reply.Tell("the types check failed: %.400s. Run `/blind-review doctor`.", err.Error())
	}
	if reply.Message != "" {
		quietly(session.Hold(reply.Message))
	}
	if reply.Decision == "" {
		return 0
	}
	fmt.Fprintln(os.Stderr, reply.Reason)
	return wake
}

// delegate gives the event to a command of the main executable, whose parsers are C and can crash.
func delegate(ctx context.Context, command string, e host.Event, reply *host.Reply) error {
	ctx, stop := proc.Interruptible(ctx)
	defer stop()
	ctx, cancel := proc.WhileParentLives(ctx)
	defer cancel()
	self, err := os.Executable()
	if err != nil {
		return err
	}
	name := "blind-review"
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	cmd := exec.CommandContext(ctx, filepath.Join(filepath.Dir(self), name), command)
	stdout, stderr := &proc.Capped{Limit: 1 << 20}, &proc.Capped{Limit: 200}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(e.Raw), stdout, stderr
	if err := proc.Run(cmd); err != nil {
		said, _, _ := strings.Cut(string(stderr.Bytes), "\n")
		return fmt.Errorf("the blind-review executable crashed or is missing (%w) %s", err, said)
	}
	if len(stdout.Bytes) > 0 {
		if err := json.Unmarshal(stdout.Bytes, reply); err != nil {
			return fmt.Errorf("the blind-review executable gave no verdict: %w", err)
		}
	}
	return nil
}
