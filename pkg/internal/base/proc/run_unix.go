//go:build unix

package proc

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Run runs cmd, which must come from exec.CommandContext, and leaves none of its process group
// behind: not when it exits, not when its context ends, and not when this process is killed outright.
func Run(cmd *exec.Cmd) error {
	// The guard leads the group and holds the read end of a pipe. The system closes our end however we die.
	// If that comes without a last word, the group first gets a moment to end children of its own.
	guard := exec.Command("/bin/sh", "-c", "trap '' TERM INT HUP; read -r _ || { kill -TERM 0; sleep 0.3; }; kill -KILL 0")
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := guard.StdinPipe()
	if err == nil {
		err = guard.Start()
	}
	if err != nil {
		return fmt.Errorf("cannot start /bin/sh: %w", err)
	}
	defer func() {
		_, _ = lifeline.Write([]byte("done\n"))
		_ = lifeline.Close()
		_ = guard.Wait() // it always dies of its own signal
	}()
	group := guard.Process.Pid
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	cmd.Cancel = func() error {
		for _, pid := range descendants(cmd.Process.Pid) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		return syscall.Kill(-group, syscall.SIGKILL)
	}
	cmd.WaitDelay = 500 * time.Millisecond
	if err := cmd.Run(); !errors.Is(err, exec.ErrWaitDelay) { // a stray child held its output open
		return err
	}
	return nil
}

// descendants finds, on Linux, even the children that have left the group.
func descendants(pid int) (all []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		data, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(data)) {
			if child, err := strconv.Atoi(field); err == nil && child > 1 {
				all = append(append(all, child), descendants(child)...)
			}
		}
	}
	return all
}
