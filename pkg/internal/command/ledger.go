package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/check/visual"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/ledger"
	"blind-review/pkg/internal/ledger/agenteval"
	"blind-review/pkg/internal/ledger/hippo"
	"blind-review/pkg/internal/ledger/outdir"
	"blind-review/pkg/internal/ledger/summary"
	"blind-review/pkg/internal/report"
	"blind-review/pkg/strip"
)

func (a *App) ledgerCommands() []*cobra.Command {
	ingest := &cobra.Command{Use: hippo.IngestCommand, Hidden: true, Args: cobra.ExactArgs(1), RunE: func(c *cobra.Command, args []string) error {
		return hippo.Ingest(c.Context(), args[0])
	}}
	return []*cobra.Command{a.findingsCommand(), a.logCommand(), a.logPairCommand(), a.markCommand(), a.escapeCommand(), a.reconcileCommand(), a.summaryCommand(), ingest}
}

// wrote ends a command that has added to the ledger, and sends that to hippo. In a chat it does not wait, as the user's turn would wait too.
func (a *App) wrote(ctx context.Context, format string, args ...any) error {
	_, err := fmt.Fprintln(a.Out, inert.Code(fmt.Sprintf(format, args...)))
	if a.chat {
		hippo.IngestLater()
	} else if problem := hippo.Ingest(ctx, agenteval.Path()); problem != nil {
		a.warn(problem.Error())
	}
	return err
}

func (a *App) readLedger() (*agenteval.Ledger, error) {
	l, err := agenteval.Read()
	a.warn(l.Warnings...)
	return l, err
}

func (a *App) logCommand() *cobra.Command {
	var out string
	c := &cobra.Command{
		Use:     "log --out DIR",
		Short:   "Add a mechanical review's out folder to the ledger",
		Long:    "Adds the run and the findings in a mechanical review's out folder to the ledger, unless they are there.\nA review logs itself, so this is for folders that something else wrote.",
		Example: "  blind-review log --out /tmp/review",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			if out == "" {
				return errors.New("log needs --out DIR, the out folder of a mechanical review")
			}
			id, added, err := outdir.Log(c.Context(), out)
			if err != nil {
				return err
			}
			if len(added) == 0 {
				_, err = fmt.Fprintf(a.Out, "Run %s is already in the ledger; nothing was added.\n", inert.Code(id))
				return err
			}
			found := 0
			for _, record := range added {
				if f, ok := record.(*agenteval.Finding); ok {
					found++
					fmt.Fprintln(a.Out, findingLine(f))
				}
			}
			return a.wrote(c.Context(), "Logged run %s with %s in %s.", id, report.Count(found, "finding"), agenteval.Path())
		},
	}
	c.Flags().StringVar(&out, "out", "", "the review's out `DIR`")
	return c
}

func findingLine(f *agenteval.Finding) string {
	return inert.Line(fmt.Sprintf("%s %s:%d %s", f.ID, f.Path, f.Line, f.Claim), 200)
}

func (a *App) logPairCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "log-pair [record.json]",
		Short:   "Add a record from elsewhere to the pair log",
		Long:    "Appends one JSON object, from the file or else from standard input, to the pair log.\nrecorded_at and poc are filled in if they are absent.",
		Example: "  blind-review log-pair record.json\n  grade-pair | blind-review log-pair",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			record, err := a.readPair(args)
			if err == nil {
				err = agenteval.AppendPair(record, false)
			}
			if err == nil {
				_, err = fmt.Fprintf(a.Out, "Logged the pair in %s.\n", inert.Code(agenteval.PairsPath()))
			}
			return err
		},
	}
}

func (a *App) readPair(args []string) ([]byte, error) {
	const most = 16 << 20
	in, name := a.In, "standard input"
	if len(args) == 1 && args[0] != "-" {
		f, err := os.Open(args[0])
		if err != nil {
			return nil, fmt.Errorf("cannot read the record: %w", err)
		}
		defer f.Close()
		in, name = f, args[0]
	}
	data, err := io.ReadAll(io.LimitReader(in, most+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the record: %w", err)
	} else if len(data) > most {
		return nil, fmt.Errorf("%s is over 16 MB; log one record at a time", name)
	}
	if data, err = strip.Decode(data); err != nil {
		return nil, fmt.Errorf("%s is not text (%w); save it as UTF-8", name, err)
	} else if strings.TrimSpace(string(data)) == "" {
		return nil, fmt.Errorf("%s is empty; give one JSON object", name)
	}
	doc, err := config.Object(data, name)
	return []byte(doc.Raw), err
}

func (a *App) reconcileCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "reconcile",
		Short:   "Mark open findings whose code has since changed as likely addressed",
		Long:    "Marks an open finding on an added line likely-addressed when no line of its file has that code any more.\nComments are left out of the comparison, so adding one addresses nothing.",
		Example: "  blind-review reconcile",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			l, err := a.readLedger()
			if err != nil {
				return err
			}
			done, err := ledger.Reconcile(c.Context(), l)
			if err != nil {
				return err
			}
			for _, f := range done.Addressed {
				fmt.Fprintln(a.Out, findingLine(f))
			}
			line := fmt.Sprintf("%s marked likely-addressed, %d unchanged, %d passed over for want of the file, the line or the branch.",
				report.Count(len(done.Addressed), "finding"), done.Stand, done.PassedOver)
			if done.Duplicates > 0 {
				line += fmt.Sprintf(" %s marked duplicate.", report.Count(done.Duplicates, "repeat"))
			}
			if len(done.Addressed)+done.Duplicates > 0 {
				return a.wrote(c.Context(), "%s", line)
			}
			_, err = fmt.Fprintln(a.Out, line)
			return err
		},
	}
}

func (a *App) summaryCommand() *cobra.Command {
	var scope logScope
	format := oneOf("html", "json", "text")
	c := &cobra.Command{
		Use:     "summary",
		Short:   "Say what reviews have found and cost, and whether the blind pass adds anything",
		Example: "  blind-review summary\n  blind-review summary --repo . --since 30d\n  blind-review summary --format html > summary.html",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			writers := map[string]func(io.Writer, *summary.Summary) error{
				"text": summary.Text, "html": summary.HTML, "json": func(_ io.Writer, s *summary.Summary) error { return a.printJSON(s) },
			}
			if err := format.check(); err != nil {
				return err
			}
			filter, err := scope.filter()
			if err != nil {
				return err
			}
			s, err := summary.Read(filter.Passes)
			if err != nil {
				return err
			}
			a.warn(s.Warnings...)
			s.Repo = filter.Root
			if !filter.Since.IsZero() {
				s.Since = filter.Since.Format(time.RFC3339)
			}
			s.Sections = append(s.Sections, a.visualScores(filter)...)
			return writers[format.name()](a.Out, s)
		},
	}
	scope.flags(c, "")
	format.flag(c)
	return c
}

func (a *App) visualScores(filter ledger.Filter) []summary.Section {
	trend, err := visual.Trend(filter.Passes)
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
