package lex

import "slices"

var tomlTokens = lexer("#",
	line("#"),
	quote{open: `"""`, escape: '\\', multiline: true, greedy: true}.rule(), doubleQuoted.rule(),
	quote{open: `'''`, multiline: true, greedy: true}.rule(), quote{open: `'`}.rule(),
)

var (
	// tomlEntry matches a key, or the start of a table, in a text without its strings and comments.
	tomlEntry    = NewPattern(`(?m)([\w"-]+)[ \t]*=[ \t]*|^[ \t]*\[[\w.\["-]*`)
	taskTable    = NewPattern(`[\[.](?:tasks?|build|context|hooks?)(?:\.|$)`)
	oneLineValue = NewPattern(`^["']([^"'\n]+)`)
)

// TOML reads TOML, and the scripts that task runners keep in it.
func TOML(src []byte) *Reading {
	s := &scanner{Reading: *tomlTokens(src), src: src}
	if s.Err != nil || !slices.ContainsFunc(s.Literals, func(l Span) bool { return mayHoldComment(src[l.Start:l.End]) }) {
		return &s.Reading
	}
	code := s.outline(src)
	var table []tomlValue
	literals, ofTask := s.Literals, false
	for _, m := range append(tomlEntry().FindAllSubmatchIndex(code, -1), []int{len(src), len(src), -1, -1}) {
		for ; len(literals) > 0 && literals[0].Start < m[0]; literals = literals[1:] {
			if len(table) > 0 {
				table[len(table)-1].strings = append(table[len(table)-1].strings, literals[0])
			}
		}
		if m[2] >= 0 {
			table = append(table, tomlValue{key: string(src[m[2]:m[3]]), ownLine: StartsLine(src, m[2]), list: s.at(m[1]) == '['})
			continue
		}
		s.taskScripts(table, ofTask)
		table, ofTask = nil, taskTable().Match(code[m[0]:m[1]])
	}
	return &s.Reading
}

// A tomlValue is a key with the strings that it is given, in their quotes.
type tomlValue struct {
	key     string
	ownLine bool
	list    bool
	strings []Span
}

// taskScripts embeds the scripts of one table, in the language of the program that the table names for them.
// A command is as often a prompt or a help text, so it is a script only in a task or beside a named shell.
func (s *scanner) taskScripts(table []tomlValue, ofTask bool) {
	language := "bash"
	for _, v := range table {
		if v.ownLine && len(v.strings) > 0 && Among(v.key, "shell interpreter script_runner") {
			if m := oneLineValue().FindSubmatch(s.src[v.strings[0].Start:v.strings[0].End]); m != nil {
				language, ofTask = programLanguage(string(m[1])), true
			}
		}
	}
	for _, v := range table {
		isScript := scriptKey().MatchString(v.key) && (ofTask || !Among(v.key, "command commands"))
		isWords := v.list && commandKey().MatchString(v.key)
		for _, text := range v.strings {
			script := Embed{Span: Span{text.Start + 3, text.End - 3}}
			if !s.hasAt(text.Start, `"""`) && !s.hasAt(text.Start, `'''`) {
				if !isScript || isWords || !markerAndSpace().Match(s.src[text.Start:text.End]) {
					continue
				}
				script = Embed{Span: Span{text.Start + 1, text.End - 1}, Optional: true}
			}
			if s.at(text.Start) == '"' {
				script.Escapes = `n"\`
			}
			if isScript {
				script.Language, script.Gaps = language, s.templateComments(script.Span) // mise takes these out first
				s.Docs = append(s.Docs, script.Gaps...)
			}
			s.embedString(script)
		}
	}
}
