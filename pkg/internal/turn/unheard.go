package turn

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
)

// expected is a tool that has begun, under a host that may never report its end.
type expected struct {
	Cwd   string
	Paths []string // all that it can write; none for a command

	Before map[string]Version `json:",omitempty"` // what they held, for those that may be copied
}

// Expect records that such a tool is about to start. It may write these paths or, given none, anywhere.
func (s *Session) Expect(ctx context.Context, id, cwd string, paths []string) error {
	return s.record(ctx, func() error {
		tool := expected{cwd, paths, map[string]Version{}}
		for _, path := range paths {
			root := change.RootOf(filepath.Dir(change.Real(path)))
			name, inside := change.Within(root, change.Real(path))
			if !inside || !access.Reviewable(name) {
				continue
			}
			if data, skip := change.ReadFile(path); skip == "" && hasRoom(len(data)) {
				tool.Before[path] = Version{true, data}
			}
		}
		return store.WriteJSON(s.Path("expected", store.Key(id)), tool)
	})
}

// Found returns what each file held when such a tool began, where that is known.
func (s *Session) Found(id string) map[string]Version {
	var tool expected
	_ = store.ReadJSON(s.Path("expected", store.Key(id)), &tool) // without it, all that the turn did to a file is the agent's
	return tool.Before
}

// Heard records that the tool's end was reported after all. It returns how long ago it began, or zero if that is not known.
func (s *Session) Heard(id string) time.Duration {
	path := s.Path("expected", store.Key(id))
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	_ = os.Remove(path) // at worst the tool is taken to have run until the turn's end
	return time.Since(info.ModTime())
}

// RecordUnheard puts on the trail each tool whose end has not been reported. A command is taken to have run until now.
func (s *Session) RecordUnheard(ctx context.Context, at Place) error {
	var errs []error
	entries, _ := os.ReadDir(s.Path("expected"))
	for _, entry := range entries {
		path := s.Path("expected", entry.Name())
		var tool expected
		_ = store.ReadJSON(path, &tool) // a damaged one may have written anywhere
		if len(tool.Paths) == 0 {
			errs = append(errs, s.Ran(ctx, Command{Cwd: tool.Cwd, Detached: true, Unlisted: true}))
		}
		began := changedAt(path).Add(-clockTick)
		for _, file := range tool.Paths {
			if written := changedAt(file); written.After(began) {
				errs = append(errs, s.Edited(ctx, at, file, tool.Before[file]))
				_ = os.Chtimes(s.Path("trail", store.Key(change.Real(file))+".after"), written, written) // else it seems to follow every command
			}
		}
		errs = append(errs, os.Remove(path))
	}
	return errors.Join(errs...)
}
