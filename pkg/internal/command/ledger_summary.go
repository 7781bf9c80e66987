package command

import (
	"io"

	"github.com/spf13/cobra"

	"blind-review/pkg/internal/check/visual"
	"blind-review/pkg/internal/ledger/summary"
)

func (a *App) summaryCommand() *cobra.Command {
	format := oneOf("html", "json", "text")
	c := &cobra.Command{
		Use:     "summary",
		Short:   "Say what reviews have found and cost, and whether the blind pass adds anything",
		Example: "  blind-review summary\n  blind-review summary --format html > summary.html",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			writers := map[string]func(io.Writer, *summary.Summary) error{
				"text": summary.Text, "html": summary.HTML, "json": func(_ io.Writer, s *summary.Summary) error { return a.printJSON(s) },
			}
			if err := format.check(); err != nil {
				return err
			}
			s, err := summary.Read()
			if err != nil {
				return err
			}
			a.warn(s.Warnings...)
			s.Sections = append(s.Sections, a.visualScores()...)
			return writers[format.name()](a.Out, s)
		},
	}
	format.flag(c)
	return c
}

func (a *App) visualScores() []summary.Section {
	trend, err := visual.Trend()
	if err != nil {
		a.warn(err.Error())
	}
	if len(trend) == 0 {
		return nil
	}
	section := summary.Section{Title: "Visual critic: score by round", Max: 10}
	for _, series := range trend {
		row := summary.Series{Text: series.String()}
		for _, score := range series {
			row.Values = append(row.Values, score.Candidate)
		}
		section.Series = append(section.Series, row)
	}
	return []summary.Section{section}
}
