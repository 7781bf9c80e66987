package lex

import (
	"bytes"
	"strings"
)

// Perl reads plain Perl. Only perl can parse the rest, so a second lexer must confirm the result.
var Perl = lexer("#",
	when((*scanner).inColumn0, rule{"% ", notPerl}), when((*scanner).inColumn0, rule{"%%", notPerl}), rule{":- ", notPerl}, rule{":-\n", notPerl},
	lineLF("#"), heredocBodies,
	when((*scanner).inColumn0, rule{"=", pod}),
	when((*scanner).inColumn0, rule{"__END__", perlEnd}), when((*scanner).inColumn0, rule{"__DATA__", perlEnd}),
	doubleQuoted.lines().rule(), delimited('`').rule(),
	when(func(s *scanner) bool { return notAfterWord(s) || !isLetter(s.at(s.pos+1)) }, singleQuoted.lines().rule()),
	rule{"$", func(s *scanner) bool {
		if s.pos++; oneOf(s.at(s.pos), "#'\"`/") {
			s.pos++
		}
		return true
	}},
	rule{"/", perlMatch}, rule{"<<", perlHeredoc},
	rule{"q", perlQuote}, rule{"m", perlQuote}, rule{"s", perlQuote}, rule{"t", perlQuote}, rule{"y", perlQuote},
)

func notPerl(s *scanner) bool {
	return s.fail(s.pos, "this looks like Prolog, which shares Perl's suffix")
}

func pod(s *scanner) bool {
	if !isLetter(s.at(s.pos + 1)) {
		return false
	}
	command := strings.TrimRight(s.wordAt(s.pos+1), "123456")
	if p := s.prev(s.pos); p >= 0 && !oneOf(s.src[p], ";{}") && !Among(command, "pod head over item back begin end for encoding cut") {
		return s.fail(s.pos, "either an assignment or documentation")
	}
	end := len(bytes.TrimRight(s.src, "\r\n"))
	if cut := s.index(max(s.pos-1, 0), "\n=cut"); cut >= 0 {
		end = LineEnd(s.src, cut+1)
	}
	s.Docs = append(s.Docs, Span{s.pos, end})
	s.pos = end
	return true
}

// perlEnd reads what follows the program: data if the program reads it, and otherwise prose.
func perlEnd(s *scanner) bool {
	if s.has("__DATA__") || bytes.Contains(s.src[:s.pos], []byte("DATA>")) {
		if s.index(s.pos, "\n=") >= 0 {
			return s.fail(s.pos, "documentation inside the data section")
		}
		return s.literal(s.pos, len(s.src))
	}
	s.Docs = append(s.Docs, Span{s.pos + len("__END__"), len(bytes.TrimRight(s.src, "\r\n"))})
	s.pos = len(s.src)
	return true
}

func perlMatch(s *scanner) bool {
	p := s.prev(s.pos)
	c, word := s.at(p), s.wordBefore(p+1)
	keyword := Among(word, "if unless elsif while until and or not split grep map return when") && !oneOf(s.at(p-len(word)), "$@%")
	if !keyword && (IsWord(c) || oneOf(c, ")]}") || s.endsLiteral(p)) {
		if s.pos++; s.at(s.pos) == '/' {
			s.pos++
		}
		return true
	}
	start := s.pos
	return delimited('/').read(s) && s.refuseFreeSpacing(start)
}

var perlOperator = NewPattern(`^(q[qwrx]?|m|s|tr|y)(?:\s*([({\[</|!'"~@%^+:])|([#,?]))`)

func perlQuote(s *scanner) bool {
	if IsWord(s.at(s.pos-1)) || oneOf(s.at(s.pos-1), "$@%&*>:-#'") {
		return false
	}
	m := s.match(perlOperator)
	if m == nil || s.hasAt(s.pos+len(m[0])-1, "::") {
		return false
	}
	start, operator := s.pos, string(m[1])
	q := delimited(m[0][len(m[0])-1])
	q.readFrom(s, start, s.pos+len(m[0]))
	if Among(operator, "s tr y") && s.Err == nil {
		if q.paired {
			s.pos = SkipSpace(s.src, s.pos)
			q = delimited(s.at(s.pos))
			s.pos++
		}
		q.readFrom(s, start, s.pos)
	}
	if q.open == "#" {
		s.Misread = append(s.Misread, Span{start, s.pos})
	}
	return !Among(operator, "s m qr") || s.refuseFreeSpacing(start)
}

var spacedComment = NewPattern(`\s#|\(\?#`)

// refuseFreeSpacing fails if the pattern that has just ended can hold comments and seems to.
func (s *scanner) refuseFreeSpacing(start int) bool {
	if s.Err == nil && strings.ContainsAny(s.wordAt(s.pos), "xe") && spacedComment().Match(s.src[start:s.pos]) {
		s.fail(start, "a pattern that may hold comments")
	}
	return true
}

var perlTag = NewPattern(`^<<(~?)(?:([A-Za-z_]\w*)|[ \t]*"([^"\n]*)"|[ \t]*'([^'\n]*)')`)

func perlHeredoc(s *scanner) bool {
	m := s.match(perlTag)
	if m == nil {
		return false
	}
	h := heredoc{tag: string(bytes.Join(m[2:], nil))}
	if len(m[1]) > 0 {
		h.indent = " \t"
	}
	if m[4] == nil {
		h.escapes = `n"$@\`
	}
	s.heredocs = append(s.heredocs, h)
	s.pos += len(m[0])
	return true
}
