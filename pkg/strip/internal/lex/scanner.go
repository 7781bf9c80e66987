package lex

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// maxDepth bounds how deeply strings and the code inside them may nest.
const maxDepth = 400

// A rule reads the construct that begins with open. It returns false, having consumed nothing,
// if the text there is something else after all.
type rule struct {
	open string
	read func(*scanner) bool
}

// A syntax is a language's rules, indexed by first byte. Earlier rules win.
type syntax struct {
	rules   [256][]rule
	markers []string // what a comment can start with
}

// newSyntax indexes rules. markers lists the comment openers, separated by spaces.
func newSyntax(markers string, rules ...rule) *syntax {
	y := &syntax{markers: strings.Fields(markers)}
	for _, r := range rules {
		y.rules[r.open[0]] = append(y.rules[r.open[0]], r)
	}
	return y
}

// lazySyntax indexes the rules on first use, so that start-up pays nothing.
func lazySyntax(markers string, rules ...rule) func() *syntax {
	return sync.OnceValue(func() *syntax { return newSyntax(markers, rules...) })
}

// lexer returns a Lexer for the rules.
func lexer(markers string, rules ...rule) Lexer {
	y := lazySyntax(markers, rules...)
	return func(src []byte) *Reading { return y().lex(src) }
}

func (y *syntax) lex(src []byte) *Reading {
	s := &scanner{syntax: y, src: src}
	s.code(0, 0)
	return &s.Reading
}

// A scanner is one pass over one text.
type scanner struct {
	Reading
	*syntax
	src      []byte
	pos      int
	depth    int
	heredocs []heredoc // opened on this line; their bodies start on the next
	parens   []int     // offsets of the open parentheses, for the rules that track them
	opened   int       // offset of the parenthesis that the last one closed
	steps    int       // bytes read by attempts that were then taken back

	interpolated []Span // the code inside the strings read so far
	verbatim     []Span // the parts of a page in which {# #} is text

	implicitCat bool // a shell redirection without a command runs cat
}

// code reads code up to and including the closer that no opener matches, or to the end if closer is 0.
func (s *scanner) code(opener, closer byte) {
	if !s.descend() {
		return
	}
	defer s.ascend()
	start, level := s.pos, 0
	for s.pos < len(s.src) {
		c := s.src[s.pos]
		if s.rules[c] != nil && s.step() {
			continue
		}
		s.pos++
		switch {
		case closer == 0:
		case c == closer && level == 0:
			return
		case c == closer:
			level--
		case c == opener:
			level++
		}
	}
	if closer != 0 {
		s.fail(start, "unterminated interpolation")
	}
}

// step applies the first rule that fits at the current position.
func (s *scanner) step() bool {
	for _, r := range s.rules[s.src[s.pos]] {
		if s.has(r.open) && r.read(s) {
			s.pos = min(s.pos, len(s.src))
			return true
		}
	}
	return false
}

func (s *scanner) descend() bool {
	if s.depth >= maxDepth {
		s.fail(s.pos, "nested too deeply")
		return false
	}
	s.depth++
	return true
}

func (s *scanner) ascend() { s.depth-- }

// fail ends the scan. It returns true so that a rule can end with it.
func (s *scanner) fail(offset int, reason string) bool {
	if s.Err == nil {
		s.Err = &Error{min(offset, len(s.src)), reason}
	}
	s.pos = len(s.src)
	return true
}

// attempt runs read, and takes everything back if it fails.
func (s *scanner) attempt(read func() bool) bool {
	before := *s
	if read() && s.Err == nil {
		return true
	}
	steps := s.steps + s.pos - before.pos
	*s = before
	s.steps = steps
	if steps > 16*len(s.src)+1<<20 {
		return s.fail(s.pos, "too many ambiguous constructs")
	}
	return false
}

func (s *scanner) guess() { s.Guesses = append(s.Guesses, s.pos) }

// comment records a comment from the current position to end, and moves there.
func (s *scanner) comment(end int) bool {
	if s.Err == nil {
		s.Comments = append(s.Comments, Span{s.pos, end})
		s.pos = end
	}
	return true
}

// literal records a literal from start to end, and moves to end.
func (s *scanner) literal(start, end int) bool {
	if s.Err == nil {
		s.pos = min(end, len(s.src))
		s.Literals = append(s.Literals, Span{start, s.pos})
	}
	return true
}

// literalThrough reads a literal that starts at start and ends with the first closer at or after from.
func (s *scanner) literalThrough(start, from int, closer string) bool {
	end := s.index(from, closer)
	if end < 0 {
		return s.fail(start, "unterminated string")
	}
	return s.literal(start, end+len(closer))
}

// commentThrough reads a comment that ends with the first closer at or after from.
func (s *scanner) commentThrough(from int, closer string) bool {
	end := s.index(from, closer)
	if end < 0 {
		return s.fail(s.pos, "unterminated comment")
	}
	return s.comment(end + len(closer))
}

// at returns the byte at offset i, or 0 outside the text.
func (s *scanner) at(i int) byte {
	if i < 0 || i >= len(s.src) {
		return 0
	}
	return s.src[i]
}

func (s *scanner) has(text string) bool { return s.hasAt(s.pos, text) }

func (s *scanner) hasAt(i int, text string) bool {
	return i >= 0 && i+len(text) <= len(s.src) && string(s.src[i:i+len(text)]) == text
}

func (s *scanner) index(from int, text string) int {
	if from <= len(s.src) {
		if n := bytes.Index(s.src[from:], []byte(text)); n >= 0 {
			return from + n
		}
	}
	return -1
}

// run counts the bytes equal to c from offset i on.
func (s *scanner) run(i int, c byte) int {
	n := 0
	for s.at(i+n) == c {
		n++
	}
	return n
}

// match applies an anchored pattern to the next few hundred bytes.
func (s *scanner) match(p Pattern) [][]byte {
	return p().FindSubmatch(s.src[s.pos:min(s.pos+300, len(s.src))])
}

// eol returns the offset of the next CR or LF from offset i on, or the end of the text.
func (s *scanner) eol(i int) int {
	for i < len(s.src) && s.src[i] != '\n' && s.src[i] != '\r' {
		i++
	}
	return i
}

func (s *scanner) endsLine(i int) bool {
	return i >= len(s.src) || s.src[i] == '\n' || s.src[i] == '\r'
}

// prev returns the offset of the last byte of code before offset i, or -1.
func (s *scanner) prev(i int) int {
	for i--; i >= 0; i-- {
		if IsSpace(s.src[i]) {
			continue
		}
		n := Find(s.Comments, i)
		if n < 0 {
			break
		}
		i = s.Comments[n].Start
	}
	return i
}

// codeBefore returns the last few hundred bytes of code before offset end, without the comments.
func (s *scanner) codeBefore(end int) []byte {
	const size = 400
	code := []byte(nil)
	for n := len(s.Comments) - 1; len(code) < size && end > 0; n-- {
		gap := Span{}
		if n >= 0 {
			gap = s.Comments[n]
		}
		if gap.End > end {
			continue
		}
		part := s.src[max(gap.End, end-(size-len(code))):end]
		if code == nil {
			code = part
		} else {
			code = slices.Concat(part, code)
		}
		end = gap.Start
	}
	return code
}

// endsLiteral reports whether the latest literal ends with the byte at offset i.
func (s *scanner) endsLiteral(i int) bool {
	return len(s.Literals) > 0 && s.Literals[len(s.Literals)-1].End == i+1
}

// wordBefore returns the identifier that ends at offset end.
func (s *scanner) wordBefore(end int) string {
	start := end
	for IsWord(s.at(start - 1)) {
		start--
	}
	return string(s.src[start:end])
}

// wordAt returns the identifier that starts at offset start.
func (s *scanner) wordAt(start int) string {
	end := start
	for IsWord(s.at(end)) {
		end++
	}
	if end == start {
		return ""
	}
	return string(s.src[start:end])
}

func (s *scanner) separated(i int) bool { return i >= len(s.src) || IsSpace(s.src[i]) }

func (s *scanner) startsLine() bool { return StartsLine(s.src, s.pos) }
func (s *scanner) inColumn0() bool  { return s.pos == 0 || s.src[s.pos-1] == '\n' }

// holdsMarker reports whether a comment could start in text.
func (s *scanner) holdsMarker(text []byte) bool {
	return slices.ContainsFunc(s.markers, func(m string) bool { return bytes.Contains(text, []byte(m)) })
}

// oneOf reports whether c is one of the bytes of set.
func oneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }

// Among reports whether word is in list, whose words are separated by single spaces.
func Among(word, list string) bool {
	for candidate := range strings.SplitSeq(list, " ") {
		if candidate == word {
			return true
		}
	}
	return false
}

// A Pattern is a regular expression that is compiled on first use, to keep start-up cheap.
type Pattern func() *regexp.Regexp

// NewPattern returns the Pattern for expr.
func NewPattern(expr string) Pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
