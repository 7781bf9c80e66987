package lex

import "strings"

// The lexers in this file know only the plain forms of their languages. Each is confirmed by a second one.
var (
	multiline     = doubleQuoted.lines().rule()
	doubledQuote  = quote{open: `"`, inert: []string{`""`}}.rule()
	doubledSingle = quote{open: `'`, inert: []string{`''`}}.rule()
	tripleQuoted  = quote{open: `"""`, multiline: true, greedy: true}.rule()

	// R reads R.
	R = lexer("#", line("#"), rule{`"`, rRawString}, rule{`'`, rRawString}, multiline, singleQuoted.lines().rule(), backquotedName)

	// Erlang reads Erlang.
	Erlang = lexer("%", shebang, line("%"), skip(`$\`, 3), skip("$", 2), tripleQuoted, multiline, singleQuoted.rule())

	// Julia reads Julia.
	Julia = lexer("#",
		nested("#=", "=#"), line("#"), when(notAfterWord, character), delimited('`').rule(),
		rule{`"`, func(s *scanner) bool {
			q := doubleQuoted.lines()
			if s.has(`"""`) {
				q.open = `"""`
			}
			if notAfterWord(s) {
				q.holes = []string{"$("}
			}
			return q.read(s)
		}},
	)

	// OCaml reads OCaml.
	OCaml = lexer("(*", nested("(*", "*)"), multiline, when(notAfterWord, character), rule{"{", func(s *scanner) bool {
		tag := s.wordAt(s.pos + 1)
		return s.at(s.pos+1+len(tag)) == '|' && s.literalThrough(s.pos, s.pos+2+len(tag), "|"+tag+"}")
	}})

	// FSharp reads F#.
	FSharp = lexer("// (*",
		shebang, line("//"), skip("(*)", 3), nested("(*", "*)"), when(notAfterWord, character), tripleQuoted, multiline,
		quote{open: `@"`, closer: `"`, inert: []string{`""`}, multiline: true}.rule(),
	)

	// Elm reads Elm.
	Elm = lexer("-- {-",
		line("--"), nested("{-", "-}"), character,
		quote{open: `"""`, escape: '\\', multiline: true}.rule(), doubleQuoted.rule(),
	)

	// Clojure reads Clojure.
	Clojure = lexer(";", shebang, line(";"), skip(`\`, 2), multiline)

	// Lisp reads Common Lisp, Scheme, Racket and Emacs Lisp.
	Lisp = lexer(";", shebang, line(";"), nested("#|", "|#"), skip(`\`, 2), skip("#;", 2), multiline)

	// CMake reads CMake.
	CMake = lexer("#",
		rule{"#", func(s *scanner) bool {
			if closer := s.longBracket(s.pos + 1); closer != "" {
				start := s.pos
				s.commentThrough(s.pos+1+len(closer), closer)
				s.Misread = append(s.Misread, Span{start, s.pos})
				return true
			}
			return s.comment(s.eol(s.pos))
		}},
		rule{"[", func(s *scanner) bool {
			closer := s.longBracket(s.pos)
			return closer != "" && (afterSpace(s) || s.at(s.pos-1) == '(') && s.literalThrough(s.pos, s.pos+len(closer), closer)
		}},
		skip(`\`, 2), multiline,
	)

	// Fortran reads free-form Fortran.
	Fortran = lexer("!", line("!"), doubledQuote, doubledSingle)

	// Nim reads Nim.
	Nim = lexer("#",
		nested("##[", "]##"), nested("#[", "]#"), line("#"), when(notAfterWord, character), tripleQuoted,
		when(notAfterWord, doubleQuoted.rule()), doubledQuote,
	)

	// GraphQL reads GraphQL.
	GraphQL = lexer("#", line("#"), quote{open: `"""`, inert: []string{`\"""`}, multiline: true}.rule(), doubleQuoted.rule())

	// Ada reads Ada and VHDL.
	Ada = lexer("--", line("--"), block("/*", "*/"), when(notAfterWord, character), doubledQuote)

	// Basic reads Visual Basic.
	Basic = lexer("'", line("'"), doubledQuote, when(startsRemark, line("R")), when(startsRemark, line("r")))

	// Pascal reads Pascal, whose compiler directives look like comments.
	Pascal = lexer("// { (*",
		rule{"{$", func(s *scanner) bool { return s.literalThrough(s.pos, s.pos, "}") }},
		line("//"), block("{", "}"), block("(*", "*)"), doubledSingle,
	)

	// Verilog reads Verilog and SystemVerilog.
	Verilog = lexer("// /*", line("//"), block("/*", "*/"), doubleQuoted.rule())

	// D reads D.
	D = lexer("// /* /+",
		shebang, line("//"), block("/*", "*/"), nested("/+", "+/"), character, quote{open: "`", multiline: true}.rule(),
		when(func(s *scanner) bool { return s.wordBefore(s.pos) == "r" }, quote{open: `"`, multiline: true}.rule()), multiline,
	)

	// Fish reads fish.
	Fish = lexer("#", when(afterSpace, line("#")), skip(`\`, 2), multiline, singleQuoted.lines().rule())

	// Awk reads awk.
	Awk = lexer("#", line("#"), doubleQuoted.rule(), rule{"/", func(s *scanner) bool {
		expects, _ := s.expectsOperand()
		return (expects || s.startsLine()) && s.attempt(s.slashes)
	}})

	// Tcl reads Tcl, where a comment starts only where a command could.
	Tcl = lexer("#", skip(`\`, 2), closedQuote('"'), rule{"#", func(s *scanner) bool {
		return (s.startsLine() || s.at(s.prev(s.pos)) == ';') && s.comment(s.logicalEnd(s.pos))
	}})

	// Batch reads Windows batch files.
	Batch = lexer("::",
		when((*scanner).startsLine, rule{"::", func(s *scanner) bool { // a label that nothing can jump to
			s.Docs = append(s.Docs, Span{s.pos, s.eol(s.pos)})
			s.pos = s.eol(s.pos)
			return true
		}}),
		when(startsRemark, line("R")), when(startsRemark, line("r")), closedQuote('"'),
	)
)

func startsRemark(s *scanner) bool {
	if !notAfterWord(s) || !strings.EqualFold(s.wordAt(s.pos), "rem") || s.pos+3 < len(s.src) && !IsSpace(s.src[s.pos+3]) {
		return false
	}
	return s.startsLine() || oneOf(s.at(s.prev(s.pos)), "@&(:")
}

var rRawOpener = NewPattern(`^["'](-*)([(\[{])`)

func rRawString(s *scanner) bool {
	if !Among(s.wordBefore(s.pos), "r R") {
		return false
	}
	m := s.match(rRawOpener)
	return m != nil && s.literalThrough(s.pos, s.pos+len(m[0]), string(closerOf(m[2][0]))+string(m[1])+string(m[0][0]))
}
