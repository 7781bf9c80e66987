package lex

var linesAboveFence = NewPattern(`^((?://.*\n\s*)*)---`)

// Astro reads Astro components: a TypeScript preamble, then HTML and expressions that nest in each other.
func Astro(src []byte) *Reading {
	s := &scanner{syntax: typescriptSyntax(), src: src}
	for s.pos = SkipSpace(src, 0); s.has("<!--"); s.pos = SkipSpace(src, s.pos) {
		htmlComment(s)
	}
	// One of Astro's compilers drops these lines and the other renders them, so they stay.
	if m := linesAboveFence().FindSubmatch(src[s.pos:]); m != nil {
		s.pos += len(m[1])
		s.astroPreamble()
	}
	for s.pos < len(src) {
		s.astroMarkup()
	}
	return &s.Reading
}

// astroPreamble reads up to the first fence that is outside the code's strings and comments.
func (s *scanner) astroPreamble() {
	start := s.pos + len("---")
	code := &scanner{syntax: s.syntax, src: s.src[start:]}
	for code.pos < len(code.src) {
		if code.has("---") && code.startsLine() {
			s.Embeds = append(s.Embeds, Embed{Span: Span{start, start + code.pos}, Language: "typescript"})
			s.pos = start + code.pos + len("---")
			return
		}
		if !code.step() {
			code.pos++
		}
	}
	s.fail(s.pos, "unterminated preamble")
}

// astroMarkup reads a tag, a comment, an expression or a byte of text, and returns how many elements that opens.
func (s *scanner) astroMarkup() (opened int) {
	switch {
	case s.has("<!--"):
		htmlComment(s)
	case s.has("{"):
		astroExpression(s)
	case s.has("</"):
		s.pos = max(s.index(s.pos, ">")+1, s.pos+2)
		return -1
	case s.has("<>"):
		s.pos += 2
		return 1
	case s.has("<") && isLetter(s.at(s.pos+1)):
		name := s.tagName(s.pos + 1)
		markup{braces: astroExpression, script: "typescript"}.element(s)
		if !s.hasAt(s.pos-2, "/>") && !isVoid(name) {
			return 1
		}
	default:
		s.pos++
	}
	return 0
}

func astroExpression(s *scanner) bool {
	if !s.descend() {
		return true
	}
	defer s.ascend()
	start := s.pos
	for s.pos++; s.pos < len(s.src); {
		switch {
		case s.has("}"):
			s.pos++
			return true
		case s.has("{"):
			astroExpression(s)
		case s.startsAstroElement():
			for level := s.astroMarkup(); level > 0 && s.pos < len(s.src); {
				level += s.astroMarkup()
			}
		case !s.step():
			s.pos++
		}
	}
	return s.fail(start, "unterminated expression")
}

func (s *scanner) startsAstroElement() bool {
	if !s.has("<") || !isLetter(s.at(s.pos+1)) && !s.has("<>") && !s.has("<!--") {
		return false
	}
	expects, _ := s.expectsOperand()
	return expects || s.has("<!--")
}
