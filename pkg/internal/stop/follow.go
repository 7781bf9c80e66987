package stop

import (
	"context"
	"fmt"
	"strings"

	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/host"
	"blind-review/pkg/internal/ledger"
	"blind-review/pkg/internal/source"
	"blind-review/pkg/internal/turn"
)

// follow looks at what the change did about the open findings. One whose code has gone is closed.
// One that was answered with a comment alone stays open, and the user is told once, unless they have dismissed it.
func follow(ctx context.Context, open []turn.Reported, c *change.Change, reply *host.Reply) (still []turn.Reported) {
	var argued []string
	for _, r := range open {
		changed := c.File(r.Path)
		if r.Root != c.Root || changed == nil || changed.Skip != "" {
			still = append(still, r)
			continue
		}
		files, err := source.Load(ctx, []change.File{*changed})
		if err != nil {
			return open
		}
		f := files[0]
		if r.Side == "+" {
			r.Line = f.New.Find(source.Stored{Path: r.Path, Side: r.Side, Fingerprint: r.Fingerprint})
			if r.Line == 0 {
				continue
			}
		} else if f.ChangesCode() {
			continue
		}
		if !r.Argued && f.OnlyArgues(r.Line) {
			if ledger.Dismissed(r.ID) {
				continue
			}
			r.Argued, argued = true, append(argued, fmt.Sprintf("%s:%d", r.Path, r.Line))
		}
		still = append(still, r)
	}
	if len(argued) > 0 {
		reply.Tell("still open: %s. The agent changed only a comment there, not the code; see `/blind-review last`.", strings.Join(argued, ", "))
	}
	return still
}
