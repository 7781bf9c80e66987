package lines

import (
	"bytes"
	"slices"
	"strings"
)

// Same reports whether two versions of a file differ at most in line endings. Nil is an absent file.
func Same(a, b []byte) bool {
	return (a == nil) == (b == nil) && (bytes.Equal(a, b) || slices.Equal(Split(a), Split(b)))
}

// Apply makes in text the change that turned from into to. Where text has changes of its own to
// the same lines, to wins; where both only added lines at one place, both stay. Nil is an absent file.
func Apply(text, from, to []byte) []byte {
	switch {
	case Same(from, to) || Same(text, to):
		return text
	case Same(text, from):
		return to
	case text == nil:
		return nil
	case to == nil || bytes.IndexByte(text, 0) >= 0: // lines mean nothing in UTF-16
		return to
	}
	old := Split(from)
	ours, theirs := version{lines: Split(text)}, version{lines: Split(to)}
	ours.edits, theirs.edits = Diff(old, ours.lines), Diff(old, theirs.lines)
	var out []string
	done := 0
	for len(ours.edits)+len(theirs.edits) > 0 {
		first := &theirs
		if len(theirs.edits) == 0 || len(ours.edits) > 0 && before(ours.edits[0], theirs.edits[0]) {
			first = &ours
		}
		start, end := first.edits[0].A, first.edits[0].AEnd
		ourStart, theirStart := start+ours.shift, start+theirs.shift
		pending := len(theirs.edits)
		first.take()
		for ours.overlaps(start, end) || theirs.overlaps(start, end) {
			for _, v := range []*version{&ours, &theirs} {
				if v.overlaps(start, end) {
					end = max(end, v.take().AEnd)
				}
			}
		}
		ourLines, theirLines := ours.lines[ourStart:end+ours.shift], theirs.lines[theirStart:end+theirs.shift]
		out = append(out, old[done:start]...)
		theyChanged := len(theirs.edits) < pending
		if !theyChanged || start == end && !slices.Equal(ourLines, theirLines) {
			out = append(out, ourLines...)
		}
		if theyChanged {
			out = append(out, theirLines...)
		}
		done = end
	}
	out = append(out, old[done:]...)
	if len(out) == 0 {
		return []byte{}
	}
	return []byte(strings.Join(out, "\n") + "\n")
}

func before(x, y Edit) bool { return x.A < y.A || x.A == y.A && x.AEnd < y.AEnd }

// version is one side of a merge, walked edit by edit.
type version struct {
	lines []string
	edits []Edit
	shift int // how far the edits taken so far have moved the lines after them
}

func (v *version) take() Edit {
	e := v.edits[0]
	v.edits, v.shift = v.edits[1:], e.BEnd-e.AEnd
	return e
}

func (v *version) overlaps(start, end int) bool {
	return len(v.edits) > 0 && (v.edits[0].A < end || start == end && v.edits[0].AEnd == end)
}
