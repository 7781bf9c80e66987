package review

import (
	"strings"
	"unicode"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/source"
)

// cite finds a verifier's quote in the tree.
func (r *Review) cite(c *citation) (name string, t *source.Text, q source.Quotation) {
	if c != nil {
		name = r.relative(c.Path)
		t = r.text(name)
		if t != nil && !change.IsDoc(name, r.tree.Read(name)) {
			q, _ = t.Locate(c.Quote, int(c.Line), lineTolerance)
		}
	}
	return name, t, q
}

// proof accepts a quote only if it is there and says something in code.
func (r *Review) proof(c *citation) *Quote {
	name, t, q := r.cite(c)
	if q.Proves == 0 {
		return nil
	}
	return &Quote{name, q.Proves, inert.Cut(strings.TrimSpace(t.Code[q.Proves-1]), maxText)}
}

// comment accepts a quote only if it is a real comment, and returns the file's own words.
func (r *Review) comment(c *citation) *Comment {
	name, t, q := r.cite(c)
	if !hasWord(q.Prose) || strings.TrimSpace(t.Prose[q.Line-1]) == "" {
		return nil
	}
	found := &Comment{Quote: Quote{name, q.Line, inert.Cut(strings.TrimSpace(t.Prose[q.Line-1]), maxText)}}
	file := r.Set.File(name)
	if changed := r.Change.File(name); file == nil && changed != nil { // only its prose changed
		before, _ := source.Read(name, changed.Base)
		file = &source.File{Old: before, New: t}
	}
	found.New = file != nil && !r.Change.Whole && file.Wrote(q.Line)
	return found
}

func hasWord(s string) bool {
	return strings.ContainsFunc(s, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}
