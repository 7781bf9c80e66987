// Package hippo sends the ledger to hippo, an optional outside tool that collects agent-eval records.
package hippo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"blind-review/pkg/internal/base/proc"
	"blind-review/pkg/internal/ledger/agenteval"
)

const (
	timeLimit = 120 * time.Second
	briefWait = time.Second // after a review
)

// errMissing means that the optional tool is not installed.
var errMissing = errors.New("hippo is not on PATH, so the ledger was not sent to it; it is optional")

// IngestCommand is the hidden command of our own executable that calls Ingest on its argument.
const IngestCommand = "ingest"

// Ingest sends the ledger at path to hippo, and waits.
func Ingest(ctx context.Context, path string) error {
	hippo, err := exec.LookPath("hippo")
	if err != nil {
		return errMissing
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, fmt.Errorf("no answer in %s", timeLimit))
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
	if cmd := startIngest(nil); cmd != nil {
		_ = cmd.Process.Release()
	}
}

// IngestBriefly is IngestLater with a short wait, so that a quick failure can be told. A missing hippo is none.
func IngestBriefly(ctx context.Context) error {
	said := &proc.Capped{Limit: 1000}
	cmd := startIngest(said) // it speaks only once hippo has ended, so losing its listener costs nothing
	if cmd == nil {
		return nil
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	select {
	case err := <-ended:
		if err != nil {
			return errors.New(cmp.Or(strings.TrimPrefix(strings.TrimSpace(string(said.Bytes)), "blind-review: "), "hippo ingest failed: "+err.Error()))
		}
	case <-time.After(briefWait):
	case <-ctx.Done():
	}
	return nil
}

// startIngest returns nil if there is no hippo, or the process could not be started.
func startIngest(stderr io.Writer) *exec.Cmd {
	self, err := os.Executable()
	if _, missing := exec.LookPath("hippo"); err != nil || missing != nil {
		return nil
	}
	cmd := exec.Command(self, IngestCommand, agenteval.Path())
	cmd.Dir, cmd.Stderr = filepath.Dir(agenteval.Path()), stderr
	proc.Detach(cmd)
	if cmd.Start() != nil {
		return nil
	}
	return cmd
}
