package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/exhibit"
	"blind-review/pkg/internal/reviewer"
	"blind-review/pkg/internal/source"
)

// Options say how to review.
type Options struct {
	Settings   *config.Config
	Checks     []*Check
	Policy     *access.Policy
	Reviewer   reviewer.Reviewer // nil for a dry run
	Jobs       int
	Repetition int
	Session    string
	Out        string
}

// Run runs the checks in order, each with the time and money that those before it have left. What goes wrong is in
// the result's state and reason. An error is a fault in a check's set-up; with no result, it was found before any call.
func Run(ctx context.Context, c *change.Change, o Options) (*Result, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, o.Settings.Timeout, timeout(o.Settings.Timeout))
	defer cancel()
	r := &Review{
		Change: c, Policy: o.Policy, Settings: o.Settings, Session: o.Session, Out: o.Out, DryRun: o.Reviewer == nil,
		options: o, result: newResult(c, o.Settings), pool: reviewer.NewPool(o.Reviewer, o.Settings, o.Jobs),
		tree: openTree(ctx, c, o), views: map[access.View]*access.Tree{}, texts: map[string]*source.Text{},
	}
	for _, check := range o.Checks {
		if check.Ready != nil {
			if err := check.Ready(ctx, r); err != nil {
				return nil, err
			}
		}
	}
	var err error
	if r.Set, err = exhibit.Select(ctx, c, o.Policy, o.Settings.Exclude); err != nil {
		return Failure(c, o.Settings, cmp.Or(context.Cause(ctx), err)), nil
	}
	r.words = r.readWords(ctx)
	var faults []error
	for _, r.check = range o.Checks {
		if err := r.check.Run(ctx, r); err != nil {
			faults = append(faults, err)
			r.outcomes = append(r.outcomes, &outcome{
				pass: &Pass{Name: r.check.Name, Role: FollowUp}, concluded: true,
				work: []Work{{Err: fmt.Errorf("the %s check failed: %w", r.check.Name, err)}},
			})
		}
	}
	r.conclude()
	r.result.seal()
	return r.result, errors.Join(faults...)
}

// Failure is the result of a review that could not begin.
func Failure(c *change.Change, s *config.Config, cause error) *Result {
	r := newResult(c, s)
	r.State, r.Reason, r.Unfinished = Failed, cause.Error(), true
	for _, f := range c.Files {
		r.Accounts = append(r.Accounts, accountFor(c, exhibit.Gap{Path: f.Path, Reason: r.Reason, Retry: true}))
	}
	r.seal()
	return r
}

func newResult(c *change.Change, s *config.Config) *Result {
	noCommit := strings.Repeat("0", 40)
	return &Result{
		SchemaVersion: 1, Experimental: true, StartedAt: time.Now().UnixMilli(), Warnings: slices.Clone(s.Warnings),
		Repo: c.Root, Base: c.Base, Target: c.Target, BaseSHA: cmp.Or(c.BaseSHA, noCommit), HeadSHA: cmp.Or(c.HeadSHA, noCommit),
		Reviewer: s.Reviewer, Model: s.Model, Effort: s.Effort,
		Files: []string{}, Passes: []Outcome{}, Findings: []Finding{}, Refuted: []Finding{}, Unreviewed: []exhibit.Gap{}, Accounts: []change.Account{},
	}
}

func timeout(limit time.Duration) error {
	return fmt.Errorf("timed out with no answer (timeout is %s); try again, or raise timeout with `blind-review config set`", limit)
}

// openTree is the policy's tree without the run's own folder, where one pass's requests would be open to another.
func openTree(ctx context.Context, c *change.Change, o Options) *access.Tree {
	tree := o.Policy.Tree(context.WithoutCancel(ctx))
	out, inside := change.Within(c.Root, change.Real(o.Out))
	if o.Out == "" || !inside {
		return tree
	}
	own := []string{out + "/"}
	if out == "." {
		own = []string{"requests/", "answers/"}
	}
	return tree.Only(func(name string) bool {
		return c.File(name) != nil || !slices.ContainsFunc(own, func(dir string) bool { return strings.HasPrefix(name, dir) })
	})
}
