package turn

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"blind-review/pkg/internal/base/lines"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
)

// foreignEdit is a change to a file since the snapshot that none of this session's tools made.
type foreignEdit struct {
	Before, After []byte
	BeforeCommit  string `json:",omitempty"` // in place of Before: the file was as in this commit
	BeforeTime    int64  `json:",omitempty"` // in place of Before: the file had this time, which may be that of the snapshot's copy
	BySession     bool   // another session's edit tool made it, and that session has it reviewed
}

// tellOthers gives an edit to each session that is at work where the file lies.
func (s *Session) tellOthers(abs string, before, after Version) {
	if !before.Known || !after.Known {
		return
	}
	for _, other := range s.others() {
		st, ok := other.storedState()
		if _, inside := change.Within(st.Root, abs); ok && inside && (st.TasksLeft || exists(other.Path("running"))) && !other.isOver(st) {
			other.addForeign(abs, foreignEdit{Before: before.Data, After: after.Data, BySession: true})
		}
	}
}

// noteEditBetween keeps what happened to a file between the agent's last tool and the edit that found it so.
func (s *Session) noteEditBetween(abs, afterFile string, found Version) {
	if !found.Known || exists(s.Path("command")) { // a subagent's command is running, and may have written it
		return
	}
	lastRun := stamp(s.Path("trail", "runs")).Time
	if lastRun > 0 && lastRun >= stamp(afterFile).Time {
		s.noteEditSinceCommand(abs, found)
		return
	}
	data, _ := os.ReadFile(afterFile)
	_, encoded, _ := bytes.Cut(data, []byte{0})
	if left := decodeVersion(encoded); left.Known && !lines.Same(left.Data, found.Data) {
		s.addForeign(abs, foreignEdit{Before: left.Data, After: found.Data})
	}
}

func (s *Session) noteEditSinceCommand(abs string, found Version) {
	const quickRead = 1 << 20 // the agent waits for this hook
	if size := stamp(s.Path("left")).Size; size == 0 || size > quickRead {
		return
	}
	var tr trail
	data, _ := os.ReadFile(s.Path("trail", "runs"))
	data = bytes.TrimSpace(data)
	tr.addRuns(data[bytes.LastIndexByte(data, '\n')+1:], time.Time{})
	t := s.loadLeft(&tr).tree(change.RootOf(filepath.Dir(abs)))
	if t == nil {
		return
	}
	p, _ := change.Within(t.Dir, abs)
	switch left, listed := t.Files[p]; {
	case listed && left.version().Known:
		if !lines.Same(left.version().Data, found.Data) {
			s.addForeign(abs, foreignEdit{Before: left.version().Data, After: found.Data})
		}
	case listed:
		s.addForeign(abs, foreignEdit{BeforeTime: left.Time, After: found.Data})
	case t.Head != "" && !t.isUnstamped(p) && !slices.Contains(t.Unwatched, p):
		s.addForeign(abs, foreignEdit{BeforeCommit: t.Head, After: found.Data})
	}
}

// addForeign may fail: then the edit is reviewed here as well.
func (s *Session) addForeign(abs string, e foreignEdit) {
	if hasRoom(len(e.Before) + len(e.After)) {
		_ = store.WriteJSON(s.Path("foreign", store.Key(abs), fmt.Sprintf("%020d", time.Now().UnixNano())), e)
	}
}

// foreignEdits returns those of one file, oldest first.
func (s *Session) foreignEdits(abs string) (edits []foreignEdit) {
	dir := s.Path("foreign", store.Key(abs))
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		var e foreignEdit
		if err := store.ReadJSON(filepath.Join(dir, entry.Name()), &e); err == nil {
			edits = append(edits, e)
		}
	}
	return edits
}

// leaveOut makes the edit in f's base side too, and reports whether that explains some of f. Where
// the edit rewrote lines of the agent's, as a formatter does, they stay the agent's.
func (e foreignEdit) leaveOut(f *change.File) bool {
	base := lines.Apply(e.After, e.Before, f.Base)
	explains := lines.Same(base, f.Head) || lines.Distance(base, f.Head) < lines.Distance(f.Base, f.Head)
	if explains {
		f.Base = base
	}
	return explains
}
