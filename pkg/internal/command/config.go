package command

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"blind-review/pkg/internal/app"
	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/host/caller"
	"blind-review/pkg/internal/turn"
)

type configOptions struct {
	repo    string
	format  format
	project bool
}

func (o *configOptions) file() string {
	if o.project {
		return filepath.Join(change.RootOf(o.repo), config.RepoFile)
	}
	return config.UserFile()
}

func (a *App) configCommand() *cobra.Command {
	o := configOptions{format: textOrJSON()}
	list := func(*cobra.Command, []string) error { return a.listSettings(&o) }
	c := &cobra.Command{
		Use:   "config",
		Short: "Show or change the settings",
		Long:  "Shows each setting and where it comes from. Flags win over variables, then plugin options, the repo's file and your own.",
		Example: `  blind-review config
  blind-review config set mode async
  blind-review config set --project exclude 'migrations/**,*.snap.ts'
  blind-review config unset mode`,
		Args: cobra.NoArgs,
		RunE: list,
	}
	c.PersistentFlags().StringVar(&o.repo, "repo", ".", "a folder of the repository")
	c.PersistentFlags().BoolVar(&o.project, "project", false, "edit the repo's "+config.RepoFile+", not your own settings")
	var names []string
	for _, k := range config.Keys {
		names = append(names, k.Name+"\t"+k.Doc)
	}
	sub := func(use, short, example string, n int, run func(*cobra.Command, []string) error) {
		c.AddCommand(&cobra.Command{Use: use, Short: short, Example: "  blind-review config " + example, ValidArgs: names[:min(n, 1)*len(names)], RunE: run,
			Args: func(_ *cobra.Command, args []string) error {
				if len(args) != n {
					return fmt.Errorf("use `blind-review config %s`, with quotes around a value that has spaces", use)
				}
				return nil
			}})
	}
	sub("list", "Show every setting", "list --format json", 0, list)
	sub("get KEY", "Print one setting", "get mode", 1, func(_ *cobra.Command, args []string) error { return a.getSetting(&o, args[0]) })
	sub("set KEY VALUE", "Change one setting", "set block_on high", 2, func(c *cobra.Command, args []string) error {
		if s := config.Default(); s.Set(args[0], args[1], o.file()) == nil {
			if _, err := app.Checks(s); err != nil {
				return err
			}
		}
		return a.edited(c.Context(), &o, args[0], config.Write(o.file(), args[0], args[1]))
	})
	sub("unset KEY", "Remove one setting", "unset block_on", 1, func(c *cobra.Command, args []string) error {
		return a.edited(c.Context(), &o, args[0], config.Remove(o.file(), args[0]))
	})
	o.format.flag(c)
	return c
}

func shown(k *config.Key, s *config.Config) string {
	data, _ := json.Marshal(k.Value(s))
	var text string
	if json.Unmarshal(data, &text) != nil {
		return string(data)
	}
	return text
}

func (a *App) listSettings(o *configOptions) error {
	s, err := app.Settings(change.RootOf(o.repo))
	if err != nil {
		return err
	}
	for _, warning := range s.Warnings {
		fmt.Fprintln(a.Err, "blind-review:", warning)
	}
	if err := o.format.check(); err != nil {
		return err
	}
	if o.format.name() == "json" {
		values := map[string]any{}
		for _, k := range config.Keys {
			values[k.Name] = k.Value(s)
		}
		return a.printJSON(values)
	}
	table := tabwriter.NewWriter(a.Out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "KEY\tVALUE\tFROM\tMEANING")
	for _, k := range config.Keys {
		origin := cmp.Or(s.Origin[k.Name], "default")
		if origin == config.UserFile() {
			origin = "your settings"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", k.Name, inert.Line(shown(k, s), 60), origin, k.Doc)
	}
	fmt.Fprintf(table, "\nYour settings are in %s.\n", inert.Code(config.UserFile()))
	return table.Flush()
}

func (a *App) getSetting(o *configOptions, name string) error {
	k, err := config.Lookup(name)
	if err != nil {
		return err
	}
	s, err := app.Settings(change.RootOf(o.repo))
	if err != nil {
		return err
	}
	if o.format.name() == "json" {
		return a.printJSON(k.Value(s))
	}
	for line := range strings.SplitSeq(shown(k, s), "\n") {
		fmt.Fprintln(a.Out, inert.Code(line))
	}
	return nil
}

// edited reports an edit by the value now in force, since a higher layer may hide it.
func (a *App) edited(ctx context.Context, o *configOptions, name string, err error) error {
	if err != nil {
		return err
	}
	fmt.Fprintf(a.Out, "Saved %s.\n", inert.Code(o.file()))
	s, problem := app.Settings(change.RootOf(o.repo))
	if k, err := config.Lookup(name); err == nil {
		fmt.Fprintf(a.Out, "%s is now %s (from %s).\n", k.Name, inert.Line(shown(k, s), 200), inert.Code(cmp.Or(s.Origin[k.Name], "the default")))
	}
	if problem != nil {
		fmt.Fprintln(a.Err, "blind-review: still to fix:", inert.Line(problem.Error(), 600))
	}
	return a.tellSession(ctx, o)
}

// tellSession lets a running session know of an edit. The user's own, by the slash command, holds at once.
// They are told of one that their agent made.
func (a *App) tellSession(ctx context.Context, o *configOptions) error {
	id := caller.SessionID()
	if id == "" {
		return nil
	}
	session, at := turn.Open(id), turn.Place{Cwd: o.repo}
	if a.chat {
		return session.AdoptSettings(ctx, at, o.project)
	}
	return session.NoteSettings(at)
}
