package lex

import (
	"bytes"
	"cmp"
)

// Shell reads sh, bash and ksh.
func Shell(src []byte) *Reading {
	s := &scanner{syntax: &syntax{}, src: src}
	s.commands(false)
	return &s.Reading
}

// Zsh is Shell, except that a here-document without a command is printed.
func Zsh(src []byte) *Reading {
	s := &scanner{syntax: &syntax{}, src: src, implicitCat: true}
	s.commands(false)
	return &s.Reading
}

// commands reads commands to the end of the text or, if inner, through the parenthesis that closes them.
func (s *scanner) commands(inner bool) {
	if !s.descend() {
		return
	}
	defer s.ascend()
	start, level, cases, inTest := s.pos, 0, 0, false
	for first := true; s.pos < len(s.src); { // first: the next word names a command
		switch c := s.src[s.pos]; {
		case c == '\n':
			first = true
			if !heredocBodies.read(s) {
				s.pos++
			}
		case IsSpace(c):
			s.pos++
		case s.has("\\\n") || s.has("\\\r\n"):
			s.skipEscape()
		case c == '#' && (!inTest || afterSpace(s)) && s.match(globFlags) == nil:
			s.comment(LineEnd(s.src, s.pos))
		case s.has("((") && !inTest && s.arithmetic():
		case s.has("<<<"):
			s.pos += 3
		case s.has("<<"):
			s.shellHeredoc()
		case c == ')' && level == 0 && cases == 0 && inner:
			s.pos++
			return
		case oneOf(c, "();&|<>"):
			if c == '(' {
				level++
			} else if c == ')' && level > 0 {
				level--
			}
			first = c != '<' && c != '>'
			s.pos++
		default:
			from := s.pos
			s.shellWord()
			s.inlineScript(from)
			word := string(s.src[from:s.pos])
			switch {
			case word == "]]":
				inTest = false
			case !first:
			case word == "[[":
				inTest = true
			case word == "case":
				cases++
			case word == "esac" && cases > 0:
				cases--
			case (word == ":" || word == "true") && StartsLine(s.src, from):
				s.colonString()
			}
			first = first && Among(word, "if then else elif while until do { ! time")
		}
	}
	if inner {
		s.fail(start, "unterminated command substitution")
	}
}

// globFlags matches, after its parenthesis, a zsh flag group that starts a pattern, such as (#i)name.
var globFlags = NewPattern(`^#[a-zA-Z0-9,]{1,6}\)[^\s;]`)

func (s *scanner) shellWord() {
	for start, level := s.pos, 0; s.pos < len(s.src); {
		c := s.src[s.pos]
		switch {
		case s.expansion(false):
			continue
		case c == '(' && s.pos > start && (level > 0 || oneOf(s.src[s.pos-1], "@?*+!") || s.at(s.pos+1) == '#' && s.src[s.pos-1] != '='):
			level++
		case c == ')' && level > 0:
			level--
		case c == '\n' || level == 0 && (IsSpace(c) || oneOf(c, "();&|<>")):
			return
		}
		s.pos++
	}
}

// expansion reads an escape, a quotation or a substitution, if one starts here.
func (s *scanner) expansion(quoted bool) bool {
	start := s.pos
	switch c := s.src[s.pos]; {
	case c == '\\':
		s.skipEscape()
		if isBlank(s.src[s.pos-1]) {
			s.literal(start, s.pos)
		}
	case c == '\'' && !quoted:
		s.literalThrough(start, start+1, "'")
	case c == '"' && !quoted:
		s.shellString()
	case c == '`':
		s.backquoted()
	case c != '$':
		return false
	case s.has("$$"):
		s.pos += 2
	case s.has("$'") && !quoted:
		singleQuoted.lines().readFrom(s, start, start+2)
	case s.has("${"):
		s.parameter(quoted, '}')
	case s.has("$[") && !quoted:
		s.parameter(quoted, ']')
	case s.has("$("):
		if s.pos++; !s.has("((") || !s.arithmetic() {
			outer := s.heredocs
			s.heredocs = nil
			s.pos++
			s.commands(true)
			s.heredocs = append(outer, s.heredocs...)
		}
	default:
		return false
	}
	return true
}

func (s *scanner) shellString() {
	start := s.pos
	for s.pos++; s.pos < len(s.src); {
		if s.src[s.pos] == '"' {
			s.literal(start, s.pos+1)
			return
		}
		if !s.expansion(true) {
			s.pos++
		}
	}
	s.fail(start, "unterminated string")
}

// parameter reads ${...} or $[...].
func (s *scanner) parameter(quoted bool, closer byte) {
	if !s.descend() {
		return
	}
	defer s.ascend()
	start := s.pos
	for s.pos += 2; s.pos < len(s.src); {
		switch c := s.src[s.pos]; {
		case c == closer:
			s.literal(start, s.pos+1)
			return
		case c == '\'' && quoted: // a quote for bash if it has a partner, and otherwise text
			rest := s.src[s.pos+1 : min(s.pos+200, len(s.src))]
			if n := bytes.IndexAny(rest, "'\n"); n >= 0 && rest[n] == '\'' && !bytes.Contains(rest[:n], []byte(`}"`)) {
				s.pos += n + 1
			}
			s.pos++
		case !s.expansion(false):
			s.pos++
		}
	}
	s.fail(start, "unterminated expansion")
}

func (s *scanner) backquoted() {
	start, end := s.pos, s.pos+1
	for ; end < len(s.src) && s.src[end] != '`'; end++ {
		if s.src[end] == '\\' {
			end++
		}
	}
	if end >= len(s.src) {
		s.fail(start, "unterminated command substitution")
		return
	}
	if bytes.IndexByte(s.src[start:end], '#') >= 0 {
		outer := s.heredocs
		s.heredocs = nil
		s.pos++
		s.within(end, func() { s.commands(false) })
		s.heredocs = outer
	}
	s.literal(start, end+1)
}

// arithmetic reads ((...)), unless the parentheses turn out to be two subshells.
func (s *scanner) arithmetic() bool {
	return s.attempt(func() bool {
		if !s.descend() {
			return false
		}
		defer s.ascend()
		level := 0
		for s.pos += 2; s.pos < len(s.src); {
			if s.expansion(false) {
				continue
			}
			switch s.src[s.pos] {
			case '#':
				if afterSpace(s) && IsSpace(s.at(s.pos+1)) {
					return false
				}
			case '(':
				level++
			case ')':
				if level--; level < 0 {
					s.pos += 2
					return s.at(s.pos-1) == ')'
				}
			}
			s.pos++
		}
		return false
	})
}

var shellTag = NewPattern(`^<<(-?)[ \t]*((?:'[^'\n]*'|"[^"\n]*"|\\.|[^\s;&|<>()'"\\])+)`)

func (s *scanner) shellHeredoc() {
	m := s.match(shellTag)
	if m == nil || isDigit(m[2][0]) && bytes.ContainsRune(m[2], ']') { // a shift, as in a[1<<2]=x
		s.pos += 2
		return
	}
	h := heredoc{tag: string(bytes.Map(func(r rune) rune {
		if r == '\'' || r == '"' || r == '\\' {
			return -1
		}
		return r
	}, m[2]))}
	if len(m[1]) > 0 {
		h.indent = "\t"
	}
	if h.tag == string(m[2]) {
		h.inner, h.escapes = (*scanner).shellText, "$`\\"
	}
	file, piped := s.copiedTo(len(m[0]))
	h.language, h.file = cmp.Or(languageRunBy(s.commandBefore(s.pos)), labelled(h.tag), piped), file
	h.prose = s.discardsInput() && s.endsCommand(s.pos+len(m[0]))
	s.pos += len(m[0])
	s.heredocs = append(s.heredocs, h)
}

// discardsInput reports whether the line so far is a whole command that reads nothing.
func (s *scanner) discardsInput() bool {
	start := LineStart(s.src, s.pos)
	if s.hasAt(start-2, "\\\n") || s.hasAt(start-3, "\\\r\n") {
		return false
	}
	command := string(bytes.TrimSpace(s.src[start:s.pos]))
	return command == "" && !s.implicitCat || Among(command, ": true false /bin/true /usr/bin/true")
}

// shellText reads the substitutions in a here-document. The shell parses them only when it expands
// the text, so a broken one is passed over.
func (s *scanner) shellText() {
	for s.pos < len(s.src) {
		start := s.pos
		if !oneOf(s.src[s.pos], "$\\`") || !s.attempt(func() bool { return s.expansion(true) }) {
			s.pos++
		} else if s.src[start] != '\\' && !s.hasAt(start, "$$") {
			s.interpolated = append(s.interpolated, Span{start, s.pos})
		}
	}
}

// colonString reads the block comment that scripts write as a quoted argument to the null command.
func (s *scanner) colonString() {
	open := SkipBlanks(s.src, s.pos)
	c := s.at(open)
	if c != '\'' && c != '"' {
		return
	}
	end := s.index(open+1, string(c))
	if end >= 0 && s.endsCommand(end+1) && (c == '\'' || !bytes.ContainsAny(s.src[open:end], "$`\\")) {
		s.Docs = append(s.Docs, Span{open + 1, end})
	}
}

func (s *scanner) endsCommand(i int) bool {
	next := SkipBlanks(s.src, i)
	return oneOf(s.at(next), "\r\n\x00") || next > i && s.at(next) == '#'
}
