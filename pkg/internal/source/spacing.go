package source

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"blind-review/pkg/strip"
)

// spacing says how much of a language's white space means nothing. Each level includes those before it.
type spacing int

const (
	fixed          spacing = iota // only the width of a space
	insideBrackets                // a space just inside a bracket, or beside a comma or a semicolon
	withinLines                   // any space between a word and punctuation
	acrossLines                   // a line break too
)

func spacingOf(language string, src []byte) spacing {
	switch language {
	case "c", "cpp", "objc", "glsl", "csharp", "java", "rust", "json", "json5", "solidity", "proto":
		return acrossLines
	case "go", "python", "starlark", "javascript", "typescript", "tsx", "kotlin", "dart", "zig":
		return withinLines
	case "php":
		if bytes.HasPrefix(src, []byte("<?php")) && !bytes.Contains(bytes.TrimSuffix(bytes.TrimSpace(src), []byte("?>")), []byte("?>")) {
			return withinLines // there is no HTML
		}
		return insideBrackets
	case "swift", "scala", "groovy", "ruby", "crystal", "elixir", "erlang", "lua", "perl", "r", "julia", "d", "sql", "hcl", "nix",
		"css", "scss", "less", "graphql", "verilog", "vhdl", "ada", "toml", "prisma":
		return insideBrackets
	}
	return fixed
}

// placed is a line with what the stripper found in it. Spans count from the line's start.
type placed struct {
	text                     string
	start                    int
	prose, literals          []strip.Span
	inLiteral, endsInLiteral bool
	continued                bool // the line before ends with a backslash
}

// A tightener writes code without the spacing that a formatter may change.
type tightener struct {
	language string
	spacing  spacing
	holders  cursor // JSX braces that hold only a comment
	open     int    // brackets
	out      strings.Builder
}

func newTightener(src []byte, r *strip.Result) *tightener {
	t := &tightener{language: r.Language}
	if t.language == "ipython" && !bytes.HasPrefix(bytes.TrimSpace(src), []byte("%%")) {
		t.language = "python"
	}
	if t.language == "javascript" || t.language == "tsx" {
		t.holders = commentHolders(src, r)
	}
	t.spacing = spacingOf(t.language, src)
	return t
}

func (t *tightener) add(p placed, l line) {
	if holders := t.holders.within(p.start, p.start+len(p.text)+1); len(holders) > 0 {
		l = p.without(holders)
		if holders[len(holders)-1].End > len(p.text) { // the line break goes too
			t.out.WriteString(l.marked)
			return
		}
	}
	isPython := t.language == "python" || t.language == "starlark"
	if isPython && (t.open > 0 || p.continued) && !p.inLiteral {
		l.key, l.marked = strings.TrimLeft(l.key, " \t\f"), strings.TrimLeft(l.marked, " \t\f")
	}
	t.open = max(t.open+l.opens, 0)
	switch {
	case hasMacros(t.language) && !p.inLiteral && (l.key == `\` || l.key == "" && strings.HasSuffix(p.text, `\`)):
	case t.spacing == fixed || isDirective(t.language, l.key) || strings.Contains(l.key, "//go:") ||
		strings.HasSuffix(l.key, `\`) || p.continued && l.key == "":
		t.out.WriteString("\n" + l.key + "\n")
	case (t.spacing == acrossLines || isPython && t.open > 0) && !p.endsInLiteral:
		t.out.WriteString(l.marked + loose)
	default:
		t.out.WriteString(l.marked + "\n")
	}
}

// without splits the line as if the given spans were not there.
func (p placed) without(spans []strip.Span) line {
	var text []byte
	var prose, literals []strip.Span
	gone, isProse, isLiteral := cursor(spans), cursor(p.prose), cursor(p.literals)
	for i := range len(p.text) {
		here := strip.Span{Start: len(text), End: len(text) + 1}
		switch {
		case gone.at(i):
			continue
		case isProse.at(i):
			prose = append(prose, here)
		case isLiteral.at(i):
			literals = append(literals, here)
		}
		text = append(text, p.text[i])
	}
	return splitLine(string(text), prose, literals, false)
}

// commentHolders finds each {/* */} among the children of a JSX element, with the spacing that only sets it off.
func commentHolders(src []byte, r *strip.Result) (found []strip.Span) {
	const space = " \t\r\n"
	literals := cursor(r.Literals)
	end := 0
	for _, c := range r.Prose {
		if c.Start < end {
			continue
		}
		start := len(bytes.TrimRight(r.Code[:c.Start], space)) - 1
		end = len(src) - len(bytes.TrimLeft(r.Code[c.Start:], space)) + 1
		if start < 1 || end >= len(src) || src[start] != '{' || src[end-1] != '}' {
			end--
			continue
		}
		inText := literals.at(start - 1)
		if !inText && !literals.covers(end) && src[end] != '<' && src[end] != '{' || literals.covers(start) || src[start-1] == '=' || src[start-1] == ')' && !inText {
			continue
		}
		if rest := bytes.TrimLeft(src[end:], " \t\r"); bytes.HasPrefix(rest, []byte("\n")) {
			start, end = len(bytes.TrimRight(src[:start], " \t")), len(src)-len(rest)
			if start > 0 && src[start-1] == '\n' {
				end++
			}
		}
		found = append(found, strip.Span{Start: start, End: end})
	}
	return found
}

// String keeps only the spaces that can mean something.
func (t *tightener) String() string {
	var b strings.Builder
	last := byte('\n')
	for part := range strings.SplitSeq(t.out.String(), loose) {
		if part == "" {
			continue
		}
		if t.spacing.separates(last, part[0]) {
			b.WriteByte(' ')
		}
		b.WriteString(part)
		last = part[len(part)-1]
	}
	return b.String()
}

// separates reports whether a space between two bytes can mean something.
func (s spacing) separates(a, b byte) bool {
	if s < withinLines {
		return strings.IndexByte("([{,;\n", a) < 0 && strings.IndexByte(")]},;\n", b) < 0
	}
	class := func(c byte) int {
		switch {
		case strings.IndexByte("()[]{},;\n", c) >= 0:
			return 0
		case c < utf8.RuneSelf && strings.IndexByte("+-*/%=<>!&|^~?:", c) >= 0:
			return 1
		}
		return 2
	}
	return class(a) != 0 && class(a) == class(b)
}
