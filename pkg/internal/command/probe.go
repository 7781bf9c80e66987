package command

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/check/probes"
	"blind-review/pkg/internal/ledger"
	"blind-review/pkg/internal/ledger/agenteval"
	"blind-review/pkg/internal/review"
)

type probeOptions struct {
	reviewOptions
	coverage, verify string
}

func (a *App) probesCommand() *cobra.Command {
	var o probeOptions
	c := &cobra.Command{
		Use:   "probes [A..B]",
		Short: "Gate a merge on four read-only reviews: behaviour, tests, project rules and impact",
		Long: "Runs each probe in a fresh context on the same change: uncommitted work against HEAD, or a range.\n" +
			"It exits 1 if a required probe fails or a high finding is open. Nothing is built, run or edited.",
		Example: `  blind-review probes --out /tmp/review
  blind-review probes main..HEAD --coverage cover.out --out /tmp/review
  blind-review probes --verify /tmp/review`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 || len(args) == 1 && !strings.Contains(args[0], "..") {
				return fmt.Errorf("expected one range A..B, not %q; use --base REF for a branch", strings.Join(args, " "))
			}
			return nil
		},
		RunE: func(c *cobra.Command, args []string) error {
			if c.Flags().Changed("verify") {
				return a.verifyProbes(c, args, &o)
			}
			return a.probes(c, args, &o)
		},
	}
	o.flags(c)
	f := c.Flags()
	f.StringVar(&o.out, "out", "", "write probes/NAME.json, "+probes.ReportFile+" and any relayed requests to `DIR`")
	f.StringVar(&o.coverage, "coverage", "", "a Go profile, LCOV or Cobertura `FILE`, from which to compute the uncovered changed lines")
	f.StringVar(&o.verify, "verify", "", "check the report in `DIR` against its JSON, pick up fixes and verdicts, and rerun the gate")
	f.StringVar(&o.failOn, "fail-on", "", "exit 1 on an open finding of this `SEVERITY` or above (default high)")
	return c
}

func (a *App) probes(c *cobra.Command, args []string, o *probeOptions) error {
	ctx := c.Context()
	write, failOn, err := a.readOptions(&o.reviewOptions)
	work, s, err := o.loadWithSettings(c, args, err)
	if err != nil {
		return err
	}
	failOn = cmp.Or(failOn, review.High)
	defer work.Close()
	var measure probes.Measure
	if c.Flags().Changed("coverage") {
		if measure, err = probes.Cover(ctx, o.coverage, work); err != nil {
			return err
		}
	}
	if o.out != "" {
		if err := probes.CheckOut(o.out); err != nil {
			return err
		}
	}
	job, err := newJob(work, s, o.out, o.jobs, probes.Owns)
	if err != nil {
		return err
	}
	job.Checks = []*review.Check{probes.WithCoverage(measure)}
	if o.dryRun {
		return a.dryRun(ctx, job, o.format)
	}
	done := a.busy("probing")
	result, err := job.Run(ctx)
	done()
	if err != nil {
		return err
	}
	if len(result.Passes) == 0 {
		return exit(gateFailed, fmt.Errorf("no probe could run: %s", result.Reason))
	}
	if result.State == review.Waiting {
		result.Reason += relayHint(o.out)
	}
	defer a.ingestReview(ctx, job.Record(result))
	record := probes.New(result, work, measure, failOn)
	a.decide(record)
	addNotice(result, s)
	var outErr error
	if o.out != "" {
		outErr = record.Write(o.out)
	}
	if err := errors.Join(a.printProbes(write, o, result, record), outErr); err != nil {
		return exit(failed, err)
	}
	return gateStatus(record.Gate())
}

// decide applies people's verdicts from the ledger to the record.
func (a *App) decide(record probes.Record) {
	verdicts, warnings := ledger.Verdicts(record.Result())
	a.warn(warnings...)
	dismissals := map[agenteval.Status]probes.Status{agenteval.NotUseful: probes.WontFix, agenteval.FalsePositive: probes.FalsePositive}
	decided := map[string]probes.Status{}
	for id, v := range verdicts {
		decided[id] = cmp.Or(dismissals[v.Verdict], probes.Open)
	}
	record.Decide(decided)
}

// printProbes writes the review as any other, with the gate's decision where the format has room for it.
func (a *App) printProbes(write reportWriter, o *probeOptions, r *review.Result, record probes.Record) error {
	switch o.format.name() {
	case "json":
		return a.printJSON(struct {
			*review.Result
			Gate probes.Gate `json:"gate"`
		}{r, record.Gate()})
	case "markdown":
		if !a.chat {
			_, err := io.WriteString(a.Out, record.Markdown())
			return err
		}
		fallthrough
	case "text":
		if err := write(a.Out, r); err != nil || r.State == review.Waiting {
			return err
		}
		return sayGate(a.Out, "\n", record, o.out)
	}
	return cmp.Or(write(a.Out, r), sayGate(a.Err, "", record, o.out))
}

func sayGate(w io.Writer, opening string, record probes.Record, dir string) error {
	gate := record.Gate()
	text := fmt.Sprintf("%sGate: %s. %s\n", opening, gate.State, record.Tally())
	for _, line := range gate.Failures {
		text += "  Fails: " + inert.Line(line, 600) + "\n"
	}
	for _, line := range gate.Warnings {
		text += "  Warning: " + inert.Line(line, 600) + "\n"
	}
	if dir != "" {
		text += "Report: " + inert.Code(filepath.Join(dir, probes.ReportFile)) + "\n"
	}
	_, err := io.WriteString(w, text)
	return err
}

func gateStatus(gate probes.Gate) error {
	return map[string]error{probes.Failed: gateFailed, probes.Waiting: waiting}[gate.State]
}

func (a *App) verifyProbes(c *cobra.Command, args []string, o *probeOptions) error {
	failOn, err := threshold(o.failOn)
	if err != nil {
		return err
	}
	for _, name := range []string{"base", "out", "coverage", "dry-run"} {
		if c.Flags().Changed(name) || len(args) > 0 || o.verify == "" {
			return errors.New("--verify takes the folder of a finished review, and no range, --base, --out, --coverage or --dry-run")
		}
	}
	format := o.format.name()
	if !slices.Contains([]string{"text", "json", "markdown"}, format) {
		return fmt.Errorf("--format cannot be %q with --verify; use text, json or markdown", o.format.typed)
	}
	record, err := probes.Read(o.verify)
	if errors.Is(err, probes.ErrNoRecord) {
		return err
	} else if err != nil {
		err = fmt.Errorf("%w. Restore the file, or run the probes again; to close a finding, fix the code or use `blind-review mark`", err)
		if format == "json" {
			gate := probes.Gate{State: probes.Failed, Failures: []string{err.Error()}, Warnings: []string{}}
			err = errors.Join(err, a.printJSON(map[string]any{"schema_version": 1, "agrees": false, "gate": gate, "probes": probes.Record{}}))
		}
		return exit(gateFailed, err)
	}
	before, repo := record.Markdown(), record[0].Run.Repo
	if _, err := os.Stat(repo); err != nil || c.Flags().Changed("repo") {
		repo = o.repo
	}
	a.decide(record)
	if err := record.Reconcile(c.Context(), repo); err != nil {
		a.warn(err.Error())
	}
	if record.Markdown() != before {
		if err := record.Write(o.verify); err != nil {
			return exit(failed, fmt.Errorf("cannot update %s: %w", o.verify, err))
		}
	}
	// The folder keeps the threshold of its run: --fail-on is for this answer alone.
	for _, p := range record {
		p.Run.FailOn = cmp.Or(failOn, p.Run.FailOn)
	}
	switch format {
	case "json":
		err = a.printJSON(map[string]any{"schema_version": 1, "agrees": true, "gate": record.Gate(), "probes": record})
	case "markdown":
		_, err = io.WriteString(a.Out, record.Markdown())
	default:
		err = sayGate(a.Out, "The report agrees with its JSON.\n", record, o.verify)
	}
	if err != nil {
		return exit(failed, err)
	}
	return gateStatus(record.Gate())
}
