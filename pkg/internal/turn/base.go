package turn

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"time"

	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/base/lines"
	"blind-review/pkg/internal/change"
)

// setBase gives f the side that it would have had the agent written nothing, or the reason why it has none.
func (c *comparison) setBase(ctx context.Context, f *pendingFile, e edit, edited bool) {
	p := f.Path
	was, listed := c.old.Files[p]
	_, dirty := c.now.Files[p]
	_, committed := slices.BinarySearch(c.history.paths, p)
	unseen := edited && !listed && !dirty && !committed // neither the snapshots nor the commits show it
	switch {
	case unseen && c.now.Git && f.Head != nil && (git.Repo{Dir: c.now.Dir}).Ignored(ctx, p):
		f.Head, f.Skip = nil, change.Ignored
	case e.before.Known && (c.guessed && !committed || c.now.isUnstamped(p) || unseen && !c.old.Git || listed && !was.version().Known):
		f.Base = e.before.Data
	case !edited && c.left != nil && slices.Contains(c.left.Unwatched, p): // the user's own changes to it were hidden too
		f.Head, f.Skip = nil, change.NoBaseline
	case listed && !was.version().Known || !listed && c.old.Partial:
		f.Head, f.Skip = nil, change.NoBaseline
	case !c.old.Git:
		f.Base = was.version().Data
	default:
		c.fromHistory(ctx, f)
	}
	if f.Skip != "" || f.Elsewhere {
		return
	}
	untouched := listed && stamp(filepath.Join(c.now.Dir, p)).Time == was.Time
	if len(c.trail.runs) == 0 && !c.trail.background && e.isBetterBase(f.File, untouched) {
		f.Base = e.before.Data
	}
	if lines.Same(f.Base, f.Head) && c.editSurvives(p, f.Head) { // whatever moved HEAD, the edit is the agent's
		f.Base = lines.Apply(f.Head, e.after.Data, e.before.Data)
	}
	c.leaveOutForeign(&f.File)
}

// editSurvives reports whether an edit tool changed the file from how the turn found it, and head has that change.
func (c *comparison) editSurvives(p string, head []byte) bool {
	e := c.edits[p]
	if !e.before.Known || !e.after.Known || head == nil || !lines.Same(lines.Apply(head, e.before.Data, e.after.Data), head) {
		return false
	}
	start := c.atStart(p)
	return start.Known && lines.Same(start.Data, e.before.Data)
}

// isBetterBase reports whether what the edit tool found in the file is a truer base than f's, given that no command ran.
// Untouched means that the file has not been written since the snapshot.
func (e edit) isBetterBase(f change.File, untouched bool) bool {
	before := e.before.Data
	if lines.Same(f.Base, f.Head) { // the edit came just before the snapshot, and its event just after
		return untouched && e.before.Known && lines.Same(e.after.Data, f.Head)
	}
	// Someone else wrote in the file during the turn, before the agent's first edit of it.
	return len(before) > 0 && !lines.Same(before, f.Head) && lines.Distance(before, f.Head) < lines.Distance(f.Base, f.Head)
}

// fromHistory sets the base side to the file as it would be had the agent written nothing.
func (c *comparison) fromHistory(ctx context.Context, f *pendingFile) {
	read := map[string][]byte{}
	at := func(commit string) []byte {
		data, ok := read[commit]
		if !ok {
			var err error
			data, err = c.blobs.At(commit, f.Path)
			read[commit] = data
			f.Skip = cmp.Or(f.Skip, change.SkipFor(err))
		}
		return data
	}
	type difference struct {
		from, to    []byte
		made, maybe bool
	}
	var path []difference
	steps := slices.DeleteFunc(slices.Clone(c.history.steps), func(s step) bool { return s.paths != nil && !s.paths[f.Path] })
	for _, s := range steps {
		path = append(path, difference{at(s.from), at(s.to), !s.maybe, s.maybe})
	}
	earlier := difference{made: true, maybe: c.history.earlierMayBeGone} // the uncommitted work from before the turn
	if was, listed := c.old.Files[f.Path]; listed {
		earlier.from, earlier.to = at(c.old.Head), was.version().Data
	}
	path = append(path, earlier)
	follow := func() []byte {
		text := at(c.now.Head)
		for _, d := range path {
			if d.made {
				text = lines.Apply(text, d.from, d.to)
			}
		}
		return text
	}
	f.Base = follow()
	for i := range path {
		if d := &path[i]; d.maybe && !lines.Same(d.from, d.to) {
			d.made = !d.made
			if text := follow(); lines.Distance(text, f.Head) < lines.Distance(f.Base, f.Head) {
				f.Base = text
			} else {
				d.made = !d.made
			}
		}
	}
	if !lines.Same(f.Base, f.Head) {
		if taken := c.takenFromBranch(ctx, f.File); taken != nil {
			f.Base = taken
		}
	}
	if !lines.Same(f.Base, f.Head) {
		for _, s := range steps {
			if s.own && s.elsewhere && !lines.Same(lines.Apply(f.Head, at(s.to), at(s.from)), f.Head) {
				f.Partly = change.OffBranch
			}
		}
		return
	}
	for _, s := range steps {
		if s.elsewhere && !lines.Same(at(s.from), at(s.to)) {
			if !f.Elsewhere {
				f.Head, f.Elsewhere = at(s.from), true
			}
			f.Base = lines.Apply(at(s.to), earlier.from, earlier.to)
		}
	}
}

// takenFromBranch returns the version of a file that a command copied whole from someone else's commit, or nil.
func (c *comparison) takenFromBranch(ctx context.Context, f change.File) []byte {
	h, e := c.history, c.edits[f.Path]
	if len(c.trail.runs) == 0 || e.after.Known && !c.trail.endedBetween(time.Time{}, e.first) {
		return nil
	}
	matching := func(commit string) []byte {
		data, _ := c.blobs.At(commit, f.Path)
		if len(data) > 0 && (lines.Same(data, f.Head) || lines.Same(data, e.before.Data)) && lines.Distance(data, f.Head) < lines.Distance(f.Base, f.Head) {
			return data
		}
		return nil
	}
	for _, id := range h.restored {
		if data := matching(id); data != nil {
			return data
		}
	}
	for _, b := range h.branches() {
		if b.tip == c.now.Head || b.tip == c.old.Head || madeSince(h.repo, b.tip, b.time, c.since) {
			continue
		}
		if data := matching(b.tip); data != nil {
			// A branch that merely lacks a later change explains nothing: undoing that change is the agent's work.
			shared, _ := c.blobs.At(h.repo.MergeBase(ctx, c.old.Head, b.tip), f.Path)
			if !lines.Same(shared, data) {
				return data
			}
		}
	}
	return nil
}
