package lex

import "strings"

var (
	backquotedName = quote{open: "`"}.rule()

	// Kotlin reads Kotlin.
	Kotlin = lexer("// /*",
		shebang, line("//"), nested("/*", "*/"), backquotedName, singleQuoted.rule(),
		rule{`"`, func(s *scanner) bool {
			dollars := 0 // a prefix says how many of them open a hole
			for s.at(s.pos-1-dollars) == '$' {
				dollars++
			}
			hole := strings.Repeat("$", max(dollars, 1)) + "{"
			if s.has(`"""`) {
				return quote{open: `"""`, multiline: true, greedy: true}.with(hole).read(s)
			}
			return doubleQuoted.with(hole).read(s)
		}},
	)

	// Scala reads Scala 2 and 3.
	Scala = lexer("// /*",
		shebang, line("//"), nested("/*", "*/"), backquotedName, character, rule{"<", xmlLiteral},
		rule{`"`, func(s *scanner) bool {
			q := doubleQuoted
			if s.has(`"""`) {
				q = quote{open: `"""`, multiline: true, greedy: true}
			}
			if word := s.wordBefore(s.pos); word != "" && !Among(word, "case return yield else then") {
				q.inert, q.holes = []string{"$$", `$"`}, []string{"${"}
			}
			return q.read(s)
		}},
	)

	// Groovy reads Groovy, with its slashy strings.
	Groovy = lexer("// /*",
		shebang, line("//"), block("/*", "*/"), rule{"/", slashyString},
		quote{open: `"""`, escape: '\\', multiline: true}.with("${").holding(pipelineStep, `n"'$\`),
		doubleQuoted.with("${").holding(pipelineStep, `n"'$\`),
		quote{open: `'''`, escape: '\\', multiline: true}.holding(pipelineStep, `n"'$\`),
		singleQuoted.holding(pipelineStep, `n"'$\`),
		when(notAfterWord, quote{open: "$/", closer: "/$", inert: []string{"$$", "$/"}, multiline: true}.with("${").rule()),
	)

	// Swift reads Swift.
	Swift = lexer("// /*",
		shebang, line("//"), nested("/*", "*/"), strayCloser,
		rule{"/", swiftRegexp}, rule{`"`, swiftString}, rule{"#", swiftString},
	)

	// Pkl reads Pkl, whose strings are Swift's.
	Pkl = lexer("// /*", shebang, line("//"), nested("/*", "*/"), strayCloser, backquotedName, rule{`"`, swiftString}, rule{"#", swiftString})

	// Dart reads Dart.
	Dart = lexer("// /*", shebang, line("//"), nested("/*", "*/"), rule{`"`, dartString}, rule{`'`, dartString})

	// CSharp reads C#.
	CSharp = lexer("// /*", csharpRules...)

	csharpRules = []rule{
		shebang, lineUnicode("//", "\u0085\u2028\u2029"), block("/*", "*/"), strayCloser,
		{`"`, csharpString}, singleQuoted.rule(), when((*scanner).startsLine, rule{"#", csharpMessage}),
	}

	// Zig reads Zig.
	Zig = lexer("//",
		lineLF("//"), doubleQuoted.rule(), singleQuoted.rule(),
		rule{`\\`, func(s *scanner) bool { return s.literal(s.pos, LineEnd(s.src, s.pos)) }},
	)

	// Braces reads the languages that have C's comments and quotes and nothing more, such as
	// Solidity, protobuf and JSON5.
	Braces = lexer("// /*", line("//"), block("/*", "*/"), strayCloser, doubleQuoted.rule(), singleQuoted.rule())
)

var xmlOpener = NewPattern(`^<([A-Za-z_][\w:.-]*)[\s>/]`)

// xmlLiteral reads a Scala XML element. Its text and its code are hard to tell apart, so one that
// holds a comment marker is refused.
func xmlLiteral(s *scanner) bool {
	if !afterSpace(s) && !oneOf(s.at(s.pos-1), "({") {
		return false
	}
	m := s.match(xmlOpener)
	if m == nil {
		return false
	}
	return s.attempt(func() bool { return s.literalThrough(s.pos, s.pos, "</"+string(m[1])+">") }) && s.plainXML()
}

func (s *scanner) plainXML() bool {
	if s.Err != nil {
		return true
	}
	element := s.Literals[len(s.Literals)-1]
	text := strings.ReplaceAll(string(s.src[element.Start:element.End]), "://", "")
	if strings.Contains(text, "<!--") || strings.Contains(text, "{") && s.holdsMarker([]byte(text)) {
		return s.fail(element.Start, "an XML literal that may hold a comment")
	}
	s.Alone = true
	return true
}

func slashyString(s *scanner) bool {
	p := s.prev(s.pos)
	c := s.at(p)
	operand := s.endsLiteral(p) || oneOf(c, ")]}") || oneOf(c, "+-") && s.at(p-1) == c ||
		IsWord(c) && !Among(s.wordBefore(p+1), "return case in assert else")
	if operand {
		return false
	}
	start := s.pos
	quote{open: "/", inert: []string{`\/`}, multiline: true}.with("${").read(s)
	if oneOf(s.at(s.pos), "/*") {
		s.fail(start, "a slashy string that ends where a comment could start")
	}
	return true
}

func swiftString(s *scanner) bool {
	start := s.pos
	hashes := strings.Repeat("#", s.run(start, '#'))
	open := start + len(hashes)
	if hashes != "" && s.at(open) == '/' {
		return s.literalThrough(start, open+1, "/"+hashes)
	}
	if s.at(open) != '"' {
		s.pos = open
		return true
	}
	escape := `\` + hashes
	q := quote{open: `"`, inert: []string{escape + `\`, escape + `"`}, holes: []string{escape + "("}}
	if rest := SkipBlanks(s.src, min(open+3, len(s.src))); s.hasAt(open, `"""`) && (hashes == "" || s.endsLine(rest)) {
		q.open, q.multiline = `"""`, true
	}
	q.closer = q.open + hashes
	return q.readFrom(s, start, open+len(q.open))
}

// swiftRegexp reads /.../, which starts where an operand is due and not with a space.
func swiftRegexp(s *scanner) bool {
	p := s.prev(s.pos)
	due := oneOf(s.at(p), "=(,:[{") || Among(s.wordBefore(p+1), "return case try in")
	return due && !oneOf(s.at(s.pos+1), " \t)") && s.attempt(func() bool {
		return s.slashes() && !oneOf(s.at(s.pos), "/*") && !isBlank(s.at(s.pos-2))
	})
}

func dartString(s *scanner) bool {
	q := quote{open: string(s.src[s.pos : s.pos+1])}
	if s.run(s.pos, q.open[0]) >= 3 {
		q.open, q.multiline = strings.Repeat(q.open, 3), true
	}
	if s.wordBefore(s.pos) != "r" {
		q.escape, q.holes = '\\', []string{"${"}
	}
	return q.read(s)
}

func csharpString(s *scanner) bool {
	start := s.pos
	for oneOf(s.at(start-1), "$@") {
		start--
	}
	prefix := string(s.src[start:s.pos])
	dollars, quotes := strings.Count(prefix, "$"), s.run(s.pos, '"')
	q := doubleQuoted
	switch {
	case strings.Contains(prefix, "@"):
		q = quote{open: `"`, inert: []string{`""`}, multiline: true}
	case quotes >= 3:
		q = quote{open: strings.Repeat(`"`, quotes), multiline: true}
	}
	if dollars == 0 {
		return q.readFrom(s, start, s.pos+len(q.open))
	}
	for s.pos += len(q.open); s.pos < len(s.src); {
		switch c := s.src[s.pos]; {
		case q.inner(s):
		case s.has(q.open):
			return s.literal(start, s.pos+len(q.open))
		case c == '\n' && !q.multiline:
			return s.unterminated(start)
		case c == q.escape && c != 0:
			s.skipEscape()
		case c == '{':
			braces := s.run(s.pos, '{')
			if s.pos += braces; len(q.open) == 1 && braces%2 == 1 || len(q.open) > 1 && braces >= dollars {
				s.csharpHole()
			}
		default:
			s.pos++
		}
	}
	return s.fail(start, "unterminated string")
}

// csharpHole reads an interpolation, in which what follows a colon is a format and not code.
func (s *scanner) csharpHole() {
	if !s.descend() {
		return
	}
	defer s.ascend()
	for level := 0; s.pos < len(s.src); {
		if s.step() {
			continue
		}
		c := s.src[s.pos]
		s.pos++
		switch {
		case c == '}' && level == 0:
			return
		case c == ':' && level == 0:
			s.pos = max(s.pos, s.index(s.pos, "}"))
		case oneOf(c, "([{"):
			level++
		case oneOf(c, ")]}"):
			level--
		}
	}
}

var csharpDirective = NewPattern(`^#[ \t]*(?:region|endregion|error|warning)\b[ \t]*`)

// csharpMessage reads the directives that take free text, in which quotes mean nothing.
func csharpMessage(s *scanner) bool {
	m := s.match(csharpDirective)
	if m == nil {
		return false
	}
	text := Span{s.pos + len(m[0]), s.eol(s.pos)}
	s.Alone = s.Alone || s.holdsMarker(s.src[text.Start:text.End])
	for s.pos = text.Start; s.pos < text.End; s.pos++ {
		if s.has("//") && s.at(s.pos-1) != ':' {
			return s.comment(text.End)
		}
	}
	return true
}
