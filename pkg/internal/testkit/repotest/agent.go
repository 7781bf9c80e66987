package repotest

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"blind-review/pkg/internal/host"
)

// Agent plays a Claude Code session against the real hook executables.
type Agent struct {
	*World
	ID      string
	Cwd     string
	prompts int
}

// Agent starts a session in the project.
func (w *World) Agent(id string) *Agent {
	w.Set("CLAUDE_PROJECT_DIR=" + w.Dir)
	return &Agent{World: w, ID: id, Cwd: w.Dir}
}

// Fields are added to a hook's input.
type Fields map[string]any

// Input is a hook's input.
func (a *Agent) Input(fields ...Fields) string {
	input := Fields{"session_id": a.ID, "cwd": a.Cwd, "prompt_id": fmt.Sprint("p", a.prompts)}
	for _, f := range fields {
		maps.Copy(input, f)
	}
	data, _ := json.Marshal(input)
	return string(data)
}

// Hook runs the executable for an event, such as "track" or "stop async".
func (a *Agent) Hook(event string, fields ...Fields) Output {
	a.T.Helper()
	argv := strings.Fields(event)
	argv[0] = filepath.Join(Bin(a.T), "blind-review-"+argv[0])
	return a.Exec(a.Input(fields...), argv...)
}

func (a *Agent) silent(event string, fields Fields) {
	a.T.Helper()
	if o := a.Hook(event, fields); o != (Output{}) {
		a.T.Fatalf("%s: %+v", event, o)
	}
}

// Prompt starts a turn.
func (a *Agent) Prompt() { a.prompts++; a.silent("baseline", Fields{"prompt": "go on"}) }

// Edit writes a file as the Write tool does.
func (a *Agent) Edit(name, content string) {
	a.T.Helper()
	response := Fields{"type": "create"}
	if before, err := os.ReadFile(a.Path(name)); err == nil {
		response = Fields{"type": "update", "originalFile": string(before)}
	}
	a.Write(name, content)
	a.silent("track", Fields{"tool_name": "Write", "tool_input": Fields{"file_path": a.Path(name)}, "tool_response": response})
}

// Append adds a line to a file, by Edit.
func (a *Agent) Append(name, line string) { a.Edit(name, a.Read(name)+line+"\n") }

// Bash runs a script as the Bash tool does.
func (a *Agent) Bash(script string) {
	a.T.Helper()
	a.Sh(script)
	a.silent("track", Fields{"tool_name": "Bash", "tool_input": Fields{"command": script}, "duration_ms": 500})
}

// Stop ends the turn, and returns the in-line hook's reply.
func (a *Agent) Stop(fields ...Fields) (reply host.Output) {
	a.T.Helper()
	if out := a.Must(a.Hook("stop", fields...)); out != "" {
		if err := json.Unmarshal([]byte(out), &reply); err != nil {
			a.T.Fatalf("%v in %s", err, out)
		}
	}
	return reply
}

// Again marks the Stop that follows a block.
var Again = Fields{"stop_hook_active": true}
