package lex

import (
	"bytes"
	"strconv"
	"strings"
)

// C reads C, C++ and Objective-C as the preprocessor does.
var C = lexer("// /*",
	rule{"/", cComment},
	rule{`"`, cRawString}, doubleQuoted.rule(),
	rule{"'", cApostrophe},
	rule{"#", cHeaderName}, when(notAfterWord, rule{"__has_include", cHeaderName}),
)

// splices returns the offset after any backslash-newline pairs at offset i.
func (s *scanner) splices(i int) int {
	for s.at(i) == '\\' {
		next := SkipBlanks(s.src, i+1)
		if s.at(next) == '\r' {
			next++
		}
		if s.at(next) != '\n' {
			break
		}
		i = next + 1
	}
	return i
}

func cComment(s *scanner) bool {
	i := s.splices(s.pos + 1)
	switch s.at(i) {
	case '/':
		for i < len(s.src) && s.src[i] != '\n' && s.src[i] != '\r' {
			i = max(s.splices(i), i+1)
		}
		return s.comment(s.pos + len(bytes.TrimRight(s.src[s.pos:i], "\r\n")))
	case '*':
		for i = s.index(i+1, "*"); i >= 0; i = s.index(i+1, "*") {
			if end := s.splices(i + 1); s.at(end) == '/' {
				return s.comment(end + 1)
			}
		}
		return s.fail(s.pos, "unterminated comment")
	}
	return false
}

var cRawOpener = NewPattern(`^"([^\s()\\]{0,16})\(`)

func cRawString(s *scanner) bool {
	if s.at(s.pos-1) != 'R' || !Among(s.wordBefore(s.pos), "R LR uR UR u8R") {
		return false
	}
	m := s.match(cRawOpener)
	if m == nil {
		return false
	}
	body, closer := s.pos+len(m[0]), ")"+string(m[1])+`"`
	s.literalThrough(s.pos, body, closer)
	if language := labelled(string(m[1])); language != "" {
		s.embedString(Embed{Span: Span{body, s.pos - len(closer)}, Language: language})
	}
	return true
}

// cApostrophe tells a character constant from a digit separator and from the English in #error or #if 0.
func cApostrophe(s *scanner) bool {
	word := s.wordBefore(s.pos)
	if word != "" && isDigit(word[0]) && IsWord(s.at(s.pos+1)) {
		for IsWord(s.at(s.pos)) || s.at(s.pos) == '\'' && IsWord(s.at(s.pos+1)) {
			s.pos++
		}
		return true
	}
	i := s.pos + 1
	for ; i < len(s.src) && s.src[i] != '\n'; i++ {
		if s.src[i] == '\'' {
			return s.literal(s.pos, i+1)
		}
		if s.src[i] == '\\' {
			i = max(s.splices(i)-1, i+1)
		}
	}
	rest := s.src[s.pos:min(i, len(s.src))]
	if word == "" || Among(word, "L u U u8") {
		return singleQuoted.read(s)
	}
	if bytes.LastIndex(rest, []byte("/*")) > bytes.LastIndex(rest, []byte("*/")) {
		return s.fail(s.pos, "compilers disagree on whether a comment starts after this apostrophe")
	}
	return false
}

var cHeader = NewPattern(`^(?:#[ \t]*(?:include|include_next|import|embed)|__has_include\w*[ \t]*\()[ \t]*(<[^>\n]*>)`)

func cHeaderName(s *scanner) bool {
	m := s.match(cHeader)
	return m != nil && s.literal(s.pos+len(m[0])-len(m[1]), s.pos+len(m[0]))
}

// Go reads Go.
var Go = lexer("// /*",
	lineLF("//"), block("/*", "*/"), strayCloser,
	doubleQuoted.rule(), singleQuoted.rule(), quote{open: "`", multiline: true}.rule(),
)

// Rust reads Rust.
var Rust = lexer("// /*",
	shebang, lineLF("//"), nested("/*", "*/"), character,
	rule{`"`, func(s *scanner) bool {
		start := s.pos
		for s.at(start-1) == '#' {
			start--
		}
		if !Among(s.wordBefore(start), "r br cr") {
			return doubleQuoted.lines().read(s)
		}
		return s.literalThrough(start-1, s.pos+1, `"`+strings.Repeat("#", s.pos-start))
	}},
)

var java = lexer("// /*",
	shebang, line("//"), block("/*", "*/"), strayCloser,
	quote{open: `"""`, escape: '\\', multiline: true}.rule(), doubleQuoted.rule(), singleQuoted.rule(),
)

var javaEscape = NewPattern(`^\\u+00(0[aAdD]|2[27aAfF]|5[cC])`)

// Java reads Java, whose compiler translates \u escapes before it looks for comments.
func Java(src []byte) *Reading {
	if !bytes.Contains(src, []byte("u00")) {
		return java(src)
	}
	var v View
	for i := 0; i < len(src); i++ {
		if src[i] != '\\' {
			v.Add(Span{i, i + 1}, src[i])
		} else if m := javaEscape().FindSubmatch(src[i:]); m != nil {
			c, _ := strconv.ParseUint(string(m[1]), 16, 8) // the pattern admits only hex
			v.Add(Span{i, i + len(m[0])}, byte(c))
			i += len(m[0]) - 1
		} else {
			v.Add(Span{i, i + 1}, '\\')
			if i+1 < len(src) && src[i+1] == '\\' {
				i++
				v.Add(Span{i, i + 1}, '\\')
			}
		}
	}
	r := java(v.Text)
	r.Comments, r.Literals, r.Alone = v.Back(r.Comments), v.Back(r.Literals), len(v.Text) != len(src)
	return r
}

var objectiveCSign = NewPattern(`(?m)^[ \t]*(?:#[ \t]*(?:import|include)\b|@(?:interface|implementation|import|protocol)\b)`)

// ObjectiveC reads Objective-C, and refuses the MATLAB that shares its suffix.
func ObjectiveC(src []byte) *Reading {
	r := C(src)
	startsAsC := len(r.Comments) > 0 && r.Comments[0].Start == SkipSpace(src, 0)
	if !startsAsC && !objectiveCSign().Match(src) {
		r.Err = &Error{Reason: "nothing shows that this is Objective-C"}
	}
	return r
}
