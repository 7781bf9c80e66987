package lex

import (
	"bytes"
	"encoding/json"
	"strings"
)

// JSON reads JSON, with the comments that JSONC and JSON5 allow.
func JSON(src []byte) *Reading {
	r := looseJSON(src)
	r.Alone = r.Alone || json.Valid(src) // strict JSON has no comments to disagree on
	return r
}

var looseJSON = lexer("// /* #",
	line("//"), block("/*", "*/"), strayCloser, doubleQuoted.rule(), singleQuoted.rule(),
	rule{"#", func(s *scanner) bool { // no dialect has a use for it but a comment
		s.Alone = true
		return afterSpace(s) && s.comment(s.eol(s.pos))
	}},
)

var cssRules = []rule{
	block("/*", "*/"), skip(`\`, 2), {"(", cssURL},
}

var (
	// CSS reads CSS. Browsers know no line comments, but they drop what one covers and its author meant it as one.
	CSS = lexer("/*", append([]rule{
		when(func(s *scanner) bool { return s.startsLine() || oneOf(s.at(s.prev(s.pos)), ";{}") }, rule{"//", cssLineComment}),
		doubleQuoted.rule(), singleQuoted.rule(),
	}, cssRules...)...)

	// SCSS reads SCSS and Less.
	SCSS = lexer("// /*", append([]rule{
		line("//"), doubleQuoted.with("#{").rule(), singleQuoted.with("#{").rule(),
	}, cssRules...)...)
)

func cssLineComment(s *scanner) bool {
	end := s.eol(s.pos)
	if text := s.src[s.pos:end]; bytes.Count(text, []byte("{")) != bytes.Count(text, []byte("}")) {
		return s.fail(s.pos, "// is no comment in CSS, and a block starts or ends after it")
	}
	s.Alone = true
	return s.comment(end)
}

// cssURL reads the unquoted argument of url().
func cssURL(s *scanner) bool {
	if !Among(strings.ToLower(s.wordBefore(s.pos)), "url prefix") {
		return false
	}
	for i, level := s.pos+1, 0; i < len(s.src); i++ {
		switch c := s.src[i]; {
		case c == '\\':
			i++
		case c == '{':
			level++
		case c == '}':
			level--
		case level > 0:
		case c == '"' || c == '\'' || c == '(':
			return false
		case c == ')':
			s.Alone = s.Alone || s.holdsMarker(s.src[s.pos:i])
			return s.literal(s.pos+1, i)
		}
	}
	return s.fail(s.pos, "unterminated url")
}

// Lines returns a lexer for files whose comments take a whole line and start with one of markers.
func Lines(markers string) Lexer {
	var rules []rule
	for marker := range strings.FieldsSeq(markers) {
		rules = append(rules, when((*scanner).startsLine, line(marker)))
	}
	return lexer(markers, rules...)
}

var (
	// Ignore reads .gitignore and its kin, where only a hash in the first column starts a comment.
	Ignore = lexer("#", when((*scanner).inColumn0, lineLF("#")))

	// Words reads the files in which a hash starts a comment where it starts a word, such as
	// requirements.txt.
	Words = lexer("#", when(afterSpace, line("#")), closedQuote('"'), closedQuote('\''))

	// Env reads .env files, whose quoted values may span lines.
	Env = lexer("#",
		when(afterSpace, line("#")),
		when(startsValue, doubleQuoted.lines().rule()), when(startsValue, quote{open: "'", multiline: true}.rule()),
		when(func(s *scanner) bool { return s.endsLiteral(s.pos - 1) }, line("#")),
	)

	// GoMod reads go.mod and go.work.
	GoMod = lexer("//", lineLF("//"), doubleQuoted.rule(), quote{open: "`"}.rule())

	// In Java properties, a line that continues another is never a comment.
	propertyComments = lexer("# !",
		when((*scanner).startsLine, line("#")), when((*scanner).startsLine, line("!")),
		rule{`\`, func(s *scanner) bool {
			if s.skipEscape(); s.at(s.pos-1) == '\n' {
				s.pos = SkipBlanks(s.src, s.pos)
				if oneOf(s.at(s.pos), "#!") {
					s.pos++
				}
			}
			return true
		}},
	)
)

// Opaque finds nothing, for a text whose parts are each read in another language.
func Opaque([]byte) *Reading { return &Reading{} }

var propertyKey = NewPattern(`^(?:\\.|[^\s=:\\])*[ \t\f]*[=:]?[ \t\f]*`)

// Properties reads Java properties. Every space in a value counts, a trailing one too.
func Properties(src []byte) *Reading {
	r := propertyComments(src)
	for i, continued := 0, false; i < len(src); i = NextLine(src, i) {
		start, end := SkipBlanks(src, i), LineEnd(src, i)
		if start >= end || Find(r.Comments, start) >= 0 {
			continued = false
			continue
		}
		if !continued {
			start += len(propertyKey().Find(src[start:end]))
		}
		if start < end {
			r.Literals = append(r.Literals, Span{start, end})
		}
		continued = (end-i-len(bytes.TrimRight(src[i:end], `\`)))%2 == 1
	}
	return r
}

func startsValue(s *scanner) bool { return s.at(s.prev(s.pos)) == '=' && !s.startsLine() }

// closedQuote is a string only if it starts a word and ends on its line.
func closedQuote(c byte) rule {
	return rule{string(c), func(s *scanner) bool {
		for i := s.pos + 1; notAfterWord(s) && i < len(s.src) && s.src[i] != '\n'; i++ {
			if s.src[i] == c {
				return s.literal(s.pos, i+1)
			}
		}
		return false
	}}
}
