package lex

import (
	"bytes"
	"strings"
)

// Ruby reads Ruby.
var Ruby = lexer("#",
	lineLF("#"), heredocBodies,
	when((*scanner).inColumn0, rule{"=begin", rubyBlockComment}),
	when((*scanner).inColumn0, rule{"__END__", func(s *scanner) bool {
		return s.eol(s.pos) == s.pos+len("__END__") && s.literal(s.pos, len(s.src))
	}}),
	doubleQuoted.lines().with("#{").rule(), singleQuoted.lines().rule(),
	rule{"`", func(s *scanner) bool { return !s.namesMethod() && delimited('`', "#{").read(s) }},
	rule{"$", func(s *scanner) bool { s.pos += 2; return true }}, // $' and $" are variables
	rule{"/", func(s *scanner) bool { return s.rubyOperandDue(1) && s.rubyRegexp(delimited('/', "#{"), s.pos+1) }},
	rule{"%", rubyPercent}, rule{"?", rubyCharacter}, rule{"<<", rubyHeredoc},
)

func rubyBlockComment(s *scanner) bool {
	if IsWord(s.at(s.pos + len("=begin"))) {
		return false
	}
	for end := s.index(s.pos, "\n=end"); end >= 0; end = s.index(end+1, "\n=end") {
		if after := s.at(end + len("\n=end")); after == 0 || IsSpace(after) {
			return s.comment(LineEnd(s.src, end+1))
		}
	}
	return s.fail(s.pos, "unterminated comment")
}

// namesMethod reports whether the operator here is a method's name, as in :/ or def %(x).
func (s *scanner) namesMethod() bool {
	p := s.prev(s.pos)
	symbol := s.at(s.pos-1) == ':' && !IsWord(s.at(s.pos-2)) && !s.endsLiteral(s.pos-2)
	return symbol || s.at(p) == '.' && s.at(p-1) != '.' || Among(s.wordBefore(p+1), "def alias undef")
}

// rubyOperandDue reports whether the n bytes here start a literal rather than being an operator.
// After a name that depends on whether it is a variable, so the spacing is taken as a hint.
func (s *scanner) rubyOperandDue(n int) bool {
	if s.namesMethod() {
		return false
	}
	p := s.prev(s.pos)
	c := s.at(p)
	switch {
	case p < 0 || s.startsLine() && c != '\\':
		return true
	case s.endsLiteral(p) || oneOf(c, ")]}") || s.at(p-1) == '$':
		return false
	case oneOf(c, "?!") && IsWord(s.at(p-1)):
		p--
	case c == '\\':
		s.guess()
		return !IsSpace(s.at(s.pos + n))
	case !IsWord(c):
		return true
	}
	word := s.wordBefore(p + 1)
	sigil := s.at(p - len(word))
	if isDigit(word[0]) || oneOf(sigil, "@$") || Among(word, "self end true false nil class") {
		return false
	}
	if sigil != '.' && Among(word, "if elsif unless while until when case and or not return then else in do") {
		return true
	}
	if !afterSpace(s) || IsSpace(s.at(s.pos+n)) || s.at(s.pos+n) == '=' {
		return false
	}
	s.guess()
	return true
}

var percentLiteral = NewPattern(`^%([qQwWiIrsx]?)([[:punct:]])`)

func rubyPercent(s *scanner) bool {
	m := s.match(percentLiteral)
	if m == nil || !s.rubyOperandDue(1) {
		return false
	}
	q := delimited(m[2][0], "#{")
	if bytes.ContainsAny(m[1], "qwis") {
		q.holes = nil
	}
	if string(m[1]) == "r" {
		return s.rubyRegexp(q, s.pos+len(m[0]))
	}
	return q.readFrom(s, s.pos, s.pos+len(m[0]))
}

// rubyRegexp reads a regular expression, and the comments that the x flag allows in it.
func (s *scanner) rubyRegexp(q quote, body int) bool {
	q.readFrom(s, s.pos, body)
	if s.Err != nil || !strings.Contains(s.wordAt(s.pos), "x") {
		return true
	}
	for i, class := body, 0; i < s.pos-1; i++ {
		switch c := s.src[i]; {
		case c == '\\':
			i++
		case c == '[':
			class++
		case c == ']':
			class = max(class-1, 0)
		case c == '#' && class == 0 && !oneOf(s.at(i+1), "{$@") && IsSpace(s.src[i-1]):
			end := min(s.eol(i), s.pos-1)
			if bytes.Contains(s.src[i:end], []byte("#{")) {
				return s.fail(i, "code inside a pattern's comment")
			}
			s.Docs = append(s.Docs, Span{i, end})
			i = end
		}
	}
	return true
}

func rubyCharacter(s *scanner) bool {
	end := s.pos + 2
	if s.at(s.pos+1) == '\\' {
		end++
	}
	if IsWord(s.at(s.pos-1)) || !oneOf(s.at(s.pos+1), "#\"'`/%\\<?${}") || IsWord(s.at(end)) || !s.rubyOperandDue(1) {
		return false
	}
	return s.literal(s.pos, end)
}

var rubyTag = NewPattern("^<<([-~]?)(?:(\\w+)|\"([^\"\n]*)\"|'([^'\n]*)'|`([^`\n]*)`)")

func rubyHeredoc(s *scanner) bool {
	m := s.match(rubyTag)
	if m == nil || !s.rubyOperandDue(2) {
		s.pos += 2
		return true
	}
	h := heredoc{tag: string(bytes.Join(m[2:], nil))}
	if len(m[1]) > 0 {
		h.indent = " \t"
	}
	if m[4] == nil {
		h.inner, h.escapes = doubleQuoted.with("#{").interpolate, `n"#\`
	}
	s.heredocs = append(s.heredocs, h)
	s.pos += len(m[0])
	return true
}
