// Package access decides what reviewers may read, and hands out a tree that holds nothing else.
// It links no parser, so the hook executables can use it.
package access

import (
	"context"
	"path"
	"slices"
	"strings"

	"blind-review/pkg/internal/base/glob"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
)

// Refusal is why a file is closed. It is empty for an open one.
type Refusal string

// The refusals.
const (
	Secret   Refusal = "withheld: may hold secrets"
	Denied   Refusal = "withheld: a Read deny rule covers it"
	Internal Refusal = "git's or blind-review's own"
)

// Policy says which files of a change's tree may be read. It is safe for concurrent use.
type Policy struct {
	change  *change.Change
	denials Denials
	changed map[string]Refusal // the change's own files, judged by both their sides
}

// NewPolicy returns the policy for the tree of a change.
func NewPolicy(ctx context.Context, c *change.Change, denials Denials) *Policy {
	p := &Policy{change: c, denials: denials, changed: map[string]Refusal{}}
	closed := newCopies(c.Root)
	for _, f := range c.Files {
		refusal := p.Refuse(ctx, f.Path, f.Base, f.Head)
		if refusal == Secret || refusal == Denied && f.Head == nil { // denied source shares lines with any other
			closed.note(f.Traces, Traces(f.Base), Traces(f.Head))
		}
		p.changed[f.Path] = refusal
	}
	for _, f := range c.Files {
		if p.changed[f.Path] == "" && closed.is(f) {
			p.changed[f.Path] = Secret
		}
	}
	return p
}

// Refuse judges the file at a slash path from the root, by its name and by any versions of its content.
func (p *Policy) Refuse(ctx context.Context, name string, contents ...[]byte) Refusal {
	switch {
	case strings.EqualFold(path.Base(name), config.RepoFile) || IsDismissal(name) || IsGits(name):
		return Internal
	case p.changed[name] == Secret || IsSecret(name) || slices.ContainsFunc(contents, HoldsKey) || p.change.IsEncrypted(ctx, name):
		return Secret
	case p.denials.Covers(name):
		return Denied
	}
	return ""
}

// IsGits reports whether a slash path leads into a .git folder.
func IsGits(name string) bool { return strings.Contains("/"+strings.ToLower(name)+"/", "/.git/") }

// IsDismissal reports whether a slash path is a file in which a project dismisses a finding.
func IsDismissal(name string) bool {
	return glob.Match("**/"+config.DismissalFiles, strings.ToLower(name))
}
