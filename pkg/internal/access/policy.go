// Package access decides what reviewers may read, and hands out a tree that holds nothing else.
// It links no parser, so the hook executables can use it.
package access

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"blind-review/pkg/internal/base/git"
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
	case strings.EqualFold(path.Base(name), config.RepoFile) || IsGits(name):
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

// maxKeyFiles bounds the search for private keys, whose paths go on a command line.
const maxKeyFiles = 300

// closedGlobs is the policy for a reviewer that opens files itself.
func (p *Policy) closedGlobs(ctx context.Context) []string {
	globs := slices.Concat([]string(p.denials), []string{"**/" + config.RepoFile, "**/.git/**"}, secretPaths, p.change.EncryptedGlobs(ctx))
	for _, name := range secretNames {
		globs = append(globs, "**/"+name)
	}
	names := slices.Sorted(maps.Keys(p.changed))
	if !p.change.Pinned() && git.IsTop(p.change.Root) { // a revision is laid out without its keys
		ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		found := git.Repo{Dir: p.change.Root}.Holding(ctx, keyMark+"-----")
		names = append(names, found[:min(len(found), maxKeyFiles)]...)
	}
	for _, name := range names {
		if !IsSecret(name) && p.Refuse(ctx, name, p.change.Read(ctx, name)) == Secret {
			globs = append(globs, glob.Escape(name))
		}
	}
	return globs
}
