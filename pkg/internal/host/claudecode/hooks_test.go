package claudecode_test

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"blind-review/pkg/internal/host"
	"blind-review/pkg/internal/host/caller"
	"blind-review/pkg/internal/turn"
)

func TestReadEvent(t *testing.T) {
	t.Setenv("CLAUDE_PROJECT_DIR", "/app")
	t.Setenv("CLAUDE_CODE_SESSION_ATTENDED", "1")
	t.Setenv("CLAUDE_PID", "")
	edit := func(name, path string, before turn.Version) host.Event {
		return host.Event{Tool: host.Tool{Name: name, Kind: host.EditsFile, Path: path, Before: before}}
	}
	for members, want := range map[string]host.Event{
		`"prompt":"go","prompt_id":"p"`:                       {Prompt: "go", PromptID: "p"},
		`"prompt":" <task-notification>"`:                     {Prompt: " <task-notification>", Notification: true},
		`"stop_hook_active":true,"background_tasks":[{}]`:     {AfterBlock: true, TasksLeft: true},
		`"model":"m","background_tasks":[]`:                   {Model: "m"},
		`"model":{"id":"m"},"effort":{"level":"high"}`:        {Model: "m", Effort: "high"},
		`"command_args":"--base main"`:                        {SlashArgs: "--base main"},
		`"tool_name":"Read","tool_input":{"file_path":"a"}`:   {Tool: host.Tool{Name: "Read", Kind: host.ReadsOnly}},
		`"tool_name":"mcp__x","tool_input":{"file_path":"a"}`: {Tool: host.Tool{Name: "mcp__x"}},
		`"tool_name":"Edit","tool_input":{}`:                  {Tool: host.Tool{Name: "Edit"}},
		`"tool_name":"Bash","error":"1"`:                      {Tool: host.Tool{Name: "Bash", Failed: true}},
		`"tool_name":"Bash","error":"1","is_interrupt":true`:  {Tool: host.Tool{Name: "Bash"}},
		`"tool_input":{"command":"make"},"duration_ms":2000`:  {Tool: host.Tool{Command: "make", Duration: 2 * time.Second}},

		`"tool_name":"Edit","tool_input":{"file_path":"d/../a"}`:                                 edit("Edit", "/app/a", turn.Version{}),
		`"tool_name":"Write","tool_input":{"file_path":"/b"},"tool_response":{"type":"create"}`:  edit("Write", "/b", turn.Version{Known: true}),
		`"tool_name":"Edit","tool_input":{"file_path":"/b"},"tool_response":{"originalFile":""}`: edit("Edit", "/b", turn.Version{Known: true, Data: []byte{}}),

		`"tool_name":"NotebookEdit","tool_input":{"notebook_path":"/n"},"tool_response":{"original_file":"x\n"}`: edit("NotebookEdit", "/n", turn.Version{Known: true, Data: []byte("x\n")}),
	} {
		input := `{"session_id":"s",` + members + "}"
		want.SessionID, want.Project, want.Cwd, want.Attended, want.Raw = "s", "/app", "/app", true, []byte(input)
		got, err := caller.ReadEvent(strings.NewReader(input))
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %+v, %v\nwant %+v", input, got, err, want)
		}
	}
}

func BenchmarkReadEventOfALargeWrite(b *testing.B) {
	file := strings.Repeat("value = \"some text\"\n", 100_000)
	input, _ := json.Marshal(map[string]any{
		"session_id": "s", "tool_name": "Write", "tool_input": map[string]string{"file_path": "/a", "content": file},
		"tool_response": map[string]string{"type": "update", "content": file, "originalFile": file},
	})
	for b.Loop() {
		if _, err := caller.ReadEvent(bytes.NewReader(input)); err != nil {
			b.Fatal(err)
		}
	}
}

func FuzzReadEvent(f *testing.F) {
	for _, seed := range []string{`{"session_id":"s","cwd":"/a"}`, `{"session_id":"../x","a":{"b":"}"}}` + "\r\n", `{`, `[{}]`, "\ufeff{}", `{"session_id":{}}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		e, err := caller.ReadEvent(bytes.NewReader(input))
		if err != nil {
			return
		}
		if json.Unmarshal(e.Raw, new(map[string]json.RawMessage)) != nil || strings.Contains(e.Session().Path(), "..") {
			t.Fatalf("accepted %q, with state in %s", input, e.Session().Path())
		}
		slow, err := caller.ReadEvent(iotest.OneByteReader(bytes.NewReader(input)))
		if err != nil || slow.SessionID != e.SessionID {
			t.Fatalf("%q reads otherwise a byte at a time: %v", input, err)
		}
	})
}

func TestEndlessNestingIsRefused(t *testing.T) {
	if _, err := caller.ReadEvent(strings.NewReader(`{"session_id":"s","a":` + strings.Repeat("[", 16<<20) + "}")); err == nil {
		t.Error("accepted")
	}
}

func TestWriteReply(t *testing.T) {
	for want, reply := range map[string]host.Reply{
		``:                                       {},
		`{"decision":"block","reason":"fix it"}`: {Block: "fix it"},
		`{"systemMessage":"blind-review: one. Étwo."}`:    {Notes: []string{"one.", "étwo."}},
		`{"systemMessage":"sidecar: logged. One thing."}`: {Headline: "sidecar: logged", Notes: []string{"one thing."}},
	} {
		var out strings.Builder
		caller.WriteReply(&out, reply)
		if got := strings.TrimSpace(out.String()); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func FuzzAReplyIsOneLineOfText(f *testing.F) {
	f.Add("a\nb\x1b[2J", "é\u2028")
	f.Add("", "")
	f.Fuzz(func(t *testing.T, first, second string) {
		r := host.Reply{Block: "reason"}
		r.Tell("%s", first)
		r.Tell("%s", second)
		var out bytes.Buffer
		caller.WriteReply(&out, r)
		var back host.Output
		err := json.Unmarshal(out.Bytes(), &back)
		if err != nil || back.Message != r.Line() || strings.ContainsAny(back.Message, "\n\r\x1b\u2028") {
			t.Fatalf("%q became %q: %v", r.Line(), back.Message, err)
		}
	})
}
