package command

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/command/audit"
)

func (a *App) auditCommand() *cobra.Command {
	var repo, out string
	format := textOrJSON()
	c := &cobra.Command{
		Use:   "audit",
		Short: "Record the blind pass's request, and check it for leaks and drift",
		Long: "Sends the blind pass twice through your `claude` to a recorder on loopback, which spends nothing, and checks what\n" +
			"would have reached the model. Run it after upgrading Claude Code. Exits 1 on a leak.",
		Example: "  blind-review audit\n  blind-review audit --out /tmp/audit",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			root := change.RootOf(repo)
			s, err := settings(c, root)
			if err != nil {
				return err
			}
			if err := format.check(); err != nil {
				return err
			}
			done := a.busy("recording")
			r, err := audit.Run(c.Context(), s, root)
			done()
			if err != nil {
				return exit(failed, err)
			}
			for i := 0; i < len(r.Requests) && out != ""; i++ {
				if err := store.WriteJSON(filepath.Join(out, fmt.Sprintf("request-%d.json", i+1)), r.Requests[i]); err != nil {
					return err
				}
			}
			if format.name() == "json" {
				err = a.printJSON(r)
			} else {
				a.printAudit(r)
			}
			if err == nil && len(r.Leaks) > 0 {
				return gateFailed
			}
			return err
		},
	}
	c.Flags().StringVar(&repo, "repo", ".", "the repository whose settings, name and location are checked")
	c.Flags().StringVar(&out, "out", "", "write the two recorded requests to `DIR`")
	format.flag(c)
	settingFlags(c, "model", "effort", "mechanical")
	return c
}

func (a *App) printAudit(r *audit.Report) {
	fmt.Fprintf(a.Out, "Recorded the blind pass twice through Claude Code %s, on loopback. Nothing was spent.\n", inert.Line(r.CLIVersion, 40))
	section := func(title, none string, items []string) {
		if len(items) == 0 {
			fmt.Fprintf(a.Out, "\n%s: %s\n", title, none)
			return
		}
		fmt.Fprintf(a.Out, "\n%s:\n", title)
		for _, item := range items {
			fmt.Fprintf(a.Out, "  %s\n", inert.Line(item, 400))
		}
	}
	section("Added by the CLI, which blind-review cannot remove", "nothing", r.Added)
	section("Drift between the two requests", "none", r.Drift)
	section("Leaks", "none", r.Leaks)
	if len(r.Leaks) > 0 {
		fmt.Fprintln(a.Out, "\nThe blind pass is not blind with this `claude`. Go back to the version you had, or use the command reviewer.")
	}
}
