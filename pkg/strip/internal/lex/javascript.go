package lex

import (
	"bytes"
)

var (
	jsTemplate = quote{open: "`", escape: '\\', multiline: true}.with("${")

	typescriptRules = []rule{
		shebang, lineUnicode("//", "\u2028\u2029"), block("/*", "*/"), {"/", jsRegexp},
		doubleQuoted.rule(), singleQuoted.rule(),
		when(afterRawTag, jsTemplate.holding(templateLanguage, "")), jsTemplate.holding(templateLanguage, "n`$\\"),
		{"(", func(s *scanner) bool { s.parens = append(s.parens, s.pos); return false }},
		{")", func(s *scanner) bool {
			if n := len(s.parens) - 1; n >= 0 {
				s.opened, s.parens = s.parens[n], s.parens[:n]
			}
			return false
		}},
	}
	jsxRules = append([]rule{
		when((*scanner).startsLine, line("<!--")), when((*scanner).startsLine, line("-->")),
		{"<!--", func(s *scanner) bool { return s.fail(s.pos, "<!-- is a comment in a script and code in a module") }},
		skip("<<", 2), {"<", jsxElement},
	}, typescriptRules...)

	// TypeScript reads TypeScript without JSX.
	TypeScript = lexer("// /*", typescriptRules...)

	typescriptSyntax = lazySyntax("// /*", typescriptRules...)

	// JSX reads JavaScript and TSX.
	JSX = lexer("// /*", jsxRules...)
)

// expectsOperand reports whether an expression can start here, judging by the token before, and
// whether that token settles the matter.
func (s *scanner) expectsOperand() (expects, sure bool) {
	p := s.prev(s.pos)
	c := s.at(p)
	newLine := s.startsLine()
	switch {
	case p < 0:
		return true, true
	case s.endsLiteral(p), c == ']':
		return false, !newLine
	case IsWord(c) || c == '$':
		word := s.wordBefore(p + 1)
		if before := p - len(word); oneOf(s.at(before), "$#") || s.at(s.prev(before+1)) == '.' && !s.hasAt(before-2, "...") {
			return false, true
		}
		if Among(word, "yield await of") {
			return true, false
		}
		keyword := Among(word, "return typeof instanceof in new delete void throw case do else default extends")
		return keyword, keyword || !newLine && c < 0x80
	case c == ')':
		keyword := Among(s.wordBefore(s.prev(s.opened)+1), "if while for with await")
		return keyword, !keyword && !newLine
	case c == '}':
		return newLine || !oneOf(s.at(s.pos+1), " \t=(") && !isDigit(s.at(s.pos+1)), false
	case (c == '+' || c == '-') && s.at(p-1) == c:
		return false, false
	case c == '!':
		before := s.at(p - 1)
		postfix := IsWord(before) && !Among(s.wordBefore(p), "return case else typeof void") || oneOf(before, ")]")
		return !postfix, !postfix
	case c == '>':
		return true, s.at(p-1) == '='
	case c == '.':
		return s.at(p-1) == '.', true
	}
	return true, true
}

func jsRegexp(s *scanner) bool {
	expects, sure := s.expectsOperand()
	if !sure {
		s.guess()
	}
	if !expects {
		return false
	}
	if s.attempt(s.slashes) {
		return true
	}
	s.guess()
	return false
}

// slashes reads a one-line regular expression, in which a class may hold a bare slash.
func (s *scanner) slashes() bool {
	start, inClass := s.pos, false
	for s.pos++; s.pos < len(s.src) && s.src[s.pos] != '\n'; s.pos++ {
		switch s.src[s.pos] {
		case '\\':
			s.pos++
		case '[':
			inClass = true
		case ']':
			inClass = false
		case '/':
			if !inClass {
				return s.literal(start, s.pos+1)
			}
		}
	}
	return false
}

// typeParameters matches the angle brackets that TSX and Flow allow where an element could start.
var typeParameters = NewPattern(`^<\s*(?:const\s+)?[\w$]+\s*(?:[,=]|:\s|extends\s|>\s*\([^<>()]*\)\s*(?:=>|:))`)

func jsxElement(s *scanner) bool {
	if next := s.at(s.pos + 1); !isLetter(next) && !oneOf(next, ">_$") && next < 0x80 {
		if expects, _ := s.expectsOperand(); expects {
			s.guess()
		}
		return false
	}
	if expects, sure := s.expectsOperand(); !expects {
		if !sure {
			s.guess()
		}
		return false
	}
	if s.match(typeParameters) != nil {
		s.guess()
		return false
	}
	if s.attempt(s.element) {
		s.Unproven = true
		return true
	}
	s.guess()
	return s.unfinishedElement()
}

// unfinishedElement fails the scan if a line of an element that is never closed looks like text
// followed by a comment, since that could as well be more text.
func (s *scanner) unfinishedElement() bool {
	rest := s.src[s.pos:s.eol(s.pos)]
	s.steps += len(rest)
	if tag := bytes.IndexByte(rest, '>'); tag >= 0 && bytes.Contains(rest[tag:], []byte("//")) {
		return s.fail(s.pos, "unterminated element that may hold a comment")
	}
	return false
}

// element reads a JSX element and its children.
func (s *scanner) element() bool {
	if !s.descend() {
		return false
	}
	defer s.ascend()
	name := s.wordAt(s.pos + 1)
	closed, ok := s.jsxTag()
	if closed || !ok {
		return ok
	}
	for text := s.pos; s.pos < len(s.src); {
		c := s.src[s.pos]
		if c == '}' {
			return false
		}
		if c != '{' && c != '<' {
			s.pos++
			continue
		}
		s.literal(text, s.pos)
		switch {
		case c == '{':
			s.pos++
			s.code('{', '}')
		case s.has("</") && !oneOf(s.at(s.pos+2), "*/"):
			matches := s.wordAt(SkipSpace(s.src, s.pos+2)) == name
			_, ok := s.jsxTag()
			return ok && matches && s.literal(s.pos-1, s.pos)
		case !s.element():
			return false
		}
		text = s.pos
	}
	return false
}

// jsxTag reads one tag and reports whether it closes itself.
func (s *scanner) jsxTag() (closed, ok bool) {
	level := 0 // of type arguments
	for s.pos++; s.pos < len(s.src); {
		switch c := s.src[s.pos]; {
		case s.has("//") || s.has("/*"):
			s.step()
		case s.has("/>") && s.at(s.pos-1) != '<':
			return true, s.literal(s.pos+1, s.pos+2)
		case c == '>' && level == 0:
			s.pos++
			return false, true
		case c == '"' || c == '\'':
			s.literalThrough(s.pos, s.pos+1, string(c))
		case c == '{':
			s.pos++
			s.code('{', '}')
		case c == '<':
			level++
			s.pos++
		case c == '>':
			level--
			s.pos++
		case level == 0 && oneOf(c, "();,}"):
			return false, false
		default:
			s.pos++
		}
	}
	return false, false
}
