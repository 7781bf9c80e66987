package ledger

import (
	"path/filepath"
	"time"
)

// Filter narrows the logs. Its zero value lets everything through.
type Filter struct {
	Root  string // of a work tree; the repo's other work trees pass too
	Since time.Time

	repos repositories
}

// Passes reports whether a record of that repo, made at that time, is wanted.
func (f *Filter) Passes(repo string, at time.Time) bool {
	switch {
	case at.Before(f.Since):
		return false
	case f.Root == "":
		return true
	case f.repos == nil:
		f.repos = repositories{}
	}
	return filepath.IsAbs(repo) && f.repos.of(repo) == f.repos.of(f.Root)
}
