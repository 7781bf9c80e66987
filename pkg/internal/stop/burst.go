package stop

import (
	"cmp"
	"context"
	"slices"

	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/check/types"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/host"
	"blind-review/pkg/internal/ledger"
	"blind-review/pkg/internal/report"
	"blind-review/pkg/internal/review"
)

// Burst has the types check judge the latest edits. It leaves the turn's pending work alone.
func Burst(ctx context.Context, e host.Event) (reply host.Reply) {
	session := e.Session()
	root, settings, settingsErr := session.Settings(e.Place())
	edits, err := session.Burst().Take(ctx, root)
	settings.Timeout = min(settings.Timeout, hookLimit/2)
	if err := cmp.Or(err, settingsErr); err != nil {
		reply.Tell("the types check failed: %v.", err)
		return reply
	}
	given, repo, inGit := readOffers(session), git.Repo{Dir: root}, git.IsTop(root)
	edits.Files = slices.DeleteFunc(edits.Files, func(f change.File) bool {
		return given[root+"/"+f.Path].Times >= maxWakes || inGit && repo.Ignored(ctx, f.Path)
	})
	if inGit {
		edits.HeadSHA = repo.Commit(ctx, "HEAD")
		edits.BaseSHA = edits.HeadSHA
	}
	j := job(e, edits, settings)
	j.Checks, j.Background = []*review.Check{types.Check}, true
	result, err := j.Run(ctx)
	if result == nil {
		reply.Tell("the types check failed: %v.", err)
		return reply
	}
	if ctx.Err() != nil || len(result.Calls) == 0 && !result.Unfinished {
		return reply
	}
	record(j, result)
	switch {
	case result.State == review.Waiting:
		reply.Tell("the types check is %s in %s.", result.Reason, j.Out)
	case result.Unfinished:
		reply.Tell("the types check %s: %s.", result.State, result.Reason)
	case settings.Mode != config.Sidecar:
		suggest(&reply, session, result)
		recordBlock(&reply, session, nil, true)
	case len(result.Findings) > 0:
		reply.Tell("%s; see `/blind-review last`.", report.Count(len(result.Findings), "type suggestion"))
	}
	tellNotes(&reply, append(result.Warnings, ledger.Notice(result, settings)))
	return reply
}
