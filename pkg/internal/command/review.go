package command

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/ledger"
	"blind-review/pkg/internal/ledger/outdir"
	"blind-review/pkg/internal/review"
)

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
	settingFlags(c, "checks", "mechanical", "control")
	c.Flags().IntVar(&o.pr, "pr", 0, "review pull request `N` of the upstream or origin remote")
	c.Flags().BoolVar(&o.files, "files", false, "review the paths that follow in full, comments against code")
	c.Flags().StringVar(&o.out, "out", "", "also write the report, units and relayed requests to `DIR`")
	c.Flags().StringVar(&o.failOn, "fail-on", "", "exit 1 on a finding of this `SEVERITY` or above: high, medium or low")
	c.Flags().StringVar(&o.request, "request", "", "what was asked for, as `TEXT` that the change is held to")
	c.Flags().BoolVar(&o.sidecar, "sidecar", false, "log the pair, say one line, and fail no gate")
	return c
}

func (a *App) review(c *cobra.Command, args []string, o *reviewOptions) error {
	write, failOn, err := a.readOptions(o)
	work, s, err := o.loadWithSettings(c, args, err)
	if err != nil {
		return err
	}
	defer work.Close()
	if o.sidecar {
		s.Checks, failOn = ledger.WithPair(s.Checks), ""
	}
	if s.Mechanical && !work.Whole && work.HeadSHA == "" {
		return errors.New("HEAD is not a commit, which --mechanical needs; commit something first, or leave the flag out")
	}
	if o.out != "" && s.Mechanical { // it clears the folder
		if err := outdir.CheckOutside(o.out, work.Root); err != nil {
			return err
		}
	}
	work.ReadCommits(c.Context())
	if strings.TrimSpace(o.request) != "" {
		if !s.SendConversation {
			return errors.New("send_conversation is off, so --request would not be sent; leave the flag out, or turn the setting on")
		}
		work.Words.Prompts = []change.Prompt{{Text: o.request}}
	}
	job, err := newJob(work, s, o.out, o.jobs)
	if err != nil {
		return err
	}
	if o.dryRun {
		return a.dryRun(c.Context(), job, o.format)
	}
	done := a.busy("reviewing")
	result, fault := job.Run(c.Context())
	done()
	if result == nil {
		return fault
	}
	if result.State == review.Waiting {
		result.Reason += relayHint(o.out)
	}
	recorded := job.Record(result)
	defer a.ingestReview(c.Context(), recorded)
	if o.sidecar && o.format.name() == "text" {
		write = a.sidecarWriter(recorded, write)
	} else {
		addNotice(result, s)
	}
	var outErr error
	if o.out != "" {
		outErr = outdir.Review(o.out, result)
	}
	if err := errors.Join(write(a.Out, result), outErr); err != nil {
		return exit(failed, err)
	}
	if fault != nil && !result.Unfinished {
		return fault
	}
	return conclusion(result, failOn)
}

// sidecarWriter says the one line for a whole review, and leaves any other to full.
func (a *App) sidecarWriter(recorded ledger.Recorded, full reportWriter) reportWriter {
	return func(w io.Writer, r *review.Result) error {
		if r.State != review.Reviewed {
			return full(w, r)
		}
		a.warn(r.Warnings...)
		_, err := fmt.Fprintln(w, ledger.SidecarLine(r, recorded))
		return err
	}
}
