package tools

import (
	"context"
	"sync"
	"time"
)

// The allowance is in bytes of results. At its largest it still fits a context of 200,000 tokens beside a full page.
const (
	leastAllowance = 120_000
	perPromptByte  = 4
	mostAllowance  = 320_000
	// callCharge is added for each call, since each has the model go over the whole conversation again.
	callCharge = 1500
)

// The shares of the allowance, and of the time, after which results warn. The time after stopAfter is kept for the answer.
const (
	warnAfterBytes = 0.75
	warnAfterTime  = 0.55
	stopAfterTime  = 0.7
)

const (
	warning  = "\n[Little reading is left. Check only what matters most, then give your answer.]"
	lastRead = "\n[That was the last result: no more can be read. Give your answer now, with what you have.]"
	refusal  = "No more can be read. Give your answer now, with what you have."
)

// allowance is how much one reviewer call may still read, and until when.
type allowance struct {
	total          int
	warnAt, stopAt time.Time // zero without a deadline

	mu   sync.Mutex
	used int
}

func newAllowance(ctx context.Context, promptSize int) *allowance {
	a := &allowance{total: min(leastAllowance+perPromptByte*promptSize, mostAllowance)}
	if deadline, ok := ctx.Deadline(); ok {
		now := time.Now()
		left := float64(deadline.Sub(now))
		a.warnAt, a.stopAt = now.Add(time.Duration(left*warnAfterTime)), now.Add(time.Duration(left*stopAfterTime))
	}
	return a
}

func passed(t time.Time) bool { return !t.IsZero() && !time.Now().Before(t) }

// limit keeps a slow search from using the time that is meant for the answer.
func (a *allowance) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	if a.stopAt.IsZero() {
		return context.WithCancel(ctx)
	}
	return context.WithDeadline(ctx, a.stopAt)
}

func (a *allowance) spent() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.used >= a.total || passed(a.stopAt)
}

// charge counts a result, and returns the note to end it with.
func (a *allowance) charge(size int) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.used += size + callCharge
	switch {
	case a.used >= a.total || passed(a.stopAt):
		return lastRead
	case float64(a.used) >= warnAfterBytes*float64(a.total) || passed(a.warnAt):
		return warning
	}
	return ""
}

func (a *allowance) windDown() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.used = max(a.used, a.total-1)
}
