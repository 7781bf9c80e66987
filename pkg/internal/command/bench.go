package command

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/bench"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/report"
)

func (a *App) benchCommand() *cobra.Command {
	return group("bench", "Measure the review on cases whose defects are known",
		"  blind-review bench run --case 'go-*.lying' --reps 1\n  blind-review bench summary",
		a.benchRunCommand(), a.benchSummaryCommand(), a.benchExportCommand())
}

type benchOptions struct {
	bench.Options
	cases             []string
	casesDir, results string
	format            format
	record, conduct   bool
}

func (a *App) benchRunCommand() *cobra.Command {
	o := benchOptions{format: textOrJSON()}
	c := &cobra.Command{
		Use:   "run",
		Short: "Review the cases in each arm, and score the findings",
		Long: "Reviews each case in each arm, and scores the findings by position and by meaning. It spends what reviews spend,\n" +
			"within the same budgets. A run that stops short goes on from there when the command is given again.",
		Example: `  blind-review bench run --case '*.lying' --case '*.fixed' --reps 1 --record
  blind-review bench run --arms blind,control --case py-shift-pay
  blind-review bench run --mechanical --cases-dir ~/review-cases
  blind-review bench run --repos ~/clones --arms merged --reps 1
  blind-review bench run --conduct --arms merged --reps 1
  blind-review bench run --reviewer relay --out /tmp/run1`,
		Args: cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error { return a.benchRun(c, &o) },
	}
	settingFlags(c, "model", "effort", "checks", "mechanical", "reviewer", "timeout")
	f := c.Flags()
	f.Lookup("mechanical").Usage = "alone, run the mechanical bench; with --arms, show the blind pass changed code lines only"
	f.StringSliceVar(&o.Arms, "arms", nil, "any of "+strings.Join(bench.Arms, ", ")+" (default all but mechanical)")
	f.StringArrayVar(&o.cases, "case", nil, "run the cases with this `ID`, or that match this glob; may be repeated")
	f.StringVar(&o.casesDir, "cases-dir", "", "run the case files in `DIR`, not the built-in corpus")
	f.StringVar(&o.Repos, "repos", "", "find the clones that cases name in `DIR`; without --cases-dir, run the built-in agent commits")
	f.BoolVar(&o.conduct, "conduct", false, "run the built-in cases about an agent's conduct, not the corpus of defects")
	f.IntVar(&o.Reps, "reps", 3, "times to review each case")
	f.IntVar(&o.Jobs, "jobs", 4, "reviewer calls to run at once")
	f.BoolVar(&o.NoGrade, "no-grade", false, "score by position alone, with no call to the grader")
	f.StringVar(&o.Out, "out", "", "keep the answers, and any relayed requests, in `DIR`")
	f.BoolVar(&o.record, "record", false, "add the run to the results, if no review failed")
	f.StringVar(&o.results, "results", "", "the `FILE` that --record adds to (default in the data folder)")
	o.format.flag(c)
	return c
}

// prepare checks all that can be checked before any money is spent.
func (o *benchOptions) prepare(c *cobra.Command) (err error) {
	if o.Settings, err = settings(c, change.RootOf(".")); err != nil {
		return err
	}
	// What is measured is up to the command line, not to how the user's own turns are reviewed.
	o.Settings.Mechanical = o.Settings.Mechanical && c.Flags().Changed("mechanical")
	if !c.Flags().Changed("checks") {
		o.Settings.Checks = []string{"pair"}
	}
	switch {
	case o.Reps < 1 || o.Reps > 1000:
		return errors.New("--reps must be from 1 to 1000")
	case o.Jobs < 1:
		return errJobs
	case c.Flags().Changed("cases-dir") && o.casesDir == "":
		return errors.New("--cases-dir is empty; name a folder, or leave the flag out")
	case c.Flags().Changed("repos") && o.Repos == "":
		return errors.New("--repos is empty; name a folder, or leave the flag out")
	case o.conduct && o.casesDir+o.Repos != "":
		return errors.New("--conduct chooses the cases, so leave out --cases-dir and --repos")
	case o.Out != "" && o.casesDir != "" && change.Real(o.Out) == change.Real(o.casesDir):
		return errors.New("--out is the folder of the cases; choose a folder of its own")
	}
	o.Private = o.casesDir != ""
	if o.Private && o.Out != "" {
		if err := bench.CheckPrivate(o.Out); err != nil {
			return err
		}
	}
	o.results = cmp.Or(o.results, bench.ResultsFile(o.Private))
	if o.record {
		if err := bench.CheckResults(o.results, o.Private); err != nil {
			return err
		}
	}
	switch {
	case o.conduct:
		o.Cases, err = bench.LoadConduct(o.cases)
	case o.Repos != "" && !o.Private:
		o.Cases, err = bench.LoadCommits(o.cases)
	default:
		o.Cases, err = bench.Load(o.casesDir, o.cases)
	}
	return err
}

func (a *App) benchRun(c *cobra.Command, o *benchOptions) error {
	if err := cmp.Or(o.format.check(), o.prepare(c)); err != nil {
		return err
	}
	asJSON := o.format.name() == "json"
	done := a.benchProgress(&o.Options)
	out, err := bench.Run(c.Context(), o.Options)
	if done(); err != nil {
		return err
	}
	for _, why := range out.Skipped {
		a.benchNote("skipped " + why)
	}
	if asJSON && out.Complete() {
		err = a.printJSON(out.Record)
	} else if asJSON {
		err = a.printJSON(map[string]any{"schema_version": 1, "waiting": out.Waiting, "failures": append([]string{}, out.Failures...), "partial": out.Record})
	} else if out.Scored > 0 && len(out.Waiting) == 0 {
		_, err = io.WriteString(a.Out, out.Text())
	}
	switch {
	case err != nil:
		return exit(failed, err)
	case !out.Complete():
		return benchUnfinished(out, o.Out)
	case out.Scored == 0:
		return exit(failed, errors.New("no case could be scored, so nothing was recorded; correct the cases' anchors"))
	case !o.record:
		if c.Flags().Changed("results") {
			a.benchNote("nothing was recorded; add --record")
		}
		return nil
	}
	if err := bench.Append(c.Context(), o.results, &out.Record); err != nil {
		return exit(failed, fmt.Errorf("cannot record the run: %w", err))
	}
	if !asJSON {
		_, err = fmt.Fprintf(a.Out, "Recorded as %s in %s.\n", out.Record.ID, inert.Code(o.results))
	}
	return err
}

func (a *App) benchNote(text string) { fmt.Fprintln(a.Err, "blind-review:", inert.Line(text, 1000)) }

// benchUnfinished says what a run still lacks.
func benchUnfinished(out *bench.Outcome, dir string) error {
	const shown = 10
	var lines []string
	for _, failure := range out.Failures[:min(len(out.Failures), shown)] {
		lines = append(lines, inert.Line(failure, 1000))
	}
	if len(out.Waiting) > 0 {
		var counts []string
		for _, pass := range slices.Sorted(maps.Keys(out.Waiting)) {
			counts = append(counts, fmt.Sprintf("%d %s", out.Waiting[pass], pass))
		}
		return exit(waiting, errors.New(strings.Join(append(lines, "waiting for relayed answers ("+strings.Join(counts, ", ")+")"+relayHint(dir)), "\n")))
	}
	why := report.Count(out.Record.FailedReviews, "review") + " failed"
	if out.Interrupted {
		why, lines = "interrupted", nil
	}
	if out.Untried > 0 {
		why += ", with " + report.Count(out.Untried, "trial") + " not started"
	}
	return exit(failed, errors.New(strings.Join(append(lines, why+"; nothing was recorded. Run this command again to go on from here"), "\n")))
}

// benchProgress has a run draw a bar, on a terminal only, until done is called.
func (a *App) benchProgress(o *bench.Options) (done func()) {
	f, ok := a.terminal()
	if !ok {
		return func() {}
	}
	const width, clearLine = 30, "\r\x1b[K"
	o.Progress = func(done, total int) {
		full := width * done / total
		fmt.Fprintf(f, "%s[%s%s] %d/%d trials", clearLine, strings.Repeat("=", full), strings.Repeat(" ", width-full), done, total)
	}
	o.Progress(0, len(o.Cases)*o.Reps)
	return func() { fmt.Fprint(f, clearLine) }
}

func (a *App) benchSummaryCommand() *cobra.Command {
	var results string
	format := textOrJSON()
	c := &cobra.Command{
		Use:     "summary",
		Short:   "List the recorded runs, and check their ids",
		Example: "  blind-review bench summary\n  blind-review bench summary --results results.jsonl --format json",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return a.benchSummary(results, format) },
	}
	c.Flags().StringVar(&results, "results", "", "read this `FILE`, not those in the data folder")
	format.flag(c)
	return c
}

func (a *App) benchSummary(results string, format format) error {
	if err := format.check(); err != nil {
		return err
	}
	files := []string{results}
	if results == "" {
		files = []string{bench.ResultsFile(false), bench.ResultsFile(true)}
	}
	var all []bench.Entry
	for _, file := range files {
		entries, warnings, err := bench.History(file)
		if err != nil && (results != "" || !errors.Is(err, fs.ErrNotExist)) {
			return fmt.Errorf("cannot read the results: %w; name a file that `bench run --record` wrote", err)
		}
		for _, warning := range warnings {
			a.benchNote(warning)
		}
		all = append(all, entries...)
	}
	slices.SortStableFunc(all, func(a, b bench.Entry) int { return cmp.Compare(a.RecordedAt, b.RecordedAt) })
	runs := []json.RawMessage{}
	for _, e := range all {
		runs = append(runs, e.Raw)
		if !e.Intact && e.ID != "" {
			a.benchNote(fmt.Sprintf("the id of run %s is not the hash of its content; the record has been edited", e.ID))
		}
	}
	if format.name() == "json" {
		return a.printJSON(map[string]any{"schema_version": 1, "runs": runs})
	}
	_, err := io.WriteString(a.Out, cmp.Or(bench.HistoryText(all), "No run is recorded; `blind-review bench run --record` adds one.\n"))
	return err
}

func (a *App) benchExportCommand() *cobra.Command {
	var out string
	c := &cobra.Command{
		Use:   "export --out DIR",
		Short: "Turn the ledger's fixed defects into cases",
		Long: "Writes a case for each accepted finding and each escape that has a fix commit. The cases hold your code, with what\n" +
			"looks like a secret redacted, so DIR may not be inside a git checkout.",
		Example: "  blind-review bench export --out ~/review-cases\n  blind-review bench run --cases-dir ~/review-cases",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			if out == "" {
				return errors.New("export needs --out DIR, a folder outside any git checkout")
			}
			stop := a.busy("exporting")
			done, err := bench.Export(c.Context(), out)
			if stop(); err != nil {
				return err
			}
			for _, warning := range done.Warnings {
				a.benchNote(warning)
			}
			text := fmt.Sprintf("Exported %s to %s.", report.Count(done.Written, "case"), inert.Code(out))
			if done.Removed > 0 {
				text += fmt.Sprintf(" Removed %s no longer accepted.", report.Count(done.Removed, "case"))
			}
			if done.Written == 0 {
				text += " A case needs `blind-review mark ID accepted --commit FIX` or `blind-review escape --commit FIX`."
			}
			_, err = fmt.Fprintln(a.Out, text)
			return err
		},
	}
	c.Flags().StringVar(&out, "out", "", "write the cases to `DIR`")
	return c
}
