package turn

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"

	"blind-review/pkg/internal/base/store"
)

// Reported is a finding that called for a block, and is not known to be fixed.
type Reported struct {
	ID   string
	Root string
	// Its place, as in source.Stored, which the hook executables cannot link.
	Path, Side, Fingerprint string
	LineCode, Above         string
	Line, Copies            int

	Finding     json.RawMessage `json:",omitempty"` // as reports have it
	FileSum     string          `json:",omitempty"` // of its file in the work tree when it was found
	NotCode     bool            `json:",omitempty"` // it is about something that the code-only view lacks, such as a comment
	Undelivered bool            `json:",omitempty"` // the agent has yet to be given it
	Argued      bool            // the agent answered it with a comment, and the user has been told
}

// Reported lists the session's open findings. A damaged list is an empty one: the worst outcome is a repeat.
func (s *Session) Reported() (open []Reported) {
	if err := store.ReadJSON(s.Path("reported.json"), &open); err != nil {
		return nil
	}
	return open
}

// HasReported reports whether there are open findings.
func (s *Session) HasReported() bool { return exists(s.Path("reported.json")) }

// SetReported replaces the list of open findings.
func (s *Session) SetReported(open []Reported) error {
	if len(open) > 0 {
		return store.WriteJSON(s.Path("reported.json"), open)
	}
	if err := os.Remove(s.Path("reported.json")); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// HasUndelivered reports whether a finding waits for a Stop that may block.
func (s *Session) HasUndelivered() bool {
	return slices.ContainsFunc(s.Reported(), func(r Reported) bool { return r.Undelivered })
}
