//go:build unix

package proc

import (
	"errors"
	"syscall"
)

// Alive reports whether there is a process with that id.
func Alive(pid int) bool { return !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }
