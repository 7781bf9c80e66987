//go:build unix

package proc

import (
	"errors"
	"fmt"
	"os/exec"
	"syscall"
	"time"
)

// Run runs cmd, which must come from exec.CommandContext, and leaves none of its process group
// behind: not when it exits, not when its context ends, and not when this process is killed outright.
func Run(cmd *exec.Cmd) error {
	// The guard leads the group and holds the read end of a pipe. The system closes our end however we die.
	guard := exec.Command("/bin/sh", "-c", "trap '' TERM INT HUP; read -r _; kill -KILL 0")
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := guard.StdinPipe()
	if err == nil {
		err = guard.Start()
	}
	if err != nil {
		return fmt.Errorf("cannot start /bin/sh: %w", err)
	}
	defer func() {
		_ = lifeline.Close()
		_ = guard.Wait() // it always dies of its own signal
	}()
	group := guard.Process.Pid
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	cmd.Cancel = func() error { return syscall.Kill(-group, syscall.SIGKILL) }
	cmd.WaitDelay = 500 * time.Millisecond
	if err := cmd.Run(); !errors.Is(err, exec.ErrWaitDelay) { // a stray child held its output open
		return err
	}
	return nil
}
