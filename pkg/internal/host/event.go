// Package host is what a hook is told and what it may answer, in terms that hold for any coding
// agent. A package below it, such as claudecode, translates for one agent.
package host

import (
	"time"

	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/turn"
)

// Event is a hook's input. Fields that do not belong to its kind of event are zero.
type Event struct {
	SessionID string
	Project   string // the folder that the host was started in, if known
	Cwd       string // never empty
	HostPID   int    // the host's process, if known
	Attended  bool   // a person is at the session, which goes on after the turn
	Model     string // the agent's own, if known
	Effort    string // likewise

	Reviewer   string // who reviews unless the user has chosen; empty for the default of the settings
	InLineOnly bool   // the host waits for every hook, so none can wake the agent
	Subagent   bool   // a prompt or a Stop is that of a subagent, and part of the user's turn

	PromptID     string
	Prompt       string
	Notification bool // the host wrote the prompt, to report a background task or to wake the agent

	Closing    string // at Stop, the agent's last message
	Transcript string // the path of the host's record of the session

	Tool Tool

	AfterBlock bool // this Stop answers a hook's block
	Planning   bool // the agent is in a mode that lets it edit nothing
	TasksLeft  bool // background tasks are still running at this Stop

	SlashArgs string // as typed

	Raw []byte // the input as it came, to hand to another of our executables
}

// Session is the state of the session that the event belongs to.
func (e Event) Session() *turn.Session { return turn.Open(e.SessionID) }

// Place is where the agent is.
func (e Event) Place() turn.Place {
	return turn.Place{Project: e.Project, Cwd: e.Cwd, HostPID: e.HostPID}
}

// InBackground reports whether the review at the end of this turn is one that nobody waits for.
func (e Event) InBackground(m config.Mode) bool { return !e.InLineOnly && m.InBackground(e.Attended) }

// Command is the use of a tool that may write anywhere.
func (e Event) Command() turn.Command {
	t := e.Tool
	return turn.Command{ID: t.ID, Cwd: e.Cwd, Line: t.Command, Took: t.Duration, Detached: t.Detached, Unlisted: t.Detached && t.MayEndUnheard}
}

// ToolKind says what a tool can do to files.
type ToolKind int

// The kinds of tool.
const (
	WritesAnywhere ToolKind = iota // a shell, or any tool that is not known to do less
	EditsFile                      // writes Tool.Path and nothing else
	Patches                        // writes, moves or deletes Tool.Paths, even if it then fails
	ReadsOnly
)

// Tool is one use of a tool, before it starts or after it has ended.
type Tool struct {
	ID       string // of this use, if the host gives one
	Name     string // in the host's words
	Kind     ToolKind
	Duration time.Duration
	Failed   bool // it ended in an error of its own; an interrupted tool has not failed

	Shell       bool   // it ran Command, and printed Output
	Output      string // perhaps only its end
	Interrupted bool

	Command  string       // for WritesAnywhere, if the tool is a shell
	Detached bool         // for WritesAnywhere: what it started goes on in the background
	Path     string       // for EditsFile: cleaned, and joined to Event.Cwd if it was relative
	Before   turn.Version // for EditsFile: what the file held
	Paths    []string     // for Patches: each as Path is

	MayEndUnheard bool // the host may run no hook at its end
}
