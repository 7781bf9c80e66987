package ledger

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"blind-review/pkg/internal/proc"
)

const hippoLimit = 120 * time.Second

// ErrNoHippo means that the optional tool is not installed.
var ErrNoHippo = errors.New("hippo is not on PATH, so the ledger was not sent to it; it is optional")

// IngestCommand is the hidden command of our own executable that calls Ingest on its argument.
const IngestCommand = "ingest"

// Ingest sends the ledger at path to hippo, and waits.
func Ingest(ctx context.Context, path string) error {
	hippo, err := exec.LookPath("hippo")
	if err != nil {
		return ErrNoHippo
	}
	ctx, cancel := context.WithTimeoutCause(ctx, hippoLimit, fmt.Errorf("no answer in %s", hippoLimit))
	defer cancel()
	said := &proc.Capped{Limit: 300}
	cmd := exec.CommandContext(ctx, hippo, "ingest", "agent-eval", path)
	cmd.Stderr = said
	if err := proc.Run(cmd); err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return fmt.Errorf("hippo ingest failed (%s); the ledger is written, and the next write sends all of it again",
			strings.TrimSpace(err.Error()+" "+string(said.Bytes)))
	}
	return nil
}

// IngestLater has a process of its own call Ingest, one that outlives this process and its group and holds none of its pipes.
func IngestLater() {
	self, err := os.Executable()
	if _, missing := exec.LookPath("hippo"); err != nil || missing != nil {
		return
	}
	cmd := exec.Command(self, IngestCommand, Path())
	cmd.Dir = filepath.Dir(Path())
	detach(cmd)
	if cmd.Start() == nil {
		_ = cmd.Process.Release()
	}
}
