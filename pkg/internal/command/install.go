package command

import (
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/command/install"
	"blind-review/skills"
)

func (a *App) installCommand() *cobra.Command {
	var agent, repo string
	agents := slices.Sorted(maps.Keys(install.Folders))
	c := &cobra.Command{
		Use:   "install --agent AGENT",
		Short: "Copy the skills into a project, for Codex or for Claude Code without the plugin",
		Long: "Copies the skills to .agents/skills (codex) or .claude/skills (claude-code) at the top of the project.\n" +
			"Run it again to update them. A file that it did not write, or that has been edited since, is kept.",
		Example: "  blind-review install --agent codex\n  blind-review install --agent claude-code --repo ~/src/shop",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			folder, known := install.Folders[strings.ToLower(agent)]
			if !known {
				return fmt.Errorf("--agent must be %s", strings.Join(agents, " or "))
			}
			return a.install(repo, folder)
		},
	}
	c.Flags().StringVar(&agent, "agent", "", "the `AGENT` that will use them: "+strings.Join(agents, " or "))
	c.Flags().StringVar(&repo, "repo", ".", "a folder of the project")
	_ = c.RegisterFlagCompletionFunc("agent", cobra.FixedCompletions(agents, cobra.ShellCompDirectiveNoFileComp))
	return c
}

func (a *App) install(repo, folder string) error {
	project, err := projectRoot(repo)
	if err != nil {
		return err
	}
	files, err := install.Skills(skills.Files, project, folder)
	if err != nil {
		return err
	}
	fmt.Fprintf(a.Out, "In %s:\n", inert.Code(project))
	for _, f := range files {
		fmt.Fprintf(a.Out, "  %s: %s\n", f.Path, f.Action)
	}
	if slices.ContainsFunc(files, func(f install.File) bool { return f.Action == install.Edited || f.Action == install.Foreign }) {
		fmt.Fprintln(a.Out, "To replace a file that was kept, remove it and run this again.")
	}
	if _, err := exec.LookPath("blind-review"); err != nil {
		fmt.Fprintln(a.Out, "The skills run `blind-review`, which is not on PATH; add its folder.")
	}
	_, err = fmt.Fprintln(a.Out, "The skills review when asked. Only the Claude Code plugin reviews each turn by itself.")
	return err
}
