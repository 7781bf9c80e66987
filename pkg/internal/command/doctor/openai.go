package doctor

import (
	"context"
	"errors"
	"os"
	"time"

	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/reviewer/openai"
)

func (e *exam) openai(s *config.Config) {
	ctx, cancel := context.WithTimeout(e.ctx, 15*time.Second)
	defer cancel()
	server, err := openai.Open(s)
	if err == nil {
		err = server.Check(ctx)
	}
	key := "the key in " + openai.KeyVariable()
	if os.Getenv(openai.KeyVariable()) == "" {
		key = "no key"
	}
	switch {
	case errors.Is(err, openai.ErrUnconfirmed):
		e.note(Warning, "reviewer", "%s, with %s: %v", s.BaseURL, key, err)
	case err != nil:
		e.note(Fault, "reviewer", "%v", err)
	default:
		e.note(OK, "reviewer", "%s at %s, with %s (tool calls not tried; it reports no price, so the budgets do not limit it)", s.Model, s.BaseURL, key)
	}
}
