package turn

import (
	"bytes"
	"cmp"
	"errors"
	"path/filepath"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/config"
)

// state is what a session keeps from one hook to the next, in state.json.
type state struct {
	Root         string
	TasksLeft    bool   `json:"Background"` // background tasks were still running at the last Stop
	HostPID      int    `json:",omitempty"` // the process that last ran the session
	Settings     []byte // the repo's settings file when the turn began
	SettingsErr  string
	LeftSettings []byte // that file as the agent's tools last left it
	UserSettings *userSettings
	PromptID     string // of the user's latest turn
}

func (st *state) readSettings() {
	var err error
	st.SettingsErr = ""
	st.Settings, err = config.ReadFile(filepath.Join(st.Root, config.RepoFile))
	if err != nil {
		st.SettingsErr = err.Error()
	}
	st.LeftSettings = st.Settings
}

// changedByUser reports whether the repo's settings file has changed since the agent last could have written it.
func (st *state) changedByUser() bool {
	now, _ := config.ReadFile(filepath.Join(st.Root, config.RepoFile))
	return st.SettingsErr != "" || !bytes.Equal(now, st.LeftSettings)
}

func (st *state) config() (*config.Config, error) {
	c, err := st.UserSettings.with(st.Settings)
	if st.SettingsErr != "" {
		err = errors.Join(errors.New(st.SettingsErr), err)
	}
	return c, err
}

// state falls back on the present when the start of the turn was not recorded.
func (s *Session) state(at Place) state {
	var st state
	err := store.ReadJSON(s.Path("state.json"), &st)
	if err != nil || st.Root == "" {
		st = state{Root: at.root()}
		st.readSettings()
	}
	st.HostPID = cmp.Or(at.HostPID, st.HostPID)
	return st
}

func (s *Session) saveState(st state) error { return store.WriteJSON(s.Path("state.json"), st) }

// Settings returns the turn's root, and the settings with the repo's file as it stood when the turn began.
func (s *Session) Settings(at Place) (root string, c *config.Config, err error) {
	st := s.state(at)
	c, err = st.config()
	return st.Root, c, err
}
