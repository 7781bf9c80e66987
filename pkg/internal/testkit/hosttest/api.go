package hosttest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
)

type object = map[string]any

// An API is a Messages API on loopback that answers from a script.
type API struct {
	URL string

	script Script
	server *httptest.Server

	mu       sync.Mutex
	requests []*Request
	waiting  int
}

// Serve starts an API. Close it when done.
func Serve(script Script) *API {
	api := &API{script: script}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/messages", api.messages)
	api.server = httptest.NewServer(mux)
	api.URL = api.server.URL
	return api
}

// Close stops the server and drops the requests that are still waiting.
func (a *API) Close() {
	a.server.CloseClientConnections()
	a.server.Close()
}

// Requests returns what the given roles have sent so far, oldest first.
func (a *API) Requests(roles ...Role) []*Request {
	a.mu.Lock()
	all := slices.Clone(a.requests)
	a.mu.Unlock()
	return slices.DeleteFunc(all, func(r *Request) bool { return !slices.Contains(roles, r.Role()) })
}

// Waiting counts the clients that are still connected, waiting for a held reply.
func (a *API) Waiting() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.waiting
}

func (a *API) messages(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client has gone
	}
	request := &Request{Header: r.Header, Body: string(body)}
	a.mu.Lock()
	a.requests = append(a.requests, request)
	serial := len(a.requests)
	a.mu.Unlock()

	reply := a.script.reply(request)
	if reply.After != nil && !a.hold(reply.After, r.Context().Done()) {
		return
	}
	if reply.Status != 0 {
		refuse(w, reply)
		return
	}
	stream(w, serial, request.Get("model").Str, reply)
}

// hold waits for release, and reports whether the client stayed that long.
func (a *API) hold(release, gone <-chan struct{}) bool {
	count := func(n int) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.waiting += n
	}
	count(1)
	defer count(-1)
	select {
	case <-release:
		return true
	case <-gone:
		return false
	}
}

func refuse(w http.ResponseWriter, reply Reply) {
	kind := "api_error"
	switch reply.Status {
	case http.StatusUnauthorized:
		kind = "authentication_error"
	case http.StatusTooManyRequests:
		kind = "rate_limit_error"
	}
	w.Header().Set("Content-Type", "application/json")
	for name, value := range reply.Header {
		w.Header().Set(name, value)
	}
	w.WriteHeader(reply.Status)
	fmt.Fprint(w, marshal(object{"type": "error", "error": object{"type": kind, "message": cmp.Or(reply.Text, http.StatusText(reply.Status))}}))
}

// stream sends a reply as server-sent events. The CLI needs every one of them:
// without a start event it retries, and without a stop event it drops the block.
func stream(w http.ResponseWriter, serial int, model string, reply Reply) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(kind string, event object) {
		event["type"] = kind
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, marshal(event))
	}
	index := 0
	block := func(start, delta object) {
		send("content_block_start", object{"index": index, "content_block": start})
		send("content_block_delta", object{"index": index, "delta": delta})
		send("content_block_stop", object{"index": index})
		index++
	}

	send("message_start", object{"message": object{
		"id": fmt.Sprintf("msg_%d", serial), "type": "message", "role": "assistant", "model": model,
		"content": []any{}, "usage": object{"input_tokens": 1000, "output_tokens": 0},
	}})
	if reply.Text != "" {
		block(object{"type": "text", "text": ""}, object{"type": "text_delta", "text": reply.Text})
	}
	reason := "end_turn"
	for _, call := range reply.Calls {
		reason = "tool_use"
		id := fmt.Sprintf("toolu_%d_%d", serial, index)
		block(object{"type": "tool_use", "id": id, "name": call.Tool, "input": object{}},
			object{"type": "input_json_delta", "partial_json": marshal(call.Input)})
	}
	send("message_delta", object{"delta": object{"stop_reason": reason}, "usage": object{"output_tokens": 100}})
	send("message_stop", object{})
}

// marshal panics on a value that JSON cannot hold, which is a mistake in a script.
func marshal(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}
