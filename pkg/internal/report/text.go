package report

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/fatih/color"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/review"
)

// Text writes the review for a terminal, in colour if w is one.
func Text(w io.Writer, r *review.Result) error {
	paint := func(text string, attrs ...color.Attribute) string {
		if w != os.Stdout {
			return text
		}
		return color.New(attrs...).Sprint(text)
	}
	shade := map[review.Severity]color.Attribute{review.High: color.FgRed, review.Medium: color.FgYellow, review.Low: color.FgCyan}
	var b strings.Builder
	fmt.Fprintf(&b, "%s\n%s\n", paint("blind-review: "+inert.Line(headline(r), maxField), color.Bold), paint(inert.Line(scope(r), 300), color.Faint))
	for _, f := range r.Findings {
		fmt.Fprintf(&b, "\n%s [%s] %s %s\n", paint(strings.ToUpper(string(f.Severity)), color.Bold, shade[f.Severity]), f.Bucket,
			paint(inert.Code(place(f)), color.Bold), paint(fmt.Sprintf("(%s, id %s)", standing(f), shortID(f)), color.Faint))
		b.WriteString(wrap(inert.Line(f.Claim, maxField)))
		for _, line := range excerpt(f) {
			fmt.Fprintf(&b, "    %s\n", line)
		}
		if f.Comment != nil {
			fmt.Fprintf(&b, "  The code contradicts this comment (%s).\n", authorship(f.Comment))
		}
		for _, d := range details(f) {
			b.WriteString(wrap(d.label + ": " + inert.Line(d.text, maxField)))
		}
	}
	if len(r.Refuted) > 0 {
		b.WriteString("\nRefuted from code:\n")
	}
	for _, f := range r.Refuted {
		fmt.Fprintf(&b, "  %s: %s\n    by %s | %s\n    Verifier: %s\n", inert.Code(place(f)), inert.Line(f.Claim, 200),
			inert.Code(refutation(f)), inert.Line(f.Proof.Quote, 160), inert.Line(f.Reason, 400))
	}
	if line := controlLine(r); line != "" {
		fmt.Fprintf(&b, "\n%s\n", inert.Line(line, maxField))
	}
	for _, f := range r.Advisory {
		fmt.Fprintf(&b, "  %s %s (%s): %s\n", f.Severity, inert.Code(place(f)), standing(f), inert.Line(f.Claim, 200))
	}
	if len(r.Unreviewed) > 0 {
		b.WriteString("\nUnreviewed, in whole or by one pass:\n")
	}
	for _, g := range r.Unreviewed {
		fmt.Fprintf(&b, "  %s: %s\n", inert.Code(g.Path), gapReason(g))
	}
	if lines := exemptLines(r); len(lines) > 0 {
		fmt.Fprintf(&b, "\nNeeded no review:\n  %s\n", strings.Join(lines, "\n  "))
	}
	b.WriteString("\n")
	for _, warning := range notes(r) {
		fmt.Fprintf(&b, "Note: %s\n", inert.Line(warning, maxField))
	}
	fmt.Fprintf(&b, "%s\n%s\n", cost(r), paint(caveat, color.Faint))
	_, err := io.WriteString(w, b.String())
	return err
}

// wrap indents a paragraph and breaks it between words.
func wrap(text string) string {
	const width = 110
	var b strings.Builder
	column := 0
	for word := range strings.FieldsSeq(text) {
		if column > 0 && column+len(word) >= width {
			b.WriteString("\n")
			column = 0
		}
		if column == 0 {
			b.WriteString(" ")
		}
		b.WriteString(" " + word)
		column += len(word) + 1
	}
	return b.String() + "\n"
}
