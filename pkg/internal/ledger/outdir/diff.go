package outdir

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/base/lines"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/source"
	"blind-review/pkg/strip"
)

// Diff writes both sides of a change, stripped, and the unified diff between them.
func Diff(ctx context.Context, c *change.Change, out string) (*Manifest, error) {
	files, err := load(ctx, c)
	if err != nil {
		return nil, err
	}
	if err := clean(out, "base", "head"); err != nil {
		return nil, err
	}
	m := &Manifest{Repo: c.Root, Base: c.Base}
	var diff bytes.Buffer
	for _, f := range files {
		entry := Entry{Path: f.Path, BasePath: f.BasePath, Action: leftOut(f.File)}
		if entry.Action == "" {
			base, baseErr := stripSide(cmp.Or(f.BasePath, f.Path), f.Base)
			head, headErr := stripSide(f.Path, f.Head)
			var verbatim bool
			entry.Action, verbatim = action(cmp.Or(baseErr, headErr))
			if verbatim {
				base, head = f.Base, f.Head
			}
			for side, data := range map[string][]byte{"base": base, "head": head} {
				if data != nil && (verbatim || entry.Action == stripped) {
					if err := store.Write(filepath.Join(out, side, f.Path), data); err != nil {
						return nil, err
					}
				}
			}
			if entry.Action == stripped { // the diff is the blind view, which a verbatim file never reaches
				unified(&diff, f, base, head)
			}
		}
		m.Files = append(m.Files, entry)
	}
	return m, errors.Join(store.Write(filepath.Join(out, "stripped.diff"), diff.Bytes()), m.write(out))
}

// leftOut is the action for a file that is not read, or "".
func leftOut(f change.File) string {
	switch {
	case change.IsDoc(f.Path, f.Content()):
		return omittedDoc
	case f.Skip == change.Binary:
		return skippedBinary
	case f.Skip != "":
		return skipped(f.Skip)
	}
	return ""
}

func stripSide(path string, src []byte) ([]byte, error) {
	if src == nil {
		return nil, nil
	}
	result, err := strip.File(path, src)
	if err != nil {
		_, notText := strip.Decode(src)
		return nil, cmp.Or(notText, err)
	}
	return append([]byte{}, result.Code...), nil
}

// unified appends one file's diff, with three lines of context.
func unified(w *bytes.Buffer, f *source.File, base, head []byte) {
	const around = 3
	split := func(data []byte, side *source.Text) (text, keys []string) {
		if bytes.IndexByte(data, 0) >= 0 {
			data, _ = strip.Decode(data) // UTF-16 would spoil the rest of the diff
		}
		text = slices.Collect(strings.Lines(string(data)))
		for i, line := range text { // a reworded comment leaves only a different number of spaces
			key := strings.TrimRight(line, " \t\r\n")
			if space := side.TrailingSpace(i + 1); strings.HasPrefix(line[len(key):], space) {
				key += space
			}
			if !strings.HasSuffix(line, "\n") {
				key += "\x00"
			}
			keys = append(keys, key)
		}
		return text, keys
	}
	a, keysA := split(base, f.Old)
	b, keysB := split(head, f.New)
	write := func(mark byte, text []string) {
		for _, line := range text {
			w.WriteByte(mark)
			w.WriteString(line)
			if !strings.HasSuffix(line, "\n") {
				w.WriteString("\n\\ No newline at end of file\n")
			}
		}
	}
	edits := lines.Diff(keysA, keysB)
	if len(edits) > 0 {
		fmt.Fprintf(w, "--- %s\n+++ %s\n", header("a/"+f.Path), header("b/"+f.Path))
	}
	for len(edits) > 0 {
		n := 1
		for n < len(edits) && edits[n].A-edits[n-1].AEnd <= 2*around {
			n++
		}
		first, last := edits[0], edits[n-1]
		before, after := min(around, first.A), min(around, len(a)-last.AEnd)
		fmt.Fprintf(w, "@@ -%s +%s @@\n", span(first.A-before, last.AEnd+after), span(first.B-before, last.BEnd+after))
		next := first.A - before
		for _, e := range edits[:n] {
			write(' ', a[next:e.A])
			write('-', a[e.A:e.AEnd])
			write('+', b[e.B:e.BEnd])
			next = e.AEnd
		}
		write(' ', a[next:next+after])
		edits = edits[n:]
	}
}

func header(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return r < ' ' }) {
		return fmt.Sprintf("%q", name)
	}
	return name
}

func span(from, to int) string {
	switch to - from {
	case 0:
		return fmt.Sprintf("%d,0", from)
	case 1:
		return fmt.Sprint(to)
	}
	return fmt.Sprintf("%d,%d", from+1, to-from)
}

// load reads a change. Unlike a review, it compares a staged copy with the file that it was made from.
func load(ctx context.Context, c *change.Change) ([]*source.File, error) {
	files, err := source.Load(ctx, c.Files)
	if err != nil {
		return nil, err
	}
	var copied map[string]string
	if c.BaseSHA != "" && slices.ContainsFunc(files, isNew) {
		copied = copies(ctx, c)
	}
	for i, f := range files {
		if f.Skip == change.TooLarge && isLargeBinary(ctx, c.Root, c.BaseSHA, f.Path) {
			f.Skip = change.Binary
		}
		from := c.File(copied[f.Path])
		if !isNew(f) || from == nil || leftOut(*from) != "" {
			continue
		}
		joined, err := source.Load(ctx, []change.File{{Path: f.Path, Base: from.Base, Head: f.Head}})
		if err != nil {
			return nil, err
		}
		if _, err := stripSide(from.Path, from.Base); (err == nil) == (f.Unstripped() == nil) {
			files[i], joined[0].BasePath = joined[0], from.Path
		}
	}
	return files, nil
}

func isNew(f *source.File) bool { return f.Base == nil && len(f.Head) > 0 }

// copies maps each file that git takes for a copy to its source.
func copies(ctx context.Context, c *change.Change) map[string]string {
	// Without an answer, a copy is a new file.
	out, _ := git.Repo{Dir: c.Root}.Run(ctx, "diff-index", "-z", "--name-status", "-C", "--diff-filter=C", c.BaseSHA, "--")
	sources := map[string]string{}
	for fields := strings.Split(out, "\x00"); len(fields) >= 3; fields = fields[3:] {
		sources[fields[2]] = fields[1]
	}
	return sources
}

// isLargeBinary judges a file that is too large to read by its start, or by git's word if it is gone.
func isLargeBinary(ctx context.Context, root, base, path string) bool {
	abs := filepath.Join(root, path)
	if info, err := os.Lstat(abs); err == nil {
		return info.Mode().IsRegular() && startsBinary(abs)
	}
	counts := git.Repo{Dir: root}.Line(ctx, "diff-index", "--numstat", "--end-of-options", base, "--", "./"+path)
	return strings.HasPrefix(counts, "-\t-\t")
}

func startsBinary(abs string) bool {
	file, err := os.Open(abs)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	start, _ := io.ReadAll(io.LimitReader(file, 8192))
	_, err = strip.Decode(start)
	return errors.Is(err, strip.ErrBinary)
}
