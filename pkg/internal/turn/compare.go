package turn

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/base/lines"
	"blind-review/pkg/internal/change"
)

// comparison finds the agent's work in one tree.
type comparison struct {
	session  *Session
	trail    *trail
	edits    map[string]edit
	old, now *tree
	since    time.Time
	idle     bool

	guessed bool // old was not recorded
	history *history
	blobs   *git.Blobs
}

func (c *comparison) run(ctx context.Context) (files []pendingFile, err error) {
	ran := len(c.trail.runs) > 0
	if !ran && len(c.edits) == 0 {
		return nil, nil
	}
	c.guessed = c.old == nil
	if c.guessed {
		c.old = c.now.guessAt(ctx, c.since)
	}
	repo := git.Repo{Dir: c.now.Dir}
	c.history, c.blobs = &history{}, repo.Blobs(ctx, change.MaxFile)
	defer c.blobs.Close()
	if c.now.Git {
		c.history, err = readHistory(ctx, c.old, c.now, c.since, c.trail.runs)
		if err != nil {
			return nil, err
		}
	}
	paths := slices.Collect(maps.Keys(c.edits))
	if ran {
		paths = slices.Concat(paths, c.history.paths, slices.Collect(maps.Keys(c.old.Files)), slices.Collect(maps.Keys(c.now.Files)))
	}
	slices.Sort(paths)
	slices.Sort(c.history.paths)
	for _, p := range slices.Compact(paths) {
		if f, ok := c.changeTo(ctx, p); ok && change.Generated(p, change.OnDisk(c.now.Dir)) == "" {
			files = append(files, f)
		}
	}
	return c.withoutUnignored(files), ctx.Err()
}

// withoutUnignored drops the files that look new only because a change to .gitignore stopped hiding them.
func (c *comparison) withoutUnignored(files []pendingFile) []pendingFile {
	if c.old.Head == c.now.Head && !slices.ContainsFunc(files, func(f pendingFile) bool { return filepath.Base(f.Path) == ".gitignore" }) {
		return files
	}
	removed := map[string]bool{} // a renamed file keeps its time too
	for _, f := range files {
		if f.Head == nil {
			removed[string(f.Base)] = true
		}
	}
	return slices.DeleteFunc(files, func(f pendingFile) bool {
		_, edited := c.edits[f.Path]
		return f.Base == nil && f.Head != nil && !edited && !f.Elsewhere && !removed[string(f.Head)] && c.isOld(f.Path)
	})
}

// isOld reports whether the file was last written before the snapshot.
func (c *comparison) isOld(p string) bool {
	return changedAt(filepath.Join(c.now.Dir, p)).Before(c.since.Add(-clockTick))
}

// changeTo returns the agent's change to one path, if it made one.
func (c *comparison) changeTo(ctx context.Context, p string) (f pendingFile, changed bool) {
	abs := filepath.Join(c.now.Dir, p)
	e, edited := c.edits[p]
	was, listed := c.old.Files[p]
	is := stamp(abs)
	if !edited && (listed && !was.Kept && was.Size == is.Size && was.Time == is.Time ||
		!listed && c.old.Partial && c.isOld(p)) {
		return f, false
	}
	// Something other than a command of the agent's wrote last.
	later := c.idle && changedAt(abs).After(c.trail.lastRun)
	if later && !edited && !c.trail.mentions(p) {
		return f, false
	}
	f.Path = p
	if !access.Reviewable(p) {
		f.Skip, f.Traces = change.NoBaseline, was.Traces
		if !listed && access.IsSecret(p) && c.old.Git {
			data, _ := c.blobs.At(c.old.Head, p)
			f.Traces = access.Traces(data)
		}
		return f, true
	}
	f.Head, f.Skip = change.ReadWithin(c.now.Dir, p)
	if f.Skip != "" {
		return f, edited || !c.isOld(p) // else only its mode changed
	}
	if change.IsBinary(f.Head) {
		f.Head, f.Skip = nil, change.Binary
		return f, true
	}
	if later && e.after.Known && (len(c.trail.runs) == 0 || !c.trail.mentions(p)) {
		f.Head = e.after.Data
	}
	if !edited && (listed && was.Kept && lines.Same(was.version().Data, f.Head) && len(c.history.steps) == 0 ||
		c.session.ownedElsewhere(abs, f.Head, c.since)) {
		return f, false
	}

	_, dirty := c.now.Files[p]
	_, committed := slices.BinarySearch(c.history.paths, p)
	unseen := edited && !listed && !dirty && !committed // neither the snapshots nor the commits show it
	switch {
	case unseen && c.now.Git && f.Head != nil && (git.Repo{Dir: c.now.Dir}).Ignored(ctx, p):
		f.Head, f.Skip = nil, change.Ignored
		return f, true
	case e.before.Known && (c.guessed || unseen && !c.old.Git || listed && !was.version().Known):
		f.Base = e.before.Data
	case listed && !was.version().Known || !listed && c.old.Partial:
		f.Head, f.Skip = nil, change.NoBaseline
		return f, true
	case !c.old.Git:
		f.Base = was.version().Data
	default:
		c.fromHistory(&f)
	}
	if f.Skip == "" && len(c.trail.runs) == 0 && e.isBetterBase(f.File, listed && is.Time == was.Time) {
		f.Base = e.before.Data
	}
	return f, f.Skip != "" || !lines.Same(f.Base, f.Head)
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
func (c *comparison) fromHistory(f *pendingFile) {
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
	for _, s := range c.history.steps {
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
		return
	}
	for _, s := range c.history.steps {
		if s.elsewhere && !lines.Same(at(s.from), at(s.to)) {
			if !f.Elsewhere {
				f.Head, f.Elsewhere = at(s.from), true
			}
			f.Base = lines.Apply(at(s.to), earlier.from, earlier.to)
		}
	}
}
