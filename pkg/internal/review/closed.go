package review

import (
	"context"
	"slices"
	"time"

	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/exhibit"
	"blind-review/pkg/internal/host/claudecode"
)

// maxKeyFiles bounds the search for private keys, whose paths go on a command line.
const maxKeyFiles = 300

// closedGlobs is everything that the reviewers' tools must not open.
func (p *Plan) closedGlobs(ctx context.Context, denials claudecode.Denials) []string {
	globs := slices.Concat([]string(denials), []string{"**/" + config.RepoFile, "**/.git/**"}, change.SecretPaths, p.Set.Encrypted)
	for _, name := range change.SecretNames {
		globs = append(globs, "**/"+name)
	}
	for _, gap := range p.Set.Gaps {
		if gap.Reason == string(change.Secret) && !change.IsSecret(gap.Path) {
			globs = append(globs, claudecode.EscapeGlob(gap.Path))
		}
	}
	if len(p.Set.Files) == 0 || p.change.Pinned() || !git.IsTop(p.change.Root) { // a revision is laid out without its keys
		return globs
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	found := git.Repo{Dir: p.change.Root}.Holding(ctx, change.KeyMark+"-----")
	for _, path := range found[:min(len(found), maxKeyFiles)] {
		if data, _ := change.ReadWithin(p.change.Root, path); !change.IsSecret(path) && change.HoldsKey(data) {
			globs = append(globs, claudecode.EscapeGlob(path))
		}
	}
	return globs
}

// closed reports whether no reviewer may see the file, for its name or for what is in it.
func (p *Plan) closed(path string) bool {
	return p.rules.Closed(path) || claudecode.Denials(p.Set.Encrypted).Covers(path) ||
		slices.Contains(p.Set.Gaps, exhibit.Gap{Path: path, Reason: string(change.Secret)})
}
