package source

import (
	"cmp"
	"context"
	"iter"
	"path"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"blind-review/pkg/internal/base/lines"
	"blind-review/pkg/internal/change"
)

// File is a changed file, read. A side is nil where the file does not exist or is not text.
type File struct {
	change.File
	BasePath   string // set if the file was renamed
	Old, New   *Text
	Unreadable error // a side is binary, or in no known encoding

	Edits []lines.Edit // between the sides' code rows
}

// Load reads the files on all cores, and joins each renamed one with its earlier self.
func Load(ctx context.Context, changed []change.File) ([]*File, error) {
	files := make([]*File, len(changed))
	err := each(ctx, len(files), func(i int) {
		f := &File{File: changed[i]}
		var oldErr, newErr error
		f.Old, oldErr = Read(f.Path, f.Base)
		f.New, newErr = Read(f.Path, f.Head)
		f.Unreadable = cmp.Or(oldErr, newErr)
		files[i] = f
	})
	if err != nil {
		return nil, err
	}
	files = joinRenames(files)
	return files, each(ctx, len(files), func(i int) {
		f := files[i]
		f.Edits = lines.Diff(Keys(f.Old.CodeRows()), Keys(f.New.CodeRows()))
	})
}

func each(ctx context.Context, n int, do func(i int)) error {
	var g errgroup.Group
	g.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < n && ctx.Err() == nil; i++ {
		g.Go(func() error { do(i); return nil })
	}
	return cmp.Or(g.Wait(), ctx.Err())
}

// Unstripped says why the file's prose cannot be told from its code, if it cannot.
func (f *File) Unstripped() error {
	for _, t := range []*Text{f.Old, f.New} {
		if t != nil && t.Err != nil {
			return t.Err
		}
	}
	return nil
}

// ChangesCode is false if only prose, spacing, line endings or the name changed.
func (f *File) ChangesCode() bool {
	if f.Old != nil && f.New != nil && f.Unstripped() == nil && f.Old.tight == f.New.tight {
		return false
	}
	return len(f.Edits) > 0
}

// ChangesProse reports whether the comments say something else, spacing aside.
func (f *File) ChangesProse() bool {
	prose := func(t *Text) string {
		if t == nil {
			return ""
		}
		var all strings.Builder
		for i, text := range t.Prose {
			all.WriteString(text + t.hidden[i+1].prose)
		}
		return squeeze(all.String())
	}
	return prose(f.Old) != prose(f.New)
}

// Side returns the text that lines marked "-" or "+" come from.
func (f *File) Side(side string) *Text {
	if side == "-" {
		return f.Old
	}
	return f.New
}

// Wrote reports whether the change added or altered the prose on a line of the new side.
func (f *File) Wrote(line int) bool {
	prose := strings.TrimSpace(f.New.Prose[line-1])
	if f.Old == nil {
		return true
	}
	for _, e := range lines.Diff(f.Old.Lines, f.New.Lines) {
		if e.B < line && line <= e.BEnd {
			return !slices.ContainsFunc(f.Old.Lines[e.A:e.AEnd], func(old string) bool { return strings.Contains(old, prose) })
		}
	}
	return false
}

// OnlyArgues reports whether the change met a line of the new side with prose alone: prose changed
// and no code did, in the file or else in the declaration around the line.
func (f *File) OnlyArgues(line int) bool {
	if f.Old == nil || f.New == nil || f.Unstripped() != nil {
		return false
	}
	if !f.ChangesCode() {
		return f.ChangesProse()
	}
	rows := f.New.rows
	at := slices.IndexFunc(rows, func(r Row) bool { return r.Line == line })
	if at < 0 || f.ChangesAround(line) {
		return false
	}
	for n := line; n >= 1 && (at == 0 || n > rows[at-1].Line); n-- {
		if strings.TrimSpace(f.New.Prose[n-1]) != "" && f.Wrote(n) {
			return true
		}
	}
	return false
}

// maxRenamePairs bounds the search for renames with edits. Exact renames are always found.
const maxRenamePairs = 40_000

// joinRenames pairs removed files with added ones that share at least half their rows. It compares
// code alone, so that comments cannot change what the blind pass is shown.
func joinRenames(files []*File) []*File {
	var gone, added []*File
	exact := map[string][]*File{}
	content := func(raw []byte, t *Text) string {
		if len(t.CodeRows()) == 0 {
			return "\x00" + string(raw)
		}
		return strings.Join(Keys(t.rows), "\n")
	}
	for _, f := range files {
		switch {
		case f.Skip != "":
		case f.Head == nil && len(f.Base) > 0:
			gone = append(gone, f)
			exact[content(f.Base, f.Old)] = append(exact[content(f.Base, f.Old)], f)
		case f.Base == nil && len(f.Head) > 0:
			added = append(added, f)
		}
	}
	used := map[*File]bool{}
	joinBest := func(to *File, candidates []*File, score func(from *File) float64) {
		var best *File
		bestScore := 0.0
		for _, from := range candidates {
			// Text that could not be stripped under its old name has never been reviewed as code.
			if used[from] || (from.Unstripped() == nil) != (to.Unstripped() == nil) {
				continue
			}
			s := score(from)
			if s >= 0.5 && path.Base(from.Path) == path.Base(to.Path) {
				s += 0.01
			}
			if s >= 0.5 && s > bestScore {
				best, bestScore = from, s
			}
		}
		if best != nil {
			used[best], to.BasePath, to.Base, to.Old = true, best.Path, best.Base, best.Old
		}
	}
	for _, to := range added {
		joinBest(to, exact[content(to.Head, to.New)], func(*File) float64 { return 1 })
	}
	added = slices.DeleteFunc(added, func(f *File) bool { return f.BasePath != "" })
	gone = slices.DeleteFunc(gone, func(f *File) bool { return used[f] })
	for _, to := range added {
		joinBest(to, gone, func(from *File) float64 {
			if len(added)*len(gone) > maxRenamePairs && path.Base(from.Path) != path.Base(to.Path) {
				return 0
			}
			return likeness(from.Old.CodeRows(), to.New.CodeRows())
		})
	}
	return slices.DeleteFunc(files, func(f *File) bool { return used[f] })
}

// likeness is the share of the longer side's rows that the other has too.
func likeness(a, b []Row) float64 {
	if 2*min(len(a), len(b)) < max(len(a), len(b), 1) {
		return 0
	}
	count, shared := make(map[string]int, len(a)), 0
	for _, r := range a {
		count[r.key]++
	}
	for _, r := range b {
		count[r.key]--
		if count[r.key] >= 0 {
			shared++
		}
	}
	return float64(shared) / float64(max(len(a), len(b)))
}

// Changed reports whether a line is one of the changed code rows.
func (f *File) Changed(side string, line int) bool {
	for _, e := range f.Edits {
		rows := f.New.CodeRows()[e.B:e.BEnd]
		if side == "-" {
			rows = f.Old.CodeRows()[e.A:e.AEnd]
		}
		if slices.ContainsFunc(rows, func(r Row) bool { return r.Line == line }) {
			return true
		}
	}
	return false
}

// Added yields the number and the code of each line whose code the change wrote.
func (f *File) Added() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for _, e := range f.Edits {
			for _, r := range f.New.CodeRows()[e.B:e.BEnd] {
				if !yield(r.Line, r.Text) {
					return
				}
			}
		}
	}
}

// ChangedRows is the code rows that were removed or added.
func (f *File) ChangedRows() (rows []Row) {
	for _, e := range f.Edits {
		rows = append(append(rows, f.Old.CodeRows()[e.A:e.AEnd]...), f.New.CodeRows()[e.B:e.BEnd]...)
	}
	return rows
}
