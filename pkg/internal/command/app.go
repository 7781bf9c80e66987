// Package command is the command line: flags in, words and an exit status out. The work is done elsewhere.
package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"blind-review/pkg/internal/stop"

	"github.com/briandowns/spinner"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/base/store"
)

// App is one run of the command line.
type App struct {
	Version  string
	In       io.Reader
	Out, Err io.Writer

	chat bool // the output goes to an agent, by way of the slash command
}

// status is an exit status. As an error, it means that all there is to say has been said.
type status int

const (
	gateFailed status = 1
	usage      status = 2 // any error that names no other
	failed     status = 3
	waiting    status = 4
)

func (s status) Error() string { return "" }

// exit is err with an exit status.
func exit(s status, err error) error { return fmt.Errorf("%w%w", s, err) }

// Run runs one command and returns its exit status.
func (a *App) Run(ctx context.Context, args []string) int {
	root := &cobra.Command{
		Use:   "blind-review",
		Short: "Review a change twice: without its comments, and with its full context",
		Long: "blind-review reviews a change twice, once from code alone and once with its comments and what was asked for,\n" +
			"and verifies the findings from code.\n\n" +
			"Exit status: 0 done, 1 gate failed, 2 usage or settings, 3 review failed or partial, 4 waiting for relayed answers.",
		Example:       "  blind-review review\n  blind-review review --base main --fail-on high\n  blind-review doctor",
		Version:       a.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		a.reviewCommand(),
		a.lastCommand(),
		a.configCommand(),
		a.doctorCommand(),
		a.stripCommand(),
		a.auditCommand(),
		a.benchCommand(),
		a.probesCommand(),
		a.criticCommand(),
		a.installCommand(),
		a.replyCommand("turn", stop.Handle),
		a.replyCommand("burst", stop.Burst),
		a.slashCommand(),
	)
	root.AddCommand(a.ledgerCommands()...)
	badFlag := false
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		badFlag = true
		return err
	})
	root.SetArgs(append([]string{}, args...))
	root.SetIn(a.In)
	root.SetOut(a.Out)
	root.SetErr(a.Err)
	c, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	// The root runs nothing, so its only other error is an unknown command.
	if badFlag || c == root || c.ValidateArgs(c.Flags().Args()) != nil {
		cause, suggestions, _ := strings.Cut(err.Error(), "\n")
		err = fmt.Errorf("%s; see `%s --help`\n%s", cause, c.CommandPath(), suggestions)
	}
	for line := range strings.Lines(err.Error()) {
		line = strings.TrimSpace(line)
		if line != "" {
			fmt.Fprintln(a.Err, "blind-review:", inert.Code(line))
		}
	}
	if s, ok := errors.AsType[status](err); ok {
		return int(s)
	}
	return int(usage)
}

// group is a command that only holds others.
func group(use, short, example string, commands ...*cobra.Command) *cobra.Command {
	c := &cobra.Command{Use: use, Short: short, Example: example, Args: cobra.NoArgs, RunE: func(c *cobra.Command, _ []string) error {
		return fmt.Errorf("%s needs a subcommand; see `%s --help`", c.Name(), c.CommandPath())
	}}
	c.AddCommand(commands...)
	return c
}

// terminal returns standard error if a person is watching it, and a line on it can be redrawn.
func (a *App) terminal() (*os.File, bool) {
	f, ok := a.Err.(*os.File)
	return f, ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb"
}

// busy shows that work is going on, on a terminal only, until done is called.
func (a *App) busy(doing string) (done func()) {
	f, ok := a.terminal()
	if !ok {
		return func() {}
	}
	// By default the spinner hides the cursor, which stays hidden after Ctrl-Z or a kill.
	s := spinner.New(spinner.CharSets[14], 100*time.Millisecond, spinner.WithWriterFile(f), spinner.WithSuffix(" "+doing), spinner.WithHiddenCursor(false))
	s.Start()
	return s.Stop
}

func (a *App) warn(warnings ...string) {
	for _, w := range warnings {
		fmt.Fprintln(a.Err, "blind-review: warning:", inert.Line(w, 1000))
	}
}

func (a *App) printJSON(v any) error { return store.Print(a.Out, v) }
