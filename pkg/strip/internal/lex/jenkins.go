package lex

import "cmp"

var jenkinsStep = NewPattern(`\b(sh|pwsh|powershell|bat)\s*\(?\s*(?:(?:\w+\s*:\s*(?:\w+|'[^']*'|"[^"]*")\s*,\s*)*script\s*:\s*)?$`)

// pipelineStep returns the language of a string that a Jenkins step runs.
func pipelineStep(s *scanner) string {
	p := s.prev(s.pos)
	if oneOf(s.at(p), "(:") {
		p = s.prev(p)
	}
	if !Among(s.wordBefore(p+1), "sh pwsh powershell bat script") { // the pattern is too slow for every string
		return ""
	}
	if m := jenkinsStep().FindSubmatch(s.codeBefore(s.pos)); m != nil {
		return cmp.Or(labels[string(m[1])], "batch")
	}
	return ""
}
