// Package openai asks any server that has OpenAI's chat completions and tool calls.
package openai

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	api "github.com/sashabaranov/go-openai"

	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/host/copilot"
	"blind-review/pkg/internal/reviewer"
)

// KeyVariable names the variable that holds the API key. A local server may need none.
func KeyVariable() string {
	const own = "BLIND_REVIEW_OPENAI_KEY"
	if os.Getenv(own) != "" || copilot.RanHook() { // Copilot CLI keeps OPENAI_API_KEY from hooks
		return own
	}
	return "OPENAI_API_KEY"
}

const (
	retries       = 2  // how often a request is sent again while the server is busy
	maxRetryAfter = 20 // the longest wait, in seconds, that a server may ask for
)

// Server is the reviewer.
type Server struct {
	client             *api.Client
	url, model, effort string
	key                string
	pause              time.Duration // before the first retry

	// What the server has refused is left out of later requests.
	noEffort, noSchema atomic.Bool
}

// New returns the reviewer.
func New(s *config.Config, _ string) (reviewer.Reviewer, error) {
	server, err := Open(s)
	if err != nil {
		return nil, err
	}
	return server, nil
}

// Open returns the server that the settings name. It sends nothing.
func Open(s *config.Config) (*Server, error) {
	key, defaults := strings.TrimSpace(os.Getenv(KeyVariable())), config.Default()
	switch {
	case s.Model == config.Inherit || s.Model == defaults.Model && s.Origin["model"] == "":
		return nil, reviewer.Standing(errors.New("the openai reviewer has no model; name one of the server's with `blind-review config set model NAME`"))
	case key == "" && s.BaseURL == defaults.BaseURL:
		return nil, reviewer.Standing(errors.New("the openai reviewer has no key; set " + KeyVariable() + ", or name another server with `blind-review config set base_url URL`"))
	}
	settings := api.DefaultConfig(key)
	settings.BaseURL = s.BaseURL
	// A redirect would send the code to a server that the user did not name.
	refuse := func(*http.Request, []*http.Request) error { return errors.New("it redirects, which is never followed") }
	settings.HTTPClient = errorsAsStatus{&http.Client{CheckRedirect: refuse}}
	server := &Server{client: api.NewClientWithConfig(settings), url: s.BaseURL, model: s.Model, effort: s.Effort, key: key, pause: time.Second}
	server.noEffort.Store(s.Effort == config.Inherit)
	return server, nil
}

// ErrUnconfirmed marks a server that answers, but does not list the model. Some serve more than they list.
var ErrUnconfirmed = errors.New("the server does not list the model")

// Check tries the address and the key, and looks for the model. It calls no model.
func (s *Server) Check(ctx context.Context) error {
	list, err := s.client.ListModels(ctx)
	switch f := s.failure(err); {
	case f.status == http.StatusNotFound || f.status == http.StatusMethodNotAllowed:
		return fmt.Errorf("%w, as %s/models is not there; if reviews fail, check base_url, which usually ends in /v1", ErrUnconfirmed, s.url)
	case err != nil:
		return s.explain(f)
	case !slices.ContainsFunc(list.Models, func(m api.Model) bool { return m.ID == s.model }):
		return fmt.Errorf("%w %s; if reviews fail, choose another with `blind-review config set model NAME`", ErrUnconfirmed, s.model)
	}
	return nil
}

// complete sends one request. It waits for a busy server, and does without an effort or a schema that the server refuses.
func (s *Server) complete(ctx context.Context, request api.ChatCompletionRequest) (api.ChatCompletionResponse, error) {
	request.Model = s.model
	if !s.noEffort.Load() {
		request.ReasoningEffort = s.effort
	}
	if s.noSchema.Load() {
		request.ResponseFormat = nil
	}
	for waits := 0; ; {
		response, err := s.client.CreateChatCompletion(ctx, request)
		f := s.failure(err)
		switch {
		case err == nil || ctx.Err() != nil:
			return response, err
		case request.ReasoningEffort != "" && f.refuses("effort", "reasoning", "thinking"):
			request.ReasoningEffort = ""
			s.noEffort.Store(true)
		case request.ResponseFormat != nil && f.refuses("format", "schema", "structured", "grammar", "guided"):
			request.ResponseFormat = nil
			s.noSchema.Store(true)
		case f.cause() == badRequest && (request.ReasoningEffort != "" || request.ResponseFormat != nil): // it does not say which part
			request.ReasoningEffort, request.ResponseFormat = "", nil
		case (f.cause() == rateLimit || f.cause() == down) && waits < retries:
			asked, _ := strconv.Atoi(response.Header().Get("Retry-After"))
			if asked > maxRetryAfter {
				return response, err
			}
			select {
			case <-time.After(max(s.pause<<waits, time.Duration(asked)*time.Second)):
			case <-ctx.Done():
			}
			waits++
		default:
			return response, err
		}
	}
}
