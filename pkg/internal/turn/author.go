package turn

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"blind-review/pkg/internal/base/lines"
	"blind-review/pkg/internal/change"
)

// authorship is who wrote to a file after the agent's tools last did.
type authorship struct {
	overwritten bool    // something other than a tool wrote last
	left        Version // then, the file as the tools left it, if they wrote it and that is known
	doubtful    bool    // and some of what is not in left may be the agent's after all
}

// lastWriter judges by when the file at p was written. It now holds head, if that was read.
func (c *comparison) lastWriter(p string, head []byte) authorship {
	tr, abs := c.trail, filepath.Join(c.now.Dir, p)
	e, edited := c.edits[p]
	written, present := changedAt(abs), exists(abs)
	late := written.After(tr.lastRun)
	switch {
	case edited && (e.after.Known && lines.Same(e.after.Data, head) || !e.after.Known && !written.After(e.last)):
		return authorship{}
	case written.After(time.Now().Add(time.Second)) && len(tr.runs) > 0: // the time is false, and says nothing
		return authorship{}
	case !late && (tr.ranAt(written) || !present || written.Before(c.since)): // a removal, a move and an archive leave no true time
		return authorship{}
	case !late && tr.movedTo(abs, head, written):
		return authorship{}
	case edited && !tr.endedBetween(e.last, written):
		return authorship{true, e.after, tr.background || !e.after.Known}
	case !edited && !tr.endedBetween(time.Time{}, written) && (present || len(tr.runs) == 0): // no command had run yet
		return authorship{overwritten: true, doubtful: tr.background || len(tr.runs) > 0 && tr.first.Sub(written) < 5*hookDelay}
	case !late: // between two commands
		return authorship{true, e.after, true}
	case c.left != nil:
		return c.sinceLastCommand(p)
	case !present && !c.idle && !c.trail.background || !c.idle && written.Sub(tr.lastRun) < hookDelay/4: // such as another plugin's formatter
		return authorship{}
	case tr.mentions(p) && !present:
		return authorship{}
	}
	return authorship{true, e.after, tr.background || tr.mentions(p)}
}

// sinceLastCommand is lastWriter for a file whose time is later than the last command, which left the tree as c.left.
func (c *comparison) sinceLastCommand(p string) authorship {
	was, wasListed := c.old.Files[p]
	left, leftListed := c.left.Files[p]
	_, nowListed := c.now.Files[p]
	_, committed := slices.BinarySearch(c.history.paths, p)
	is := stamp(filepath.Join(c.now.Dir, p))
	a := authorship{overwritten: true, doubtful: c.trail.background}
	switch {
	case leftListed && left.sameStamp(is) || !leftListed && !nowListed && is.Time == 0 && c.left.Head == c.now.Head:
		return authorship{}
	case wasListed == leftListed && was.sameStamp(left) && (!committed || c.left.Head == c.old.Head):
		// The tools left it as they found it.
	case c.left.Head != c.now.Head && leftListed && left.version().Known && slices.ContainsFunc(c.history.steps, func(s step) bool { return s.own && s.from == c.now.Head }):
		a.left = left.version() // the user has committed it since
	case c.left.Head != c.now.Head:
		a.doubtful = true
	case leftListed:
		a.left = left.version()
		a.doubtful = a.doubtful || !a.left.Known
	default:
		data, err := c.blobs.At(c.left.Head, p)
		a.left = Version{err == nil, data}
		a.doubtful = a.doubtful || err != nil
	}
	return a
}

func (e entry) sameStamp(other entry) bool { return e.Size == other.Size && e.Time == other.Time }

// leaveOutForeign takes out of f what others are known to have written in the file during the turn.
func (c *comparison) leaveOutForeign(f *change.File) {
	edits := c.session.foreignEdits(filepath.Join(c.now.Dir, f.Path))
	if e := c.edits[f.Path]; e.before.Known && !c.trail.endedBetween(time.Time{}, e.first) {
		if start := c.atStart(f.Path); start.Known && !lines.Same(start.Data, e.before.Data) {
			edits = append(edits, foreignEdit{Before: start.Data, After: e.before.Data})
		}
	}
	for _, e := range edits {
		switch was := c.old.Files[f.Path]; {
		case e.BeforeCommit != "":
			data, err := c.blobs.At(e.BeforeCommit, f.Path)
			if err != nil {
				continue
			}
			e.Before = data
		case e.BeforeTime != 0:
			if !was.Kept || was.Time != e.BeforeTime {
				continue
			}
			e.Before = was.Data
		}
		if !lines.Same(f.Base, f.Head) && e.leaveOut(f) && !e.BySession && c.trail.background {
			f.Partly = cmp.Or(f.Partly, change.UnknownAuthor)
		}
	}
}

// atStart is the file as the snapshot has it.
func (c *comparison) atStart(p string) Version {
	if was, listed := c.old.Files[p]; listed || !c.old.Git {
		return was.version()
	}
	data, err := c.blobs.At(c.old.Head, p)
	return Version{err == nil, data}
}
