package lex

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"
)

var (
	scriptKey = NewPattern(`^(?:run|script|[\w-]+[_-](?:script|command)|inline[sS]cript|commands?|cmds?|runcmd|bootcmd|(?:before_)?install|` +
		`before-(?:all|build|test)|(?:before|after)_(?:deploy|success|failure)|(?:ansible\.builtin\.)?shell)$`)
	// A list under such a key is often the words of one command.
	commandKey = NewPattern(`(?:^|[_-])(?:command|cmd|shell)$`)
	// A runner fills these in before the script runs, in its comments too.
	expressionTag = NewPattern(`\$\{\{(?:'[^'\n]*'|[^'\n])*?\}\}|<< ?(?:parameters|pipeline)\.[\w.-]+ ?>>`)
	// The quotes in a tag of Ansible or Task are not the shell's.
	valueTag = NewPattern(`\{\{[^{}#\n]*\}\}`)
)

// embedScripts embeds the scalars that are scripts: the steps of a CI file, and their kin.
func (y *yamlScanner) embedScripts() {
	for _, e := range y.scalars {
		text := y.src[e.text.Start:e.text.End]
		folded := e.style != '|' && bytes.ContainsRune(text, '\n')
		script := Embed{Span: e.text, Language: y.scriptLanguage(e), Marked: folded, Optional: e.inFlow}
		if script.Language == "" && !oneOf(e.style, "|>") || e.inFlow && !markerAndSpace().Match(text) {
			continue
		}
		if oneOf(e.style, "|>") {
			script.File = e.key // as in a ConfigMap
		}
		tags := expressionTag().FindAllIndex(text, -1)
		if tags == nil {
			tags, script.Soft = valueTag().FindAllIndex(text, -1), true
		}
		for _, m := range tags {
			script.Holes = append(script.Holes, Span{e.text.Start + m[0], e.text.Start + m[1]})
		}
		if script.Language != "" { // Ansible takes these out before the shell runs
			script.Gaps = y.templateComments(e.text)
			y.Docs = append(y.Docs, script.Gaps...)
		}
		switch e.style {
		case '"':
			script.Escapes = `n"\`
		case '\'':
			for i := y.index(e.text.Start, "''"); i >= 0 && i < e.text.End; i = y.index(i+2, "''") {
				script.Gaps = append(script.Gaps, Span{i, i + 1})
			}
		}
		y.embedString(script)
	}
}

// scriptLanguage returns the language of the scalar of e, or "" if it is data.
func (y *yamlScanner) scriptLanguage(e *entry) string {
	item := e
	if e.key == "-" {
		e = e.parent
	}
	step := e.parent
	switch {
	case step == nil:
		return ""
	case Among(e.key, "args command entrypoint") && item != e: // the words of one command
		return y.inlineProgram(e, item)
	case item != e && item.inFlow && commandKey().MatchString(e.key):
		return y.inlineProgram(e, item)
	case Among(e.key, "status preconditions") && item != e && step.key != "-" && step.parent != nil && step.parent.key == "tasks": // Task's
		return "bash"
	case Among(e.key, "bash sh pwsh powershell"):
		return labels[e.key]
	case strings.HasSuffix(e.key, "win_shell"):
		return "powershell"
	case e.key == "source" && step.key == "script" && y.valueOf(step.find("command")) != "": // Argo's
		return programLanguage(y.valueOf(step.find("command")))
	case !scriptKey().MatchString(e.key):
		return y.keyLanguage(e, item)
	case step.key == "with" && strings.Contains(y.valueOf(step.parent.find("uses")), "github-script"):
		return "javascript"
	case step.key == "inputs" && strings.Contains(y.valueOf(step.parent.find("task")), "python"):
		return "python"
	case step.key == "inputs" && strings.Contains(y.valueOf(step.parent.find("task")), "powershell"):
		return "powershell"
	}
	return y.shellOf(e)
}

// keyLanguage returns the language of a block scalar whose key is not that of a script.
func (y *yamlScanner) keyLanguage(e, item *entry) string {
	switch {
	case !oneOf(item.style, "|>"):
		return ""
	case e.key == "expr":
		return "promql"
	case e.parent.parent == nil && strings.HasPrefix(e.key, ".") && strings.HasPrefix(y.valueOf(e), "&"): // GitLab's reusable script
		return "bash"
	}
	return labels[e.key[strings.LastIndexByte(e.key, '.')+1:]] // a language, or a file as in a ConfigMap
}

var inlineFlag = NewPattern(`(?:^|[\s"'/\[])(sh|bash|zsh|python|node|ruby|pwsh)[\d.]*["',\s]+(?:-\w+["',\s]+)*-\w*[ce]\w?["'\]\s]*$`)

// inlineProgram returns the language of an item that follows the likes of sh -c.
func (y *yamlScanner) inlineProgram(list, item *entry) string {
	keys := []string{"entrypoint", "command", "args"}
	if !slices.Contains(keys, list.key) {
		keys = []string{list.key}
	}
	var words []string
	for _, key := range keys {
		e := list.parent.find(key)
		if e == nil {
			continue
		}
		if len(e.children) == 0 {
			words = append(words, y.valueOf(e))
		}
		for _, word := range e.children[:min(len(e.children), 32)] {
			if word != item {
				words = append(words, y.valueOf(word))
			} else if m := inlineFlag().FindStringSubmatch(strings.Join(words, " ")); m != nil {
				return labels[m[1]]
			}
		}
	}
	if list.key == "command" && len(list.children) > 0 && strings.Contains(y.valueOf(list.children[0]), " ") {
		return "bash" // a list of whole commands
	}
	return ""
}

// shellOf returns the language of the step that e belongs to: its own shell, or the nearest default.
func (y *yamlScanner) shellOf(e *entry) string {
	shell, system := "", ""
	if e.key != "shell" {
		shell = y.valueOf(e.parent.find("shell"))
	}
	for above := e.parent; above != nil; above = above.parent {
		shell = cmp.Or(shell, y.valueOf(above.find("defaults", "run", "shell")))
		system = cmp.Or(system, y.valueOf(above.find("runs-on")))
	}
	if shell == "" && strings.Contains(system, "windows") && !strings.Contains(system, "${{") {
		return "powershell"
	}
	return programLanguage(shell)
}

// programs are those whose name is not a label.
var programs = map[string]string{"cmd": "batch", "rscript": "r", "julia": "julia", "deno": "typescript", "bun": "typescript", "tsx": "typescript"}

// programLanguage returns the language of the scripts that a command such as "uv run python {0}" runs. The default is shell.
func programLanguage(command string) string { return cmp.Or(knownProgram(command), "bash") }

// knownProgram returns the language of the first known program among the words of a command, or "".
func knownProgram(command string) string {
	for word := range strings.FieldsSeq(strings.ReplaceAll(strings.ToLower(command), ",", " ")) {
		program := strings.TrimRight(strings.TrimSuffix(path.Base(strings.Trim(word, `@[],"'`)), ".exe"), "0123456789.")
		if language := cmp.Or(programs[program], labels[program]); language != "" {
			return language
		}
	}
	return ""
}
