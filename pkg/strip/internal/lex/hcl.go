package lex

var hclTemplate = quote{open: `"`, escape: '\\', inert: []string{"$${", "%%{"}, holes: []string{"${", "%{"}}

// HCL reads HCL and Terraform.
var HCL = lexer("# // /*",
	lineLF("#"), lineLF("//"), block("/*", "*/"), hclTemplate.rule(), heredocBodies,
	rule{"<<", func(s *scanner) bool {
		m := s.match(hclTag)
		if m == nil {
			return false
		}
		text := quote{inert: hclTemplate.inert, holes: hclTemplate.holes}
		s.heredocs = append(s.heredocs, heredoc{tag: string(m[1]), indent: " \t", inner: text.interpolate})
		s.pos += 2
		return true
	}},
)

var hclTag = NewPattern(`^<<-?([\w-]+)\r?\n`)
