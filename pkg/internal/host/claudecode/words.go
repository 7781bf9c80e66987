package claudecode

import (
	"slices"
	"strings"

	"blind-review/pkg/internal/host"
)

// notTyped open text that reaches UserPromptSubmit from a task, another agent or a hook.
var notTyped = []string{
	"<task-notification>", "<system-reminder>", "<hook_prompt", "<teammate-message", "<channel ",
	"Stop hook feedback:", "Stop hook additional context:", "Stop hook blocking error",
}

// UsersWords is the part of a prompt that the user said to the agent. It may be empty.
func UsersWords(prompt string) string {
	prompt = strings.TrimSpace(prompt)
	if rest, ours := strings.CutPrefix(prompt, "/blind-review"); ours && (rest == "" || strings.ContainsAny(rest[:1], ": \t\r\n")) {
		return ""
	}
	prompt = "\n" + prompt
	for _, opening := range notTyped {
		prompt, _, _ = strings.Cut(prompt, "\n"+opening)
	}
	return strings.TrimSpace(prompt)
}

// LastClosing reads the agent's last message from the end of a transcript. It is empty if the agent was cut off at a tool.
func LastClosing(transcript string) string {
	var parts []string
	var id string
	for record := range host.LatestRecords(transcript) {
		if record.Get("type").Str != "assistant" || record.Get("isSidechain").Bool() {
			continue
		}
		message := record.Get("message") // each of its blocks has a record
		if id != "" && message.Get("id").Str != id {
			break
		}
		if message.Get(`content.#(type=="tool_use")`).Exists() || record.Get("isApiErrorMessage").Bool() {
			return ""
		}
		for _, text := range slices.Backward(message.Get(`content.#(type=="text")#.text`).Array()) {
			parts = append(parts, text.Str)
		}
		id = message.Get("id").Str
		if id == "" {
			break
		}
	}
	slices.Reverse(parts)
	return strings.Join(parts, "\n")
}

// shellOutput is what a shell printed, as far as the host tells a hook.
func shellOutput(in host.Input) string {
	if in["error"].Exists() {
		return in["error"].Str
	}
	response := in["tool_response"]
	if path := response.Get("persistedOutputPath").Str; path != "" { // stdout is then only the start
		return host.FileEnd(path, 64<<10)
	}
	return strings.TrimSpace(response.Get("stdout").Str + "\n" + response.Get("stderr").Str)
}
