package turn

import (
	"errors"
	"io/fs"
	"os"

	"blind-review/pkg/internal/base/store"
)

// Reported is a finding that the agent has been given, and whose code has not changed since.
type Reported struct {
	ID          string
	Fingerprint string
	Root        string
	Path        string
	Side        string
	Line        int
	Argued      bool // the agent answered it with a comment, and the user has been told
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
