package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"blind-review/pkg/internal/app"
	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/check/visual"
	"blind-review/pkg/internal/review"
)

func (a *App) criticCommand() *cobra.Command {
	return group("critic", "Judge built pages against their designs by blind A/B",
		"  blind-review critic add home --reference design/home.png --file site/index.html\n  blind-review critic run\n  blind-review critic calibrate",
		a.criticRunCommand(), a.criticAddCommand(), a.criticCalibrateCommand())
}

// criticJobs is four pairs at once, each both ways round.
const criticJobs = 8

// criticOptions are the flags that run and calibrate share.
type criticOptions struct {
	repo, out string
	format    format
	jobs      int
}

func (o *criticOptions) flags(c *cobra.Command, formats ...string) {
	o.format = oneOf(formats...)
	c.Flags().StringVar(&o.repo, "repo", ".", "a folder of the repository")
	c.Flags().StringVar(&o.out, "out", "", "also write the report and relayed requests to `DIR`")
	o.format.flag(c)
	c.Flags().IntVar(&o.jobs, "jobs", criticJobs, "reviewer calls to run at once")
	settingFlags(c, "model", "effort", "reviewer", "timeout")
}

// job is a run in the project with nothing changed yet.
func (o *criticOptions) job(c *cobra.Command) (app.Job, error) {
	if err := o.format.check(); err != nil {
		return app.Job{}, err
	}
	if o.jobs < 1 {
		return app.Job{}, errJobs
	}
	root, err := projectRoot(o.repo)
	if err != nil {
		return app.Job{}, err
	}
	s, err := settings(c, root)
	if err != nil {
		return app.Job{}, err
	}
	return newJob(&change.Change{Root: root}, s, o.out, o.jobs)
}

// runCritic runs one of the critic's checks. Without an error, that has handed over its own report.
func (a *App) runCritic(ctx context.Context, job app.Job, doing string, check *review.Check) (*review.Result, error) {
	defer a.busy(doing)()
	job.Checks = []*review.Check{check}
	result, err := job.Run(ctx)
	if err == nil && result.Set == nil {
		err = exit(failed, errors.New(result.Reason))
	}
	return result, err
}

func (a *App) criticRunCommand() *cobra.Command {
	var o criticOptions
	var base, failOn string
	c := &cobra.Command{
		Use:   "run",
		Short: "Judge one round of each pair that the change touches",
		Long: "Captures each touched pair in " + visual.MapFile + ", and asks a model which of two anonymous images is better.\n" +
			"The first line is VISUAL_PASS, VISUAL_SKIP:<reason> or VISUAL_NEEDS_WORK:<summary>, which exits 1.",
		Example: "  blind-review critic run\n  blind-review critic run --base main --fail-on medium\n  blind-review critic run --format html > critic.html",
		Args:    cobra.NoArgs,
		RunE:    func(c *cobra.Command, _ []string) error { return a.criticRun(c, &o, base, failOn) },
	}
	o.flags(c, "text", "json", "html")
	c.Flags().StringVar(&base, "base", "", "take the change since the merge base with this `REF`")
	c.Flags().StringVar(&failOn, "fail-on", "high", "exit 1 from this `SEVERITY` up: high (needs work), medium (lost, in any round) or low (any fault)")
	return c
}

func (a *App) criticRun(c *cobra.Command, o *criticOptions, base, failOnFlag string) error {
	failOn, failErr := threshold(failOnFlag)
	job, err := o.job(c)
	if err := errors.Join(failErr, err); err != nil {
		return err
	}
	root := job.Change.Root
	if _, err := os.Lstat(filepath.Join(root, visual.MapFile)); err == nil && visual.SwitchedOff() == nil {
		repo, err := change.Open(root)
		if err != nil {
			return fmt.Errorf("%s is not in a git repository, so no change can be found; run `git init`, or `blind-review review --checks visual --files PATH`", root)
		}
		if job.Change, err = change.Branch(c.Context(), repo, base); err != nil {
			return err
		}
	}
	var report *visual.Report
	result, err := a.runCritic(c.Context(), job, "judging", visual.Reporting(func(r *visual.Report) { report = r }))
	if err != nil {
		return err
	}
	if report.State == review.Waiting {
		report.Summary += relayHint(o.out)
	}
	if report.State != review.Skipped {
		report.Warnings = append(report.Warnings, job.Settings.Warnings...)
	}
	if report.Cost.Calls > 0 {
		known := len(result.Warnings)
		a.ingestReview(c.Context(), job.Record(result))
		report.Warnings = append(report.Warnings, result.Warnings[known:]...)
	}
	var outErr error
	if o.out != "" {
		outErr = report.WriteOut(o.out)
	}
	write := map[string]func(io.Writer) error{"text": report.Text, "html": report.HTML, "json": func(io.Writer) error { return a.printJSON(report) }}
	if err := errors.Join(write[o.format.name()](a.Out), outErr); err != nil {
		return exit(failed, err)
	}
	unfinished := report.State == review.Failed || report.State == review.Partial
	outcome := conclusion(&review.Result{State: report.State, Findings: report.Findings(), Unfinished: unfinished}, cmp.Or(failOn, review.High))
	if unfinished && o.format.name() == "html" { // the page may be going to a file
		return errors.Join(outcome, errors.New(report.Reason))
	}
	return outcome
}

func (a *App) criticAddCommand() *cobra.Command {
	var repo string
	var n visual.NewPair
	c := &cobra.Command{
		Use:   "add ID --reference FILE|URL (--route ROUTE | --file FILE)",
		Short: "Add a pair to " + visual.MapFile,
		Example: `  blind-review critic add home --reference design/home.png --file site/index.html
  blind-review critic add settings --reference design/prototype/settings.html --route /settings \
    --base-url http://localhost:3000 --paths 'src/settings/**' --viewport phone=390x844`,
		RunE: func(c *cobra.Command, args []string) error {
			if len(args) != 1 || n.Reference == "" || (n.Route == "") == (n.File == "") {
				return errors.New("critic add needs one ID, --reference, and either --route or --file; put quotes around a glob, and see `blind-review critic add --help`")
			}
			root, err := projectRoot(repo)
			if err != nil {
				return err
			}
			s, err := settings(c, root)
			if err != nil {
				return err
			}
			policy, err := app.Policy(c.Context(), &change.Change{Root: root})
			if err != nil {
				return err
			}
			n.ID = args[0]
			if err := visual.Add(c.Context(), root, n, policy, s); err != nil {
				return fmt.Errorf("nothing was added: %w", err)
			}
			_, err = fmt.Fprintf(a.Out, "Added %s to %s. `blind-review critic run` judges it when its files change.\n", inert.Code(n.ID), visual.MapFile)
			if err == nil && !slices.Contains(s.Checks, visual.Check.Name) {
				_, err = fmt.Fprintf(a.Out, "To have it judged after each turn: `blind-review config set checks %s,visual`.\n", strings.Join(s.Checks, ","))
			}
			return err
		},
	}
	c.Flags().StringVar(&repo, "repo", ".", "a folder of the repository")
	c.Flags().StringVar(&n.Reference, "reference", "", "the design: an HTML page, a PNG or an address")
	c.Flags().StringVar(&n.Route, "route", "", "the built page, as a route under the map's base_url")
	c.Flags().StringVar(&n.File, "file", "", "the built page, as an HTML page or a PNG")
	c.Flags().StringVar(&n.BaseURL, "base-url", "", "where the site is served, if the map does not say yet")
	c.Flags().StringVar(&n.Lens, "lens", "ui", "what the critic looks for")
	c.Flags().StringArrayVar(&n.Paths, "paths", nil, "a `GLOB` of files that make the page; may be repeated, or a list with commas")
	c.Flags().StringSliceVar(&n.Viewports, "viewport", nil, "a viewport as `NAME=WIDTHxHEIGHT`; may be repeated (default desktop=1280x800)")
	return c
}

func (a *App) criticCalibrateCommand() *cobra.Command {
	var o criticOptions
	c := &cobra.Command{
		Use:     "calibrate [LENS...]",
		Short:   "Try the critic on images whose answers are known",
		Long:    "Puts each lens's fixtures to the model both ways round, and exits 1 if any one answer is wrong. It needs no browser.",
		Example: "  blind-review critic calibrate\n  blind-review critic calibrate ui --model opus",
		RunE:    func(c *cobra.Command, lenses []string) error { return a.criticCalibrate(c, &o, lenses) },
	}
	o.flags(c, "text", "json")
	return c
}

func (a *App) criticCalibrate(c *cobra.Command, o *criticOptions, lenses []string) error {
	job, err := o.job(c)
	if err != nil {
		return err
	}
	result := &visual.Calibration{}
	if _, err := a.runCritic(c.Context(), job, "calibrating", visual.Calibrating(lenses, result)); err != nil {
		return err
	}
	if result.State == review.Waiting {
		result.Reason += relayHint(o.out)
	}
	if o.format.name() == "json" {
		err = a.printJSON(result)
	} else {
		err = result.Text(a.Out)
	}
	if o.out != "" {
		err = errors.Join(err, store.WriteJSON(filepath.Join(o.out, "report.json"), result))
	}
	switch {
	case err != nil:
		return exit(failed, err)
	case result.State == review.Waiting:
		return waiting
	case result.Misses > 0:
		return gateFailed
	case result.State == review.Failed:
		return failed
	}
	return nil
}
