package turn

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"blind-review/pkg/internal/base/lines"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
)

// foreignEdit is a change to a file since the snapshot that none of this session's tools made.
type foreignEdit struct {
	Before, After []byte
	BySession     bool // another session's edit tool made it, and that session has it reviewed
}

// tellOthers gives an edit to each session that is at work where the file lies.
func (s *Session) tellOthers(abs string, before, after Version) {
	if !before.Known || !after.Known {
		return
	}
	for _, other := range s.others() {
		st, ok := other.storedState()
		if _, inside := change.Within(st.Root, abs); ok && inside && (st.TasksLeft || exists(other.Path("running"))) && !other.isOver(st) {
			other.addForeign(abs, foreignEdit{before.Data, after.Data, true})
		}
	}
}

// noteEditBetween keeps what happened to a file between two uses of an edit tool, if no command ran between them.
func (s *Session) noteEditBetween(abs, afterFile string, found Version) {
	if stamp(s.Path("trail", "runs")).Time >= stamp(afterFile).Time {
		return
	}
	data, _ := os.ReadFile(afterFile)
	_, encoded, _ := bytes.Cut(data, []byte{0})
	if left := decodeVersion(encoded); left.Known && found.Known && !lines.Same(left.Data, found.Data) {
		s.addForeign(abs, foreignEdit{Before: left.Data, After: found.Data})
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
