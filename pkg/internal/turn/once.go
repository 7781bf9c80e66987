package turn

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"blind-review/pkg/internal/base/store"
)

// FirstTime reports whether this is the session's first mention of a fact. If that cannot be recorded, each one is.
func (s *Session) FirstTime(fact string) bool {
	path := s.Path("told", store.Key(fact))
	_ = os.MkdirAll(filepath.Dir(path), 0o700)
	f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		_ = f.Close()
	}
	return !errors.Is(err, fs.ErrExist)
}
