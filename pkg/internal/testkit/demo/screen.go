package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/fatih/color"
	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/testkit/hosttest"
)

const width = 100

var (
	plain   = color.New()
	faint   = color.New(color.Faint)
	bold    = color.New(color.Bold)
	added   = color.New(color.FgGreen)
	removed = color.New(color.FgRed)
	warning = color.New(color.FgYellow)
)

// A screen retells the CLI's stream of events for a person.
type screen struct {
	out     io.Writer
	story   *scenario
	speaker string
	blocked bool
}

func (s *screen) open() {
	s.turnTo("This is a replay")
	s.prose(faint, "Claude Code and the plugin are running for real, in a scratch folder. No model is: the agent's lines are "+
		"scripted, and the reviewers' answers are a recording of what a real model said about this change. "+
		"It needs no login and spends nothing, so any cost shown below is made up.")
	s.turnTo("You")
	s.prose(plain, prompt)
}

func (s *screen) close() {
	s.turnTo("End of the replay")
	s.prose(faint, "Run scripts/install to have your own turns reviewed.")
}

func (s *screen) show(event gjson.Result) {
	reply := gjson.Parse(event.Get("stdout").Str)
	switch {
	case event.Get("tool_use_result.structuredPatch").Exists():
		s.edit(event.Get("tool_use_result"))
	case event.Get("type").Str == "assistant" && event.Get("message.content.0.text").Exists():
		s.turnTo("Agent")
		s.prose(plain, event.Get("message.content.0.text").Str)
	case reply.Get("decision").Str == "block":
		s.blocked = true
		s.review()
		s.turnTo("blind-review keeps the turn from ending, and tells the agent")
		s.prose(warning, reply.Get("reason").Str)
	case event.Get("subtype").Str == "informational":
		s.turnTo("blind-review tells you")
		s.prose(plain, strings.TrimPrefix(event.Get("content").Str, "Stop says: "))
	}
}

func (s *screen) edit(result gjson.Result) {
	s.turnTo("Agent")
	s.prose(plain, "edits "+result.Get("filePath").Str)
	blank := true // a run of blank lines is shown as one
	for _, line := range result.Get("structuredPatch.#.lines|@flatten").Array() {
		text, wasBlank := strings.TrimRight(line.Str, " "), blank
		switch blank = len(text) <= 1; {
		case blank && wasBlank:
		case blank:
			fmt.Fprintln(s.out)
		case text[0] == '+':
			fmt.Fprintln(s.out, "   ", added.Sprint(text))
		case text[0] == '-':
			fmt.Fprintln(s.out, "   ", removed.Sprint(text))
		default:
			fmt.Fprintln(s.out, "   ", faint.Sprint(text))
		}
	}
	fmt.Fprintln(s.out)
}

// review shows the recorded answers, which a user does not normally see.
func (s *screen) review() {
	for _, pass := range []struct {
		role  hosttest.Role
		title string
	}{
		{hosttest.Blind, "Blind reviewer (all the code, none of the words)"},
		{hosttest.Context, "Context reviewer (the code, its comments, your request and the agent's message)"},
	} {
		s.turnTo(pass.title)
		findings := gjson.Get(s.story.answer(pass.role), "findings").Array()
		if len(findings) == 0 {
			s.prose(plain, "Finds nothing.")
		}
		for _, f := range findings {
			s.prose(plain, fmt.Sprintf("- %s:%s %s", f.Get("path"), f.Get("line"), f.Get("claim")))
		}
	}
	s.turnTo("Verifier (only code counts as proof)")
	for _, v := range gjson.Get(s.story.answer(hosttest.Verify), "verdicts").Array() {
		if v.Get("same_as").Str == "" {
			s.prose(plain, fmt.Sprintf("- %s: %s", v.Get("verdict"), v.Get("reason")))
		}
	}
}

func (s *screen) turnTo(speaker string) {
	if speaker != s.speaker {
		s.speaker = speaker
		fmt.Fprintf(s.out, "\n%s\n", bold.Sprint(speaker))
	}
}

// prose prints text folded to the screen's width. A folded line keeps its indent.
func (s *screen) prose(style *color.Color, text string) {
	for line := range strings.Lines(text) {
		line = "  " + strings.TrimRight(line, "\n")
		indent := len(line) - len(strings.TrimLeft(line, " -"))
		for len(line) > width {
			cut := strings.LastIndexByte(line[:width], ' ')
			if cut <= indent {
				break
			}
			fmt.Fprintln(s.out, style.Sprint(line[:cut]))
			line = strings.Repeat(" ", indent) + line[cut+1:]
		}
		fmt.Fprintln(s.out, style.Sprint(line))
	}
}
