package lex

import (
	"bytes"
	"slices"
	"strings"
)

var (
	dockerEscape  = NewPattern("\\A(?:#[ \t]*(?i:syntax|check)[ \t]*=.*\n)*?#[ \t]*(?i:escape)[ \t]*=[ \t]*`")
	dockerHeredoc = NewPattern(`(?:^|\s)\d*<<(-?)["']?([A-Za-z_][\w.-]*)["']?`)
	dockerCommand = NewPattern(`(?i)^\s*(?:onbuild\s+)?(\w+)(?:\s+--\S+)*\s*`)
	dockerTarget  = NewPattern(`^<<\S+\s+(\S+)\s*$`)
	dockerScript  = NewPattern(`^(?:(\w+?)[\d.]*(?:\s+-\S*)*\s+)?<<-?["']?[\w.-]+["']?(?:\s+(\w+?)[\d.]*)?\s*$`)
)

// Dockerfile reads Dockerfiles, and the commands in them as shell.
func Dockerfile(src []byte) *Reading {
	s := &scanner{syntax: &syntax{}, src: src}
	escape := byte('\\')
	if dockerEscape().Match(src[:min(len(src), 1024)]) {
		escape = '`'
	}
	for s.pos = SkipSpace(src, 0); s.pos < len(src); s.pos = SkipSpace(src, s.pos) {
		s.instruction(escape)
	}
	return &s.Reading
}

// instruction reads one comment or one instruction. Docker drops comment lines and joins continued
// lines before anything else sees them.
func (s *scanner) instruction(escape byte) {
	var v View
	for more := true; more && s.pos < len(s.src); s.pos = NextLine(s.src, s.pos) {
		first, end := SkipBlanks(s.src, s.pos), LineEnd(s.src, s.pos)
		if s.at(first) == '#' {
			s.pos = first
			s.comment(end)
			more = len(v.Text) > 0
			continue
		}
		last := s.pos + len(bytes.TrimRight(s.src[s.pos:end], " \t"))
		if first < end {
			more = s.src[last-1] == escape
			if more {
				last--
			}
		}
		for ; s.pos < last; s.pos++ {
			v.Add(Span{s.pos, s.pos + 1}, s.src[s.pos])
		}
	}
	m := dockerCommand().FindSubmatch(v.Text)
	if m == nil {
		return
	}
	name, arguments := strings.ToUpper(string(m[1])), v.Text[len(m[0]):]
	var tags [][][]byte
	plain := bytes.Clone(arguments)
	if Among(name, "RUN COPY ADD") {
		words := Words(arguments)
		for _, at := range dockerHeredoc().FindAllSubmatchIndex(arguments, -1) {
			if Find(words.Literals, at[2]-1) < 0 && Find(words.Comments, at[2]-1) < 0 {
				tags = append(tags, [][]byte{arguments[at[2]:at[3]], arguments[at[4]:at[5]]})
				Fill(plain, 'x', Span{at[2] - 2, at[1]})
			}
		}
	}
	inner := &scanner{}
	if Among(name, "RUN CMD ENTRYPOINT HEALTHCHECK") && escape == '\\' {
		inner.shell(len(m[0]), plain)
	} else {
		// Other instructions have no trailing comments, but where a hash would be an error it was meant as one.
		r := Words(arguments)
		inner.Literals = Shift(r.Literals, len(m[0]))
		if Among(name, "FROM EXPOSE USER STOPSIGNAL COPY ADD ARG") || Among(name, "ENV LABEL") && dockerPairs().Match(arguments) {
			inner.Comments = Shift(slices.DeleteFunc(r.Comments, func(c Span) bool {
				return c.Start+1 < c.End && !IsSpace(arguments[c.Start+1])
			}), len(m[0]))
		}
	}
	if inner.Err != nil {
		s.fail(v.Origin(0), "a shell command with an unterminated quote that may hold a comment")
	}
	s.Comments = append(s.Comments, v.Back(inner.Comments)...)
	s.Literals = append(s.Literals, v.Back(inner.Literals)...)
	for _, tag := range tags {
		start, embeds := s.pos, len(s.Embeds)
		h := heredoc{tag: string(tag[1]), indent: strings.Repeat("\t", len(tag[0]))}
		if m := dockerTarget().FindSubmatch(arguments); m != nil && name != "RUN" {
			h.file = string(m[1])
		}
		s.heredoc(h)
		if m := dockerScript().FindSubmatch(arguments); m != nil && name == "RUN" && s.Err == nil && len(s.Embeds) == embeds {
			s.dockerScript(Span{start, LineStart(s.src, s.pos)}, string(m[1])+string(m[2]))
		}
	}
}

var dockerPairs = NewPattern(`^[^\s=]+=`)

// dockerScript embeds a here-document that RUN executes.
func (s *scanner) dockerScript(body Span, program string) {
	switch {
	case program == "" && s.hasAt(body.Start, "#!"):
		program = "#!"
	case program == "":
		program = "bash"
	case !Among(program, "sh bash python node ruby perl"):
		return
	}
	s.Embeds = append(s.Embeds, Embed{Span: body, Language: program})
}
