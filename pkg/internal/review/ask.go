package review

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/exhibit"
	"blind-review/pkg/internal/reviewer"
	"blind-review/pkg/internal/source"
)

// Call is a reviewer call, with the key to its exhibit.
type Call struct {
	reviewer.Call
	Pass   *Pass
	Page   exhibit.Page // empty unless the call was planned from the change
	Claims []Claim      // as answered, before any check
}

// InputSHA256 is the hash of everything that the reviewer was given.
func (c *Call) InputSHA256() string { return store.Sum(c.Request.JSON()) }

// NewCall completes a request with what the pass is told and may read.
func (r *Review) NewCall(pass *Pass, request reviewer.Request) *Call {
	request.Pass, request.System = pass.Name, pass.System
	request.Repetition += r.options.Repetition
	if pass.Tree != access.Nothing {
		if r.views[pass.Tree] == nil {
			r.views[pass.Tree] = source.View(r.tree, pass.Tree)
		}
		request.Dir, request.Tree = ".", r.views[pass.Tree]
	}
	return &Call{Call: reviewer.Call{Request: request}, Pass: pass}
}

// Ask makes the calls, within the review's time and budget. In a dry run each is left waiting.
func (r *Review) Ask(ctx context.Context, calls ...*Call) {
	r.result.Calls = append(r.result.Calls, calls...)
	// Each pass's first call goes before any pass's second, so the passes run side by side.
	position, count := map[*reviewer.Call]int{}, map[*Pass]int{}
	var queue []*reviewer.Call
	for _, c := range calls {
		o := r.outcome(c.Pass)
		o.calls = append(o.calls, c)
		c.Err = reviewer.ErrWaiting
		queue = append(queue, &c.Call)
		position[&c.Call] = count[c.Pass]
		count[c.Pass]++
	}
	if !r.DryRun {
		slices.SortStableFunc(queue, func(a, b *reviewer.Call) int { return position[a] - position[b] })
		r.pool.Ask(ctx, queue...)
	}
}

// Decode reads the call's answer into v, and reports whether there was one.
func (c *Call) Decode(v any) bool {
	if c.Err == nil {
		c.Err = json.Unmarshal(c.Answer.JSON, v)
	}
	return c.Err == nil
}

// Find makes planned calls, and returns the claims that are about a real place.
func (r *Review) Find(ctx context.Context, calls []*Call) []*Located {
	r.Ask(ctx, calls...)
	for _, c := range calls {
		var answer struct{ Findings []Claim }
		if c.Decode(&answer) {
			c.Claims = answer.Findings
		} else if c.Pass.Role == Required && !errors.Is(c.Err, reviewer.ErrWaiting) {
			for _, f := range c.Page.Files {
				r.miss(c.Pass, exhibit.Gap{Path: f.Path, Reason: "the reviewer gave no answer", Retry: true})
			}
		}
	}
	return r.locateAll(context.WithoutCancel(ctx), calls)
}
