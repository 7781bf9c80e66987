package strip

import (
	"bytes"

	"blind-review/pkg/strip/internal/lex"
)

var (
	executable = lex.NewPattern(`^/\*M?!`)
	hintPlace  = lex.NewPattern(`(?i)(?:\b(select|insert|update|delete|merge|replace)|^|;|\bexplain)\s*$`)

	// A hint is a name with arguments, a first word in capitals, or one of the hints that take none.
	firstHint = lex.NewPattern(`^\s*[A-Z][A-Z0-9_]*\b(?:\s*\((?:[^()]|\([^()]*\))*\))?`)
	nextHint  = lex.NewPattern(`^[\s,]*(?:(?:\w+|[A-Z_]+ )\((?:[^()]|\([^()]*\))*\)|(?i:all_rows|first_rows|append|append_values|ordered|` +
		`parallel|no_?parallel|rule|use_concat|materialize|inline|result_cache|monitor|no_\w+|push_\w+|unnest|` +
		`gather_plan_statistics|nologging|straight_join)\b)`)
)

// refineSQL keeps MySQL's executable comments, and optimizer hints where a database looks for them.
func refineSQL(f *file) error {
	for _, c := range f.comments {
		text := f.text(c)
		if len(text) < len("/*+*/") {
			continue
		}
		body := span(c.Start+len("/*+"), c.End-len("*/"))
		switch {
		case executable().Match(text):
			r := lex.MySQL(f.text(body))
			if r.Err != nil {
				return &lex.Error{Offset: c.Start, Reason: "unterminated comment or string in an executable comment"}
			}
			f.kept = append(f.kept, lex.Subtract([]lex.Span{c}, lex.Shift(r.Comments, body.Start))...)
		case bytes.HasPrefix(text, []byte("/*+")):
			f.keepHints(c, body)
		}
	}
	return nil
}

func (f *file) keepHints(c, body lex.Span) {
	before := bytes.TrimRight(f.mask()[:c.Start], " \t\r\n")
	place := hintPlace().FindSubmatch(before[max(len(before)-16, 0):])
	if place == nil {
		return
	}
	text := f.text(body)
	n := len(nextHint().Find(text))
	if n == 0 && place[1] != nil {
		n = len(firstHint().Find(text))
	}
	for more := n; more > 0; n += more {
		more = len(nextHint().Find(text[n:]))
	}
	if n == 0 {
		return
	}
	if n < len(text) && text[n] == ' ' {
		n++
	}
	f.kept = append(f.kept, span(c.Start, body.Start+n), span(body.End, c.End))
}
