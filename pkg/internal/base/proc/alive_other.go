//go:build !unix

package proc

import "os"

// Alive reports whether there is a process with that id.
func Alive(pid int) bool {
	p, err := os.FindProcess(pid)
	if err == nil {
		_ = p.Release()
	}
	return err == nil
}
