package command

import (
	"fmt"

	"github.com/spf13/cobra"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/command/doctor"
	"blind-review/pkg/internal/report"
)

func (a *App) doctorCommand() *cobra.Command {
	var repo string
	c := &cobra.Command{
		Use:     "doctor",
		Short:   "Check the set-up, and name each fault and its fix",
		Long:    "Checks the set-up without calling a model. Exits 2 if a fault would stop reviews.",
		Example: "  blind-review doctor",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			faults := 0
			fmt.Fprintf(a.Out, "blind-review %s\n", a.Version)
			for _, r := range doctor.Examine(c.Context(), change.RootOf(repo)) {
				fmt.Fprintf(a.Out, "%-5s %-11s %s\n", r.Level, r.Subject, inert.Line(r.Text, 600))
				if r.Level == doctor.Fault {
					faults++
				}
			}
			if faults > 0 {
				return fmt.Errorf("%s to fix", report.Count(faults, "fault"))
			}
			return nil
		},
	}
	c.Flags().StringVar(&repo, "repo", ".", "a folder of the repository")
	return c
}
