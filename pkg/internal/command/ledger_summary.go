package command

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"blind-review/pkg/internal/critic"
	"blind-review/pkg/internal/summary"
)

func (a *App) summaryCommand() *cobra.Command {
	var format string
	c := &cobra.Command{
		Use:     "summary",
		Short:   "Say what reviews have found and cost, and whether the blind pass adds anything",
		Example: "  blind-review summary\n  blind-review summary --format html > summary.html",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			writers := map[string]func(io.Writer, *summary.Summary) error{
				"text": summary.Text, "html": summary.HTML, "json": func(_ io.Writer, s *summary.Summary) error { return a.printJSON(s) },
			}
			write := writers[cmp.Or(strings.ToLower(format), "text")]
			if write == nil {
				return fmt.Errorf("--format cannot be %q; use one of html, json, text", format)
			}
			s, err := summary.Read()
			if err != nil {
				return err
			}
			a.warn(s.Warnings...)
			s.Sections = append(s.Sections, a.visualScores()...)
			return write(a.Out, s)
		},
	}
	c.Flags().StringVar(&format, "format", "", "one of html, json, text (default text)")
	_ = c.RegisterFlagCompletionFunc("format", cobra.FixedCompletions([]string{"html", "json", "text"}, cobra.ShellCompDirectiveNoFileComp))
	return c
}

func (a *App) visualScores() []summary.Section {
	trend, err := critic.Trend("")
	if err != nil {
		a.warn(err.Error())
	}
	if len(trend) == 0 {
		return nil
	}
	section := summary.Section{Title: "Visual critic: score by round", Max: 10}
	for _, series := range trend {
		row := summary.Series{Text: series.String()}
		for _, score := range series.Scores {
			row.Values = append(row.Values, score.Candidate)
		}
		section.Series = append(section.Series, row)
	}
	return []summary.Section{section}
}
