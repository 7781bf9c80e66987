// Package codex knows the hooks of the Codex CLI.
package codex

import (
	"cmp"
	"io"
	"os"
	"strings"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/host"
)

// RanHook reports whether Codex started this hook. It gives a plugin's folders under two names each.
func RanHook() bool {
	data := os.Getenv("PLUGIN_DATA")
	return data != "" && data == os.Getenv("CLAUDE_PLUGIN_DATA") && os.Getenv("PLUGIN_ROOT") == os.Getenv("CLAUDE_PLUGIN_ROOT")
}

// SessionID names the session whose agent started this command. It is empty outside one.
func SessionID() string { return os.Getenv("CODEX_SESSION_ID") }

// Event translates a hook's input.
func Event(in host.Input) host.Event {
	e := host.Event{
		SessionID:  in["session_id"].Str,
		Project:    in["workspace_cwd"].Str,
		Cwd:        cmp.Or(in["cwd"].Str, "."),
		Model:      in["model"].Str,
		Reviewer:   "codex",
		InLineOnly: true,
		Subagent:   in["agent_id"].Str != "",
		PromptID:   in["turn_id"].Str,
		Prompt:     in["prompt"].Str,
		Closing:    in["last_assistant_message"].Str,
		Transcript: in["transcript_path"].Str,
		AfterBlock: in["stop_hook_active"].Bool(),
		Planning:   in["permission_mode"].Str == "plan",
	}
	if in["tool_name"].Exists() {
		e.Tool = tool(in, e)
	} else {
		e.Attended = gjson.Get(host.FileStart(e.Transcript, 8<<10), "payload.source").Str != "exec"
	}
	return e
}

func tool(in host.Input, e host.Event) host.Tool {
	// No hook follows a patch that fails halfway, or a command that outlasts the turn.
	t := host.Tool{ID: in["tool_use_id"].Str, Name: in["tool_name"].Str, MayEndUnheard: true}
	switch command := in["tool_input"].Get("command").Str; t.Name {
	case "apply_patch":
		t.Kind, t.Paths = host.Patches, host.PatchPaths(command, e.Cwd)
		t.ID = cmp.Or(in["parent_tool_use_id"].Str, t.ID) // one that is typed into the shell begins as a command
	case "Bash":
		t.Shell, t.Command, t.Output = true, command, in["tool_response"].Str
		if in["tool_response"].Exists() {
			status := exitStatus(e.Transcript, t.ID)
			t.Failed, t.Interrupted = status.Int() != 0, status.Type != gjson.Number
		}
	}
	return t
}

// exitStatus is that of a command which has ended. Only the transcript has it.
func exitStatus(transcript, id string) gjson.Result {
	host.AwaitRecord(transcript, `"id":"`+id+`"`)
	for record := range host.LatestRecords(transcript) {
		if strings.Contains(record.Raw, id) && record.Get("payload.item.id").Str == id {
			return record.Get("payload.item.exit_code")
		}
	}
	return gjson.Result{}
}

// LastClosing reads the agent's last message from a transcript. It is empty if the last turn was cut off.
func LastClosing(transcript string) string {
	for record := range host.LatestRecords(transcript) {
		switch payload := record.Get("payload"); payload.Get("type").Str {
		case "task_complete":
			return payload.Get("last_agent_message").Str
		case "turn_aborted":
			return ""
		}
	}
	return ""
}

// Write gives Codex a block, and lines for the user. Either may be empty.
func Write(stdout io.Writer, block string, lines []string) {
	host.WriteOutput(stdout, host.WithoutSlash(block), host.WithoutSlash(strings.Join(lines, "\n")))
}
