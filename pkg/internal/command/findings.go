package command

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/ledger"
	"blind-review/pkg/internal/ledger/agenteval"
	"blind-review/pkg/internal/report"
)

func (a *App) findingsCommand() *cobra.Command {
	var scope logScope
	var status string
	format := reportFormat()
	c := &cobra.Command{
		Use:     "findings",
		Short:   "List this repository's open findings",
		Example: "  blind-review findings\n  blind-review findings --since 7d --status all\n  blind-review findings --format html > findings.html",
		Args:    cobra.NoArgs,
		RunE:    func(c *cobra.Command, _ []string) error { return a.findings(c.Context(), scope, status, format) },
	}
	scope.flags(c, ".")
	c.Flags().StringVar(&status, "status", string(agenteval.Open), "all, or any of "+statusNames(agenteval.Statuses))
	format.flag(c)
	return c
}

func (a *App) findings(ctx context.Context, scope logScope, status string, format format) error {
	if err := format.check(); err != nil {
		return err
	}
	statuses, err := parseStatuses(status)
	if err != nil {
		return err
	}
	if scope.repo == "" {
		scope.repo = "."
	}
	filter, err := scope.filter()
	if err != nil {
		return err
	}
	list, err := ledger.List(ctx, filter, statuses)
	if err != nil {
		return err
	}
	if len(statuses) == 1 {
		list.Which = string(statuses[0])
	}
	name := format.name()
	if a.chat && format.typed == "" {
		name = "markdown"
	}
	err = report.ListFormats[name](a.Out, list)
	a.warn(list.Warnings...)
	return err
}

func parseStatuses(typed string) (statuses []agenteval.Status, err error) {
	for _, word := range config.Split(typed) {
		status := parseStatus(word)
		switch {
		case status == "all":
			return agenteval.Statuses, nil
		case !slices.Contains(agenteval.Statuses, status):
			return nil, fmt.Errorf("--status cannot be %q; use all, or any of %s", word, statusNames(agenteval.Statuses))
		}
		statuses = append(statuses, status)
	}
	if len(statuses) == 0 {
		return nil, fmt.Errorf("--status is empty; use all, or any of %s", statusNames(agenteval.Statuses))
	}
	return statuses, nil
}

func parseStatus(typed string) agenteval.Status {
	return agenteval.Status(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(typed)), "_", "-"))
}

func statusNames(statuses []agenteval.Status) string {
	var names []string
	for _, s := range statuses {
		names = append(names, string(s))
	}
	return strings.Join(names, ", ")
}
