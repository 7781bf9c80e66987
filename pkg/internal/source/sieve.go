package source

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"blind-review/pkg/internal/access/mask"
)

// sieve tells from a file's bytes that no line of it can match a pattern, in either view. That saves
// stripping and masking it. It must never be wrong, or a comment with the right word would change a result.
//
// A view's line is the file's line with comments and secrets taken out, and spacing and placeholders put in.
// So a word of the pattern that holds no spacing, and no part of a placeholder, is on the file's line too.
type sieve struct {
	need     *need
	fold     bool // the words are in lower case, and so must the file be
	nonASCII bool // a word would be spelled otherwise in Latin-1
}

// need is a word, all of its parts, or any of them. Every text meets a nil need.
type need struct {
	word  []byte
	parts []*need
	any   bool
}

// newSieve returns nil if any file could match.
func newSieve(re *regexp.Regexp) *sieve {
	parsed, err := syntax.Parse(re.String(), syntax.Perl)
	if err != nil {
		return nil
	}
	s := &sieve{fold: folds(parsed)}
	s.need = s.needOf(parsed)
	if s.need == nil {
		return nil
	}
	return s
}

func folds(re *syntax.Regexp) bool {
	return re.Op == syntax.OpLiteral && re.Flags&syntax.FoldCase != 0 || slices.ContainsFunc(re.Sub, folds)
}

func (s *sieve) needOf(re *syntax.Regexp) *need {
	var parts []*need
	switch {
	case re.Op == syntax.OpLiteral:
		for _, word := range s.words(string(re.Rune)) {
			parts = append(parts, &need{word: []byte(word)})
		}
	case re.Op == syntax.OpConcat || re.Op == syntax.OpCapture || re.Op == syntax.OpPlus || re.Op == syntax.OpRepeat && re.Min > 0:
		for _, sub := range re.Sub {
			if part := s.needOf(sub); part != nil {
				parts = append(parts, part)
			}
		}
	case re.Op == syntax.OpAlternate:
		for _, sub := range re.Sub {
			parts = append(parts, s.needOf(sub))
		}
		if slices.Contains(parts, nil) {
			return nil
		}
	}
	if len(parts) == 0 {
		return nil
	}
	return &need{parts: parts, any: re.Op == syntax.OpAlternate}
}

// words returns the parts of a literal that must be in the file.
func (s *sieve) words(literal string) (words []string) {
	mark := mask.Placeholder
	if s.fold {
		literal, mark = string(lowerASCII([]byte(literal))), strings.ToLower(mark)
	}
	for _, field := range strings.FieldsFunc(literal, func(r rune) bool { return r <= ' ' || r == utf8.RuneError || s.fold && r >= utf8.RuneSelf }) {
		for word := range strings.SplitSeq(field, mark) {
			from, to := 0, len(word)
			for n := 1; n <= min(len(word), len(mark)); n++ {
				if strings.HasSuffix(mark, word[:n]) {
					from = n
				}
				if strings.HasPrefix(mark, word[len(word)-n:]) {
					to = len(word) - n
				}
			}
			if from < to && !strings.Contains(mark, word) {
				words = append(words, word[from:to])
				s.nonASCII = s.nonASCII || utf8.RuneCountInString(word) < len(word)
			}
		}
	}
	return words
}

func (s *sieve) passes(raw []byte) bool {
	switch {
	case bytes.HasPrefix(raw, []byte("\xff\xfe")) || bytes.HasPrefix(raw, []byte("\xfe\xff")): // UTF-16
		return true
	case s.nonASCII && !utf8.Valid(raw):
		return true
	case s.fold && (bytes.Contains(raw, []byte("\u212a")) || bytes.Contains(raw, []byte("\u017f"))): // these fold to k and s
		return true
	case s.fold:
		raw = lowerASCII(raw)
	}
	if !s.need.isMetBy(raw) {
		return false
	}
	for line := range bytes.Lines(raw) {
		if s.need.isMetBy(line) {
			return true
		}
	}
	return false
}

func (n *need) isMetBy(text []byte) bool {
	if n.word != nil {
		return bytes.Contains(text, n.word)
	}
	for _, part := range n.parts {
		if part.isMetBy(text) == n.any {
			return n.any
		}
	}
	return !n.any
}

// lowerASCII works on eight bytes at a time, as a search may have to lower a whole repo.
func lowerASCII(text []byte) []byte {
	const each = 0x0101010101010101
	lower := make([]byte, len(text)+8)
	copy(lower, text)
	for i := 0; i < len(text); i += 8 {
		x := binary.LittleEndian.Uint64(lower[i:])
		low := x & (0x7f * each)
		// A byte's top bit ends up set if it is ASCII, at least A, and not past Z.
		isUpper := ^x & (low + (0x80-'A')*each) &^ (low + (0x7f-'Z')*each) & (0x80 * each)
		binary.LittleEndian.PutUint64(lower[i:], x|isUpper>>2)
	}
	return lower[:len(text)]
}
