package command

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/ledger"
	"blind-review/pkg/internal/report"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/reviewer"
)

func (a *App) lastCommand() *cobra.Command {
	var repo string
	format := reportFormat()
	var sent bool
	c := &cobra.Command{
		Use:     "last [ID]",
		Short:   "Show the last review, and what was sent",
		Long:    "Shows the last review. With the ID of a run or a finding, or the start of one, it shows that review.",
		Example: "  blind-review last\n  blind-review last 3fa1c2d4\n  blind-review last --sent\n  blind-review last --format html > review.html",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			find := func() (*review.Result, string, error) { return ledger.Last(change.RootOf(repo)) }
			if len(args) == 1 {
				find = func() (*review.Result, string, error) { return ledger.ByID(strings.TrimSpace(args[0])) }
			}
			return a.last(find, format, sent)
		},
	}
	c.Flags().StringVar(&repo, "repo", ".", "prefer the last review of this repository")
	c.Flags().BoolVar(&sent, "sent", false, "print each request in full instead of the report")
	format.flag(c)
	return c
}

func (a *App) last(find func() (r *review.Result, dir string, err error), format format, sent bool) error {
	write, err := a.writer(format)
	if err != nil {
		return err
	}
	forPeople := format.name() == "text"
	result, dir, err := find()
	if errors.Is(err, ledger.ErrNone) && forPeople {
		_, err = fmt.Fprintf(a.Out, "blind-review: %v\n", err)
		return err
	} else if err != nil {
		return err
	}
	exchanges, err := ledger.Sent(dir)
	var requests []reviewer.Request
	var sizes []string
	for _, e := range exchanges {
		requests, sizes = append(requests, e.Request), append(sizes, fmt.Sprintf("%s (%d characters)", e.Request.Pass, len(e.Request.System)+len(e.Request.Prompt)))
	}
	switch {
	case sent && err != nil:
		return err
	case sent && format.name() == "json":
		return a.printJSON(map[string]any{"schema_version": 1, "run_id": result.RunID, "calls": exchanges})
	case sent:
		return report.Requests(a.Out, requests)
	}
	ledger.Refresh(result)
	if format.name() == "html" {
		return report.HTMLWith(a.Out, result, ledger.Views(dir))
	}
	if err := write(a.Out, result); err != nil || !forPeople {
		return err
	}
	fmt.Fprintf(a.Out, "\nRun %s of %s, %s.\n", result.RunID, inert.Code(result.Repo), time.UnixMilli(result.FinishedAt).Format(time.DateTime))
	if len(sizes) > 0 {
		fmt.Fprintf(a.Out, "Sent: %s. `blind-review last %.8s --sent` prints them from %s.\n", strings.Join(sizes, ", "), result.RunID, inert.Code(filepath.Join(dir, "sent.json")))
	}
	return nil
}
