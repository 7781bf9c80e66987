package lex

var (
	// Conf reads the settings files that have no one syntax. A marker that starts a line is a comment in all
	// of them. Further along a line, only a hash that stands alone or ends a statement is.
	Conf = lexer("#",
		when((*scanner).startsLine, line("#")), when((*scanner).startsLine, line(";")), when((*scanner).startsLine, line("//")),
		when(func(s *scanner) bool { return afterSpace(s) && spaced(2)(s) }, block("/*", "*/")),
		rule{"#", trailingHash}, doubtful("//"), doubtful(";"), doubtful("--"), doubtful("<!--"), closedQuote('"'), closedQuote('\''),
	)

	// Unnamed reads what a template renders when nothing names its language. Only the commonest markers
	// are taken for comments, where they stand alone, and whatever else looks like one is refused.
	Unnamed = lexer("#",
		rule{"#", func(s *scanner) bool {
			if s.startsLine() && !s.separated(s.pos+s.run(s.pos, '#')) {
				return s.fail(s.pos, doubt)
			}
			return trailingHash(s)
		}},
		when((*scanner).startsLine, line("; ")), when((*scanner).startsLine, line("// ")),
		when(afterSpace, refuse("//")), when(afterSpace, refuse("/*")), refuse("<!--"), refuse("(* "), refuse(`"""`), refuse("```"),
		when((*scanner).startsLine, refuse(";")), when((*scanner).startsLine, refuse("% ")), when((*scanner).startsLine, refuse("! ")),
		doubtful(";"), doubtful("--"), closedQuote('"'), closedQuote('\''),
	)

	// PromQL reads Prometheus queries.
	PromQL = lexer("#", line("#"), doubleQuoted.rule(), singleQuoted.rule(), quote{open: "`", multiline: true}.rule())

	// Prisma reads Prisma schemas.
	Prisma = lexer("// /*", line("//"), block("/*", "*/"), doubleQuoted.rule())
)

const doubt = "what may be a comment, in a text whose syntax is not known"

func refuse(marker string) rule {
	return rule{marker, func(s *scanner) bool { return s.fail(s.pos, doubt) }}
}

// doubtful refuses a marker that stands alone before a word.
func doubtful(marker string) rule {
	return when(func(s *scanner) bool {
		after := s.pos + len(marker)
		return afterSpace(s) && isBlank(s.at(after)) && isLetter(s.at(SkipBlanks(s.src, after)))
	}, refuse(marker))
}

var hashWords = NewPattern(`^#\w+[ \t]+[A-Za-z]`)

func trailingHash(s *scanner) bool {
	switch {
	case afterSpace(s) && s.separated(s.pos+s.run(s.pos, '#')), oneOf(s.at(s.prev(s.pos)), ";{"):
		return s.comment(s.eol(s.pos))
	case afterSpace(s) && s.match(hashWords) != nil:
		return s.fail(s.pos, doubt)
	}
	return false
}
