package claude

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/host/claudecode"
	"blind-review/pkg/internal/reviewer"
)

// refusalLasts is how long the default model is not tried again, since a refusal can take seconds.
const refusalLasts = 24 * time.Hour

func isDefaultModel(s *config.Config) bool {
	return s.Origin["model"] == "" && s.Model == config.Default().Model
}

// askWithFallback asks the default model, or the agent's own where the endpoint refuses that.
func (c *claude) askWithFallback(ctx context.Context, r reviewer.Request, connection *claudecode.Connection) (reviewer.Answer, error) {
	own, refusal := ownModel(c.agentModel, connection), refusalFile(connection, c.model)
	known := isRecent(refusal)
	if !known && !c.replaced.Load() {
		// The CLI would otherwise choose a stand-in by itself, and could choose differently for each pass.
		answer, err := c.ask(ctx, r, connection, c.model, "CLAUDE_CODE_NO_MODEL_FALLBACK=1")
		if !errors.As(err, new(refusedModel)) || answer.Cost.Tokens() > 0 {
			return answer, err
		}
		c.replaced.Store(true)
	}
	answer, err := c.ask(ctx, r, connection, own)
	if answer.Cost.Tokens() == 0 && err != nil { // so it may not be the model that was refused
		_ = os.Remove(refusal)
		return answer, err
	}
	answer.Fallback = own
	if own == config.Inherit && len(answer.Models) > 0 {
		answer.Fallback = answer.Models[0]
	}
	if !known {
		_ = store.Write(refusal, nil) // without it the next review only takes longer
	}
	return answer, err
}

// ownModel is the model of the running agent, or else the one that an agent would start with.
func ownModel(agentModel string, connection *claudecode.Connection) string {
	s := config.Default()
	if err := s.Set("model", cmp.Or(agentModel, connection.Getenv("ANTHROPIC_MODEL"), connection.Model), "the agent"); err != nil {
		return config.Inherit
	}
	return s.Model
}

func refusalFile(connection *claudecode.Connection, model string) string {
	return store.Path("refused-models", store.Key(connection.Endpoint()+" "+model))
}

func isRecent(file string) bool {
	info, err := os.Stat(file)
	return err == nil && time.Since(info.ModTime()) < refusalLasts
}

// DescribeModel says which model a review on this connection would ask, and why.
func DescribeModel(s *config.Config, connection *claudecode.Connection) string {
	own := "the agent's own model"
	if model := ownModel(s.AgentModel, connection); model != config.Inherit {
		own += " (" + model + ")"
	}
	switch {
	case s.Model == config.Inherit:
		return "the agent's own model, or outside a turn Claude Code's default"
	case !isDefaultModel(s):
		return s.Model + " (from " + s.Origin["model"] + ")"
	case isRecent(refusalFile(connection, s.Model)):
		return own + ", since the endpoint refused " + s.Model
	}
	return s.Model + ", or " + own + " if the endpoint refuses that"
}
