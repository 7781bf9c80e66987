// Package copilot knows the hooks of GitHub's Copilot CLI. It reads Claude Code's hooks.json, and then sends events
// under Claude Code's names, with the arguments of its own tools.
package copilot

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/host"
	"blind-review/pkg/internal/turn"
)

// RanHook reports whether Copilot started this hook. COPILOT_CLI would not do: another agent that runs in its shell has that too.
func RanHook() bool {
	root := os.Getenv("COPILOT_PLUGIN_ROOT")
	return root != "" && root == os.Getenv("CLAUDE_PLUGIN_ROOT")
}

// SessionID names the session whose agent started this command. It is empty outside one.
func SessionID() string { return mainSession(os.Getenv("COPILOT_AGENT_SESSION_ID")) }

// Event translates a hook's input.
func Event(in host.Input) host.Event {
	project := os.Getenv("COPILOT_PROJECT_DIR")
	e := host.Event{
		SessionID:  in["session_id"].Str,
		Project:    project,
		Cwd:        cmp.Or(in["cwd"].Str, project, "."),
		Attended:   true, // hooks are not told, and this way nobody waits for a review of earlier work
		Reviewer:   config.NoReviewer,
		InLineOnly: true,
		Prompt:     in["prompt"].Str,
		AfterBlock: in["stop_hook_active"].Bool(),
	}
	if parent := in["parent_agent_id"].Str; parent != "" {
		e.Subagent, e.SessionID = true, mainSession(parent)
	}
	e.Transcript = cmp.Or(in["transcript_path"].Str, transcriptOf(e.SessionID))
	switch {
	case in["tool_name"].Exists():
		e.Tool = tool(in, e.Cwd)
	case e.Subagent:
		_ = store.Write(mainSessionFile(in["session_id"].Str), []byte(e.SessionID)) // for its own subagents, which name only their parent
	case in["prompt"].Exists():
		awaitEvent(e.Transcript, in)
		e.Notification = strings.HasPrefix(e.Prompt, "<system_notification>") || isHooksReason(e.Transcript, e.Prompt)
	case in["hook_event_name"].Str == "Stop":
		awaitEvent(e.Transcript, in)
		e.Closing = LastClosing(e.Transcript)
	}
	return e
}

func mainSessionFile(subagent string) string {
	return store.Path("tmp", "subagent-"+store.Key(subagent))
}

// mainSession is the user's session that an agent works in. Each subagent has an id of its own.
func mainSession(agent string) string {
	id, _ := os.ReadFile(mainSessionFile(agent))
	return cmp.Or(string(id), agent)
}

func transcriptOf(session string) string {
	home := cmp.Or(os.Getenv("COPILOT_HOME"), filepath.Join(store.Home(), ".copilot"))
	return filepath.Join(home, "session-state", filepath.Base(session), "events.jsonl")
}

// awaitEvent waits for the transcript's record of this event, which has the same time.
func awaitEvent(transcript string, in host.Input) {
	host.AwaitRecord(transcript, fmt.Sprintf(`"timestamp":%d`, in["timestamp"].Time().UnixMilli()))
}

func tool(in host.Input, cwd string) host.Tool {
	t, input := host.Tool{Name: in["tool_name"].Str, Failed: in["error"].Exists()}, in["tool_input"]
	switch path := input.Get("path").Str; {
	case t.Name == "Bash":
		t.Shell, t.Command = true, input.Get("command").Str
		t.ID, t.MayEndUnheard = store.Key(t.Command), true // a use has no id, and its end no duration
		t.Output = cmp.Or(in["tool_result"].Get("text_result_for_llm").Str, in["error"].Str)
		readEnding(&t)
	case t.Name == "Edit" && input.Str != "":
		t.Kind, t.Paths = host.Patches, host.PatchPaths(input.Str, cwd)
	case t.Name == "Edit" && input.Get("command").Str == "view":
		t.Kind = host.ReadsOnly
	case (t.Name == "Edit" || t.Name == "Write") && path != "":
		t.Kind, t.Path = host.EditsFile, host.Resolve(cwd, path)
		t.Before = turn.Version{Known: true} // Write refuses a file that exists
		if t.Name == "Edit" {
			t.Before = beforeEdit(t.Path, input.Get("old_str").Str, input.Get("new_str").Str)
		}
	case t.Failed && !strings.Contains(t.Name, "-"): // a failure comes for any tool, whatever the matcher; an MCP tool is SERVER-TOOL
		t.Kind = host.ReadsOnly
	}
	return t
}

// beforeEdit is the file with an edit taken back, if there is only one place where it can have been made.
func beforeEdit(path, replaced, written string) turn.Version {
	now, _ := change.ReadFile(path)
	if replaced == "" || written == "" || bytes.Count(now, []byte(written)) != 1 {
		return turn.Version{}
	}
	return turn.Version{Known: true, Data: bytes.Replace(now, []byte(written), []byte(replaced), 1)}
}

// readEnding takes a command's outcome from the last line of its result. Without one there, it is still running.
func readEnding(t *host.Tool) {
	start := strings.LastIndexByte(t.Output, '\n') + 1
	_, status, ended := strings.Cut(t.Output[start:], " with exit code ")
	if !ended {
		t.Detached = !t.Failed
		return
	}
	t.Output, t.Failed = strings.TrimSpace(t.Output[:start]), status != "0>"
}

// isHooksReason reports whether the prompt is what a Stop hook, anyone's, has just blocked with.
func isHooksReason(transcript, prompt string) bool {
	for record := range host.LatestRecords(transcript) {
		if record.Get("type").Str == "hook.end" && record.Get("data.hookType").Str == "agentStop" {
			return record.Get("data.output.reason").Str == prompt
		}
	}
	return false
}

// LastClosing reads the agent's last message from a transcript. It is empty if the agent was cut off at a tool.
func LastClosing(transcript string) string {
	for record := range host.LatestRecords(transcript) {
		if record.Get("type").Str != "assistant.message" || record.Get("agentId").Str != "" {
			continue
		}
		if record.Get("data.toolRequests.0").Exists() {
			return ""
		}
		return record.Get("data.content").Str
	}
	return ""
}

// Write gives Copilot a block, and lines for the user. It shows no systemMessage, but does show progress lines.
func Write(stdout io.Writer, block string, lines []string) {
	for _, line := range lines {
		_ = json.NewEncoder(stdout).Encode(struct { // there is nowhere left to report a failure
			Type    string `json:"type"`
			Message string `json:"message"`
		}{"progress", host.WithoutSlash(line)})
	}
	host.WriteOutput(stdout, host.WithoutSlash(block), "")
}
