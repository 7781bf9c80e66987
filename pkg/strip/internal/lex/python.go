package lex

import "strings"

// Python reads Python 2 and 3, with the nested f-strings of 3.12.
var Python = lexer("#", line("#"), rule{`"`, pythonString}, rule{`'`, pythonString})

func pythonString(s *scanner) bool {
	q := quote{open: string(s.src[s.pos : s.pos+1]), escape: '\\'}
	if s.run(s.pos, q.open[0]) >= 3 {
		q.open, q.multiline = strings.Repeat(q.open, 3), true
	}
	prefix := strings.ToLower(s.wordBefore(s.pos))
	if prefix == "" || !Among(prefix, "r u b br rb ur f fr rf t tr rt") {
		return q.read(s)
	}
	start, body := s.pos-len(prefix), s.pos+len(q.open)
	if !strings.ContainsAny(prefix, "ft") {
		return q.readFrom(s, start, body)
	}
	if s.attempt(func() bool {
		s.pos = body
		return s.formatted(q, strings.Contains(prefix, "r"), false) && s.literal(start, s.pos+len(q.open))
	}) {
		return true
	}
	s.guess()
	return q.readFrom(s, start, body)
}

// formatted reads the text of an f-string up to its closing quote, or of a format spec through its brace.
func (s *scanner) formatted(q quote, raw, spec bool) bool {
	for s.pos < len(s.src) {
		switch c := s.src[s.pos]; {
		case s.has(q.open):
			return !spec
		case c == '\n' && !q.multiline:
			return false
		case !raw && s.has(`\N{`):
			s.pos += 3
		case c == '\\' && !oneOf(s.at(s.pos+1), "{}"):
			s.skipEscape()
		case !spec && s.has("{{"):
			s.pos += 2
		case c == '{':
			if !s.field(q, raw) {
				return false
			}
		case c == '}' && spec:
			s.pos++
			return true
		default:
			s.pos++
		}
	}
	return false
}

// field reads one replacement field of an f-string.
func (s *scanner) field(q quote, raw bool) bool {
	if !s.descend() {
		return false
	}
	defer s.ascend()
	level, guesses := 0, len(s.Guesses)
	for s.pos++; s.pos < len(s.src) && len(s.Guesses) == guesses; {
		if s.step() {
			continue
		}
		c := s.src[s.pos]
		s.pos++
		switch {
		case c == '}' && level == 0:
			return true
		case c == ':' && level == 0:
			return s.formatted(q, raw, true)
		case oneOf(c, "([{"):
			level++
		case oneOf(c, ")]}"):
			level--
		}
	}
	return false
}
