package turn

import (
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
	left     *tree // as the last command left it, if that was noted
	since    time.Time
	idle     bool

	guessed bool // old was not recorded
	history *history
	blobs   *git.Blobs
}

func (c *comparison) run(ctx context.Context) (files []pendingFile, err error) {
	ran := len(c.trail.runs) > 0 || c.trail.background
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
		c.history, err = readHistory(ctx, c.old, c.now, c.since, c.trail)
		if err != nil {
			return nil, err
		}
	}
	paths := slices.Collect(maps.Keys(c.edits))
	if ran {
		paths = slices.Concat(paths, c.history.paths, slices.Collect(maps.Keys(c.old.Files)), slices.Collect(maps.Keys(c.now.Files)))
		paths = append(paths, slices.DeleteFunc(c.now.unstamped, c.isOld)...)
		if c.left != nil {
			paths = slices.AppendSeq(append(paths, c.left.Unwatched...), maps.Keys(c.left.Files))
		}
		for _, dir := range c.now.unlisted {
			files = append(files, pendingFile{File: change.File{Path: dir, Skip: change.NotListed}})
		}
	}
	slices.Sort(paths)
	slices.Sort(c.history.paths)
	generated := c.generatedFiles()
	for _, p := range slices.Compact(paths) {
		_, edited := c.edits[p]
		if entry := generated.entry(ctx, p); entry != "" && !edited {
			if !generated.folders[entry] && c.toolsTouched(p) {
				generated.folders[entry] = true
				files = append(files, pendingFile{File: change.File{Path: entry, Skip: change.NotKept}})
			}
		} else if f, ok := c.changeTo(ctx, p); ok {
			f.HandWritten, f.Written = edited, stamp(filepath.Join(c.now.Dir, p)).Time
			files = append(files, f)
		}
	}
	return c.withoutUnignored(files), ctx.Err()
}

// withoutUnignored drops the files that look new only because a change to .gitignore stopped hiding them.
func (c *comparison) withoutUnignored(files []pendingFile) []pendingFile {
	rulesEdited := slices.ContainsFunc(files, func(f pendingFile) bool { return filepath.Base(f.Path) == ".gitignore" })
	if c.old.Head == c.now.Head && !rulesEdited {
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
		_, committed := slices.BinarySearch(c.history.paths, f.Path)
		return f.Base == nil && f.Head != nil && !edited && !f.Elsewhere && !removed[string(f.Head)] && c.isOld(f.Path) && (rulesEdited || !committed)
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
	if !edited && (listed && !was.Kept && was.sameStamp(is) || !listed && c.old.Partial && c.isOld(p)) {
		return f, false
	}
	f.Path = p
	if access.Reviewable(p) {
		f.Head, f.Skip = change.ReadWithin(c.now.Dir, p)
	} else {
		f.Skip, f.Traces = change.NoBaseline, c.traces(p)
	}
	author := c.lastWriter(p, f.Head)
	if author.overwritten && !edited && !author.left.Known && !author.doubtful {
		return f, false
	}
	if f.Skip != "" {
		return f, edited || f.Skip == change.NoBaseline || !c.isOld(p) // else only its mode changed
	}
	if change.IsBinary(f.Head) {
		f.Head, f.Skip = nil, change.Binary
		return f, true
	}
	if !edited && !author.left.Known && listed && was.Kept && lines.Same(was.Data, f.Head) && len(c.history.steps) == 0 {
		return f, false
	}
	present := f.Head
	if author.left.Known {
		f.Head = author.left.Data
	}
	c.setBase(ctx, &f, e, edited)
	if author.doubtful && f.Skip == "" {
		c.markDoubtful(&f, author, present)
	}
	return f, f.Skip != "" || f.Partly != "" || !lines.Same(f.Base, f.Head)
}

// markDoubtful keeps out of the review, and has named, what a file has gained from an unknown author.
func (c *comparison) markDoubtful(f *pendingFile, author authorship, present []byte) {
	if !author.left.Known {
		if !lines.Same(f.Base, f.Head) && !f.Elsewhere {
			f.File = change.File{Path: f.Path, Skip: change.UnknownAuthor}
		}
		return
	}
	rest := change.File{Base: author.left.Data, Head: present}
	for _, e := range c.session.foreignEdits(filepath.Join(c.now.Dir, f.Path)) {
		if e.BySession {
			e.leaveOut(&rest)
		}
	}
	if !lines.Same(rest.Base, rest.Head) {
		f.Partly = change.UnknownAuthor
	}
}

// traces are those of a secret as it was before the turn.
func (c *comparison) traces(p string) []uint32 {
	was, listed := c.old.Files[p]
	if listed || !access.IsSecret(p) || !c.old.Git {
		return was.Traces
	}
	data, _ := c.blobs.At(c.old.Head, p)
	return access.Traces(data)
}
