package lex

import (
	"bytes"
	"cmp"
	"unicode/utf8"
)

// line is a comment that ends at the next CR or LF.
func line(open string) rule {
	return rule{open, func(s *scanner) bool { return s.comment(s.eol(s.pos)) }}
}

// lineLF is a comment that a lone CR does not end.
func lineLF(open string) rule {
	return rule{open, func(s *scanner) bool { return s.comment(LineEnd(s.src, s.pos)) }}
}

// lineUnicode is a comment that also ends at any of the given line separators.
func lineUnicode(open, separators string) rule {
	return rule{open, func(s *scanner) bool {
		end := s.eol(s.pos)
		if n := bytes.IndexAny(s.src[s.pos:end], separators); n >= 0 {
			end = s.pos + n
		}
		return s.comment(end)
	}}
}

// block is a comment that ends at the first closer.
func block(open, closer string) rule {
	return rule{open, func(s *scanner) bool { return s.commentThrough(s.pos+len(open), closer) }}
}

// nested is a comment that may hold others.
func nested(open, closer string) rule {
	return rule{open, func(s *scanner) bool {
		level := 0
		for i := s.pos; i < len(s.src); {
			switch {
			case s.hasAt(i, open):
				level++
				i += len(open)
			case s.hasAt(i, closer):
				i += len(closer)
				if level--; level == 0 {
					return s.comment(i)
				}
			default:
				i++
			}
		}
		return s.fail(s.pos, "unterminated comment")
	}}
}

// skip passes over n bytes of code that start with open.
func skip(open string, n int) rule {
	return rule{open, func(s *scanner) bool { s.pos += n; return true }}
}

// when limits r to the places where cond holds.
func when(cond func(*scanner) bool, r rule) rule {
	return rule{r.open, func(s *scanner) bool { return cond(s) && r.read(s) }}
}

func atStart(s *scanner) bool      { return s.pos == 0 }
func notAfterWord(s *scanner) bool { return !IsWord(s.at(s.pos - 1)) }
func afterSpace(s *scanner) bool   { return s.pos == 0 || IsSpace(s.src[s.pos-1]) }

var (
	shebang = when(atStart, rule{"#!", func(s *scanner) bool {
		if s.at(SkipSpace(s.src, 2)) == '[' { // a Rust inner attribute
			return false
		}
		return s.comment(s.eol(0))
	}})

	// strayCloser catches the tail of a comment whose author expected comments to nest.
	strayCloser = rule{"*/", func(s *scanner) bool {
		return !oneOf(s.at(s.pos+2), "*/") && s.fail(s.pos, "a comment ends here that never began")
	}}

	// character is a literal such as 'x' or '\n' in a language that has other uses for the apostrophe.
	character = rule{"'", func(s *scanner) bool {
		_, size := utf8.DecodeRune(s.src[s.pos+1:])
		end := s.pos + 1 + size
		if s.at(s.pos+1) == '\\' {
			for end++; end < s.pos+12 && s.at(end) != '\'' && !IsSpace(s.at(end)); {
				end++
			}
		}
		return s.at(end) == '\'' && s.at(s.pos+1) != '\n' && s.literal(s.pos, end+1)
	}}

	doubleQuoted = quote{open: `"`, escape: '\\'}
	singleQuoted = quote{open: `'`, escape: '\\'}
)

// A quote describes a string literal.
type quote struct {
	open, closer string   // closer defaults to open
	escape       byte     // takes the meaning from the next byte
	inert        []string // sequences that neither close the string nor open a hole
	holes        []string // sequences that open interpolated code; each ends in a bracket
	multiline    bool
	greedy       bool // of a longer run of quotes, the last ones close the string
	paired       bool // the brackets that open and close the string nest inside it
}

func (q quote) lines() quote               { q.multiline = true; return q }
func (q quote) with(holes ...string) quote { q.holes = holes; return q }
func (q quote) rule() rule                 { return rule{q.open, q.read} }
func (q quote) read(s *scanner) bool       { return q.readFrom(s, s.pos, s.pos+len(q.open)) }

// readFrom reads the string that starts at start and whose text starts at body.
func (q quote) readFrom(s *scanner, start, body int) bool {
	closer := q.closer
	if closer == "" {
		closer = q.open
	}
	level := 0
	for s.pos = body; s.pos < len(s.src); {
		c := s.src[s.pos]
		switch {
		case IsWord(c) || c == ' ':
			s.pos++
		case q.inner(s):
		case c == q.escape && c != 0:
			s.skipEscape()
		case c == closer[0] && s.has(closer) && level == 0:
			for q.greedy && s.at(s.pos+len(closer)) == c {
				s.pos++
			}
			return s.literal(start, s.pos+len(closer))
		case (c == '\n' || c == '\r' && s.at(s.pos+1) == '\n') && !q.multiline:
			return s.unterminated(start)
		default:
			if q.paired && c == q.open[0] {
				level++
			} else if q.paired && c == closer[0] {
				level--
			}
			s.pos++
		}
	}
	if q.multiline {
		return s.fail(start, "unterminated string")
	}
	return s.unterminated(start)
}

// inner passes over an inert sequence or a hole.
func (q quote) inner(s *scanner) bool {
	for _, text := range q.inert {
		if s.has(text) {
			s.pos += len(text)
			return true
		}
	}
	for _, hole := range q.holes {
		if s.has(hole) {
			start, opener := s.pos, hole[len(hole)-1]
			s.pos += len(hole)
			s.code(opener, closerOf(opener))
			s.interpolated = append(s.interpolated, Span{start, s.pos})
			return true
		}
	}
	return false
}

// skipEscape passes over an escape character and the byte or CRLF after it.
func (s *scanner) skipEscape() {
	if s.hasAt(s.pos+1, "\r\n") {
		s.pos++
	}
	s.pos = min(s.pos+2, len(s.src))
}

// unterminated ends a one-line string at the end of its line. If the line holds a comment marker,
// nothing tells whether the missing quote belongs before it or after it.
func (s *scanner) unterminated(start int) bool {
	if s.holdsMarker(s.src[start:s.pos]) {
		return s.fail(start, "unterminated string that may hold a comment")
	}
	s.guess()
	return s.literal(start, s.pos)
}

// closerOf returns the bracket that closes c, or c itself if it is not a bracket.
func closerOf(c byte) byte {
	switch c {
	case '(':
		return ')'
	case '[', '{', '<':
		return c + 2
	}
	return c
}

// delimited is the string whose delimiter the author chose, as in %q(...) or ~r/.../.
func delimited(c byte, holes ...string) quote {
	closer := closerOf(c)
	q := quote{open: string(c), closer: string(closer), escape: '\\', multiline: true, paired: closer != c}
	if c != '#' {
		q.holes = holes
	}
	return q
}

// A heredoc is a here-document whose body has not been read yet.
type heredoc struct {
	tag    string
	indent string           // the bytes that may precede the closing tag
	loose  bool             // code may follow the closing tag
	inner  func(s *scanner) // reads the code inside the body, if it can hold any
	prose  bool             // nothing reads the body

	language string // of the body, if something other than the tag tells
	file     string // that the body is written to
	escapes  string // as in an Embed
}

// heredocBodies reads the bodies that start after a line break.
var heredocBodies = rule{"\n", func(s *scanner) bool {
	if len(s.heredocs) == 0 {
		return false
	}
	pending := s.heredocs
	s.heredocs = nil
	for _, h := range pending {
		s.pos = NextLine(s.src, s.pos)
		s.heredoc(h)
	}
	return true
}}

// heredoc reads a body that starts at the current position, and its closing tag.
func (s *scanner) heredoc(h heredoc) {
	start := s.pos
	for end := start; end < len(s.src); end = NextLine(s.src, end) {
		tag := end
		for oneOf(s.at(tag), h.indent) {
			tag++
		}
		after := tag + len(h.tag)
		if !s.hasAt(tag, h.tag) || !s.endsLine(after) && (!h.loose || IsWord(s.at(after))) {
			continue
		}
		holes := len(s.interpolated)
		if h.inner != nil {
			s.within(end, func() { h.inner(s) })
		}
		if !h.prose {
			s.embedString(Embed{
				Span: Span{start, end}, Language: cmp.Or(h.language, labelled(h.tag)), File: h.file,
				Holes: s.interpolated[holes:], Escapes: h.escapes,
			})
		}
		if h.prose && (h.inner == nil || !bytes.ContainsAny(s.src[start:end], "$`")) {
			s.Docs = append(s.Docs, Span{start, start + len(bytes.TrimRight(s.src[start:end], "\r\n"))})
		}
		s.literal(start, end)
		s.pos = max(s.pos, after)
		return
	}
	s.fail(start, "unterminated here-document")
}

// within runs read on the text up to end.
func (s *scanner) within(end int, read func()) {
	whole := s.src
	s.src = whole[:end]
	read()
	s.src = whole
	if s.Err != nil {
		s.pos = len(whole)
	}
}

// interpolate reads the holes of a text that has no closing delimiter.
func (q quote) interpolate(s *scanner) {
	for s.pos < len(s.src) {
		switch {
		case q.inner(s):
		case s.src[s.pos] == q.escape:
			s.skipEscape()
		default:
			s.pos++
		}
	}
}
