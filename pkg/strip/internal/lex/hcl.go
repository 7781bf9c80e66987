package lex

import (
	"bytes"
	"cmp"
)

var hclTemplate = quote{open: `"`, escape: '\\', inert: []string{"$${", "%%{"}, holes: []string{"${", "%{"}}

var hclTokens = lexer("# // /*",
	lineLF("#"), lineLF("//"), block("/*", "*/"), hclTemplate.rule(), heredocBodies,
	rule{"<<", func(s *scanner) bool {
		m := s.match(hclTag)
		if m == nil {
			return false
		}
		text := quote{inert: hclTemplate.inert, holes: hclTemplate.holes}
		h := heredoc{tag: string(m[1]), indent: " \t", inner: text.interpolate}
		if p := s.prev(s.pos); s.at(p) == '=' && s.wordBefore(s.prev(p)+1) == "command" {
			h.language = cmp.Or(labelled(h.tag), undecided)
		}
		s.heredocs = append(s.heredocs, h)
		s.pos += 2
		return true
	}},
)

var hclTag = NewPattern(`^<<-?([\w-]+)\r?\n`)

// undecided stands for the language of a command until the whole block around it has been read.
const undecided = "undecided"

// HCL reads HCL and Terraform, and the commands of its provisioners.
func HCL(src []byte) *Reading {
	r := hclTokens(src)
	if len(r.Embeds) == 0 {
		return r
	}
	code := r.outline(src)
	var embeds []Embed
	for _, e := range r.Embeds {
		if e.Language == undecided {
			e.Language, e.Optional = provisionerLanguage(src, code, e.Start), true
		}
		if e.Language != "" {
			embeds = append(embeds, e)
		}
	}
	r.Embeds = embeds
	return r
}

var (
	provisionerHeader = NewPattern(`\bprovisioner\s+"+\s*$`)
	interpreterKey    = NewPattern(`\binterpreter\s*=\s*(\[[^\]]*)?`)
)

// provisionerLanguage returns the language of the command at offset at, or "" if it is not a provisioner's or
// its interpreter is unknown. code is src without its strings and comments.
func provisionerLanguage(src, code []byte, at int) string {
	start, end := enclosingBrace(code, at, -1), enclosingBrace(code, at, 1)
	if start < 0 || !provisionerHeader().Match(code[LineStart(code, start):start]) {
		return ""
	}
	m := interpreterKey().FindSubmatchIndex(code[start:end])
	switch {
	case m == nil:
		return "bash"
	case m[2] < 0:
		return ""
	}
	list := bytes.Clone(src[start+m[2] : start+m[3]])
	for i := range list {
		if code[start+m[2]+i] != '"' { // only its strings name a program
			list[i] = ' '
		}
	}
	return knownProgram(string(list))
}

// enclosingBrace returns the offset of the brace that opens (step -1) or closes (step 1) the block around
// offset at. If there is none, it returns the first offset outside code.
func enclosingBrace(code []byte, at, step int) int {
	for level := 0; at >= 0 && at < len(code); at += step {
		switch code[at] {
		case '{':
			level += step
		case '}':
			level -= step
		}
		if level < 0 {
			break
		}
	}
	return at
}
