package turn

import "blind-review/pkg/internal/change"

const workBase, workTarget = "start of the turn", "this turn"

// IsWork reports whether c is an agent's pending work, and not a change that a person asked to have reviewed.
func IsWork(c *change.Change) bool {
	return c != nil && c.Base == workBase && c.Target == workTarget && !c.Pinned()
}
