package command

import (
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
	typed    string
	names    []string // that the command takes
	listed   string   // the names, as help and errors give them
	optional bool     // an empty value stands for text
}

func oneOf(names ...string) format {
	return format{names: names, listed: "one of " + strings.Join(names, ", ")}
}

func textOrJSON() format { return format{names: []string{"text", "json"}, listed: "text or json"} }

func reportFormat() format { return oneOf(slices.Sorted(maps.Keys(report.Formats))...).orEmpty() }

func (f format) orEmpty() format {
	f.optional = true
	return f
}

// flag adds the flag to c, and to its subcommands if it has any by then.
func (f *format) flag(c *cobra.Command) {
	flags := c.Flags()
	if c.HasSubCommands() {
		flags = c.PersistentFlags()
	}
	if f.optional {
		flags.StringVar(&f.typed, "format", "", f.listed+" (default text)")
	} else {
		flags.StringVar(&f.typed, "format", "text", f.listed)
	}
	_ = c.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(f.names, cobra.ShellCompDirectiveNoFileComp))
}

// name is the format that was asked for, in its usual spelling.
func (f format) name() string {
	switch name := strings.ToLower(f.typed); {
	case name == "md":
		return "markdown"
	case name == "" && f.optional:
		return "text"
	default:
		return name
	}
}

// check refuses a format that the command does not take.
func (f format) check() error {
	if !slices.Contains(f.names, f.name()) {
		return fmt.Errorf("--format cannot be %q; use %s", f.typed, f.listed)
	}
	return nil
}

// checkLower is check for the commands whose error quotes the value in lower case.
func (f format) checkLower() error {
	f.typed = strings.ToLower(f.typed)
	return f.check()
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
	return report.Formats[f.name()], f.checkLower()
}
