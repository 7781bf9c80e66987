package turn

import (
	"context"
	"path/filepath"
	"slices"

	"blind-review/pkg/internal/change"
)

// generatedFiles sorts out the files that need no content, because their paths say that a tool made them.
type generatedFiles struct {
	had        func(name string) bool // whether a file was there before the turn
	attributes *change.Change
	folders    map[string]bool // those that have their entry
}

func (c *comparison) generatedFiles() *generatedFiles {
	onDisk, known := change.OnDisk(c.now.Dir), map[string]bool{}
	had := func(name string) bool {
		if _, asked := known[name]; !asked {
			start := Version{}
			if onDisk(name) {
				start = c.atStart(name)
			}
			known[name] = onDisk(name) && (!start.Known || start.Data != nil)
		}
		return known[name]
	}
	return &generatedFiles{had, &change.Change{Root: c.now.Dir}, map[string]bool{}}
}

// entry returns the path under which a generated file is listed: its own, or its folder's. For any other file it returns "".
func (g *generatedFiles) entry(ctx context.Context, p string) string {
	if change.Generated(p, g.had) == "" {
		return ""
	}
	if marked, said := g.attributes.MarkedGenerated(ctx, p); said && !marked {
		return ""
	}
	if top := change.GeneratedTop(p, g.had); top != "" {
		return top + "/"
	}
	return p
}

// toolsTouched reports whether a command may have changed a file whose content does not matter.
func (c *comparison) toolsTouched(p string) bool {
	abs := filepath.Join(c.now.Dir, p)
	was, listed := c.old.Files[p]
	if listed && was.sameStamp(stamp(abs)) || !listed && c.isOld(p) && !slices.Contains(c.history.paths, p) {
		return false
	}
	return !changedAt(abs).After(c.trail.lastRun) || c.trail.background
}
