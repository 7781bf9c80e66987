package lex

import (
	"bytes"
	"slices"
)

var (
	// An interpreter runs its input only if it is given no script. A database client always does.
	runsInput = NewPattern(`(?:^|[\s(|;&/])(?:(sh|bash|zsh|python|node|ruby|perl|php|lua|pwsh)[\d.]*(?:\s+-[a-bd-ln-zA-Z]+)*(?:\s+-[-s]?\s.*|\s+-)?|` +
		`(psql|mysql|sqlite)3?(?:\s[^|;&]*)?)\s*$`)
	redirection = NewPattern(`\s\d?>[>&]?\s*[^\s|;&]+`)
	remoteShell = NewPattern(`^\s*ssh(?:\s+-\w(?:\s+\S+)?)*\s+\S+\s*$`)
)

var continuation = NewPattern(`\\\r?\n`)

// commandBefore returns the end of the shell's line before offset end, with the lines that backslashes join to it.
func (s *scanner) commandBefore(end int) []byte {
	start := max(end-300, 0)
	for i := len(s.Comments) - 1; i >= 0 && s.Comments[i].End > start; i-- { // a backslash in a comment joins nothing
		if s.Comments[i].End <= end {
			start = s.Comments[i].End
		}
	}
	text := continuation().ReplaceAll(s.src[start:end], []byte(" "))
	return text[LineStart(text, len(text)):]
}

// languageRunBy returns the language in which a shell command reads its input, or "".
func languageRunBy(command []byte) string {
	command = redirection().ReplaceAll(command, nil)
	if m := runsInput().FindSubmatch(command); m != nil && !bytes.Contains(command, []byte("cat ")) && !bytes.Contains(command, []byte("tee ")) {
		return labels[string(m[1])+string(m[2])]
	}
	if remoteShell().Match(command) {
		return "bash"
	}
	return ""
}

var (
	copiesInput = NewPattern(`(?:^|[\s(|;&])(?:cat|tee)(?:\s[^|;&]*)?$`)
	restOfPipe  = NewPattern(`^([^|;&#\r\n]*)(?:\|([^|;&#\r\n]*))?`)
	writtenFile = NewPattern(`(?:(?:^|[^\d])>|\btee(?:\s+-\S+)*\s)\s*["']?([^\s<>]*\w)["']?(?:[\s<]|$)`)
)

// copiedTo returns where cat or tee passes a here-document on to: the file that it is written to, and the
// language of the command that it is piped into. Its operator is size bytes long.
func (s *scanner) copiedTo(size int) (file, language string) {
	command := copiesInput().Find(s.commandBefore(s.pos))
	if command == nil {
		return "", ""
	}
	rest := restOfPipe().FindSubmatch(s.src[s.pos+size : min(s.pos+size+300, len(s.src))])
	if m := writtenFile().FindSubmatch(slices.Concat(command, rest[1], []byte(" "), rest[2])); m != nil {
		file = string(m[1])
	}
	return file, languageRunBy(rest[2])
}

var runsArgument = NewPattern(`(?:^|[\s(|;&/])(?:(sh|bash|zsh|python)[\d.]*(?:\s+-\w+)*\s+-[a-z]*c|(node|ruby)(?:\s+-\S+)*\s+(?:-e|--eval)|` +
	`(psql|mysql)(?:\s[^|;&]*)?\s-[ce])\s+$`)

// inlineScript embeds the shell word just read, if it is one string of several lines that follows the likes of python -c.
func (s *scanner) inlineScript(start int) {
	if s.Err != nil || len(s.Literals) == 0 || s.Literals[len(s.Literals)-1] != (Span{start, s.pos}) ||
		!oneOf(s.src[start], `"'`) || !bytes.ContainsRune(s.src[start:s.pos], '\n') {
		return
	}
	m := runsArgument().FindSubmatch(s.commandBefore(start))
	if m == nil {
		return
	}
	script := Embed{Span: Span{start + 1, s.pos - 1}, Language: labels[string(slices.Concat(m[1:]...))]}
	if s.src[start] == '"' {
		text := &scanner{syntax: s.syntax, src: s.src[:script.End], pos: script.Start, depth: s.depth}
		text.shellText()
		script.Holes, script.Escapes = text.interpolated, "$`\\\""
	}
	s.embedString(script)
}
