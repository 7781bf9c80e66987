package recheck

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/exhibit"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/source"
)

func label(i int) string { return fmt.Sprintf("c%d", i+1) }

// schema is that of the answer to n claims.
func schema(n int) string {
	id := `{"type":"string"}` // an enum cannot be empty
	if n > 0 {
		labels := make([]string, n)
		for i := range labels {
			labels[i] = label(i)
		}
		id = `{"type":"string","enum":["` + strings.Join(labels, `","`) + `"]}`
	}
	return `{"type":"object","required":["verdicts","findings"],"properties":{"verdicts":{"type":"array","items":{"type":"object",` +
		`"required":["id","reason","verdict"],"properties":{"id":` + id + `,"reason":{"type":"string"},` +
		`"verdict":{"type":"string","enum":["fixed","open"]}}}},"findings":` + gjson.Get(review.FindingsSchema, "properties.findings").Raw + `}}`
}

// claims is the findings as the reviewer reads them, a line of JSON for each.
func claims(set *exhibit.Set, asked []*Finding) string {
	if len(asked) == 0 {
		return "\nThere are no claims to rule on.\n"
	}
	var b strings.Builder
	b.WriteString("\nThe claims that this edit answers:\n")
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	for i, f := range asked {
		plain := withoutComments(set, f)
		_ = enc.Encode(struct { // strings and numbers always encode
			ID       string          `json:"id"`
			Path     string          `json:"path"`
			Side     string          `json:"side"`
			Line     int             `json:"line"`
			Code     string          `json:"code"`
			Claim    string          `json:"claim"`
			Evidence string          `json:"evidence"`
			Against  *review.Against `json:"against,omitempty"`
		}{label(i), f.Path, f.Side, f.Line, inert.Cut(f.LineCode, 300), inert.Cut(plain.Replace(f.Claim), 600), inert.Cut(plain.Replace(f.Evidence), 1200), f.Against})
	}
	return b.String()
}

// withoutComments cuts the comments of a finding's file out of its words, as the reviewer that wrote them may have quoted one.
func withoutComments(set *exhibit.Set, f *Finding) *strings.Replacer {
	var comments []string
	if f.Comment != nil {
		comments = append(comments, f.Comment.Quote.Quote)
	}
	if file := set.File(f.Path); file != nil {
		for _, t := range []*source.Text{file.Old, file.New} {
			if t != nil {
				comments = append(comments, t.Prose...)
			}
		}
	}
	var pairs []string
	for _, comment := range comments {
		words := strings.TrimFunc(comment, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		if len(strings.Fields(words)) >= 3 { // fewer are likely to be the reviewer's own
			pairs = append(pairs, words, "…")
		}
	}
	return strings.NewReplacer(pairs...)
}
