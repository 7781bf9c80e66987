package codex_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/testkit/repotest"
)

// codexAPI is a scripted Responses API. It is also the CLI's proxy, and fails the test when asked for anything else.
type codexAPI struct {
	t     *testing.T
	url   string
	reply func(w http.ResponseWriter, body string)
	// account, if set, answers what a ChatGPT login asks of its own service.
	account http.HandlerFunc

	mu           sync.Mutex
	bodies, keys []string
}

// codexWorld is a repository whose reviewer is the pinned Codex CLI, logged in to a scripted API.
func codexWorld(t *testing.T, files ...string) (*repotest.World, *codexAPI) {
	t.Helper()
	cli := repotest.Tool(t, "codex")
	node, err := exec.LookPath("node")
	if err != nil {
		t.Fatal(err)
	}
	api := &codexAPI{t: t, reply: func(w http.ResponseWriter, _ string) { say(w, `{"findings":[]}`) }}
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	api.url = server.URL

	w := repotest.Repo(t, files...)
	w.Sh("mkdir ../bin")
	for name, path := range map[string]string{"codex": cli, "node": node} {
		if err := os.Symlink(path, w.Path("../bin/"+name)); err != nil {
			t.Fatal(err)
		}
	}
	w.Set("BLIND_REVIEW_REVIEWER=codex", "CODEX_HOME="+w.Path("../codex"), "HTTPS_PROXY="+api.url, "HTTP_PROXY="+api.url)
	w.Write("../codex/auth.json", `{"auth_mode":"apikey","OPENAI_API_KEY":"dummy"}`)
	api.configure(w, "")
	return w, api
}

// configure writes the user's config.toml.
func (a *codexAPI) configure(w *repotest.World, more string) {
	w.Write("../codex/config.toml", fmt.Sprintf("openai_base_url = %q\nchatgpt_base_url = %q\n%s", a.url+"/v1", a.url+"/account", more))
}

// withoutRetries makes the API a provider of the user's own, since the built-in one retries for half a minute.
func (a *codexAPI) withoutRetries(w *repotest.World, more string) {
	a.configure(w, fmt.Sprintf("%s\nmodel_provider = 'mine'\n[model_providers.mine]\nname = 'mine'\nbase_url = %q\n"+
		"requires_openai_auth = true\nrequest_max_retries = 0\nstream_max_retries = 0\n", more, a.url+"/v1"))
}

func (a *codexAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case a.account != nil && (strings.HasPrefix(r.RequestURI, "/account/") || strings.HasPrefix(r.RequestURI, "/v1/models")):
		a.account(w, r)
	case r.RequestURI != "/v1/responses":
		a.t.Errorf("Codex asked for %s %s", r.Method, r.RequestURI)
		w.WriteHeader(http.StatusNotFound)
	case r.Method == http.MethodGet: // a WebSocket
		w.WriteHeader(http.StatusUpgradeRequired)
	default:
		body, _ := io.ReadAll(r.Body)
		compressed := r.Header.Get("Content-Encoding") != "" // as under a ChatGPT login
		if fault := looseSchema(gjson.GetBytes(body, "text.format.schema")); !compressed && (fault != "" || !gjson.GetBytes(body, "text.format.strict").Bool()) {
			a.t.Errorf("the schema is not strict: %s", fault)
		}
		a.mu.Lock()
		a.bodies, a.keys = append(a.bodies, string(body)), append(a.keys, r.Header.Get("Authorization"))
		a.mu.Unlock()
		a.reply(w, string(body))
	}
}

// looseSchema finds an object that the real API would refuse: one with optional or unnamed properties.
func looseSchema(schema gjson.Result) (fault string) {
	if strings.Contains(schema.Get("type").Raw, `"object"`) &&
		(schema.Get("additionalProperties").Raw != "false" || len(schema.Get("required").Array()) != len(schema.Get("properties").Map())) {
		return schema.Raw
	}
	for _, inner := range append(schema.Get("properties.@values").Array(), schema.Get("items").Array()...) {
		fault += looseSchema(inner)
	}
	return fault
}

// sent returns the requests that hold part, in order.
func (a *codexAPI) sent(part string) []string {
	a.t.Helper()
	a.mu.Lock()
	defer a.mu.Unlock()
	bodies := slices.DeleteFunc(slices.Clone(a.bodies), func(body string) bool { return !strings.Contains(body, part) })
	if len(bodies) == 0 {
		a.t.Fatalf("none of %d requests holds %q", len(a.bodies), part)
	}
	return bodies
}

func say(w http.ResponseWriter, text string) {
	respond(w, map[string]any{"type": "message", "role": "assistant", "content": []any{map[string]string{"type": "output_text", "text": text}}})
}

// script has the model run JavaScript, which is how Codex's models call tools.
func script(w http.ResponseWriter, source string) {
	respond(w, map[string]any{"type": "custom_tool_call", "call_id": "c1", "name": "exec", "input": source})
}

// scriptOutput is what the script printed, if the request comes after one.
func scriptOutput(body string) (lines []string) {
	for _, text := range gjson.Get(body, `input.#(type=="custom_tool_call_output").output.#.text`).Array() {
		lines = append(lines, text.Str)
	}
	return lines
}

func respond(w http.ResponseWriter, item map[string]any) {
	data, _ := json.Marshal(item)
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: %s\n\ndata: %s\n\ndata: %s\n\n", `{"type":"response.created","response":{"id":"r"}}`,
		`{"type":"response.output_item.done","item":`+string(data)+`}`,
		`{"type":"response.completed","response":{"id":"r","usage":{"input_tokens":100,"input_tokens_details":{"cached_tokens":40},"output_tokens":10,"total_tokens":110}}}`)
}
