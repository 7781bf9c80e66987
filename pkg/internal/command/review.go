package command

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/exhibit"
	"blind-review/pkg/internal/passes"
	"blind-review/pkg/internal/report"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/reviewer"
	"blind-review/pkg/internal/runs"
	"blind-review/pkg/internal/store"
	"blind-review/pkg/internal/stripout"
)

type reviewOptions struct {
	target
	out, format, failOn string
	dryRun, sidecar     bool
	jobs                int
}

func (a *App) reviewCommand() *cobra.Command {
	var o reviewOptions
	c := &cobra.Command{
		Use:   "review [A..B]",
		Short: "Review uncommitted work, a branch, a range, a pull request or whole files",
		Long:  "Runs the paired review. With no argument it covers staged, unstaged and untracked work against HEAD.",
		Example: `  blind-review review
  blind-review review --base main --fail-on medium
  blind-review review v1.2.0..v1.3.0 --format markdown
  blind-review review --pr 42
  blind-review review --files src/auth.py
  blind-review review --sidecar
  blind-review review --format html > review.html
  blind-review review --dry-run`,
		RunE: func(c *cobra.Command, args []string) error { return a.review(c, args, &o) },
	}
	o.flags(c)
	formatFlag(c, &o.format)
	settingFlags(c, "model", "effort", "checks", "mechanical", "control", "reviewer", "timeout")
	c.Flags().StringVar(&o.out, "out", "", "also write the report, units and relayed requests to `DIR`")
	c.Flags().StringVar(&o.failOn, "fail-on", "", "exit 1 on a finding of this `SEVERITY` or above: high, medium or low")
	c.Flags().BoolVar(&o.dryRun, "dry-run", false, "print what each reviewer would be sent, and send nothing")
	c.Flags().BoolVar(&o.sidecar, "sidecar", false, "log the pair, say one line, and fail no gate")
	c.Flags().IntVar(&o.jobs, "jobs", 4, "reviewer calls to run at once")
	return c
}

func (a *App) review(c *cobra.Command, args []string, o *reviewOptions) error {
	write, formatErr := a.writer(o.format)
	failOn, failErr := threshold(o.failOn)
	s, settingsErr := settings(c, change.RootOf(o.repo))
	if err := errors.Join(formatErr, failErr, settingsErr); err != nil {
		return err
	}
	if o.jobs < 1 {
		return errors.New("--jobs must be at least 1")
	}
	if o.sidecar {
		s.Checks, failOn = runs.WithPair(s.Checks), ""
	}
	work, err := o.load(c.Context(), c, args)
	if err != nil {
		return err
	}
	defer work.Close()
	if s.Mechanical && !work.Whole && work.HeadSHA == "" {
		return errors.New("HEAD is not a commit, which --mechanical needs; commit something first, or leave the flag out")
	}
	options := review.Options{Settings: s, Jobs: o.jobs}
	if options.Passes, err = passes.For(c.Context(), s, work); err != nil {
		return err
	}
	if o.out != "" {
		if err := claimOut(o.out, work, s.Mechanical); err != nil {
			return err
		}
		if s.Reviewer == "relay" { // its answers come after this process has gone
			options.Tree = filepath.Join(o.out, "tree-"+work.HeadSHA[:min(len(work.HeadSHA), 12)])
		}
	}
	if o.dryRun {
		plan, err := review.Prepare(c.Context(), work, options)
		if err != nil {
			return err
		}
		if slices.Contains(s.Checks, "visual") {
			a.warn("a dry run captures no page, so the visual check's requests are not shown")
		}
		return a.printPlan(plan, o.format)
	}
	if options.Reviewer, err = reviewer.New(s, o.out); err != nil {
		return err
	}

	done := a.busy("reviewing")
	result, mapErr := withVisual(c.Context(), work, options, o.out)
	done()
	if result.State == review.Waiting {
		result.Reason += fmt.Sprintf(": answer each %s as %s, then run this command again",
			filepath.Join(o.out, "requests", "ID.json"), filepath.Join(o.out, "answers", "ID.json"))
	}
	recorded := a.record(result, work)
	defer a.ingestReview(c.Context(), recorded)
	if o.sidecar && isText(o.format) {
		write = a.sidecarWriter(recorded, write)
	} else if notice := runs.Notice(result, s); notice != "" {
		result.Warnings = append(result.Warnings, notice)
	}
	var outErr error
	if o.out != "" {
		outErr = runs.WriteOut(o.out, result)
	}
	if err := errors.Join(write(a.Out, result), outErr); err != nil {
		return exit(failed, err)
	}
	if mapErr != nil {
		return mapErr
	}
	return conclusion(result, failOn)
}

// record logs a review that was asked for, and marks its dismissed findings.
func (a *App) record(r *review.Result, work *change.Change) runs.Recorded {
	return runs.Record(r, runs.Occasion{Session: os.Getenv("CLAUDE_CODE_SESSION_ID"), Pinned: work.Pinned()})
}

func isText(format string) bool { return format == "" || strings.EqualFold(format, "text") }

// sidecarWriter says the one line for a whole review, and leaves any other to full.
func (a *App) sidecarWriter(recorded runs.Recorded, full func(io.Writer, *review.Result) error) func(io.Writer, *review.Result) error {
	return func(w io.Writer, r *review.Result) error {
		if r.State != review.Reviewed {
			return full(w, r)
		}
		a.warn(r.Warnings...)
		_, err := fmt.Fprintln(w, runs.SidecarLine(r, recorded))
		return err
	}
}

// claimOut makes sure of the out folder before any money is spent, and keeps its files out of the change.
func claimOut(out string, work *change.Change, clears bool) error {
	if clears {
		if err := stripout.CheckOutside(out, work.Root); err != nil {
			return err
		}
	}
	if rel, inside := change.Within(work.Root, change.Real(out)); rel == "." {
		return fmt.Errorf("--out %s is the repo itself; choose a folder of its own", out)
	} else if inside {
		work.Files = slices.DeleteFunc(work.Files, func(f change.File) bool {
			name, ours := strings.CutPrefix(f.Path, rel+"/")
			first, _, _ := strings.Cut(name, "/")
			return ours && (first == "report.json" || first == "requests" || first == "answers" || strings.HasPrefix(first, "tree-"))
		})
	}
	if err := os.MkdirAll(out, 0o700); err != nil {
		return fmt.Errorf("cannot use --out: %w", err)
	}
	return nil
}

func (a *App) printPlan(plan *review.Plan, format string) error {
	requests := []reviewer.Request{}
	for _, call := range plan.Calls {
		call.Request.Images = []string{}
		requests = append(requests, call.Request)
	}
	if strings.EqualFold(format, "json") {
		return a.printJSON(map[string]any{"schema_version": 1, "requests": requests, "unreviewed": append([]exhibit.Gap{}, plan.Gaps...)})
	}
	if err := report.Requests(a.Out, requests); err != nil {
		return err
	}
	if len(plan.Gaps) > 0 {
		fmt.Fprintf(a.Out, "Left out: %s.\n", report.Gaps(plan.Gaps, len(plan.Gaps)))
	}
	closing := ""
	if len(requests) == 0 {
		closing = " No reviewer would be called."
	} else if slices.ContainsFunc(plan.Calls, func(c *review.Call) bool { return c.Pass.Paired() }) {
		closing = " The verifier is called after the pair, if it makes any claim."
	}
	_, err := fmt.Fprintf(a.Out, "Dry run: nothing was sent.%s\n", closing)
	return err
}

func (a *App) printJSON(v any) error {
	data, err := store.Marshal(v)
	if err == nil {
		_, err = a.Out.Write(data)
	}
	return err
}
