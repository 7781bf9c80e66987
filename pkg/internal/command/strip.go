package command

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/ledger/outdir"
	"blind-review/pkg/internal/report"
)

var errNoOut = errors.New("--out is missing; name the folder to write to")

func (a *App) stripCommand() *cobra.Command {
	var out string
	files := &cobra.Command{
		Use:     "files --out DIR PATH...",
		Short:   "Strip files and folders",
		Example: "  blind-review strip files --out /tmp/stripped src main.go",
		RunE: func(c *cobra.Command, paths []string) error {
			if out == "" {
				return errNoOut
			}
			if len(paths) == 0 {
				return errors.New("name at least one file or folder to strip")
			}
			m, err := outdir.Files(c.Context(), paths, out)
			return a.tally(m, out, err)
		},
	}
	c := group("strip", "Write what the blind pass would see", "  blind-review strip diff --base main --out /tmp/blind",
		a.stripChange("diff", "Write both sides of a change, stripped, and their diff", &out, outdir.Diff),
		a.stripChange("mechanical", "Write each file's changed code rows under a label", &out, outdir.Mechanical),
		files)
	c.PersistentFlags().StringVar(&out, "out", "", "the `DIR` to write to")
	return c
}

func (a *App) stripChange(name, short string, out *string, write func(context.Context, *change.Change, string) (*outdir.Manifest, error)) *cobra.Command {
	var dir, base string
	c := &cobra.Command{
		Use:     name + " --out DIR",
		Short:   short,
		Example: "  blind-review strip " + name + " --base main --out /tmp/blind",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			if *out == "" {
				return errNoOut
			}
			repo, err := change.Open(dir)
			if err != nil {
				return err
			}
			if err := outdir.CheckOutside(*out, repo.Dir); err != nil {
				return err
			}
			work, err := change.Against(c.Context(), repo, base)
			if err != nil {
				return err
			}
			m, err := write(c.Context(), work, *out)
			return a.tally(m, *out, err)
		},
	}
	c.Flags().StringVar(&dir, "repo", ".", "a folder of the repository")
	c.Flags().StringVar(&base, "base", "HEAD", "the `REF` to compare the work tree with")
	return c
}

// tally counts the files by what became of them.
func (a *App) tally(m *outdir.Manifest, out string, err error) error {
	if err != nil {
		return err
	}
	counts := map[string]int{}
	for _, f := range m.Files {
		counts[f.Action]++
	}
	fmt.Fprintf(a.Out, "%s; see %s/manifest.json\n", report.Count(len(m.Files), "file"), inert.Code(out))
	for _, action := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(a.Out, "%6d %s\n", counts[action], inert.Code(action))
	}
	return nil
}
