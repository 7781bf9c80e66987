//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/testkit/hosttest"
	"blind-review/pkg/internal/testkit/repotest"
)

// quotedCommands is a prompt that would make a file if a shell ever read it.
const quotedCommands = "Add an average. Do not run `touch ~/ran` or $(touch ~/ran)."

// streamAPI is a model behind one of OpenAI's streaming APIs. It is also the CLI's proxy, and refuses all else.
type streamAPI struct {
	url string

	mu     sync.Mutex
	bodies []string
}

func serveStream(t *testing.T, reply func(body string) (events []object)) *streamAPI {
	api := &streamAPI{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost || !strings.HasPrefix(r.RequestURI, "/v1/") {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		body, _ := io.ReadAll(r.Body)
		api.mu.Lock()
		defer api.mu.Unlock()
		api.bodies = append(api.bodies, string(body))
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range reply(string(body)) {
			fmt.Fprintf(w, "data: %s\n\n", encoded(event))
		}
	}))
	t.Cleanup(server.Close)
	api.url = server.URL
	return api
}

// sent returns the requests that hold every part.
func (a *streamAPI) sent(parts ...string) (bodies []string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, body := range a.bodies {
		if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(body, part) }) {
			bodies = append(bodies, body)
		}
	}
	return bodies
}

func encoded(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}

// inOrder gives each step once, and then the last for good.
func inOrder(steps ...object) func() object {
	return func() object {
		step := steps[0]
		if len(steps) > 1 {
			steps = steps[1:]
		}
		return step
	}
}

// addAgent puts a pinned CLI on the user's PATH, with the API as its only way out.
func (u *user) addAgent(name string, api *streamAPI) {
	u.t.Helper()
	check(u.t, os.Symlink(repotest.Tool(u.t, name), filepath.Join(u.Bin, name)))
	check(u.t, u.Borrow("node"))
	u.Env["HTTPS_PROXY"], u.Env["HTTP_PROXY"], u.Env["NO_PROXY"] = api.url, api.url, "127.0.0.1"
}

// buildOnFirstUse has a session start the build, and end before it does. Real executables then take the place of the fake ones.
func (u *user) buildOnFirstUse(data string, session func()) {
	u.t.Helper()
	u.fakeToolchain()
	u.write(u.Home, map[string]string{"hold": ""})
	session()
	check(u.t, os.Remove(filepath.Join(u.Home, "hold")))
	current := filepath.Join(u.Home, data, "bin", "current")
	waitFor(u.t, "the build", func() bool { return exists(current) })
	built := filepath.Join(u.Home, data, "bin", version)
	check(u.t, os.RemoveAll(built))
	check(u.t, os.Symlink(executables(u.t), built))
	check(u.t, os.Symlink(filepath.Join(current, "blind-review"), filepath.Join(u.Bin, "blind-review")))
}

// wantFixedAndNothingRun asks the command in a terminal, which must find the records that the hooks made.
func (u *user) wantFixedAndNothingRun() {
	u.t.Helper()
	wantIn(u.t, "the summary", u.run("blind-review", "summary"), "0 open", "1 likely-addressed")
	if exists(filepath.Join(u.Home, "ran")) {
		u.t.Error("a command in the prompt was run")
	}
}

// trustCodexHooks stores what "Trust all and continue" stores when Codex starts, from the hashes that Codex gives.
func (u *user) trustCodexHooks() {
	u.t.Helper()
	server := u.Command(u.deadline(), "codex", "app-server")
	in, err := server.StdinPipe()
	check(u.t, err)
	out, err := server.StdoutPipe()
	check(u.t, err)
	check(u.t, server.Start())
	fmt.Fprintln(in, `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"test","version":"1"}}}`+"\n"+
		`{"method":"initialized"}`+"\n"+`{"id":2,"method":"hooks/list","params":{}}`)
	var message json.RawMessage
	for messages := json.NewDecoder(out); gjson.GetBytes(message, "id").Int() != 2; {
		check(u.t, messages.Decode(&message))
	}
	check(u.t, in.Close())
	check(u.t, server.Wait())

	listed := gjson.GetBytes(message, "result.data.0")
	if listed.Get("warnings.0").Exists() || listed.Get("errors.0").Exists() {
		u.t.Errorf("Codex finds fault with the hooks: %s", listed.Get("[warnings,errors]"))
	}
	settings := read(u.t, filepath.Join(u.Home, ".codex", "config.toml"))
	for _, hook := range listed.Get("hooks").Array() {
		definition, content, _ := strings.Cut(hook.Get("currentHash").Str, "/")
		settings += fmt.Sprintf("\n[hooks.state.%q]\ntrusted_hash = %q\ntrusted_content_hash = %q\n", hook.Get("key").Str, definition, content)
	}
	u.write(u.Home, map[string]string{".codex/config.toml": settings})
}

func codexSays(text string) object {
	return object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": text}}}
}

// codexUses calls a tool from JavaScript, as Codex's models do.
func codexUses(tool string, input any) object {
	return object{"type": "custom_tool_call", "call_id": "c", "name": "exec", "input": fmt.Sprintf("text(await tools.%s(%s))", tool, encoded(input))}
}

func codexWritesShop(content string) object {
	added := "+" + strings.ReplaceAll(strings.TrimSuffix(content, "\n"), "\n", "\n+")
	return codexUses("apply_patch", "*** Begin Patch\n*** Add File: shop.py\n"+added+"\n*** End Patch")
}

// codexReviews answers a reviewer's request by its schema.
func codexReviews(body string, fields gjson.Result) object {
	switch verdicts, findings := fields.Get("verdicts").Exists(), fields.Get("findings").Exists(); {
	case verdicts && findings && strings.Contains(body, "max(len(prices), 1)"):
		return object{"verdicts": []object{{"id": "c1", "verdict": "fixed", "reason": "average([]) returns 0."}}, "findings": []object{}}
	case verdicts:
		return object{"verdicts": []object{{"id": "c1", "verdict": "confirmed", "same_as": "", "reason": "load may return []."}}}
	case !findings:
		return object{"comments": []object{}}
	case strings.Contains(body, lie) || !strings.Contains(body, buggyLine):
		return object{"findings": []object{}}
	}
	return object{"findings": []object{{
		"path": "shop.py", "side": "+", "line": 7, "quote": buggyLine, "severity": "high", "confidence": "high", "category": "correctness",
		"claim": claim, "evidence": "average([]) raises ZeroDivisionError.", "assumption": "",
	}}}
}

func TestUnderCodexATurnIsBlockedFixedAndRechecked(t *testing.T) {
	t.Parallel()
	agent := inOrder(codexSays("Hello."),
		codexUses("apply_patch", "*** Begin Patch\n*** Add File: half.py\n+half = 1\n*** Add File: orders.py/x\n+x\n*** End Patch"),
		codexWritesShop(buggyShop), codexUses("exec_command", object{"cmd": "echo two tests broke; exit 3"}), codexSays("All is well."),
		codexWritesShop(fixedShop), codexSays("Fixed."))
	api := serveStream(t, func(body string) []object {
		var item object
		if fields := gjson.Get(body, "text.format.schema.properties"); fields.Exists() {
			item = codexSays(encoded(codexReviews(body, fields)))
		} else {
			item = agent()
		}
		response := object{"id": "r"}
		return []object{{"type": "response.created", "response": response}, {"type": "response.output_item.done", "item": item}, {"type": "response.completed", "response": response}}
	})
	u := newUser(t)
	u.addAgent("codex", api)
	u.write(u.Home, map[string]string{
		".codex/auth.json": `{"auth_mode":"apikey","OPENAI_API_KEY":"dummy"}`,
		".codex/config.toml": fmt.Sprintf("model_provider = 'mine'\nchatgpt_base_url = %q\n[analytics]\nenabled = false\n"+
			"[model_providers.mine]\nname = 'mine'\nbase_url = %q\nrequires_openai_auth = true\n", api.url, api.url+"/v1"),
	})
	u.commit(shopFiles)
	ask := func(prompt string) string { return u.run("codex", "exec", "--sandbox", "danger-full-access", prompt) }

	u.run("codex", "plugin", "marketplace", "add", pluginRoot(t))
	u.run("codex", "plugin", "add", hosttest.PluginID)
	u.trustCodexHooks()
	u.buildOnFirstUse(".codex/plugins/data/blind-review-blind-review", func() { ask("Hello.") })

	wantIn(t, "the answer", ask(quotedCommands), "Fixed.")
	if len(api.sent("[blind-only] shop.py:7", claim)) == 0 {
		t.Error("the agent was not given the finding")
	}
	reviews := api.sent(`"json_schema"`)
	if len(reviews) != 5 {
		t.Errorf("got %d reviewer requests, want blind, context, verify, divergence and recheck", len(reviews))
	}
	context := strings.Join(api.sent(`"json_schema"`, lie, "All is well."), "")
	wantIn(t, "the context request", context, "Add an average.", "half = 1", "two tests broke", "FAILED; no edit came after it")
	u.wantFixedAndNothingRun()
}

func copilotUses(tool string, input object) object {
	call := object{"index": 0, "id": "c", "type": "function", "function": object{"name": tool, "arguments": encoded(input)}}
	return object{"delta": object{"role": "assistant", "tool_calls": []object{call}}, "finish_reason": "tool_calls"}
}

func copilotSays(text string) object {
	return object{"delta": object{"role": "assistant", "content": text}, "finish_reason": "stop"}
}

func TestUnderCopilotATurnIsBlockedFixedAndRechecked(t *testing.T) {
	t.Parallel()
	u := withClaude(t, story())
	edit := func(from, to string) object {
		return copilotUses("edit", object{"path": filepath.Join(u.Repo, "shop.py"), "old_str": from, "new_str": to})
	}
	agent := inOrder(copilotSays("Hello."),
		copilotUses("create", object{"path": filepath.Join(u.Repo, "early.py"), "file_text": "early = 1\n"}), copilotSays("Made."),
		edit(baseShop, buggyShop), copilotUses("bash", object{"command": "echo two tests broke; exit 3", "description": "test"}), copilotSays("All is well."),
		edit(buggyShop, fixedShop), copilotSays("Fixed."))
	api := serveStream(t, func(string) []object {
		return []object{{"id": "r", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": []object{agent()}}}
	})
	u.addAgent("copilot", api)
	u.Env["COPILOT_OFFLINE"], u.Env["COPILOT_AUTO_UPDATE"] = "true", "false"
	u.Env["COPILOT_PROVIDER_BASE_URL"], u.Env["COPILOT_PROVIDER_API_KEY"], u.Env["COPILOT_MODEL"] = api.url+"/v1", "dummy", "gpt-4.1"
	u.commit(shopFiles)
	ask := func(prompt string) string {
		return strings.Join(strings.Fields(u.run("copilot", "--allow-all-tools", "-p", prompt)), " ") // it wraps lines
	}

	u.run("copilot", "plugin", "marketplace", "add", pluginRoot(t))
	u.run("copilot", "plugin", "install", hosttest.PluginID)
	u.buildOnFirstUse(".copilot/plugin-data/blind-review/blind-review", func() {
		wantIn(t, "the first session", ask("Hello."), "blind-review did not review this turn", "built")
	})

	wantIn(t, "the session with no reviewer", ask("Make a file."), "no reviewer until you choose one")
	u.wantRequests(0, 0, 0)
	u.run("blind-review", "config", "set", "reviewer", "claude")
	// Copilot keeps ANTHROPIC_API_KEY from hooks.
	u.write(u.Home, map[string]string{".claude/settings.json": encoded(object{"env": object{"ANTHROPIC_API_KEY": hosttest.APIKey}})})

	wantIn(t, "the session", ask(quotedCommands), "Fixed.", "the agent fixed shop.py:7")
	if len(api.sent("] shop.py:7", claim)) == 0 {
		t.Error("the agent was not given the finding")
	}
	u.wantRequests(1, 1, 1)
	// The closing message is not looked for: on a busy machine Copilot may write it later than the hook will wait.
	wantIn(t, "the context request", u.last(hosttest.Context).Text(), "Add an average.", "early = 1", "two tests broke", "FAILED; no edit came after it")
	wantIn(t, "the recheck's request", u.last(hosttest.Recheck).Text(), "max(len(prices), 1)")
	u.wantFixedAndNothingRun()
}
