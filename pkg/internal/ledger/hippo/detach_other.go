//go:build !unix

package hippo

import "os/exec"

// detach has nothing to do: here a child outlives a parent that exits by itself.
func detach(*exec.Cmd) {}
