package lex

import (
	"bytes"
)

// shell reads text, a copy of the source from offset start with the outer language's syntax masked,
// as shell. If it cannot be read, it is harmless only when it holds no hash.
func (s *scanner) shell(start int, text []byte) {
	r := Shell(text)
	switch {
	case r.Err == nil:
		s.Comments = append(s.Comments, Shift(r.Comments, start)...)
		s.Literals = append(s.Literals, Shift(r.Literals, start)...)
	case bytes.IndexByte(text, '#') < 0:
		s.Literals = append(s.Literals, Span{start, start + len(text)})
	default:
		s.fail(start, "a shell command with an unterminated quote that may hold a comment")
	}
}

// logicalEnd returns the end of the line at offset i, and of the lines that backslashes join to it.
func (s *scanner) logicalEnd(i int) int {
	for {
		end := LineEnd(s.src, i)
		slashes := end - i - len(bytes.TrimRight(s.src[i:end], `\`))
		i = NextLine(s.src, end)
		if slashes%2 == 0 || i == len(s.src) {
			return end
		}
	}
}

var (
	makeDefine    = NewPattern(`^[ \t]*(?:(?:override|export|private)[ \t]+)*define(?:[ \t]+[^\s=:+?]|[ \t]*$)`)
	makeEndef     = NewPattern(`^[ \t]*endef\b`)
	makeCondition = NewPattern(`^[ \t]*\.?(?:if|ifn?eq|ifn?def|else|endif)\b`)
	makeStatement = NewPattern(`^\s*(?:#|\$[({]\w+\s|(?:ifn?eq|ifn?def|else|endif|define|-?include|export|override)\b|[^\s=]+\s*[:+?!]*=)`)
	makePrefix    = NewPattern(`^\.RECIPEPREFIX[ \t]*:*=[ \t]*(\S?)`)
)

// Make reads GNU makefiles, and their recipes as shell.
func Make(src []byte) *Reading {
	s := &scanner{syntax: &syntax{}, src: src}
	oneShell := bytes.HasPrefix(src, []byte(".ONESHELL")) || bytes.Contains(src, []byte("\n.ONESHELL"))
	prefix, inRule := byte('\t'), false
	for s.pos < len(src) {
		start, end := s.pos, s.logicalEnd(s.pos)
		text := src[start:end]
		switch {
		case src[start] == prefix && (inRule || !makeStatement().Match(text)):
			for next := NextLine(src, end); oneShell && s.at(next) == prefix; next = NextLine(src, end) {
				end = s.logicalEnd(next)
			}
			s.recipe(start+1, end, prefix)
		case makeDefine().Match(text):
			s.makeLine(start, end)
			end = s.define(NextLine(src, end))
		default:
			if m := makePrefix().FindSubmatch(text); m != nil {
				prefix = append(bytes.Clone(m[1]), '\t')[0]
			}
			if isRule, empty := s.makeLine(start, end); !empty && !makeCondition().Match(text) {
				inRule = isRule
			}
		}
		s.pos = max(s.pos, NextLine(src, end))
	}
	return &s.Reading
}

// reference returns the end of the variable reference or function call at offset i.
func (s *scanner) reference(i, end int) int {
	opener := s.at(i + 1)
	if opener != '(' && opener != '{' {
		return min(i+2, end)
	}
	for j, level := i+1, 0; j < end; j++ {
		if s.src[j] == opener {
			level++
		} else if s.src[j] == closerOf(opener) {
			if level--; level == 0 {
				return j + 1
			}
		}
	}
	if bytes.IndexByte(s.src[i:end], '#') >= 0 {
		s.fail(i, "unterminated reference that may hold a comment")
	}
	return end
}

// makeLine reads a line outside any recipe.
func (s *scanner) makeLine(start, end int) (isRule, empty bool) {
	assigned := false
	for i := start; i < end; i++ {
		switch s.src[i] {
		case '\\':
			i++
		case '$':
			isRule = isRule || StartsLine(s.src, i) && s.reference(i, end) == end // it may expand to a rule
			i = s.reference(i, end) - 1
		case '#':
			s.Comments = append(s.Comments, Span{i, end})
			return isRule, SkipBlanks(s.src, start) == i
		case '=':
			assigned = true
		case ':':
			isRule = isRule || !assigned && s.at(i+s.run(i, ':')) != '='
		case ';':
			if isRule && !assigned {
				s.recipe(i+1, end, '\t')
				return true, false
			}
		case '"', '\'':
			if n := bytes.IndexByte(s.src[i+1:end], s.src[i]); n >= 0 {
				s.Literals = append(s.Literals, Span{i, i + n + 2})
			}
		}
	}
	if last := start + len(bytes.TrimRight(s.src[start:end], " \t")); assigned && last < end && !oneOf(s.src[last-1], "=\n") {
		s.Literals = append(s.Literals, Span{last, end}) // trailing spaces are part of the value
	}
	return isRule, SkipBlanks(s.src, start) >= end
}

// define reads the body of a define, which is the variable's value, and returns the end of its endef.
func (s *scanner) define(start int) int {
	level := 1
	for i := start; i < len(s.src); i = NextLine(s.src, i) {
		end := LineEnd(s.src, i)
		if text := s.src[i:end]; makeDefine().Match(text) {
			level++
		} else if makeEndef().Match(text) {
			if level--; level == 0 {
				s.Literals = append(s.Literals, Span{start, i})
				s.makeLine(i, end)
				return end
			}
		}
	}
	s.fail(start, "unterminated define")
	return len(s.src)
}

// recipe reads a command as the shell will see it, after make has expanded its references.
func (s *scanner) recipe(start, end int, prefix byte) {
	text := bytes.Clone(s.src[start:end])
	for i, first := 0, true; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\n':
			first = i == 0 || text[i-1] != '\\'
		case first && (oneOf(c, "@+- \t") || c == prefix):
			text[i] = ' '
		case s.hasAt(start+i, "$$"):
			text[i], first = 'x', false
			i++
		case c == '$':
			n := s.reference(start+i, end) - start
			first = first && Among(string(text[i:n]), "$(Q) ${Q} $Q")
			if first { // stands for @
				Fill(text, ' ', Span{i, n})
			} else {
				copy(text[i:], bytes.Repeat([]byte("x"), n-i))
			}
			i = n - 1
		default:
			first = false
		}
	}
	s.shell(start, text)
}
