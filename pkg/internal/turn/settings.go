package turn

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/config"
)

// userSettings is the user's settings file at their latest prompt. An agent can write that file too, and must not
// loosen the review of its own turn.
type userSettings struct {
	File []byte
	At   time.Time
}

// readUserSettings returns nil for a file that cannot be read. Loading the settings then says why.
func readUserSettings() *userSettings {
	file, err := config.ReadFile(config.UserFile())
	if err != nil {
		return nil
	}
	return &userSettings{file, time.Now()}
}

// with loads the settings from this file and a repo's. If none was recorded, it reads the user's as it is now.
func (u *userSettings) with(repoFile []byte) (*config.Config, error) {
	if u == nil {
		return config.Load(repoFile)
	}
	return config.LoadFiles(u.File, repoFile)
}

// SettingsOf returns the turn's settings for another checkout, given that one's file.
func (s *Session) SettingsOf(at Place, repoFile []byte) (*config.Config, error) {
	return s.state(at).UserSettings.with(repoFile)
}

// AdoptSettings takes the user's file, or the repo's, as it is now for the turn's own: the user has just edited it.
func (s *Session) AdoptSettings(ctx context.Context, at Place, repo bool) error {
	if !exists(s.dir) {
		return nil
	}
	unlock, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	st := s.state(at)
	if repo {
		st.readSettings()
	} else {
		st.UserSettings = readUserSettings()
	}
	return s.saveState(st)
}

// NoteSettingsAfterTools is NoteSettings, if a tool that can write has run.
func (s *Session) NoteSettingsAfterTools(at Place) error {
	if !s.hasTrail() {
		return nil
	}
	return s.NoteSettings(at)
}

// NoteSettings holds a line for the user about the settings that have changed since the turn began, each once.
func (s *Session) NoteSettings(at Place) error {
	st := s.state(at)
	now, _ := config.ForRepo(st.Root)
	return s.noteChanges(st, now, "That holds for later turns")
}

// noteUserSettings is NoteSettings for the user's file after a turn that had no Stop. The next prompt adopts that file.
func (s *Session) noteUserSettings(st state) error {
	now, _ := config.Load(st.Settings)
	if now.Mode == config.Off {
		return s.noteChanges(st, now, "That turn and later ones are not reviewed")
	}
	return s.noteChanges(st, now, "That holds for that turn's work too")
}

func (s *Session) noteChanges(st state, now *config.Config, effect string) error {
	then, _ := st.config()
	var changes []string
	for _, k := range config.Keys {
		before, _ := json.Marshal(k.Value(then))
		after, _ := json.Marshal(k.Value(now))
		if !bytes.Equal(before, after) && s.FirstTime(fmt.Sprint(st.UserSettings, k.Name, string(after))) {
			changes = append(changes, fmt.Sprintf("%s from %s to %s", k.Name, inert.Line(string(before), 80), inert.Line(string(after), 80)))
		}
	}
	if len(changes) == 0 {
		return nil
	}
	return s.Hold("blind-review: its settings were changed while the agent worked: " + strings.Join(changes, ", ") +
		". " + effect + "; `/blind-review config` shows where each is set.")
}
