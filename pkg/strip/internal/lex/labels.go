package lex

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

// labels maps the words by which a string says what language it holds, in lower case, to that language.
var labels = map[string]string{
	"sql": "sql", "psql": "sql", "pgsql": "sql", "mysql": "sql", "sqlite": "sql", "plpgsql": "plpgsql",
	"sh": "bash", "bash": "bash", "shell": "bash", "zsh": "zsh", "powershell": "powershell", "pwsh": "powershell", "ps1": "powershell",
	"js": "javascript", "javascript": "javascript", "node": "javascript", "ts": "typescript", "typescript": "typescript",
	"py": "python", "python": "python", "rb": "ruby", "ruby": "ruby", "perl": "perl", "lua": "lua", "php": "php",
	"html": "html", "xml": "xml", "svg": "svg", "css": "css", "scss": "scss", "erb": "erb", "graphql": "graphql", "gql": "graphql",
	"yaml": "yaml", "yml": "yaml", "toml": "toml", "json": "json", "hcl": "hcl", "dockerfile": "dockerfile", "glsl": "glsl",
	"go": "go", "rust": "rust", "java": "java", "ini": "ini", "nginx": "conf",
}

var labelAffix = NewPattern(`^(?:eof|eot|end|eo)|(?:eof|end|code|script)$`)

// labelled returns the language that a here-document's tag names, as SQL, EOSQL and END_OF_SQL do, or "".
func labelled(tag string) string {
	for _, word := range strings.FieldsFunc(strings.ToLower(tag), func(r rune) bool { return r == '_' || r == '-' }) {
		if language := cmp.Or(labels[word], labels[labelAffix().ReplaceAllString(word, "")]); language != "" {
			return language
		}
	}
	return ""
}

var semicolonLine = NewPattern(`(?m)^[ \t]*;+ `)

// mayHoldComment is a quick test for the comment markers and docstrings of every language that is embedded.
func mayHoldComment(text []byte) bool {
	return bytes.IndexByte(text, '#') >= 0 || slices.ContainsFunc(
		[]string{"//", "/*", "--", `"""`, "'''", "\n=", "REM", "rem ", "::"},
		func(marker string) bool { return bytes.Contains(text, []byte(marker)) }) || semicolonLine().Match(text)
}

// markerAndSpace is asked of a short string that only its key calls a script. It rules out a colour and "Run #1".
var markerAndSpace = NewPattern(`(?:#|//|/\*|--)\s`)

var startsScript = NewPattern(`^\s*#![ \t]*/`)

// embedString embeds the text of a string, if it has a language or a #! line. Its margin is not part of it.
func (s *scanner) embedString(e Embed) {
	if s.Err != nil || e.Start >= e.End {
		return
	}
	text := s.src[e.Start:e.End]
	if startsScript().Match(text[:min(len(text), 200)]) {
		e.Start, e.Language = max(e.Start, LineStart(s.src, SkipSpace(s.src, e.Start))), "#!"
	}
	if e.Language+e.File == "" || !mayHoldComment(text) {
		return
	}
	first := SkipSpace(s.src, e.Start)
	if StartsLine(s.src, first) {
		margin := first - LineStart(s.src, first)
		for at := LineStart(s.src, first); at < e.End; at = NextLine(s.src, at) {
			e.Gaps = append(e.Gaps, Span{at, min(SkipBlanks(s.src, at), at+margin, e.End)})
		}
	}
	e.Holes = slices.Clone(e.Holes)
	s.Embeds = append(s.Embeds, e)
}

// holding reads a string whose text is in the language that language returns, if any.
func (q quote) holding(language func(*scanner) string, escapes string) rule {
	return rule{q.open, func(s *scanner) bool {
		start, holes, name := s.pos, len(s.interpolated), language(s)
		q.read(s)
		if name != "" {
			body := Span{start + len(q.open), s.pos - len(q.open)}
			s.embedString(Embed{Span: body, Language: name, Holes: s.interpolated[holes:], Escapes: escapes, Optional: !q.multiline})
		}
		return true
	}}
}
