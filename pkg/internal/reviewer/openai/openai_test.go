package openai

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	api "github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/reviewer"
	"blind-review/pkg/internal/source"
	"blind-review/pkg/internal/testkit/repotest"
)

const (
	schema = `{"type":"object","required":["findings"],"properties":{"findings":{"type":"array"}}}`
	found  = `{"findings":["a </think> {b}"]}`
	key    = "made-up-key"
)

// fakeAPI keeps the bodies that it is sent. Reply is given each with its number, from 0.
type fakeAPI struct {
	*httptest.Server
	mu   sync.Mutex
	sent []gjson.Result
}

func serve(t *testing.T, reply func(n int, body gjson.Result) (status int, text string)) *fakeAPI {
	t.Helper()
	a := &fakeAPI{}
	a.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		data, _ := io.ReadAll(r.Body)
		a.mu.Lock()
		defer a.mu.Unlock()
		status, text := http.StatusUnauthorized, refusal("Incorrect API key: "+r.Header.Get("Authorization"))
		if r.Header.Get("Authorization") == "Bearer "+key {
			status, text = reply(len(a.sent), gjson.ParseBytes(data))
		}
		a.sent = append(a.sent, gjson.ParseBytes(data))
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, text)
	}))
	t.Cleanup(a.Close)
	return a
}

func (a *fakeAPI) ask(t *testing.T, r reviewer.Request) (reviewer.Answer, error) {
	t.Helper()
	t.Setenv(KeyVariable(), key)
	s := config.Default()
	s.Model, s.BaseURL = "small", a.URL+"/v1"
	server, err := Open(s)
	if err != nil {
		t.Fatal(err)
	}
	server.pause = time.Millisecond
	r.Schema = json.RawMessage(schema)
	return server.Ask(t.Context(), r)
}

func quoted(s string) string {
	data, _ := json.Marshal(s)
	return string(data)
}

func message(fields string) string {
	return `{"model":"small-1","choices":[{"message":{"role":"assistant",` + fields + `}}],` +
		`"usage":{"prompt_tokens":100,"completion_tokens":7,"prompt_tokens_details":{"cached_tokens":40}}}`
}

func says(text string) string    { return message(`"content":` + quoted(text)) }
func refusal(text string) string { return `{"error":{"message":` + quoted(text) + `}}` }

func calls(tool, arguments string) string {
	return message(fmt.Sprintf(`"tool_calls":[{"id":"t1","type":"function","function":{"name":%q,"arguments":%s}}]`, tool, quoted(arguments)))
}

func withTree(t *testing.T) reviewer.Request {
	t.Helper()
	w := repotest.Repo(t, "a.py", "x = 1\n")
	w.Adopt()
	open := access.NewPolicy(t.Context(), &change.Change{Root: w.Dir}, nil).Tree(t.Context())
	return reviewer.Request{Dir: ".", Tree: source.View(open, access.AsWritten)}
}

func TestAReviewFromTheCommandLine(t *testing.T) {
	w := repotest.Repo(t, "lib.py", "def rows():\n    return []\n", ".blind-review.json", `{"base_url":"http://127.0.0.1:1/v1"}`)
	w.Write("a.py", "first = rows()[0]\n")
	a := serve(t, func(_ int, body gjson.Result) (int, string) {
		switch {
		case !body.Exists():
			return 200, `{"data":[{"id":"org/small:7b"}]}`
		case strings.Contains(body.Get("messages.0.content").Str, `"verdicts"`):
			return 200, says(`{"verdicts":[{"id":"c1","verdict":"confirmed","same_as":"","reason":"It is empty."}]}`)
		case body.Get("tools").Exists() && body.Get("messages.#").Int() == 2:
			return 200, calls("search", `{"pattern":"def rows","context":1}`)
		case strings.Contains(body.Get("messages.3.content").Str, "lib.py-2-    return []"):
			return 200, says(repotest.Finding("a.py", 1, "rows()[0]", "The list is empty."))
		}
		return 200, says(`{"findings":[]}`)
	})
	w.Set("BLIND_REVIEW_REVIEWER=openai")
	w.Must(w.CLI("config", "set", "base_url", a.URL+"/v1/"))
	repotest.Contains(t, w.CLI("doctor").Stdout, "has no model", "config set model")
	w.Must(w.CLI("config", "set", "model", "org/small:7b"))
	w.Set(KeyVariable() + "=wrong-key")
	repotest.Contains(t, w.CLI("doctor").Stdout, "refused the key", "!wrong-key")
	w.Set(KeyVariable() + "=" + key)
	repotest.Contains(t, w.CLI("doctor").Stdout, "org/small:7b at "+a.URL+"/v1, with the key in OPENAI_API_KEY", "may not set base_url")
	repotest.Contains(t, w.CLI("review").Stdout, "a.py:1", "The list is empty.")
	w.Must(w.CLI("config", "set", "model", "other"))
	repotest.Contains(t, w.CLI("doctor").Stdout, "does not list the model other")
}

func TestImagesAreSentAndTokensCounted(t *testing.T) {
	a := serve(t, func(n int, _ gjson.Result) (int, string) {
		return 200, []string{calls("read", `{"path":"a.py"}`), says(found)}[n]
	})
	r := withTree(t)
	r.Prompt, r.Images = "Look.", []string{"aW1n"}
	answer, err := a.ask(t, r)
	if want := (reviewer.Cost{Calls: 1, InputTokens: 120, OutputTokens: 14, CacheReadTokens: 80}); err != nil || answer.Cost != want || answer.Models[0] != "small-1" {
		t.Errorf("got %+v, %v", answer, err)
	}
	repotest.Contains(t, a.sent[1].Raw, "data:image/png;base64,aW1n", "Look.", `"content":"1\tx = 1\n"`, `"tool_call_id":"t1"`, "!response_format")
}

func TestTheAnswerIsTakenOutOfWhatSurroundsIt(t *testing.T) {
	for text, want := range map[string]string{
		found:                         found,
		"```json\n" + found + "\n```": found,
		`<think>Perhaps {"findings":[]}</think>` + found:                          found,
		`no opening tag {"findings":[]}</think>` + "```\n" + found:                found,
		"In f() { x }, see:\n```json\n{\"findings\":[1]}\n```\nDone.":             `{"findings":[1]}`,
		"```json\n{\"findings\":[1]}\n```\nBoth f() {} and {\"a\":{x}} are fine.": `{"findings":[1]}`,
		"```json\n{\"findings\":[1]}\n```\nOnce fixed, it is {\"findings\":[]}.":  "",
		`[THINK]{"findings":[]}[/THINK] So: {"findings":[1]}`:                     `{"findings":[1]}`,
		`A draft: {"findings":[]}. In the end: {'findings':[1]}`:                  "",
		`A draft: {"findings":[]}. In the end: {"note":"x","findings":[1,]}`:      "",
		`<think>Perhaps {"findings":[]}`:                                          "",
		`A draft: {"findings":[]}. In the end: {"findings":["cut`:                 "",
	} {
		if got := string(finalObject(text, json.RawMessage(schema))); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestAServerWithoutStructuredOutputOrEffort(t *testing.T) {
	for name, complaint := range map[string]func(field string) string{
		"names the field": func(field string) string { return refusal(field + " is not supported") },
		"does not say":    func(string) string { return "bad request" },
	} {
		t.Run(name, func(t *testing.T) {
			a := serve(t, func(_ int, body gjson.Result) (int, string) {
				for _, field := range []string{"response_format", "reasoning_effort"} {
					if body.Get(field).Exists() {
						return 400, complaint(field)
					}
				}
				return 200, says(found)
			})
			answer, err := a.ask(t, reviewer.Request{Prompt: "Go."})
			if err != nil || string(answer.JSON) != found {
				t.Errorf("got %s, %v", answer.JSON, err)
			}
			repotest.Contains(t, a.sent[0].Raw, `"json_schema"`, `"reasoning_effort":"medium"`, "!tools")
			repotest.Contains(t, a.sent[len(a.sent)-1].Get("messages.0.content").Str, schema)
		})
	}
}

func TestAModelAnswersWithWhatItHas(t *testing.T) {
	for name, whileReading := range map[string]func(n int) (int, string){
		"when it would read for ever": func(int) (int, string) { return 200, calls("list", "") },
		"when it forgets the form":    func(int) (int, string) { return 200, says("It looks wrong.") },
		"when its context is full": func(n int) (int, string) {
			if n == 0 {
				return 200, calls("list", "")
			}
			return 400, refusal("This model's maximum context length is 4096 tokens")
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := serve(t, func(n int, body gjson.Result) (int, string) {
				if body.Get("tool_choice").Str == "none" {
					return 200, says(found)
				}
				return whileReading(n)
			})
			if answer, err := a.ask(t, withTree(t)); err != nil || string(answer.JSON) != found {
				t.Errorf("got %s, %v", answer.JSON, err)
			}
		})
	}
}

func TestFailuresNameTheirFix(t *testing.T) {
	for _, tc := range []struct {
		status     int
		body, want string
		requests   int
		standing   bool
	}{
		{403, refusal("no"), "set OPENAI_API_KEY", 1, true},
		{429, refusal("slow down, " + key), "rate limit was reached (slow down, [key])", 3, false},
		{429, `{"error":{"message":"pay","code":"insufficient_quota"}}`, "out of credit", 1, true},
		{400, `{"error":{"message":"no","code":"context_length_exceeded"}}`, "too long for the model", 1, false},
		{400, `{"error":"small does not support tools"}`, "cannot call tools", 1, true},
		{400, `[{"error":{"message":"API key not valid."}}]`, "refused the key", 1, true},
		{403, refusal("not in your country"), "not in your country", 1, true},
		{403, `{"error":{"message":"no access","code":"model_not_found"}}`, "has no model small", 1, true},
		{404, refusal("model 'an-image-model' not found"), "has no model", 1, true},
		{429, refusal("Request too large for small on tokens per min"), "too long for the model", 1, false},
		{400, refusal("The input token count (9) exceeds the maximum number of tokens allowed (8)."), "too long for the model", 1, false},
		{400, refusal("The prompt is longer than the maximum model length. For image inputs, see the manual."), "too long for the model", 1, false},
		{400, refusal("Unrecognized request argument supplied: tools"), "cannot call tools", 1, true},
		{200, says(`<tool_call>{"name":"read","arguments":{"path":"a.py"}}</tool_call>`), "cannot call tools", 2, true},
		{200, `{"error":{"message":"slow down","code":429}}`, "rate limit was reached (slow down)", 3, false},
		{200, `{"choices":"none"}`, "not in the form of OpenAI's API", 1, false},
		{200, message(`"refusal":"No."`), "declined to answer", 1, false},
		{404, "page not found", "has no model small", 1, true},
		{503, "", "overloaded or down", 3, false},
		{307, "", "redirects", 1, false},
		{200, "<html>", "no API answered", 1, false},
		{200, "{}", "gave no message", 1, false},
		{200, `{"choices":[{"finish_reason":"length","message":{"content":"{\"findings\":[]}"}}]}`, "ran out of room", 1, false},
		{200, says("Fine."), "not in the form", 2, false},
	} {
		a := serve(t, func(int, gjson.Result) (int, string) { return tc.status, tc.body })
		_, err := a.ask(t, withTree(t))
		if !strings.Contains(fmt.Sprint(err), tc.want) || len(a.sent) != tc.requests || errors.Is(err, reviewer.ErrStanding) != tc.standing {
			t.Errorf("%d %s: %v, after %d requests", tc.status, tc.body, err, len(a.sent))
		}
	}
}

func TestTheHostedAPIIsNotAskedWithoutAKey(t *testing.T) {
	t.Setenv(KeyVariable(), "")
	s := config.Default()
	s.Model = "small"
	_, err := Open(s)
	repotest.Contains(t, fmt.Sprint(err), "has no key")
}

func TestALongRetryAfterIsNotWaitedFor(t *testing.T) {
	var requests atomic.Int32
	a := &fakeAPI{Server: httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusTooManyRequests)
	}))}
	defer a.Close()
	_, err := a.ask(t, reviewer.Request{})
	if !strings.Contains(fmt.Sprint(err), "rate limit") || requests.Load() != 1 {
		t.Errorf("got %v, after %d requests", err, requests.Load())
	}
}

func TestAShortKeyDoesNotHideTheCause(t *testing.T) {
	s := &Server{key: "x"}
	if f := s.failure(&api.APIError{HTTPStatusCode: 400, Message: "over the context length"}); f.cause() != tooLong {
		t.Errorf("got %v", s.explain(f))
	}
}
