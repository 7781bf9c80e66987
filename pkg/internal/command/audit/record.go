package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/reviewer"
	"blind-review/pkg/internal/reviewer/claude"
)

// The tools that the CLI adds by itself. Neither reads anything.
const (
	answerTool      = "StructuredOutput" // how a model answers in a schema
	placeholderTool = "DeferredToolPlaceholder"
)

// noFindings is a streamed reply that calls answerTool with an empty list.
var noFindings = []string{
	`{"type":"message_start","message":{"id":"msg_audit","type":"message","role":"assistant","model":"audit","content":[],"usage":{"input_tokens":0,"output_tokens":0}}}`,
	`{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"toolu_audit","name":"` + answerTool + `","input":{}}}`,
	`{"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":"{\"findings\":[]}"}}`,
	`{"type":"content_block_stop","index":0}`,
	`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":0}}`,
	`{"type":"message_stop"}`,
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
		for _, event := range noFindings {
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
