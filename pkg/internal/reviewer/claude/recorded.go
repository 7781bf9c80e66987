package claude

import (
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/host/claudecode"
	"blind-review/pkg/internal/reviewer"
)

// Recorded is the claude reviewer sent to another address with a dummy key, so that it spends nothing.
func Recorded(s *config.Config, baseURL string) reviewer.Reviewer {
	return &claude{
		model: s.Model, effort: s.Effort,
		connection: func() (*claudecode.Connection, error) { return claudecode.Loopback(baseURL) },
	}
}
