package summary

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/base/stats"
	"blind-review/pkg/internal/report"
)

const (
	usefulMeans = "Useful means accepted or likely addressed; open findings and duplicates are left out of the rate. Intervals are 95% Wilson."
	mostRows    = 12
)

func (s *Summary) empty() bool {
	return s.Runs+s.Findings.Total+s.Escapes+s.Pairs.Records == 0
}

// overview is the answer in a few sentences.
func (s *Summary) overview() []string {
	scope := ""
	if s.Repo != "" {
		scope += " in " + inert.Line(s.Repo, 300)
	}
	if s.Since != "" {
		scope += " since " + s.Since
	}
	if s.empty() && scope != "" {
		return []string{"Nothing is logged" + scope + "."}
	}
	if s.empty() {
		return []string{"Nothing is logged yet, so there is too little data. Every review adds to the logs; judge its findings with `blind-review mark`."}
	}
	f := s.Findings
	lines := []string{fmt.Sprintf("%s (%d failed or partial), %s, %s%s.",
		report.Count(s.Runs, "review"), s.Incomplete, report.Count(f.Total, "finding"), report.Count(s.Escapes, "escape"), scope)}
	if f.Total > 0 {
		lines = append(lines, fmt.Sprintf("Findings: %d open, %d accepted, %d likely-addressed, %d false-positive, %d not-useful, %d duplicate.",
			f.Open, f.Accepted, f.LikelyAddressed, f.FalsePositive, f.NotUseful, f.Duplicate))
	}
	if f.Open > 0 {
		lines = append(lines, "`blind-review findings` lists a repository's open ones.")
	}
	if f.Useful == nil {
		return append(lines, "Useful rate: too little data, as no finding is judged. Use `blind-review mark` and `blind-review reconcile`.")
	}
	return append(lines, "Useful rate: "+f.Useful.sentence()+".")
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

func (r *Rate) interval() string { return fmt.Sprintf("%.0f–%.0f%%", 100*r.Low, 100*r.High) }

func (r *Rate) sentence() string {
	return fmt.Sprintf("%s (%d of %d; 95%% interval %s)", percent(r.Rate), r.Count, r.Of, r.interval())
}

func money(usd float64) string {
	if usd > 0 && usd < 0.1 {
		return fmt.Sprintf("$%.4f", usd)
	}
	return fmt.Sprintf("$%.2f", usd)
}

func duration(ms int64) string {
	switch d := time.Duration(ms) * time.Millisecond; {
	case d < 2*time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case d < 2*time.Hour:
		return fmt.Sprintf("%.1f min", d.Minutes())
	default:
		return fmt.Sprintf("%.1f h", d.Hours())
	}
}

func (s *Summary) costLines() []string {
	c := s.Cost
	price := "Money: no review reported a price."
	if c.PricedRuns > 0 {
		price = fmt.Sprintf("Money: %s over the %s that reported a price, %s each", money(c.USD), report.Count(c.PricedRuns, "review"), money(c.USD/float64(c.PricedRuns)))
		if c.USDPerUseful != nil {
			price += fmt.Sprintf(", %s for each finding judged useful", money(*c.USDPerUseful))
		}
		price += "."
	}
	wait := "Waiting time: none; no review ran in the foreground."
	if c.WaitedRuns > 0 {
		wait = fmt.Sprintf("Waiting time: %s over %s in the foreground; median %s, 90th percentile %s.",
			duration(c.WaitMS), report.Count(c.WaitedRuns, "review"), duration(c.MedianWaitMS), duration(c.P90WaitMS))
	}
	return []string{
		fmt.Sprintf("Tokens: %d (%d input, %d output, %d cache read, %d cache creation).", c.Tokens(), c.InputTokens, c.OutputTokens, c.CacheReadTokens, c.CacheCreationTokens),
		price, wait,
	}
}

// grouping is one table of useful rates.
type grouping struct {
	By      string
	Rows    []Tally
	LeftOut string // what did not fit
}

func (s *Summary) groupings() (list []grouping) {
	for _, g := range []grouping{{By: "bucket", Rows: s.ByBucket}, {By: "category", Rows: s.ByCategory}, {By: "severity", Rows: s.BySeverity}, {By: "model", Rows: s.ByModel}} {
		if len(g.Rows) > mostRows {
			g.Rows, g.LeftOut = g.Rows[:mostRows], report.Count(len(g.Rows)-mostRows, "smaller group")+" left out; --format json has all."
		}
		if len(g.Rows) > 0 {
			list = append(list, g)
		}
	}
	return list
}

func name(t Tally) string { return inert.Line(t.Name, 64) }

// comparison is a 2×2 with its words.
type comparison struct {
	Table
	Title, Yes, No, Conclusion string
}

func (p Pairs) comparisons() (list []comparison) {
	for _, c := range []comparison{
		{Table: p.Reviews, Title: "Reviews in which the pass found anything", Yes: "found", No: "did not"},
		{Table: p.Traps, Title: "Planted defects that the pass hit", Yes: "hit", No: "missed"},
	} {
		if c.Total() > 0 {
			c.Conclusion = c.conclusion()
			list = append(list, c)
		}
	}
	return list
}

func (t Table) conclusion() string {
	if t.McNemar == nil {
		return fmt.Sprintf("There is too little data to compare the passes: they differ on %s, and a test needs at least %d.",
			report.Count(t.BlindOnly+t.ContextOnly, "pair"), stats.MinDiscordant)
	}
	p, finding := fmt.Sprintf("p = %.4f", *t.McNemar), "the difference could be chance"
	if *t.McNemar < 0.0001 {
		p = "p < 0.0001"
	}
	if *t.McNemar < 0.05 && t.BlindOnly > t.ContextOnly {
		finding = "the blind pass does so more often"
	} else if *t.McNemar < 0.05 {
		finding = "the context pass does so more often"
	}
	return fmt.Sprintf("Exact McNemar test, two-sided: %s; %s.", p, finding)
}

func (p Pairs) lines() []string {
	first := fmt.Sprintf("%s logged; %d left out as failed, partial or not a pair.", report.Count(p.Records, "pair"), p.Incomplete)
	if repeats := p.Records - p.Incomplete - p.Reviews.Total(); repeats > 0 {
		first += fmt.Sprintf(" %s of a change already counted left out of the tables.", report.Count(repeats, "repeat"))
	}
	if p.Ungraded > 0 {
		first += fmt.Sprintf(" %s left out for want of an id, or a verdict of hit, partial or miss.", report.Count(p.Ungraded, "planted defect"))
	}
	if p.Reviews.Total() == 0 {
		return []string{first, "There is too little data to compare the passes."}
	}
	b := p.Buckets
	return []string{first, fmt.Sprintf("Their findings: %d both, %d blind-only, %d context-only, %d divergence. Finding more is not being right: see the useful rate by bucket.",
		b.Both, b.BlindOnly, b.ContextOnly, b.Divergence)}
}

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
