package strip

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"blind-review/pkg/strip/internal/lex"
)

// sniffSize is how much of a file is searched for the NUL that marks it as binary.
const sniffSize = 8192

// An encoding says how a file's bytes stand for text. The zero value is plain UTF-8.
type encoding struct {
	bom    int              // length of the byte order mark
	wide   binary.ByteOrder // set for UTF-16
	latin1 bool
}

// Decode returns src as UTF-8 without a byte order mark, with the same lines. It reads UTF-8,
// UTF-16 that has a byte order mark, and Latin-1 with the additions of Windows-1252. Anything else
// gives [ErrBinary] or [ErrUndecodable]. The result may share memory with src.
func Decode(src []byte) ([]byte, error) {
	enc, err := sniff(src)
	if err != nil {
		return nil, err
	}
	text, _ := enc.decode(src)
	return text, nil
}

func sniff(src []byte) (encoding, error) {
	var e encoding
	switch {
	case bytes.HasPrefix(src, []byte("\xff\xfe")):
		e.bom, e.wide = 2, binary.LittleEndian
	case bytes.HasPrefix(src, []byte("\xfe\xff")):
		e.bom, e.wide = 2, binary.BigEndian
	}
	for e.wide == nil && bytes.HasPrefix(src[e.bom:], []byte("\ufeff")) {
		e.bom += len("\ufeff")
	}
	for i := e.bom; i+e.width() <= min(len(src), sniffSize); i += e.width() {
		if e.unit(src, i) == 0 {
			return e, ErrBinary
		}
	}
	if e.wide == nil && utf8.Valid(src) {
		return e, nil
	}
	e.latin1 = e.wide == nil
	for i := e.bom; i < len(src); {
		_, size := e.next(src, i)
		if size == 0 {
			return e, ErrUndecodable
		}
		i += size
	}
	return e, nil
}

// width is the size of a code unit in bytes.
func (e encoding) width() int {
	if e.wide != nil {
		return 2
	}
	return 1
}

func (e encoding) unit(src []byte, i int) rune {
	if e.wide != nil {
		return rune(e.wide.Uint16(src[i:]))
	}
	return rune(src[i])
}

// next decodes the UTF-16 or Latin-1 character at offset i. Its size is 0 if there is none.
func (e encoding) next(src []byte, i int) (r rune, size int) {
	if e.latin1 {
		r = charmap.Windows1252.DecodeByte(src[i])
		if r == utf8.RuneError || r >= 0x80 && r < 0xa0 {
			return 0, 0
		}
		// In Shift JIS, GBK and Big5 this backslash is half a character, and escapes nothing.
		if r >= 0x80 && i+2 < len(src) && src[i+1] == '\\' && bytes.IndexByte([]byte("\"'\r\n"), src[i+2]) >= 0 {
			return 0, 0
		}
		return r, 1
	}
	if i+2 > len(src) {
		return 0, 0
	}
	r = e.unit(src, i)
	if !utf16.IsSurrogate(r) {
		return r, 2
	}
	if i+4 <= len(src) {
		r = utf16.DecodeRune(r, e.unit(src, i+2))
		if r != utf8.RuneError {
			return r, 4
		}
	}
	return 0, 0
}

// decode returns src as UTF-8, and a function that translates spans of that text to spans of src.
func (e encoding) decode(src []byte) (text []byte, back func([]lex.Span) []lex.Span) {
	if e.wide == nil && !e.latin1 {
		return src[e.bom:], func(spans []lex.Span) []lex.Span { return lex.Shift(spans, e.bom) }
	}
	var v lex.View
	var buf [utf8.UTFMax]byte
	for i := e.bom; i < len(src); {
		r, size := e.next(src, i)
		v.Add(span(i, i+size), utf8.AppendRune(buf[:0], r)...)
		i += size
	}
	return v.Text, v.Back
}

// blank returns src with each span turned to spaces. Line breaks stay.
func (e encoding) blank(src []byte, spans []lex.Span) []byte {
	code := bytes.Clone(src)
	if e.wide == nil {
		lex.Fill(code, ' ', spans...)
		return code
	}
	for _, s := range spans {
		for i := s.Start; i < s.End; i += 2 {
			if !isBreak(e.unit(code, i)) {
				e.wide.PutUint16(code[i:], ' ')
			}
		}
	}
	return code
}

// validate checks that code differs from src only by spaces, and has the same line breaks.
func (e encoding) validate(src, code []byte) error {
	if len(code) != len(src) {
		return &ValidationError{fmt.Sprintf("length changed (%d -> %d)", len(src), len(code))}
	}
	line := 1
	for i := 0; i < len(src); i += e.width() {
		switch was, is := e.unit(src, i), e.unit(code, i); {
		case was == is:
			if was == '\n' {
				line++
			}
		case isBreak(was) || isBreak(is):
			return &ValidationError{"line count changed"}
		case is != ' ':
			return &ValidationError{fmt.Sprintf("character rewritten at line %d (not blanked)", line)}
		}
	}
	return nil
}

func isBreak(r rune) bool { return r == '\n' || r == '\r' }

func span(start, end int) lex.Span { return lex.Span{Start: start, End: end} }
