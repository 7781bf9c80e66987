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
	// If that comes before we write to it, the group first gets a moment to end children of its own.
	guard := exec.Command("/bin/sh", "-c", "trap '' TERM INT HUP; read -r _ || { kill -TERM 0; sleep 0.3; }; kill -KILL 0")
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe, err := guard.StdinPipe()
	if err == nil {
		err = guard.Start()
	}
	if err != nil {
		return fmt.Errorf("cannot start /bin/sh: %w", err)
	}
	defer func() {
		_, _ = pipe.Write([]byte("done\n"))
		_ = pipe.Close()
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
	err = cmd.Run()
	if errors.Is(err, exec.ErrWaitDelay) { // it succeeded, but a stray child held its output open
		return nil
	}
	return err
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

// Detach lets cmd outlive this process and its group.
func Detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }
