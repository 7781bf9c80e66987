// Package turn works out what the agent changed, and holds it until it has been reviewed.
//
// A prompt takes a snapshot. Tools leave a trail. Collecting compares the snapshot with the tree
// along that trail, saves the difference as pending work, and takes the next snapshot. Pending work
// goes away only when a review has finished with it, so no order of events can drop it.
package turn

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/config"
)

const lockWait = 20 * time.Second

// Session is the stored state of one agent.
type Session struct{ dir string }

// Open names a session's state. It touches nothing.
func Open(id string) *Session { return &Session{store.Path("turns", store.Key(id))} }

// Path names a file in the session's folder.
func (s *Session) Path(elem ...string) string { return filepath.Join(s.dir, filepath.Join(elem...)) }

func (s *Session) lock(ctx context.Context) (unlock func(), err error) {
	return store.Lock(ctx, s.Path("lock"), lockWait)
}

// Prompt is what is known at UserPromptSubmit.
type Prompt struct {
	Place
	ID           string
	Notification bool // the host wrote it, to report a background task or to wake the agent

	Text        string        // the part of it that the user wrote
	LastClosing func() string // finds the agent's message that it follows
}

// Begin records how things stand before the agent works on a prompt.
func (s *Session) Begin(ctx context.Context, p Prompt) error {
	unlock, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	st := s.state(p.Place)
	// This file holds the id of a prompt that has had no Stop yet. It is apart from the state so that an idle Stop need write nothing.
	runningID, err := store.Read(s.Path("running"))
	if midTurn := err == nil; midTurn && (p.Notification || p.ID != "" && p.ID == string(runningID)) {
		p.LastClosing = nil // the agent has not stopped to ask
		s.notePrompt(p)
		return os.WriteFile(s.Path("running"), []byte(p.ID), 0o600)
	}
	s.remove("ended")

	var collectErr error
	root, keepSnapshot := p.root(), false
	if s.mayHaveWritten(st) {
		collectErr = s.collect(ctx, &st, !p.Notification)
		keepSnapshot = root == st.Root || collectErr != nil // a trail that was not collected needs its old snapshot
	}
	if !keepSnapshot {
		s.dropSnapshot() // before any write can fail: a stale one would pass the user's edits off as the agent's
	}
	s.takeOver(ctx, &st, root)
	// Carried work is reviewed under the settings that it began with, unless the user has changed them.
	if collectErr == nil && (root != st.Root || !p.Notification && (!s.HasPending() || st.changedByUser())) {
		st.Root = root
		st.readSettings()
	}
	if !p.Notification && (p.ID == "" || p.ID != st.PromptID) {
		st.PromptID, st.UserSettings = p.ID, readUserSettings()
		_ = s.markEarlier() // at worst this turn waits for the review of that work
	}
	c, _ := st.config()
	if c.Mode == config.Off {
		s.dropWords()
		s.remove("trail", "pending")
		s.dropSnapshot()
		st.TasksLeft = false
		return errors.Join(store.Write(s.Path("off"), nil), s.saveState(st))
	}
	s.remove("off")
	note := sync.OnceValue(func() error {
		err := errors.Join(collectErr, s.saveState(st), os.WriteFile(s.Path("running"), []byte(p.ID), 0o600))
		s.beginWords(p, c.SendConversation)
		return err
	})
	if collectErr != nil || keepSnapshot {
		return note()
	}
	go func() { _ = note() }() // while git looks at the tree; its error is read below
	snap, err := takeSnapshot(ctx, st.Root, time.Time{})
	err = cmp.Or(note(), err)
	if err != nil {
		return err
	}
	return snap.save(ctx, s.Path("snapshot"))
}

// mayHaveWritten reports whether a tool has run since the snapshot, or something that one started.
func (s *Session) mayHaveWritten(st state) bool {
	return s.hasTrail() || (st.TasksLeft || exists(s.Path("command"))) && exists(s.Path("snapshot"))
}

func (s *Session) saveSnapshot(ctx context.Context, root string) error {
	snap, err := takeSnapshot(ctx, root, time.Time{})
	if err != nil {
		return err
	}
	return snap.save(ctx, s.Path("snapshot"))
}

// dropSnapshot removes the snapshot, and what is of use only beside it.
func (s *Session) dropSnapshot() { s.remove("snapshot", "left", "foreign", "command", "began") }

// Idle reports whether a Stop would find nothing to collect or review. Most turns end so, and it loads no settings.
func (s *Session) Idle(tasksLeft bool) bool {
	if s.hasTrail() || s.HasPending() {
		return false
	}
	st, _ := store.Read(s.Path("state.json"))
	return gjson.GetBytes(st, "Background").Bool() == tasksLeft
}

// MarkStopped records that the prompt has had its Stop. A command that has not ended by now was refused.
func (s *Session) MarkStopped() { s.remove("running", "command") }

// Stop saves what the agent has done as pending work. It starts no git unless a writing tool ran.
func (s *Session) Stop(ctx context.Context, at Place, tasksLeft bool) error {
	s.MarkStopped()
	unlock, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	st := s.state(at)
	if s.mayHaveWritten(st) {
		tasksLeft = tasksLeft || s.leftUnlisted() // nothing will say when it ends, so it is watched for until the next Stop
		st.TasksLeft = st.TasksLeft || tasksLeft
		err = s.collect(ctx, &st, false)
	}
	st.TasksLeft = tasksLeft
	return errors.Join(err, s.saveState(st))
}

// End removes the session's state. Unreviewed work and open findings stay, until it is resumed or another session takes them over.
func (s *Session) End(ctx context.Context, at Place) error {
	defer sweep()
	if _, err := os.Stat(s.dir); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	markErr := os.WriteFile(s.Path("ended"), nil, 0o600) // first, since the host does not wait long
	unlock, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if err := s.collectLast(ctx, at); err != nil {
		return err
	}
	if s.HasPending() || s.HasReported() || s.hasHeld() {
		s.endWords()
		return markErr
	}
	return os.RemoveAll(s.dir)
}

// collectLast saves the work of a session that is over, and drops its snapshot.
func (s *Session) collectLast(ctx context.Context, at Place) error {
	if st := s.state(at); s.mayHaveWritten(st) {
		if err := s.collect(ctx, &st, true); err != nil {
			return err
		}
		st.TasksLeft = false
		if err := s.saveState(st); err != nil {
			return err
		}
	}
	s.dropSnapshot()
	s.remove("running")
	return nil
}

func (s *Session) remove(names ...string) {
	for _, name := range names {
		_ = os.RemoveAll(s.Path(name))
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
