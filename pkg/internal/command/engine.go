package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/host/caller"

	"github.com/spf13/cobra"

	"blind-review/pkg/internal/app"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/ledger"
	"blind-review/pkg/internal/ledger/hippo"
	"blind-review/pkg/internal/report"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/reviewer"
)

// reviewOptions are the flags of the commands that run the engine on a change.
type reviewOptions struct {
	target
	out, failOn, request string
	format               format
	dryRun, sidecar      bool
	jobs                 int
}

func (o *reviewOptions) flags(c *cobra.Command) {
	o.format = reportFormat()
	o.format.flag(c)
	settingFlags(c, "model", "effort", "reviewer", "timeout")
	c.Flags().StringVar(&o.repo, "repo", ".", "a folder of the repository")
	c.Flags().StringVar(&o.base, "base", "", "review everything since the merge base with this `REF`")
	c.Flags().BoolVar(&o.dryRun, "dry-run", false, "print what each reviewer would be sent, and send nothing")
	c.Flags().IntVar(&o.jobs, "jobs", 4, "reviewer calls to run at once")
}

// readOptions reports every bad flag at once.
func (a *App) readOptions(o *reviewOptions) (reportWriter, review.Severity, error) {
	write, formatErr := a.writer(o.format)
	failOn, failErr := threshold(o.failOn)
	err := errors.Join(formatErr, failErr)
	if err == nil && o.jobs < 1 {
		err = errJobs
	}
	return write, failOn, err
}

// loadWithSettings reads the change, and the settings that it is reviewed under. The caller closes the change.
// With a fault in the flags, it only adds the faults in the settings.
func (o *reviewOptions) loadWithSettings(c *cobra.Command, args []string, flagFault error) (*change.Change, *config.Config, error) {
	if flagFault != nil {
		_, err := settings(c, change.RootOf(o.repo))
		return nil, nil, errors.Join(flagFault, err)
	}
	work, err := o.load(c.Context(), c, args)
	if err != nil {
		return nil, nil, err
	}
	s, err := app.SettingsFor(c.Context(), work)
	if err = errors.Join(err, applyFlags(c, s)); err != nil {
		work.Close()
	}
	return work, s, err
}

// newJob is a review of work in the user's session. It makes sure of the out folder before any money is spent, and
// keeps that folder's files out of the change: those of any run, and any that a check owns.
func newJob(work *change.Change, s *config.Config, out string, jobs int, owns ...func(name string) bool) (app.Job, error) {
	job := app.Job{Change: work, Settings: s, Session: caller.SessionID(), Out: out, Jobs: jobs}
	if out == "" {
		return job, nil
	}
	rel, _ := change.Within(work.Root, change.Real(out))
	if rel == "." {
		return job, fmt.Errorf("--out %s is the repo itself; choose a folder of its own", out)
	}
	for _, own := range append(owns, store.IsOutput) {
		work.Files = slices.DeleteFunc(work.Files, func(f change.File) bool {
			name, inside := strings.CutPrefix(f.Path, rel+"/")
			return inside && own(name)
		})
	}
	if err := os.MkdirAll(out, 0o700); err != nil {
		return job, fmt.Errorf("cannot use --out: %w", err)
	}
	return job, nil
}

// relayHint ends the message of a run that is waiting.
func relayHint(out string) string {
	return fmt.Sprintf(": answer each %s as %s, then run this command again",
		filepath.Join(out, "requests", "ID.json"), filepath.Join(out, "answers", "ID.json"))
}

// dryRun prints what each reviewer would be sent.
func (a *App) dryRun(ctx context.Context, job app.Job, format format) error {
	job.DryRun = true
	plan, err := job.Run(ctx)
	if err != nil {
		return err
	}
	if plan.State == review.Failed {
		return errors.New(plan.Reason)
	}
	a.warn(plan.Warnings[len(job.Settings.Warnings):]...)
	requests := []reviewer.Request{}
	for _, call := range plan.Calls {
		call.Request.Images = []string{}
		requests = append(requests, call.Request)
	}
	if format.name() == "json" {
		return a.printJSON(map[string]any{"schema_version": 1, "requests": requests, "unreviewed": plan.Unreviewed})
	}
	if err := report.Requests(a.Out, requests); err != nil {
		return err
	}
	if len(plan.Unreviewed) > 0 {
		fmt.Fprintf(a.Out, "Left out: %s.\n", report.Gaps(plan.Unreviewed, len(plan.Unreviewed)))
	}
	closing := ""
	if len(requests) == 0 {
		closing = " No reviewer would be called."
	} else if slices.ContainsFunc(plan.Passes, func(o review.Outcome) bool { return o.Name == review.Verifier.Name }) {
		closing = " The verifier is called after the pair, if it makes any claim."
	}
	_, err = fmt.Fprintf(a.Out, "Dry run: nothing was sent.%s\n", closing)
	return err
}

// ingestReview is ingest after a review, which hippo must not delay, and whose user may never have heard of it.
func (a *App) ingestReview(ctx context.Context, recorded ledger.Recorded) {
	switch {
	case !recorded.Grew:
	case a.chat:
		hippo.IngestLater()
	default:
		if err := hippo.IngestBriefly(ctx); err != nil {
			a.warn(err.Error())
		}
	}
}

func addNotice(r *review.Result, s *config.Config) {
	if notice := ledger.Notice(r, s); notice != "" {
		r.Warnings = append(r.Warnings, notice)
	}
}

// conclusion is the exit status that a review calls for.
func conclusion(r *review.Result, failOn review.Severity) error {
	block, _ := review.Gate{Threshold: failOn}.Split(r.Findings)
	switch {
	case r.State == review.Waiting:
		return waiting
	case failOn != "" && len(block) > 0:
		return gateFailed
	case r.State == review.Partial || r.Unfinished:
		return failed
	}
	return nil
}
