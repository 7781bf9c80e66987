// Package review is the engine. A check plans calls, asks them and reports findings; the engine shows each pass
// its exhibit, checks what comes back, and says how far the review got. It knows no check by name.
package review

import (
	"cmp"
	"context"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/exhibit"
	"blind-review/pkg/internal/reviewer"
	"blind-review/pkg/internal/source"
)

// Check is one way to review a change.
type Check struct {
	Name, Doc string
	// Ready, if set, finds faults in the check's own set-up before any check has spent anything.
	Ready func(context.Context, *Review) error
	// Run is plain code over the review's methods. A failed call is no error: the review has noted it.
	Run func(context.Context, *Review) error
}

// Pass is one question to a reviewer.
type Pass struct {
	Name, System string
	Listing      exhibit.Form // what it is sent
	Tree         access.View  // what it can read
	Role         Role
	Group        string // if set, the name under which a file that it misses is reported

	Schema     string                      // of its answer, if that is not FindingsSchema
	Brief      func([]*source.File) string // if set, what it is told beside a listing of these files
	WholeFiles bool                        // a claim on line 0 is about the whole file
	// AboutWords, if set, has the pass sent the request, rules, commands and closing message, and then this.
	AboutWords string
	// Admit, if set, may amend a claim whose place exists, and reports whether to keep it.
	Admit func(context.Context, *Located) bool
}

// Role says what a pass's failure means for the review.
type Role int

// The roles.
const (
	Required Role = iota // the review is unfinished without it
	Optional             // a warning, unless there is nothing else to the review
	Advisory             // nothing: its claims are recorded, but make no finding
	FollowUp             // the review is partial, but the change has been looked at
)

// Review is what a check is handed. Its methods are for one goroutine.
type Review struct {
	Change   *change.Change
	Set      *exhibit.Set
	Policy   *access.Policy
	Settings *config.Config
	Session  string // the host's id for it; empty outside one
	Out      string // the run's own folder, if any
	DryRun   bool   // calls are noted, and not made

	options  Options
	result   *Result
	pool     *reviewer.Pool
	tree     *access.Tree
	views    map[access.View]*access.Tree // of tree, as passes have needed them
	check    *Check                       // the one that is running
	outcomes []*outcome
	gaps     []gap
	listed   bool // some pass is sent the change's code
	texts    map[string]*source.Text
	words    *words
}

// Report adds findings to the result. One without a bucket gets the name of its check.
func (r *Review) Report(findings ...Finding) {
	for _, f := range findings {
		f.Bucket = cmp.Or(f.Bucket, r.check.Name)
		f.Agreed = r.agreed(f)
		if f.Verdict == Refuted {
			r.result.Refuted = append(r.result.Refuted, f)
		} else {
			r.result.Findings = append(r.result.Findings, f)
		}
	}
}

// ReportEach makes a finding of each claim, with its pass as its bucket.
func (r *Review) ReportEach(claims []*Located) {
	for _, c := range claims {
		c.Bucket = c.Pass.Name
		if c.Pass.Role == Advisory {
			r.result.Advisory = append(r.result.Advisory, c.Finding)
		} else {
			r.Report(c.Finding)
		}
	}
}

// Warn adds to what the user is told beside the findings.
func (r *Review) Warn(warnings ...string) { r.result.Warnings = append(r.result.Warnings, warnings...) }

// Skip says why a pass had nothing to do.
func (r *Review) Skip(pass *Pass, reason string) { r.outcome(pass).idle = reason }

// Work is a part of what a pass has to do.
type Work struct {
	Files []string
	Err   error // nil if it was done
}

// Conclude is for a pass whose work is more than its calls. Each error is a whole message.
func (r *Review) Conclude(pass *Pass, work []Work) {
	for _, w := range work {
		if w.Err == nil {
			r.result.Files = append(r.result.Files, w.Files...)
		}
	}
	o := r.outcome(pass)
	o.work, o.concluded = work, true
}
