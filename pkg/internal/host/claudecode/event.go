package claudecode

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/host"
	"blind-review/pkg/internal/turn"
)

var (
	editTools = []string{"Edit", "MultiEdit", "Write", "NotebookEdit"}
	readTools = []string{
		"Read", "Grep", "Glob", "LS", "NotebookRead", "WebFetch", "WebSearch", "TodoWrite", "AskUserQuestion", "ToolSearch",
		"Skill", "Task", "Agent", "ExitPlanMode", "EnterPlanMode",
	}
)

// Event translates a hook's input.
func Event(in host.Input) host.Event {
	project, prompt := os.Getenv("CLAUDE_PROJECT_DIR"), in["prompt"].Str
	cwd := cmp.Or(in["cwd"].Str, project, ".")
	pid, _ := strconv.Atoi(os.Getenv("CLAUDE_PID"))
	return host.Event{
		HostPID:      pid,
		SessionID:    in["session_id"].Str,
		Project:      project,
		Cwd:          cwd,
		Attended:     os.Getenv("CLAUDE_CODE_SESSION_ATTENDED") == "1",
		Model:        cmp.Or(in["model"].Str, in["model"].Get("id").Str),
		Effort:       in["effort"].Get("level").Str,
		PromptID:     in["prompt_id"].Str,
		Prompt:       prompt,
		Notification: strings.HasPrefix(strings.TrimSpace(prompt), "<task-notification>"),
		Closing:      in["last_assistant_message"].Str,
		Transcript:   in["transcript_path"].Str,
		Tool:         tool(in, cwd),
		AfterBlock:   in["stop_hook_active"].Bool(),
		Planning:     in["permission_mode"].Str == "plan",
		TasksLeft:    len(in["background_tasks"].Array()) > 0,
		SlashArgs:    in["command_args"].Str,
	}
}

func tool(in host.Input, cwd string) host.Tool {
	t := host.Tool{
		ID:       in["tool_use_id"].Str,
		Name:     in["tool_name"].Str,
		Duration: time.Duration(in["duration_ms"].Int()) * time.Millisecond,
		Failed:   in["error"].Exists() && !in["is_interrupt"].Bool(),
	}
	if slices.Contains(readTools, t.Name) {
		t.Kind = host.ReadsOnly
		return t
	}
	input := in["tool_input"]
	path := editedPath(t.Name, input)
	if path == "" {
		t.Kind, t.Command = host.WritesAnywhere, input.Get("command").Str
		t.Detached = t.Name == "Monitor" || input.Get("run_in_background").Bool() || in["tool_response"].Get("backgroundTaskId").Exists()
		if t.Command != "" && (t.Name == "Bash" || t.Name == "PowerShell") {
			t.Shell, t.Output = true, shellOutput(in)
			t.Interrupted = in["is_interrupt"].Bool() || in["tool_response"].Get("interrupted").Bool()
		}
		return t
	}
	t.Kind, t.Path, t.Before = host.EditsFile, host.Resolve(cwd, path), original(in["tool_response"])
	return t
}

// editedPath is the path that an edit tool was given. It is empty for any other tool.
func editedPath(tool string, input gjson.Result) string {
	if !slices.Contains(editTools, tool) {
		return ""
	}
	if path := input.Get("file_path").Str; path != "" {
		return path
	}
	return input.Get("notebook_path").Str
}

// original is what an edit tool says the file held.
func original(response gjson.Result) turn.Version {
	if response.Get("type").Str == "create" {
		return turn.Version{Known: true}
	}
	for _, field := range []string{"originalFile", "original_file"} {
		if text := response.Get(field); text.Type == gjson.String {
			return turn.Version{Known: true, Data: append([]byte{}, text.Str...)} // never nil, which would mean absent
		}
	}
	return turn.Version{}
}
