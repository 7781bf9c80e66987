package command

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"blind-review/pkg/internal/host/claudecode"
	"blind-review/pkg/internal/report"
	"blind-review/pkg/internal/review"
)

// format is a command's --format.
type format struct {
	typed string   // empty unless the flag was given
	names []string // that the command takes
}

func oneOf(names ...string) format { return format{names: names} }

func textOrJSON() format { return oneOf("text", "json") }

func reportFormat() format { return oneOf(slices.Sorted(maps.Keys(report.Formats))...) }

// flag adds the flag to c, and to its subcommands if it has any by then.
func (f *format) flag(c *cobra.Command) {
	flags := c.Flags()
	if c.HasSubCommands() {
		flags = c.PersistentFlags()
	}
	flags.StringVar(&f.typed, "format", "", "one of "+strings.Join(f.names, ", ")+" (default text)")
	_ = c.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(f.names, cobra.ShellCompDirectiveNoFileComp))
}

// name is the format that was asked for, in its usual spelling.
func (f format) name() string {
	if strings.EqualFold(f.typed, "md") {
		return "markdown"
	}
	return cmp.Or(strings.ToLower(f.typed), "text")
}

// check refuses a format that the command does not take.
func (f format) check() error {
	if !slices.Contains(f.names, f.name()) {
		return fmt.Errorf("--format cannot be %q; use one of %s", f.typed, strings.Join(f.names, ", "))
	}
	return nil
}

type reportWriter = func(io.Writer, *review.Result) error

// writer returns what writes a review in that format.
func (a *App) writer(f format) (reportWriter, error) {
	if a.chat && (f.typed == "" || f.name() == "markdown") {
		return func(w io.Writer, r *review.Result) error {
			_, err := io.WriteString(w, report.MarkdownWithin(r, claudecode.MaxSlashReply-600))
			return err
		}, nil
	}
	return report.Formats[f.name()], f.check()
}
