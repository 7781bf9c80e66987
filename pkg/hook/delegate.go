package hook

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"blind-review/pkg/internal/base/proc"
	"blind-review/pkg/internal/host"
)

// delegate gives the event to a command of the main executable, whose parsers are C and can crash.
// The command prints the reply as JSON.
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
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(e.Raw), stdout, stderr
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
