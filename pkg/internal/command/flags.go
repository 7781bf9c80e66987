package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"blind-review/pkg/internal/app"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/host/claudecode"
	"blind-review/pkg/internal/report"
	"blind-review/pkg/internal/review"
)

// settingFlags adds a flag for each named setting.
func settingFlags(c *cobra.Command, names ...string) {
	for _, name := range names {
		key, err := config.Lookup(name)
		if err != nil {
			panic(err)
		}
		flag := strings.ReplaceAll(name, "_", "-")
		if _, isBool := key.Value(config.Default()).(bool); isBool {
			c.Flags().Bool(flag, false, key.Doc)
		} else {
			c.Flags().String(flag, "", key.Doc)
		}
		_ = c.Flags().SetAnnotation(flag, "setting", []string{name})
	}
}

// settings are those of the repo at root, under the command's flags.
func settings(c *cobra.Command, root string) (*config.Config, error) {
	s, err := config.ForRepo(root)
	return s, errors.Join(err, applyFlags(c, s))
}

func applyFlags(c *cobra.Command, s *config.Config) (err error) {
	for _, key := range config.Keys {
		if f := c.Flags().Lookup(strings.ReplaceAll(key.Name, "_", "-")); f != nil && f.Changed && f.Annotations["setting"] != nil {
			err = errors.Join(err, s.Set(key.Name, f.Value.String(), "--"+f.Name))
		}
	}
	_, unknown := app.Checks(s)
	return errors.Join(err, unknown)
}

// target is the flags that say what to review.
type target struct {
	repo, base string
	pr         int
	files      bool
}

// load reads the change. The caller closes it.
func (t *target) load(ctx context.Context, c *cobra.Command, args []string) (*change.Change, error) {
	pr := c.Flags().Changed("pr")
	switch {
	case t.files && (pr || t.base != ""):
		return nil, errors.New("--files reviews whole files; leave out --base and --pr")
	case t.files && len(args) == 0:
		return nil, errors.New("--files needs at least one path")
	case t.files:
		return change.Whole(ctx, t.repo, args)
	case len(args) > 1:
		return nil, fmt.Errorf("expected one range A..B, not %q; put --files before paths", strings.Join(args, " "))
	case len(args) == 1 && (pr || t.base != ""):
		return nil, fmt.Errorf("%q cannot go with --base or --pr; use one of them", args[0])
	case pr && t.pr < 1:
		return nil, errors.New("--pr needs the pull request's number")
	}
	repo, err := change.Open(t.repo)
	switch {
	case err != nil:
		return nil, err
	case pr:
		return change.Pull(ctx, repo, t.pr, t.base)
	case len(args) == 1:
		return change.Range(ctx, repo, args[0])
	}
	return change.Branch(ctx, repo, t.base)
}

// threshold reads --fail-on, which may be empty.
func threshold(flag string) (review.Severity, error) {
	s := review.Severity(strings.ToLower(flag))
	if flag != "" && s.Rank() == 0 {
		return "", fmt.Errorf("--fail-on cannot be %q; use high, medium or low", flag)
	}
	return s, nil
}

var errJobs = errors.New("--jobs must be at least 1")

// projectRoot reads a --repo that need not be in git.
func projectRoot(dir string) (string, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder; give --repo the project's folder", dir)
	}
	return change.RootOf(dir), nil
}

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
