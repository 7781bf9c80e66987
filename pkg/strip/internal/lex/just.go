package lex

import (
	"bytes"
	"strings"
)

// Just reads justfiles, and their recipes as shell or in the language of their #! line.
var Just = lexer("#",
	lineLF("#"),
	quote{open: `"""`, escape: '\\', multiline: true}.rule(), doubleQuoted.lines().rule(),
	quote{open: "'''", multiline: true}.rule(), quote{open: "'", multiline: true}.rule(),
	quote{open: "```", multiline: true}.rule(), quote{open: "`", multiline: true}.rule(),
	rule{":", justRecipe},
)

var (
	justScript = NewPattern(`(?m)^\[.*\bscript\b(?:\(\s*['"]([\w./-]+))?.*\]\s*\n(?:\[.*\n)*.*\z`)
	justHeader = NewPattern(`^@?[\w-]+(?:\s|$)`)
)

// justRecipe reads a recipe from the colon after its name.
func justRecipe(s *scanner) bool {
	margin := max(s.pos-4096, 0)
	margin += LineStart(s.src[margin:], s.pos-margin)
	if oneOf(s.at(s.pos+1), "=:") || !justHeader().Match(s.src[margin:s.pos]) {
		return false
	}
	script := justScript().FindSubmatch(s.src[max(margin-300, 0):s.pos])
	for s.pos++; s.pos < len(s.src) && s.src[s.pos] != '\n'; {
		if s.src[s.pos] == '\\' {
			s.skipEscape()
		} else if s.src[s.pos] == ':' || !s.step() {
			s.pos++
		}
	}
	body := Span{SkipSpace(s.src, s.pos), s.pos}
	for at := NextLine(s.src, s.pos); at < len(s.src) && IsSpace(s.src[at]); at = NextLine(s.src, at) {
		body.End = LineEnd(s.src, at)
	}
	if body.End <= body.Start {
		return true
	}
	s.pos = body.End
	text, holes := s.justBody(body)
	switch {
	case script != nil && script[1] != nil:
		s.Embeds = append(s.Embeds, Embed{Span: body, Language: strings.TrimRight(string(script[1]), "0123456789."), Holes: holes, Soft: true})
	case s.hasAt(body.Start, "#!"):
		s.Embeds = append(s.Embeds, Embed{Span: body, Language: "#!", Holes: holes, Soft: true})
	default:
		s.shell(body.Start, text)
	}
	return true
}

// justBody returns a recipe's text without its interpolations and line prefixes, and where the former were.
func (s *scanner) justBody(body Span) (text []byte, holes []Span) {
	text = bytes.Clone(s.src[body.Start:body.End])
	for i := 0; i < len(text); i++ {
		if s.hasAt(body.Start+i, "{{{{") {
			i += 3
		} else if oneOf(text[i], "@-") && StartsLine(text, i) {
			text[i] = ' '
		} else if s.hasAt(body.Start+i, "{{") {
			n := bytes.Index(text[i:], []byte("}}"))
			if n < 0 {
				break
			}
			Fill(text, 'x', Span{i, i + n + 2})
			holes = append(holes, Span{body.Start + i, body.Start + i + n + 2})
		}
	}
	return text, holes
}
