package turn

import (
	"os"
	"strings"
	"time"

	"blind-review/pkg/internal/base/store"
)

// ownerFile says which session's edit tool last wrote a file, and what it left there.
func ownerFile(abs string) string { return store.Path("turns", "owners", store.Key(abs)) }

func (s *Session) markOwned(abs string, content []byte) error {
	_ = os.Remove(ownerFile(abs)) // replacing a file makes some file systems flush it
	return store.Write(ownerFile(abs), []byte(store.Sum(content)+s.dir))
}

// ownedElsewhere reports whether another session's edit tool gave the file its present content after since.
func (s *Session) ownedElsewhere(abs string, content []byte, since time.Time) bool {
	info, err := os.Stat(ownerFile(abs))
	if err != nil || info.ModTime().Before(since.Add(-clockTick)) {
		return false
	}
	owner, _ := os.ReadFile(ownerFile(abs))
	dir, same := strings.CutPrefix(string(owner), store.Sum(content))
	return same && dir != s.dir
}
