package lex

import (
	"bytes"
	"strings"
)

var styledTag = NewPattern(`\bstyled(?:\.\w+|\([\w.'"]*(?:,[^()]*)?\))(?:<[^` + "`" + `]*>)?(?:\s*\.(?:attrs|withConfig)\b[^` + "`" + `]*\))?(?:<[^` + "`" + `]*>)?$`)

var memberTag = NewPattern(`\b(sql|css)\.\w+(?:\([^()]*\))?$`)

// TemplateLabel matches the comments by which formatters and code generators know the language of the template that follows.
const TemplateLabel = `/\*\s*(?i:graphql|gql|html|css|sql|glsl|yaml|yml)\s*\*/`

var (
	templateLabel = NewPattern(`^` + TemplateLabel + `$`)
	graphQLLabel  = NewPattern(`^.\s*#graphql\s`)
	graphQLCall   = NewPattern(`\b(?:graphql|gql)\s*\($`)
)

const rawTag = "String.raw"

func afterRawTag(s *scanner) bool { return s.hasAt(s.prev(s.pos)+1-len(rawTag), rawTag) }

// TemplateAfter returns the offset of the template that a label ending at offset end would name, or -1.
func TemplateAfter(src []byte, end int) int {
	at := SkipSpace(src, end)
	if bytes.HasPrefix(src[at:], []byte(rawTag)) {
		at = SkipSpace(src, at+len(rawTag))
	}
	if !bytes.HasPrefix(src[at:], []byte("`")) {
		return -1
	}
	return at
}

// templateLanguage returns the language of a JavaScript template, which its tag or a label names.
func templateLanguage(s *scanner) string {
	if language := templateTag(s); language != "" {
		return language
	}
	if n := len(s.Comments); n > 0 {
		if c := s.Comments[n-1]; TemplateAfter(s.src, c.End) == s.pos && templateLabel().Match(s.src[c.Start:c.End]) {
			return labels[strings.ToLower(string(bytes.Trim(s.src[c.Start:c.End], "/* \t\r\n\f")))]
		}
	}
	if p := s.prev(s.pos); s.match(graphQLLabel) != nil || s.at(p) == '(' && graphQLCall().Match(s.codeBefore(p+1)) {
		return "graphql"
	}
	if s.at(s.prev(s.pos)) == ':' && s.at(SkipSpace(s.src, s.pos+1)) == '<' && s.wordBefore(s.prev(s.pos)) == "template" {
		return "plainhtml" // of an Angular or Vue component
	}
	if s.inComponentStyles() {
		return "scss"
	}
	return ""
}

// inComponentStyles reports whether a template is the styles of an Angular component, or one of a list of them.
func (s *scanner) inComponentStyles() bool {
	if len(s.parens) == 0 || s.wordBefore(s.parens[len(s.parens)-1]) != "Component" {
		return false
	}
	p := s.prev(s.pos)
	for n := len(s.Literals) - 1; n >= 0 && s.at(p) == ','; n-- {
		if s.Literals[n].End == s.prev(p)+1 {
			p = s.prev(s.Literals[n].Start)
		}
	}
	if s.at(p) == '[' {
		p = s.prev(p)
	}
	return s.at(p) == ':' && s.wordBefore(p) == "styles"
}

func templateTag(s *scanner) string {
	p := s.prev(s.pos)
	if c := s.at(p); !IsWord(c) && !oneOf(c, ")>$") || s.hasAt(p-1, "=>") {
		return ""
	}
	head := s.codeBefore(p + 1)
	if bytes.Contains(head, []byte("styled")) && styledTag().Match(head) {
		return "scss"
	}
	if m := memberTag().FindSubmatch(head[max(len(head)-80, 0):]); m != nil {
		return map[string]string{"sql": "sql", "css": "scss"}[string(m[1])]
	}
	if s.at(p) == '>' { // type arguments
		for level, stop := 0, max(p-1000, 0); p > stop; p = s.prev(p) {
			if s.at(p) == '>' && s.at(p-1) != '=' {
				level++
			} else if s.at(p) == '<' {
				level--
			}
			if level == 0 {
				break
			}
		}
		p--
	}
	switch word := s.wordBefore(p + 1); {
	case word == "" && s.at(p) == '$' && !IsWord(s.at(p-1)):
		return "bash"
	case Among(word, "css keyframes createGlobalStyle injectGlobal"):
		return "scss"
	case Among(word, "queryRaw executeRaw"):
		return "sql"
	case word == "hbs":
		return "handlebars"
	default:
		return labels[strings.ToLower(word)]
	}
}
