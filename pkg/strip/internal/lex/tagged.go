package lex

import (
	"bytes"
	"strings"
)

var styledTag = NewPattern(`\bstyled(?:\.\w+|\([\w.'"]*(?:,[^()]*)?\))(?:<[^` + "`" + `]*>)?(?:\s*\.(?:attrs|withConfig)\b[^` + "`" + `]*\))?(?:<[^` + "`" + `]*>)?$`)

var memberTag = NewPattern(`\b(sql|css)\.\w+(?:\([^()]*\))?$`)

// TemplateLabel matches the comments by which formatters and code generators know the language of the template that follows.
const TemplateLabel = `/\*\s*(?i:graphql|gql|html|css|sql|glsl)\s*\*/`

var (
	templateLabel = NewPattern(`^` + TemplateLabel + `$`)
	graphQLLabel  = NewPattern(`^.\s*#graphql\s`)
	graphQLCall   = NewPattern(`\b(?:graphql|gql)\s*\($`)
)

// templateLanguage returns the language of a JavaScript template, which its tag or a label names.
func templateLanguage(s *scanner) string {
	if language := templateTag(s); language != "" {
		return language
	}
	if n := len(s.Comments); n > 0 {
		if c := s.Comments[n-1]; SkipSpace(s.src, c.End) == s.pos && templateLabel().Match(s.src[c.Start:c.End]) {
			return labels[strings.ToLower(string(bytes.Trim(s.src[c.Start:c.End], "/* \t\r\n\f")))]
		}
	}
	if p := s.prev(s.pos); s.match(graphQLLabel) != nil || s.at(p) == '(' && graphQLCall().Match(s.codeBefore(p+1)) {
		return "graphql"
	}
	if s.at(s.prev(s.pos)) == ':' && s.at(SkipSpace(s.src, s.pos+1)) == '<' && s.wordBefore(s.prev(s.pos)) == "template" {
		return "plainhtml" // of an Angular or Vue component
	}
	return ""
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
