package app

import (
	"context"
	"fmt"

	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/reviewer"
	"blind-review/pkg/internal/reviewer/claude"
	"blind-review/pkg/internal/reviewer/codex"
	"blind-review/pkg/internal/reviewer/command"
	"blind-review/pkg/internal/reviewer/openai"
	"blind-review/pkg/internal/reviewer/relay"
)

var reviewers = map[string]func(s *config.Config, out string) (reviewer.Reviewer, error){
	"claude":  claude.New,
	"codex":   codex.New,
	"command": command.New,
	"openai":  openai.New,
	"relay":   relay.New,

	config.NoReviewer: func(*config.Config, string) (reviewer.Reviewer, error) {
		return nil, reviewer.Standing(fmt.Errorf("your code goes to no reviewer until you choose one; run `blind-review config set reviewer NAME`, "+
			`or set "reviewer" in %s, where NAME is claude, codex or openai`, config.UserFile()))
	},
}

// Reviewer returns the one that the settings name. The relay keeps its files in out.
func Reviewer(s *config.Config, out string) (reviewer.Reviewer, error) {
	return reviewers[s.Reviewer](s, out)
}

// reviewer is Reviewer for the job's change, whose project decides how Claude Code connects.
func (j Job) reviewer(ctx context.Context) (reviewer.Reviewer, error) {
	if j.Settings.Reviewer == "claude" {
		return claude.For(ctx, j.Settings, j.Change), nil
	}
	return Reviewer(j.Settings, j.Out)
}
