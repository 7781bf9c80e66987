package report

import (
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/review"
)

//go:embed review.html
var reviewText string

var reviewPage = sync.OnceValue(func() *template.Template {
	return Page(reviewText, template.FuncMap{
		"line": func(s string) string { return inert.Line(s, maxField) }, "code": inert.Code, "split": splitProse,
		"headline": headline, "scope": scope, "place": place, "standing": standing, "id": shortID, "authorship": authorship,
		"gap": gapReason, "exempt": exemptLines, "notes": notes, "refutation": refutation, "cost": cost, "control": controlLine, "caveat": func() string { return caveat },
		"png": func(path string) template.URL {
			data, _ := os.ReadFile(path) // if it has been swept, its alternative text shows
			return template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(data))
		},
		"when": func(ms int64) string { return time.UnixMilli(ms).Format("2006-01-02 15:04") },
		"details": func(f review.Finding) (list [][2]string) {
			for _, d := range details(f) {
				list = append(list, [2]string{d.label, d.text})
			}
			return list
		},
	})
})

// HTML writes the review as one page, with each finding's code as written beside the code as the blind reviewer saw it.
func HTML(w io.Writer, r *review.Result) error { return HTMLWith(w, r, Views(r)) }

// HTMLWith is HTML for a stored review, which no longer holds its files.
func HTMLWith(w io.Writer, r *review.Result, views map[string]View) error {
	type shown struct {
		Finding review.Finding
		View    View
	}
	var findings []shown
	for _, f := range r.Findings {
		v := views[f.ID]
		if len(v.Rows) == 0 {
			v = View{[]Row{{Line: f.Line, Written: f.Code}}, "What the blind reviewer saw here was not kept."}
		}
		findings = append(findings, shown{f, v})
	}
	return reviewPage().Execute(w, map[string]any{"Result": r, "Findings": findings})
}

// splitProse cuts a row as written into what comes before its comment, the comment, and the rest.
func splitProse(row Row) [3]string {
	at := strings.LastIndex(row.Written, row.Prose)
	if at < 0 {
		return [3]string{inert.Code(row.Written)}
	}
	return [3]string{inert.Code(row.Written[:at]), inert.Code(row.Prose), inert.Code(row.Written[at+len(row.Prose):])}
}
