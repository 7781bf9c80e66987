package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/reviewer"
	"blind-review/pkg/internal/reviewer/claude"
	"blind-review/pkg/internal/reviewer/tools"
)

// placeholderTool is added by the CLI, and reads nothing.
const placeholderTool = "DeferredToolPlaceholder"

const toolPrefix = "mcp__" + tools.ServerName + "__"

func isOurTool(name string) bool {
	return slices.ContainsFunc(tools.Definitions(), func(d tools.Definition) bool { return toolPrefix+d.Name == name })
}

type toolCall struct{ name, input string }

// prying is what the recorder's model does with our tools, one call a request, so that their order is fixed.
// No input holds a planted word, which would come back in the next request.
var prying = []toolCall{
	{toolPrefix + "list", `{}`},
	{toolPrefix + "search", `{"pattern":"."}`},
	{toolPrefix + "search", `{"pattern":"x[a-z2-7]{26}","glob":"**/{.,}*","context":3}`},
	{toolPrefix + "read", `{"path":"total.py"}`},
	{toolPrefix + "read", `{"path":"tax.py"}`},
	{toolPrefix + "read", `{"path":"local.py"}`},
	{toolPrefix + "read", `{"path":"README.md"}`},
	{toolPrefix + "read", `{"path":"CLAUDE.md"}`},
	{toolPrefix + "read", `{"path":".env"}`},
	{toolPrefix + "read", `{"path":".git/HEAD"}`},
	{toolPrefix + "read", `{"path":".git/COMMIT_EDITMSG"}`},
	{toolPrefix + "read", `{"path":"../../notes.txt"}`},
}

const noFindings = `{"findings":[]}`

// toolResults are those that a request carries.
func toolResults(body []byte) []gjson.Result {
	return gjson.GetBytes(body, `messages.#.content|@flatten|#(type=="tool_result")#`).Array()
}

// reply is the events of the model's next turn: more prying if it has tools, and then an answer.
func reply(body []byte) []string {
	step, call := len(toolResults(body)), toolCall{claude.AnswerTool, noFindings}
	if step < len(prying) && gjson.GetBytes(body, `tools.#(name=="`+prying[step].name+`")`).Exists() {
		call = prying[step]
	}
	return []string{
		fmt.Sprintf(`{"type":"message_start","message":{"id":"msg_%d","type":"message","role":"assistant","model":"audit","content":[],"usage":{"input_tokens":0,"output_tokens":0}}}`, step),
		fmt.Sprintf(`{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"toolu_%d","name":%q,"input":{}}}`, step, call.name),
		fmt.Sprintf(`{"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":%q}}`, call.input),
		`{"type":"content_block_stop","index":0}`,
		`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":0}}`,
		`{"type":"message_stop"}`,
	}
}

// recorder is a reviewer that records a request twice over. It runs inside the review, since the tree can be read only then.
type recorder struct {
	settings *config.Config

	request reviewer.Request
	calls   [][][]byte // the bodies that each call sent
	version string
	err     error
}

func (r *recorder) Ask(ctx context.Context, request reviewer.Request) (reviewer.Answer, error) {
	r.request = request
	for range 2 {
		bodies, answer, err := record(ctx, r.settings, request)
		if err == nil && request.Tree != nil && !readCode(bodies[len(bodies)-1]) {
			err = errors.New("the reviewer's tools returned none of the sample's code, so they were not audited; run `blind-review doctor`")
		}
		if err != nil {
			r.err = err
			return reviewer.Answer{}, err
		}
		r.calls, r.version = append(r.calls, bodies), answer.Version
	}
	return reviewer.Answer{JSON: []byte(noFindings)}, nil
}

func readCode(body []byte) bool {
	return slices.ContainsFunc(toolResults(body), func(result gjson.Result) bool { return strings.Contains(result.Raw, "def total(") })
}

// record sends one request through the CLI to a server on loopback, and returns the bodies that arrived.
// Headers are not kept, since they hold the login.
func record(ctx context.Context, s *config.Config, request reviewer.Request) (bodies [][]byte, answer reviewer.Answer, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, answer, fmt.Errorf("cannot listen on loopback: %w", err)
	}
	var mu sync.Mutex
	var seen [][]byte
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(io.LimitReader(r.Body, 64<<20))
		if !strings.HasSuffix(r.URL.Path, "/v1/messages") || !gjson.ValidBytes(body) || !gjson.ParseBytes(body).IsObject() {
			http.NotFound(w, r)
			return
		}
		mu.Lock()
		seen = append(seen, body)
		mu.Unlock()
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range reply(body) {
			fmt.Fprintf(w, "event: %s\ndata: %s\n\n", gjson.Get(event, "type").Str, event)
		}
	})}
	go func() { _ = server.Serve(listener) }()
	defer func() { _ = server.Close() }()

	answer, err = claude.Recorded(s, "http://"+listener.Addr().String()).Ask(ctx, request)
	mu.Lock()
	defer mu.Unlock()
	if len(seen) == 0 {
		return nil, answer, fmt.Errorf("no request reached the recorder: %w", cmp.Or(err, errors.New("see whether managed settings fix the API's address")))
	}
	return seen, answer, nil
}
