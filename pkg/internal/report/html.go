package report

import (
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/review"
)

//go:embed review.html
var reviewText string

var reviewPage = sync.OnceValue(parseReviewPage)

func parseReviewPage() *template.Template {
	return Page(reviewText, template.FuncMap{
		"line": func(s string) string { return inert.Line(s, maxField) }, "code": inert.Code, "split": splitProse, "count": Count,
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
}

// HTML writes the review as one page, with the diff at each finding as written beside the diff as the blind reviewer saw it.
func HTML(w io.Writer, r *review.Result) error { return HTMLWith(w, r, Views(r)) }

// HTMLWith is HTML for a stored review, which no longer holds its files.
func HTMLWith(w io.Writer, r *review.Result, views map[string]View) error {
	type shown struct {
		Finding review.Finding
		Path    string
		View    View
	}
	var findings, others []shown
	for _, f := range r.Findings {
		findings = append(findings, shown{Finding: f, View: flagged(views[f.ID], f)})
	}
	paths := otherFiles(r)
	for _, path := range paths {
		if v, kept := views[fileKey(path)]; kept {
			others = append(others, shown{Path: path, View: v})
		}
	}
	return reviewPage().Execute(w, map[string]any{"Result": r, "Findings": findings, "Others": others, "NotShown": len(paths) - len(others)})
}

// flagged completes a view that was not kept, or that was stored by 0.1.0 with only the finding's side and no row flagged.
func flagged(v View, f review.Finding) View {
	if len(v.Rows) == 0 {
		return lineOnly(f, "What the blind reviewer saw here was not kept.")
	}
	if slices.ContainsFunc(v.Rows, func(row Row) bool { return row.Flagged }) {
		return v
	}
	v.Rows = slices.Clone(v.Rows)
	for i, row := range v.Rows {
		v.Rows[i].Flagged = row.Line == f.Line
	}
	return v
}

// splitProse cuts a row as written into what comes before its comment, the comment, and the rest.
func splitProse(row Row) [3]string {
	at := strings.LastIndex(row.Written, row.Prose)
	if at < 0 {
		return [3]string{inert.Code(row.Written)}
	}
	return [3]string{inert.Code(row.Written[:at]), inert.Code(row.Prose), inert.Code(row.Written[at+len(row.Prose):])}
}
