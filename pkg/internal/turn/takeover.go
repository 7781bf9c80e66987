package turn

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"blind-review/pkg/internal/base/proc"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/config"
)

// others returns every other session that has state.
func (s *Session) others() (all []*Session) {
	entries, _ := os.ReadDir(store.Path("turns"))
	for _, e := range entries {
		if dir := store.Path("turns", e.Name()); dir != s.dir {
			all = append(all, &Session{dir})
		}
	}
	return all
}

// storedState is the session's state, if it has any that can be read.
func (s *Session) storedState() (st state, ok bool) {
	err := store.ReadJSON(s.Path("state.json"), &st)
	return st, err == nil
}

// silentFor is how long a session whose host names no process may do nothing before it is taken to have been killed.
// One that does go on has lost only its snapshot, and says so.
const silentFor = time.Hour

// isOver reports whether the session has ended, or its host has been killed.
func (s *Session) isOver(st state) bool {
	switch {
	case exists(s.Path("ended")):
		return true
	case st.HostPID > 0:
		return !proc.Alive(st.HostPID)
	case time.Since(changedAt(s.Path("state.json"))) > silentFor && time.Since(changedAt(s.Path("trail", "runs"))) > silentFor:
		return true
	}
	return !exists(s.Path("snapshot")) && !s.hasTrail() // how 0.1.0 left a session that had ended
}

// takeOver moves here what sessions that are over have left unfinished in root. Whatever cannot be moved now stays for the next prompt.
func (s *Session) takeOver(ctx context.Context, st *state, root string) {
	for _, other := range s.others() {
		theirs, ok := other.storedState()
		if !ok || theirs.Root != root || !other.isOver(theirs) {
			continue
		}
		if c, _ := theirs.config(); c.Mode == config.Off { // as it is for this session, which would drop the work
			continue
		}
		hadPending := s.HasPending()
		err := s.takeFrom(ctx, other, &theirs)
		if err == nil && !hadPending && s.HasPending() { // the work brings the settings that it began with
			st.Root, st.Settings, st.SettingsErr, st.LeftSettings = root, theirs.Settings, theirs.SettingsErr, theirs.LeftSettings
		}
	}
}

func (s *Session) takeFrom(ctx context.Context, other *Session, theirs *state) error {
	const wait = 20 * time.Millisecond
	unlock, err := store.Lock(ctx, other.Path("lock"), wait)
	if err != nil {
		return err
	}
	defer unlock()
	release, err := other.LockReview(ctx, wait)
	if err != nil {
		return err
	}
	defer release()
	if !other.isOver(*theirs) {
		return errors.New("the session has been resumed")
	}
	if err := other.collectLast(ctx, Place{Cwd: theirs.Root}); err != nil {
		return err
	}
	*theirs, _ = other.storedState()
	for _, folder := range []string{"pending", "held", "words"} { // their files are named by time, so they sort in among ours
		if err := moveFiles(other.Path(folder), s.Path(folder)); err != nil {
			return err
		}
	}
	if open := other.Reported(); len(open) > 0 {
		if err := s.SetReported(append(s.Reported(), open...)); err != nil {
			return err
		}
	}
	return os.RemoveAll(other.dir)
}

func moveFiles(from, to string) error {
	entries, _ := os.ReadDir(from)
	for _, e := range entries {
		if err := os.MkdirAll(to, 0o700); err != nil {
			return err
		}
		if err := os.Rename(filepath.Join(from, e.Name()), filepath.Join(to, e.Name())); err != nil {
			return err
		}
	}
	return nil
}
