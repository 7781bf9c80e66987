package report

import (
	"fmt"
	"html/template"
	"io"
	"strings"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/review"
)

// List is findings from many reviews of one repo.
type List struct {
	Repo     string
	Which    string // their status, such as "open"; empty for any
	Findings []Listed
	Repeats  int // earlier reports of the same findings, which are left out
	Warnings []string
}

// Listed is a finding with what has become of it.
type Listed struct {
	review.Finding
	Status   string `json:"status"`
	Note     string `json:"note,omitempty"` // of the verdict
	RunID    string `json:"run_id"`
	LoggedAt int64  `json:"logged_at"`

	ReviewedLine int  `json:"reviewed_line"` // Line is where the code is now, if it can be found
	View         View `json:"-"`
}

// ListFormats are the ways to write a list. They have the names of Formats.
var ListFormats = map[string]func(io.Writer, *List) error{
	"text":     listText,
	"markdown": listMarkdown,
	"json": func(w io.Writer, l *List) error {
		return store.Print(w, map[string]any{"schema_version": 1, "findings": l.Findings})
	},
	"sarif": listSARIF,
	"html":  listHTML,
}

const listHint = "`blind-review last ID` shows a finding's review, and `blind-review mark ID STATUS` judges it."

func (l *List) headline() string {
	line := Count(len(l.Findings), strings.TrimSpace(l.Which+" finding"))
	if l.Repeats > 0 {
		line += fmt.Sprintf(", not counting %s", Count(l.Repeats, "repeat"))
	}
	return line
}

// state is what there is to say of a finding beyond what the list's headline does.
func (l *List) state(f Listed) string {
	var parts []string
	if f.Status != l.Which {
		parts = append(parts, f.Status)
	}
	if f.Verdict == review.Requested {
		parts = append(parts, "requested")
	}
	if f.Note != "" {
		parts = append(parts, "note: "+f.Note)
	}
	if len(parts) == 0 {
		return ""
	}
	return " (" + strings.Join(parts, "; ") + ")"
}

func listText(w io.Writer, l *List) error {
	var b strings.Builder
	fmt.Fprintf(&b, "blind-review: %s in %s\n", l.headline(), inert.Line(l.Repo, 300))
	for _, f := range l.Findings {
		fmt.Fprintf(&b, "\n%s\n%s", inert.Line(fmt.Sprintf("%s %s %s%s", shortID(f.Finding), strings.ToUpper(string(f.Severity)), Place(f.Finding), l.state(f)), 600),
			wrap(inert.Line(f.Claim, maxField)))
	}
	if len(l.Findings) > 0 {
		fmt.Fprintf(&b, "\n%s\n", listHint)
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func listMarkdown(w io.Writer, l *List) error {
	var b strings.Builder
	fmt.Fprintf(&b, "## blind-review: %s\n\n", l.headline())
	for _, f := range l.Findings {
		fmt.Fprintf(&b, "- %s **%s** %s: %s\n", inert.Span(shortID(f.Finding)), inert.Markdown(strings.ToUpper(string(f.Severity)), 20),
			inert.Span(Place(f.Finding)), inert.Markdown(f.Claim+l.state(f), maxField))
	}
	if len(l.Findings) > 0 {
		fmt.Fprintf(&b, "\n%s %s\n", listHint, caveat)
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func listSARIF(w io.Writer, l *List) error {
	r := &review.Result{State: review.Reviewed, Warnings: l.Warnings}
	for _, f := range l.Findings {
		r.Findings = append(r.Findings, f.Finding)
	}
	return writeSARIF(w, r)
}

// listPage replaces the review page's title and body.
const listPage = `{{define "title"}}blind-review: {{.Headline}}{{end}}
{{define "body"}}<h1>blind-review: {{.Headline}}</h1>
<p class="soft">{{line .Repo}}</p>
{{range .Findings}}{{template "finding" .}}{{end}}
<p class="soft small">{{caveat}}</p>{{end}}`

// listHTML shows each finding's code as it was reviewed.
func listHTML(w io.Writer, l *List) error {
	var findings []map[string]any
	for _, f := range l.Findings {
		f.Line = f.ReviewedLine
		f.Claim += l.state(f)
		findings = append(findings, map[string]any{"Finding": f.Finding, "View": flagged(f.View, f.Finding)})
	}
	return template.Must(parseReviewPage().Parse(listPage)).Execute(w, map[string]any{"Headline": l.headline(), "Repo": l.Repo, "Findings": findings})
}
