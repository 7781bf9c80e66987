package turn

import (
	"fmt"
	"os"
	"slices"
	"time"

	"blind-review/pkg/internal/base/store"
)

// Hold keeps a line for the user until a hook that they can see takes it.
func (s *Session) Hold(line string) error {
	return store.Write(s.Path("held", fmt.Sprintf("%d-%d", time.Now().UnixNano(), os.Getpid())), []byte(line))
}

// TakeHeld returns the held lines, oldest first. No two calls get the same one.
func (s *Session) TakeHeld() (lines []string) {
	entries, _ := os.ReadDir(s.Path("held"))
	for _, e := range entries {
		if e.Name()[0] == '.' { // still being written
			continue
		}
		path := s.Path("held", e.Name())
		line, err := store.Read(path)
		if err != nil {
			continue
		}
		if err := os.Remove(path); err == nil { // of two hooks that read it, one removes it
			lines = append(lines, string(line))
		}
	}
	return slices.Compact(lines)
}

func (s *Session) hasHeld() bool {
	entries, _ := os.ReadDir(s.Path("held"))
	return len(entries) > 0
}
