package summary

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"blind-review/pkg/internal/base/inert"
)

// Text writes the summary for a terminal or a chat.
func Text(w io.Writer, s *Summary) error {
	t := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	paragraph := func(title string, lines ...string) {
		fmt.Fprintf(t, "%s\n  %s\n\n", title, strings.Join(lines, "\n  "))
	}
	paragraph("blind-review summary", s.overview()...)
	for _, g := range s.groupings() {
		fmt.Fprintf(t, "By %s\tfindings\topen\tuseful\trate\tinterval\n", g.By)
		for _, row := range g.Rows {
			useful := "-\t-\t-"
			if r := row.Useful; r != nil {
				useful = fmt.Sprintf("%d/%d\t%s\t%s", r.Count, r.Of, percent(r.Rate), r.interval())
			}
			fmt.Fprintf(t, "  %s\t%d\t%d\t%s\n", name(row), row.Total, row.Open, useful)
		}
		if g.LeftOut != "" {
			fmt.Fprintf(t, "  %s\n", g.LeftOut)
		}
		fmt.Fprintln(t)
	}
	if s.Findings.Total > 0 {
		fmt.Fprintf(t, "%s\n\n", usefulMeans)
	}
	if s.Runs > 0 {
		paragraph("Cost", s.costLines()...)
	}
	if !s.empty() {
		paragraph("Blind pass against context pass", s.Pairs.lines()...)
	}
	for _, c := range s.Pairs.comparisons() {
		paragraph(c.Title,
			fmt.Sprintf("\tcontext %s\tcontext %s", c.Yes, c.No),
			fmt.Sprintf("blind %s\t%d\t%d", c.Yes, c.Both, c.BlindOnly),
			fmt.Sprintf("blind %s\t%d\t%d", c.No, c.ContextOnly, c.Neither),
			"Blind: "+c.Blind.sentence(), "Context: "+c.Context.sentence(), c.Conclusion)
	}
	for _, section := range s.Sections {
		var lines []string
		for _, series := range section.Series {
			lines = append(lines, inert.Line(series.Text, 300))
		}
		paragraph(inert.Line(section.Title, 100), lines...)
	}
	fmt.Fprintf(t, "Ledger: %s\nPair log: %s\n", inert.Code(s.Ledger), inert.Code(s.PairLog))
	return t.Flush()
}
