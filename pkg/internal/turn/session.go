// Package turn works out what the agent changed, and holds it until it has been reviewed.
//
// A prompt takes a snapshot. Tools leave a trail. Settling compares the snapshot with the tree
// along that trail, files the difference as pending work, and takes the next snapshot. Pending work
// goes away only when a review has finished with it, so no order of events can drop it.
package turn

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
)

const (
	keepFor  = 7 * 24 * time.Hour // so that a session can be resumed
	lockWait = 20 * time.Second
)

// Session is the stored state of one agent.
type Session struct{ dir string }

// Open names a session's state. It touches nothing.
func Open(id string) *Session { return &Session{store.Path("turns", store.Key(id))} }

// Path names a file in the session's folder.
func (s *Session) Path(elem ...string) string { return filepath.Join(s.dir, filepath.Join(elem...)) }

func (s *Session) lock(ctx context.Context) (unlock func(), err error) {
	return store.Lock(ctx, s.Path("lock"), lockWait)
}

// Place is where the agent is.
type Place struct {
	Project string // the folder the host was started in
	Cwd     string
}

// root is the folder that paths are given from: the project's, unless the agent has moved to another checkout.
func (p Place) root() string {
	here := change.RootOf(p.Cwd)
	if p.Project == "" {
		return here
	}
	root := change.RootOf(p.Project)
	if _, inside := change.Within(root, here); git.IsTop(here) && (!inside || git.IsTop(root) && isLinked(here)) {
		return here
	}
	return root
}

func isLinked(dir string) bool { return git.Repo{Dir: dir}.IsLinked() }

type state struct {
	Root         string
	Background   bool   // tasks were still running at the last Stop
	Settings     []byte // the repo's settings file when the turn began
	SettingsErr  string
	LeftSettings []byte // that file as the agent's tools last left it
}

func (st *state) readSettings() {
	var err error
	st.SettingsErr = ""
	if st.Settings, err = config.ReadFile(filepath.Join(st.Root, config.RepoFile)); err != nil {
		st.SettingsErr = err.Error()
	}
	st.LeftSettings = st.Settings
}

// userSet reports whether the repo's settings file has changed since the agent last could have written it.
func (st *state) userSet() bool {
	now, _ := config.ReadFile(filepath.Join(st.Root, config.RepoFile))
	return st.SettingsErr != "" || !bytes.Equal(now, st.LeftSettings)
}

func (st *state) config() (*config.Config, error) {
	c, err := config.Load(st.Settings)
	if st.SettingsErr != "" {
		err = errors.Join(errors.New(st.SettingsErr), err)
	}
	return c, err
}

// state falls back on the present when the start of the turn was not recorded.
func (s *Session) state(at Place) state {
	var st state
	if store.ReadJSON(s.Path("state.json"), &st) != nil || st.Root == "" {
		st = state{Root: at.root()}
		st.readSettings()
	}
	return st
}

// Settings returns the turn's root, and the settings with the repo's file as it stood when the turn began.
func (s *Session) Settings(at Place) (root string, c *config.Config, err error) {
	st := s.state(at)
	c, err = st.config()
	return st.Root, c, err
}

// Prompt is what is known at UserPromptSubmit.
type Prompt struct {
	Place
	ID           string
	Notification bool // the host wrote it, to report a background task or to wake the agent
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
	id, stopped := os.ReadFile(s.Path("running"))
	if err := os.WriteFile(s.Path("running"), []byte(p.ID), 0o600); err != nil {
		return err
	}
	if stopped == nil && (p.Notification || p.ID != "" && p.ID == string(id)) {
		return nil
	}
	if p.Notification && st.Background {
		// A command that outlived its turn has ended. No tool event will tell of its edits.
		return errors.Join(s.appendRun(run{Cwd: p.Cwd}), store.WriteJSON(s.Path("state.json"), st))
	}

	var settleErr error
	root, snapped := p.root(), false
	if s.hasTrail() {
		settleErr = s.settle(ctx, &st, !p.Notification)
		snapped = root == st.Root || settleErr != nil // an unsettled trail needs its old snapshot
	}
	// Carried work is reviewed under the settings that it began with, unless the user has changed them.
	if settleErr == nil && (root != st.Root || !p.Notification && (!s.HasPending() || st.userSet())) {
		st.Root = root
		st.readSettings()
	}
	st.Background = false
	if c, _ := st.config(); c.Mode == config.Off {
		s.remove("trail", "pending", "snapshot")
		return errors.Join(store.Write(s.Path("off"), nil), store.WriteJSON(s.Path("state.json"), st))
	}
	s.remove("off")
	if err := store.WriteJSON(s.Path("state.json"), st); err != nil || snapped {
		return errors.Join(settleErr, err)
	}
	s.remove("snapshot") // a stale one would pass the user's edits off as the agent's
	snap, err := take(ctx, st.Root)
	if err != nil {
		return err
	}
	return snap.save(ctx, s.Path("snapshot"))
}

// Idle reports whether a Stop would find nothing to file or review. Most turns end so, and it loads no settings.
func (s *Session) Idle(background bool) bool {
	if s.hasTrail() || s.HasPending() {
		return false
	}
	st, _ := os.ReadFile(s.Path("state.json"))
	return gjson.GetBytes(st, "Background").Bool() == background
}

// MarkStopped records that the prompt has had its Stop.
func (s *Session) MarkStopped() { s.remove("running") }

// Stop files what the agent has done as pending work. It starts no git unless a writing tool ran.
func (s *Session) Stop(ctx context.Context, at Place, background bool) error {
	s.MarkStopped()
	unlock, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	st := s.state(at)
	if st.Background = background; s.hasTrail() {
		err = s.settle(ctx, &st, false)
	}
	return errors.Join(err, store.WriteJSON(s.Path("state.json"), st))
}

// End removes the session's state. Unreviewed work and open findings stay for a while, in case it is resumed.
func (s *Session) End(ctx context.Context, at Place) error {
	defer sweep()
	if _, err := os.Stat(s.dir); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	unlock, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if s.hasTrail() {
		st := s.state(at)
		if err := errors.Join(s.settle(ctx, &st, true), store.WriteJSON(s.Path("state.json"), st)); err != nil {
			return err
		}
	}
	if s.HasPending() || s.HasReported() {
		s.remove("snapshot")
		return nil
	}
	return os.RemoveAll(s.dir)
}

func (s *Session) remove(names ...string) {
	for _, name := range names {
		_ = os.RemoveAll(s.Path(name))
	}
}

func sweep() {
	store.Sweep(store.Path("turns", "owners"), 24*time.Hour)
	store.Sweep(store.Path("turns"), keepFor)
}
