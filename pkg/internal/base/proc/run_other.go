//go:build !unix

package proc

import (
	"os/exec"
	"strconv"
	"time"
)

// Run runs cmd, which must come from exec.CommandContext, and ends its process tree with its context.
func Run(cmd *exec.Cmd) error {
	cmd.Cancel = func() error {
		return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run()
	}
	cmd.WaitDelay = 500 * time.Millisecond
	return cmd.Run()
}

// Detach has nothing to do: here a child outlives a parent that exits by itself.
func Detach(*exec.Cmd) {}
