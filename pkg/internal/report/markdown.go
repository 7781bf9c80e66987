package report

import (
	"fmt"
	"io"
	"strings"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/review"
)

// writeMarkdown writes the review for a pull request or a chat.
func writeMarkdown(w io.Writer, r *review.Result) error {
	_, err := io.WriteString(w, MarkdownWithin(r, 1<<30))
	return err
}

// MarkdownWithin is the Markdown report in at most limit bytes. The least severe findings give way first, and are counted.
func MarkdownWithin(r *review.Result, limit int) string {
	head := fmt.Sprintf("## blind-review: %s\n\n%s. %s\n", inert.Markdown(headline(r), 600), inert.Markdown(scope(r), 200), caveat)
	var foot strings.Builder
	list := func(title string, n int, item func(i int) string) {
		if n > 0 {
			fmt.Fprintf(&foot, "\n### %s\n\n", title)
		}
		for i := range n {
			if foot.Len() > limit/4 {
				fmt.Fprintf(&foot, "- and %d more\n", n-i)
				break
			}
			fmt.Fprintf(&foot, "- %s\n", item(i))
		}
	}
	list("Unreviewed, in whole or by one pass", len(r.Unreviewed), func(i int) string {
		return inert.Span(inert.Cut(r.Unreviewed[i].Path, 300)) + ": " + gapReason(r.Unreviewed[i])
	})
	exempted := exemptLines(r)
	list("Needed no review", len(exempted), func(i int) string { return inert.Markdown(exempted[i], maxField) })
	list("Refuted from code", len(r.Refuted), func(i int) string {
		f := r.Refuted[i]
		return fmt.Sprintf("%s: %s Refuted by %s: %s Verifier: %s", inert.Span(place(f)), inert.Markdown(f.Claim, 200),
			inert.Span(refutation(f)), inert.Span(inert.Line(f.Proof.Quote, 160)), inert.Markdown(f.Reason, 400))
	})
	if line := controlLine(r); line != "" {
		fmt.Fprintf(&foot, "\n%s\n", inert.Markdown(line, 400))
	}
	list("Control claims", len(r.Advisory), func(i int) string {
		f := r.Advisory[i]
		return fmt.Sprintf("%s %s (%s): %s", f.Severity, inert.Span(place(f)), standing(f), inert.Markdown(f.Claim, 200))
	})
	for _, warning := range notes(r) {
		fmt.Fprintf(&foot, "\nNote: %s\n", inert.Markdown(warning, 500))
	}
	fmt.Fprintf(&foot, "\n%s\n", cost(r))

	var body strings.Builder
	for i, f := range r.Findings {
		section := markdownFinding(f, min(maxField, limit/20))
		if len(head)+body.Len()+len(section)+foot.Len()+100 > limit {
			fmt.Fprintf(&body, "\n%s did not fit here; `blind-review last` shows them all.\n", Count(len(r.Findings)-i, "more finding"))
			break
		}
		body.WriteString(section)
	}
	return head + body.String() + foot.String()
}

func markdownFinding(f review.Finding, field int) string {
	var b strings.Builder
	code := inert.Untag(strings.Join(excerpt(f), "\n"))
	fmt.Fprintf(&b, "\n### %s [%s] %s\n\n%s (%s, id `%s`)\n\n%s\n%s\n%[7]s\n\n", strings.ToUpper(string(f.Severity)), f.Bucket,
		inert.Span(place(f)), "**Claim:** "+inert.Markdown(f.Claim, field), standing(f), shortID(f), inert.Fence(code), code)
	if f.Comment != nil {
		fmt.Fprintf(&b, "- The code contradicts this comment (%s).\n", authorship(f.Comment))
	}
	for _, d := range details(f) {
		fmt.Fprintf(&b, "- **%s:** %s\n", d.label, inert.Markdown(d.text, field))
	}
	return b.String()
}
