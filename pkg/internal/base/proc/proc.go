// Package proc ties processes' lives together, so that a cancelled or killed review leaves nothing running.
package proc

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// Nested is set in every reviewer's environment. Hooks that see it do nothing.
const Nested = "BLIND_REVIEW_NESTED"

// Interruptible returns a context that ends when the process is told to stop.
func Interruptible(parent context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(parent, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
}

// firstParent is read at start-up, before the parent has had time to die.
var firstParent = os.Getppid()

// WhileParentLives returns a context that ends when the process that started this one is gone,
// since nobody is left to read the result.
func WhileParentLives(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(parent)
	go func() {
		defer cancel()
		for os.Getppid() == firstParent {
			select {
			case <-ctx.Done():
				return
			case <-time.After(100 * time.Millisecond):
			}
		}
	}()
	return ctx, cancel
}

// Capped is an io.Writer that keeps the first Limit bytes.
type Capped struct {
	Limit int
	Bytes []byte
	Full  func() // if set, called when more arrives
}

func (c *Capped) Write(p []byte) (int, error) {
	n := min(len(p), c.Limit-len(c.Bytes))
	c.Bytes = append(c.Bytes, p[:n]...)
	if n < len(p) && c.Full != nil {
		c.Full()
	}
	return len(p), nil
}
