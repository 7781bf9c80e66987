package mask

import (
	"iter"
	"slices"
	"strings"

	"blind-review/pkg/strip"
)

// A scanner looks for secrets in one text. Each rule starts from a keyword or a long word, and reads
// a bounded way from it, so that text without secrets costs little.
type scanner struct {
	style
	text, lower string
	mixed       bool // code and prose have not been told apart, so the rules for both hold

	found  []strip.Span
	unsure bool // with code and prose told apart, there may be more to find
}

func newScanner(text string, st style) *scanner {
	lower := []byte(text)
	for i, c := range lower {
		if isUpper(c) {
			lower[i] = c + 'a' - 'A'
		}
	}
	return &scanner{style: st, text: text, lower: string(lower)}
}

func (s *scanner) scan() {
	s.issuedTokens()
	s.namedValues()
	s.nearbyValues()
	s.urlPasswords()
	s.commandPasswords()
	s.authorizations()
	s.privateKeys()
	s.kubernetesSecrets()
}

func (s *scanner) add(start, end int) {
	if s.text[start:end] != Placeholder {
		s.found = append(s.found, strip.Span{Start: start, End: end})
	}
}

// each yields the offsets of a lower-case keyword, in any case.
func (s *scanner) each(keyword string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := 0; ; at += len(keyword) {
			i := strings.Index(s.lower[at:], keyword)
			at += i
			if i < 0 || !yield(at) {
				return
			}
		}
	}
}

// maxRepeated bounds the search for further copies of the secrets found.
const maxRepeated = 64

// values returns the secrets found that could be nothing else wherever they stand.
func (s *scanner) values() (values []string) {
	for _, f := range s.found {
		v := s.text[f.Start:f.End]
		if len(values) < maxRepeated && len(v) >= 8 && isMixed(v) && !slices.Contains(values, v) {
			values = append(values, v)
		}
	}
	return values
}

// repeat finds the values where no name gives them away.
func (s *scanner) repeat(values []string) {
	for _, v := range values {
		for at := range s.each(strings.ToLower(v)) {
			end := at + len(v)
			isName := s.syntax == program && s.openQuote(at) == 0
			if strings.HasPrefix(s.text[at:], v) && !isWord(s.at(at-1)) && !isWord(s.at(end)) && !isName {
				s.add(at, end)
			}
		}
	}
}

// at is the byte at an offset, or a line break outside the text.
func (s *scanner) at(i int) byte {
	if i < 0 || i >= len(s.text) {
		return '\n'
	}
	return s.text[i]
}

// reach is the furthest that a rule looks along a line for what a value belongs to.
const reach = 400

// before is the line up to an offset, within reach.
func (s *scanner) before(i int) string {
	text := s.text[max(i-reach, 0):i]
	return text[strings.LastIndexByte(text, '\n')+1:]
}

// after is the line from an offset, up to a number of bytes.
func (s *scanner) after(i, most int) string {
	line, _, _ := strings.Cut(s.ahead(i, most), "\n")
	return strings.TrimSuffix(line, "\r")
}

// ahead is the text from an offset, up to a number of bytes.
func (s *scanner) ahead(i, most int) string {
	return s.text[min(i, len(s.text)):min(i+most, len(s.text))]
}

// openQuote is the mark of the string that an offset is in, as far as its line tells, or 0.
func (s *scanner) openQuote(at int) (quote byte) {
	line := s.before(at)
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\':
			i++
		case c == quote:
			quote = 0
		case c == '\'' && i > 1 && isLetter(line[i-1]) && isLetter(line[i-2]): // an apostrophe
		case quote == 0 && isQuote(c):
			quote = c
		}
	}
	return quote
}

func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return isLower(c) || isUpper(c) }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }
func isWord(c byte) bool   { return isAlnum(c) || c == '_' }
func isBlank(c byte) bool  { return c == ' ' || c == '\t' }
func isQuote(c byte) bool  { return c == '"' || c == '\'' || c == '`' }
func isBase64(c byte) bool { return isAlnum(c) || c == '+' || c == '/' || c == '=' }
