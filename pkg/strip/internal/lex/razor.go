package lex

import "strings"

// Razor reads Razor, as a template's lexer does. It has no delimiters: C# ends where its syntax does.
func Razor(src []byte) *Reading {
	s := &scanner{syntax: csharpCode(), src: src}
	s.razorText(func() bool { return false })
	return &s.Reading
}

var csharpCode = newInner(append([]rule{block("@*", "*@")}, csharpRules...)...)

// razorText reads markup until done, which is asked at each byte that is not Razor's.
func (s *scanner) razorText(done func() bool) {
	if !s.descend() {
		return
	}
	defer s.ascend()
	for s.pos < len(s.src) {
		switch {
		case s.has("@*"):
			s.step()
		case s.has("@@"):
			s.pos += 2
		case s.has("@(") || s.has("@") && notAfterWord(s):
			s.razorTransition()
		case done():
			return
		default:
			s.pos++
		}
	}
}

// razorTransition reads the C# that an at sign starts.
func (s *scanner) razorTransition() {
	start := s.pos
	s.pos++
	word := s.wordAt(s.pos)
	next := s.at(SkipSpace(s.src, s.pos+len(word)))
	switch {
	case s.has("{"), Among(word, "code functions try do") && next == '{', word == "helper",
		Among(word, "if for foreach while switch lock using") && next == '(':
		s.razorStatement(start)
	case Among(word, "model using inject page inherits implements namespace layout attribute typeparam rendermode") &&
		StartsLine(s.src, start) && isBlank(s.at(s.pos+len(word))):
		for !s.endsLine(s.pos) {
			if !s.step() {
				s.pos++
			}
		}
		s.addTag(Span{start, s.pos}, true)
	case s.match(razorAttribute) != nil:
		s.pos += len(s.match(razorAttribute)[0])
		s.razorThrough(start, `"`)
		s.addTag(Span{start, s.pos}, true)
	case word != "" || s.has("("):
		s.razorExpression(&start)
		s.addTag(Span{start, s.pos}, false)
	}
}

var razorAttribute = NewPattern(`^(?:on[a-z]+|bind[\w-]*(?::(?:get|set|after))?|key|ref|attributes)="`)

func (s *scanner) razorThrough(start int, closer string) {
	if !s.codeUntil(s.syntax, closer) {
		s.fail(start, "unterminated expression")
	}
}

// razorExpression reads @(...), or a name with its members, calls and indexes.
func (s *scanner) razorExpression(start *int) {
	explicit := s.has("(")
	if s.has("await ") {
		s.pos = SkipBlanks(s.src, s.pos+len("await"))
	}
	for s.pos += len(s.wordAt(s.pos)); s.pos < len(s.src); s.pos += len(s.wordAt(s.pos)) {
		if s.has("?.") || s.has("!.") || s.has("?[") {
			s.pos++
		}
		switch c := s.src[s.pos]; {
		case c == '(' || c == '[':
			s.pos++
			s.razorCode(start, c)
			if explicit {
				return
			}
		case c == '.' && IsWord(s.at(s.pos+1)):
			s.pos++
		default:
			return
		}
		if s.at(s.pos-1) != '.' && IsWord(s.at(s.pos)) {
			return
		}
	}
}

// razorStatement reads a statement with its blocks, and the else, catch, finally or while that goes on with it.
func (s *scanner) razorStatement(start int) {
	isDo := s.wordAt(s.pos) == "do"
	for s.pos < len(s.src) {
		c := s.src[s.pos]
		if s.step() {
			continue
		}
		s.pos++
		if c == '(' || c == '{' {
			s.razorCode(&start, c)
		}
		if c == ';' || c == '{' && !s.razorContinues(isDo) {
			break
		}
	}
	s.addTag(Span{start, s.pos}, true)
}

// razorContinues moves past the comments before the next clause of a statement, if it has one.
func (s *scanner) razorContinues(isDo bool) bool {
	return s.attempt(func() bool {
		for s.pos = SkipSpace(s.src, s.pos); s.has("//") || s.has("/*") || s.has("@*"); s.pos = SkipSpace(s.src, s.pos) {
			s.step()
		}
		word := s.wordAt(s.pos)
		return Among(word, "else catch finally") || isDo && word == "while"
	})
}

// razorCode reads C# through the bracket that closes opener. Markup may stand for a statement, and
// then the stretch of code that began at start ends, and another begins after it.
func (s *scanner) razorCode(start *int, opener byte) {
	from, afterMarkup := s.pos, -1
	for level := 0; s.pos < len(s.src); {
		c := s.src[s.pos]
		isElement := c == '<' && (isLetter(s.at(s.pos+1)) || s.at(s.pos+1) == '!') &&
			(oneOf(s.at(s.prev(s.pos)), "{};:@") || s.prev(s.pos) < afterMarkup || s.startsLine() && !IsWord(s.at(s.prev(s.pos))))
		switch {
		case isElement || s.has("@:"):
			s.addTag(Span{*start, s.pos}, true)
			s.razorMarkup()
			*start, afterMarkup = s.pos, s.pos
		case s.step():
		case c == closerOf(opener) && level == 0:
			s.pos++
			return
		default:
			if c == opener {
				level++
			} else if c == closerOf(opener) {
				level--
			}
			s.pos++
		}
	}
	s.fail(from, "unterminated code block")
}

// razorMarkup reads one element, one HTML comment, or the line after @:.
func (s *scanner) razorMarkup() {
	if s.has("@:") {
		s.pos += 2
		s.razorText(func() bool { return s.at(s.pos-1) == '\n' })
		return
	}
	name := s.tagName(s.pos + 1)
	level, inComment, inTag, quote := 0, false, false, byte(0)
	s.razorText(func() bool {
		switch c := s.src[s.pos]; {
		case inComment:
			inComment = c != '>' || !s.hasAt(s.pos-2, "--")
			return !inComment && level == 0
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case inTag && (c == '"' || c == '\''):
			quote = c
		case inTag && c == '>':
			inTag = false
			if s.at(s.pos-1) == '/' || isVoid(name) {
				level--
			}
			return level <= 0
		case s.has("<!--"):
			inComment = true
		case c == '<' && strings.EqualFold(s.tagName(s.pos+1), name):
			inTag = true
			level++
		case s.has("</") && strings.EqualFold(s.tagName(s.pos+2), name):
			inTag = true
			level--
		}
		return false
	})
	s.pos = min(s.pos+1, len(s.src))
}
