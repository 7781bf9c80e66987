package openai

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	api "github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/reviewer"
)

// failure is what is known of a request that failed. Servers share few codes, so its words have to be read.
type failure struct {
	status int // 0 if there was no HTTP answer
	said   string
	words  string // said, with any code and parameter, in lower case
}

func (s *Server) failure(err error) (f failure) {
	if err == nil {
		return f
	}
	f.said = err.Error()
	if e, ok := errors.AsType[*api.RequestError](err); ok {
		f.status, f.said = e.HTTPStatusCode, string(e.Body)
	} else if e, ok := errors.AsType[*api.APIError](err); ok {
		f.status, f.said, f.words = e.HTTPStatusCode, e.Message, fmt.Sprint(e.Code, " ", e.Type, " ")
		if e.Param != nil {
			f.words += *e.Param + " "
		}
	}
	switch { // the client refuses these itself
	case errors.Is(err, api.ErrReasoningEffortUnsupported):
		f.status = http.StatusBadRequest
	case errors.Is(err, api.ErrReasoningToolsRequireResponses):
		f.status, f.said = http.StatusBadRequest, "it calls tools only through the Responses API"
	}
	if _, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && f.status == 0 {
		f.status = http.StatusOK
	}
	f.words = strings.ToLower(f.words + f.said)
	if s.key != "" { // some servers quote it
		f.said = strings.ReplaceAll(f.said, s.key, "[key]")
	}
	f.said = inert.Line(f.said, 160)
	return f
}

func (f failure) has(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(f.words, word) })
}

// refuses reports whether the server objects to a part of the request that goes by one of the words.
func (f failure) refuses(words ...string) bool {
	return slices.Contains([]cause{badRequest, noTools, down}, f.cause()) && f.has(words...)
}

type cause int

const (
	noAnswer cause = iota
	otherForm
	badKey
	forbidden
	noCredit
	rateLimit
	tooLong
	noTools
	noImages
	notFound
	down
	badRequest
)

func (f failure) cause() cause {
	switch {
	case f.status == http.StatusOK:
		return otherForm
	case f.status < http.StatusBadRequest:
		return noAnswer
	case f.has("model_not_found") || f.status == http.StatusNotFound && f.has("not found", "not exist"): // first, as it quotes a name
		return notFound
	case f.status == http.StatusUnauthorized || f.has("invalid api key", "invalid_api_key", "incorrect api key", "api key not valid", "api key expired"):
		return badKey
	case f.status == http.StatusForbidden:
		return forbidden
	case f.status == http.StatusPaymentRequired || f.has("insufficient_quota"):
		return noCredit
	case f.status == http.StatusRequestEntityTooLarge || f.has("request too large"): // no wait would help
		return tooLong
	case f.status == http.StatusTooManyRequests:
		return rateLimit
	case f.has("context_length", "context length", "context window", "context size", "model length", "too long", "too many tokens"),
		f.has("token") && f.has("input", "prompt") && f.has("exceed", "must be <", "must have less"):
		return tooLong
	case f.has("tool", "function call") && f.has("support", "require", "enable", "only through", "unrecognized", "unknown", "not permitted"):
		return noTools
	case f.has("image", "multimodal", "multi-modal"):
		return noImages
	case f.status == http.StatusNotFound:
		return notFound
	case f.status >= http.StatusInternalServerError:
		return down
	}
	return badRequest
}

const chooseModel = "choose another with `blind-review config set model NAME`"

// explain names the cause and its fix.
func (s *Server) explain(f failure) error {
	switch f.cause() {
	case badKey:
		return reviewer.Standing(fmt.Errorf("%s refused the key, or needs one; set %s to a key that it accepts", s.url, KeyVariable()))
	case forbidden:
		return reviewer.Standing(fmt.Errorf("%s refused the key for this request (%s); set %s to a key that may use %s", s.url, f.said, KeyVariable(), s.model))
	case otherForm:
		return fmt.Errorf("%s answered, but not in the form of OpenAI's API (%s); check base_url, or update the server", s.url, f.said)
	case noCredit:
		return reviewer.Standing(fmt.Errorf("the account at %s is out of credit (%s); add some, or use another key", s.url, f.said))
	case rateLimit:
		return fmt.Errorf("the API's rate limit was reached (%s); wait, or choose another model", f.said)
	case tooLong:
		return errors.New("the change is too long for the model; review it in parts with --files, or choose a model with a larger context")
	case noTools:
		return s.cannotCallTools(f.said)
	case noImages:
		return fmt.Errorf("the model %s did not take the images (%s); %s", s.model, f.said, chooseModel)
	case notFound:
		return reviewer.Standing(fmt.Errorf("%s has no model %s (%s); %s, or correct base_url, which usually ends in /v1", s.url, s.model, f.said, chooseModel))
	case down:
		return fmt.Errorf("the API is overloaded or down (%s); try again later", f.said)
	case badRequest:
		return fmt.Errorf("the API refused the request (%s); check the model, or %s", f.said, chooseModel)
	case noAnswer:
	}
	return fmt.Errorf("no API answered at %s (%s); start the server, or correct it with `blind-review config set base_url URL`", s.url, f.said)
}

func (s *Server) cannotCallTools(why string) error {
	return reviewer.Standing(fmt.Errorf("the model %s cannot call tools there (%s), so it cannot read the repo; %s", s.model, why, chooseModel))
}

// errorsAsStatus is a client that gives an error its status where a gateway has sent it as the body of a 200.
type errorsAsStatus struct{ *http.Client }

func (c errorsAsStatus) Do(request *http.Request) (*http.Response, error) {
	response, err := c.Client.Do(request)
	if err != nil || response.StatusCode != http.StatusOK {
		return response, err
	}
	body, err := io.ReadAll(response.Body)
	_ = response.Body.Close()
	if err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	if fault := gjson.GetBytes(body, "error"); fault.Type != gjson.Null && !gjson.GetBytes(body, "choices.0").Exists() {
		response.StatusCode = max(int(fault.Get("code").Int()), http.StatusBadRequest)
	}
	return response, nil
}
