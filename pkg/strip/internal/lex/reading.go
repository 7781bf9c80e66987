// Package lex finds the comments and literals of a source text without parsing it.
//
// A lexer does not need the text to be valid, so it also reads half-written code. Where it has to
// choose between two readings it says so, and where no reading is safe it fails.
package lex

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"sort"
)

// A Span is the byte range [Start, End).
type Span struct{ Start, End int }

// An Embed is a stretch of text in another language.
type Embed struct {
	Span
	Language string // a language name or a file suffix without its dot
	File     string // without a language, the name of a file that the text becomes, which may give one
	Holes    []Span // parts that belong to the outer language, and stand for a value
	Gaps     []Span // parts that the inner language never sees, such as a margin
	Escapes  string // the bytes that a backslash escapes; n stands for a line break
	Marked   bool   // the markers of comments stay, since a comment may reach past its line
	Soft     bool   // a hole inside a comment is part of the comment
	Optional bool   // it may be a fragment or no code at all, so it stays whole if it cannot be read
}

// A Reading is what a lexer or a grammar found in a text.
type Reading struct {
	Comments []Span // in order, with their markers
	Literals []Span // may enclose comments and other literals, as an interpolated string does
	Docs     []Span // prose that a grammar does not count as a comment
	Embeds   []Embed
	Holes    []Span // the tags of a template that stand for a value
	Gaps     []Span // its other tags
	Misread  []Span // forms that the highlighter does not know, and is not shown
	Guesses  []int  // offsets at which the lexer chose between two readings
	Verbatim bool   // a template has a block in which its tags and comments are text
	Alone    bool   // the grammar has nothing to add, or is known to misread this text
	Unproven bool   // the text uses a construct on which the lexer is not tested against a front end
	Err      *Error // why there is no safe reading
}

// A Lexer reads one language. It is safe for concurrent use.
type Lexer func(src []byte) *Reading

// An Error says where and why a text cannot be read with confidence.
type Error struct {
	Offset int
	Reason string
}

func (e *Error) Error() string { return fmt.Sprintf("byte %d: %s", e.Offset, e.Reason) }

// Merge returns the spans in order, without the empty ones, and with overlapping ones joined.
func Merge(spans []Span) []Span {
	spans = slices.Clone(spans)
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	out := spans[:0]
	for _, s := range spans {
		switch last := len(out) - 1; {
		case s.End <= s.Start:
		case last >= 0 && s.Start < out[last].End:
			out[last].End = max(out[last].End, s.End)
		default:
			out = append(out, s)
		}
	}
	return out
}

// Subtract returns what is left of spans outside cuts. Both must be sorted and disjoint.
func Subtract(spans, cuts []Span) []Span {
	out := make([]Span, 0, len(spans))
	for _, s := range spans {
		for len(cuts) > 0 && cuts[0].End <= s.Start {
			cuts = cuts[1:]
		}
		for _, c := range cuts {
			if c.Start >= s.End {
				break
			}
			if c.Start > s.Start {
				out = append(out, Span{s.Start, c.Start})
			}
			s.Start = c.End
		}
		if s.Start < s.End {
			out = append(out, s)
		}
	}
	return out
}

// Find returns the index of the span that holds offset, or -1. The spans must be sorted and disjoint.
func Find(spans []Span, offset int) int {
	i := sort.Search(len(spans), func(i int) bool { return spans[i].End > offset })
	if i < len(spans) && spans[i].Start <= offset {
		return i
	}
	return -1
}

// Shift returns the spans moved by offset.
func Shift(spans []Span, offset int) []Span {
	out := make([]Span, len(spans))
	for i, s := range spans {
		out[i] = Span{s.Start + offset, s.End + offset}
	}
	return out
}

// Fill overwrites the spans of text with c, except for line breaks.
func Fill(text []byte, c byte, spans ...Span) {
	for _, s := range spans {
		for i := s.Start; i < s.End; i++ {
			if text[i] != '\n' && text[i] != '\r' {
				text[i] = c
			}
		}
	}
}

// LineStart returns the offset at which the line holding offset starts.
func LineStart(src []byte, offset int) int { return bytes.LastIndexByte(src[:offset], '\n') + 1 }

// LineEnd returns the offset of the LF or CRLF that ends the line holding offset, or len(src).
func LineEnd(src []byte, offset int) int {
	end := len(src)
	if n := bytes.IndexByte(src[offset:], '\n'); n >= 0 {
		end = offset + n
	}
	for end > offset && src[end-1] == '\r' {
		end--
	}
	return end
}

// NextLine returns the offset at which the line after offset starts, or len(src).
func NextLine(src []byte, offset int) int {
	if n := bytes.IndexByte(src[offset:], '\n'); n >= 0 {
		return offset + n + 1
	}
	return len(src)
}

// StartsLine reports whether only spaces and tabs come before offset on its line.
func StartsLine(src []byte, offset int) bool {
	for offset > 0 && isBlank(src[offset-1]) {
		offset--
	}
	return offset == 0 || src[offset-1] == '\n' || src[offset-1] == '\r'
}

// SkipSpace returns the offset of the first byte from offset on that is not white space.
func SkipSpace(src []byte, offset int) int {
	for offset < len(src) && IsSpace(src[offset]) {
		offset++
	}
	return offset
}

// SkipBlanks is SkipSpace within one line.
func SkipBlanks(src []byte, offset int) int {
	for offset < len(src) && isBlank(src[offset]) {
		offset++
	}
	return offset
}

// IsSpace reports whether c is ASCII white space.
func IsSpace(c byte) bool { return c == ' ' || c >= '\t' && c <= '\r' }

// IsWord reports whether c can be part of an identifier.
func IsWord(c byte) bool { return isLetter(c) || isDigit(c) || c == '_' || c >= 0x80 }

func isBlank(c byte) bool  { return c == ' ' || c == '\t' }
func isDigit(c byte) bool  { return c >= '0' && c <= '9' }
func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

// A View is a text derived from another, such as its decoding, that remembers where each byte came from.
type View struct {
	Text   []byte
	origin []int32
	end    int
}

// Add appends text that stands for the span from of the original.
func (v *View) Add(from Span, text ...byte) {
	v.Text = append(v.Text, text...)
	for range text {
		v.origin = append(v.origin, int32(from.Start)) //nolint:gosec // sources are a few MB at most
	}
	v.end = from.End
}

// Origin returns the offset in the original that corresponds to an offset in Text.
func (v *View) Origin(offset int) int {
	if offset < len(v.origin) {
		return int(v.origin[offset])
	}
	return v.end
}

// Back translates spans of Text to spans of the original.
func (v *View) Back(spans []Span) []Span {
	out := make([]Span, len(spans))
	for i, s := range spans {
		out[i] = Span{v.Origin(s.Start), v.Origin(s.End)}
	}
	return out
}

// outline returns src with its comments blanked and its literals filled with quotes, so that a pattern meets only code.
func (r *Reading) outline(src []byte) []byte {
	code := bytes.Clone(src)
	Fill(code, ' ', r.Comments...)
	Fill(code, '"', r.Literals...)
	return code
}
