package turn

import (
	"blind-review/pkg/internal/base/store"
)

// FirstTime reports whether this is the session's first mention of a fact. If that cannot be recorded, each one is.
func (s *Session) FirstTime(fact string) bool {
	return store.FirstTime(s.Path("told", store.Key(fact)))
}
