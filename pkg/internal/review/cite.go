package review

import (
	"strings"
	"unicode"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/source"
)

// proof accepts a quote only if it says something in code: in the tree, or on a line that the change removed.
func (r *Review) proof(c *Citation) *Quote {
	if c == nil {
		return nil
	}
	name, file := named(r.Set.Files, r.relative(c.Path))
	if change.IsDoc(name, nil) {
		return nil
	}
	if t := r.text(name); t != nil {
		if q, _ := find(t, c.Quote, int(c.Line)); q.Proves > 0 {
			return &Quote{Path: name, Line: q.Proves, Quote: inert.Cut(strings.TrimSpace(t.Code[q.Proves-1]), maxText)}
		}
	}
	if file != nil && file.Old != nil {
		if q, _ := find(file.Old, c.Quote, int(c.Line)); q.Proves > 0 && file.Changed("-", q.Proves) {
			return &Quote{Path: name, Side: "-", Line: q.Proves, Quote: inert.Cut(strings.TrimSpace(file.Old.Code[q.Proves-1]), maxText)}
		}
	}
	return nil
}

// find looks for a quote near a line, and else anywhere that leaves no doubt.
func find(t *source.Text, quote string, line int) (source.Quotation, bool) {
	if q, ok := t.Locate(quote, line, lineTolerance); ok {
		return q, true
	}
	return t.LocateOnly(quote)
}

// Comment accepts a quote only if it is a real comment, and returns the file's own words.
func (r *Review) Comment(c Citation) *Comment {
	name := r.relative(c.Path)
	t := r.text(name)
	if t == nil || change.IsDoc(name, nil) {
		return nil
	}
	q, _ := find(t, c.Quote, int(c.Line))
	if !hasWord(q.Prose) || strings.TrimSpace(t.Prose[q.Line-1]) == "" {
		return nil
	}
	file := r.Set.File(name)
	return &Comment{
		Quote: Quote{Path: name, Line: q.Line, Quote: inert.Cut(strings.TrimSpace(t.Prose[q.Line-1]), maxText)},
		New:   file != nil && !r.Change.Whole && file.Wrote(q.Line),
	}
}

func hasWord(s string) bool {
	return strings.ContainsFunc(s, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}
