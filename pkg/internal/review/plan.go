package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/exhibit"
	"blind-review/pkg/internal/host/claudecode"
	"blind-review/pkg/internal/passes"
	"blind-review/pkg/internal/reviewer"
	"blind-review/pkg/internal/source"
	"blind-review/pkg/strip"
)

const (
	maxCalls           = 12
	maxMechanicalCalls = 100
)

// Options say how to review.
type Options struct {
	Settings   *config.Config
	Passes     []*passes.Pass
	Reviewer   reviewer.Reviewer
	Jobs       int
	Repetition int
	// Tree is where a commit is laid out for the reviewers, and left. If it is empty a temporary folder is used.
	Tree string
}

// Plan is the first calls of a review, not yet made.
type Plan struct {
	Calls []*Call
	Set   *exhibit.Set
	Gaps  []exhibit.Gap

	change  *change.Change
	options Options
	rules   exhibit.Rules
	deny    []string
	texts   map[string]*source.Text // files outside the set, read for a claim or a proof
}

// Prepare decides what each reviewer is sent.
func Prepare(ctx context.Context, c *change.Change, o Options) (*Plan, error) {
	denials, err := claudecode.ReadDenials(c)
	if err != nil {
		return nil, fmt.Errorf("cannot read the Read deny rules: %w", err)
	}
	p := &Plan{change: c, options: o, rules: exhibit.Rules{Exclude: o.Settings.Exclude, Denied: denials.Covers}, texts: map[string]*source.Text{}}
	if p.Set, err = exhibit.Select(ctx, c, p.rules); err != nil {
		return nil, err
	}
	p.Gaps = slices.Clone(p.Set.Gaps)
	p.deny = p.closedGlobs(ctx, denials)
	for _, pass := range o.Passes {
		p.add(pass)
	}
	return p, nil
}

// pageLimit shares a check's calls among its passes, so that no check takes from another. The pair keeps one for the verifier.
func pageLimit(all []*passes.Pass, pass *passes.Pass) int {
	all = slices.DeleteFunc(slices.Clone(all), func(other *passes.Pass) bool { return other.Check != pass.Check })
	switch pass.Check {
	case passes.TypesCheck:
		return 1
	case passes.ProbesCheck:
		return max(1, maxCalls/len(all))
	}
	pages, byFile := max(1, (maxCalls-1)/len(all)), 0
	for _, other := range all {
		if other.View == passes.Rows {
			byFile++
		}
	}
	if pass.View == passes.Rows {
		return (maxMechanicalCalls - 1 - pages*(len(all)-byFile)) / byFile
	}
	return pages
}

func (p *Plan) add(pass *passes.Pass) {
	set := *p.Set
	if pass.Wants != nil {
		set.Files = slices.DeleteFunc(slices.Clone(set.Files), func(f *source.File) bool { return !pass.Wants(f) })
	}
	layOut := map[passes.View]func(int) ([]exhibit.Page, []*source.File){
		passes.Stripped: set.Stripped, passes.Rows: set.Units, passes.Full: set.Full,
	}[pass.View]
	pages, left := layOut(pageLimit(p.options.Passes, pass))
	for _, page := range pages {
		request := reviewer.Request{
			Pass: pass.Name, System: pass.System(p.options.Settings.Guidance), Prompt: p.prompt(pass, page),
			Schema: []byte(findingsSchema), Repetition: p.options.Repetition,
		}
		if pass.Brief != nil {
			request.Prompt += pass.Brief(page.Files)
		}
		if pass.View == passes.Full {
			request.Dir, request.Deny = p.change.Root, p.deny
		}
		p.Calls = append(p.Calls, &Call{Call: reviewer.Call{Request: request}, Pass: pass, Page: page})
	}
	if pass.Advisory {
		return
	}
	for _, f := range left {
		p.gap(pass, exhibit.Gap{Path: f.Path, Fault: !pass.Optional && !errors.Is(f.Unstripped(), strip.ErrUnknownLanguage),
			Reason: "did not fit whole in the limit on reviewer calls"})
	}
	for _, f := range set.Files {
		if err := f.Unstripped(); err != nil && pass.View != passes.Full && !p.hasGap(f.Path) {
			p.Gaps = append(p.Gaps, exhibit.Gap{Path: f.Path, Pass: pass.Name, Reason: "withheld from the " + pass.Name + " pass: " + whyUnstripped(err)})
		}
	}
}

func (p *Plan) hasGap(path string) bool {
	return slices.ContainsFunc(p.Gaps, func(g exhibit.Gap) bool { return g.Path == path })
}

// gap names a file once for each check. If both arms of the pair miss it, the gap is no longer one pass's.
func (p *Plan) gap(pass *passes.Pass, g exhibit.Gap) {
	g.Pass = cmp.Or(string(pass.Check), pass.Name)
	i := slices.IndexFunc(p.Gaps, func(other exhibit.Gap) bool {
		check := passes.Check(other.Pass)
		return other.Path == g.Path && (other.Pass == g.Pass || pass.Paired() && check != passes.ProbesCheck && check != passes.TypesCheck)
	})
	switch {
	case i < 0:
		p.Gaps = append(p.Gaps, g)
	case p.Gaps[i].Pass != g.Pass:
		g.Pass, g.Fault = "", g.Fault || p.Gaps[i].Fault
		p.Gaps[i] = g
	default:
		p.Gaps[i].Fault = p.Gaps[i].Fault || g.Fault
	}
}

func whyUnstripped(err error) string {
	switch {
	case errors.Is(err, strip.ErrUnknownLanguage):
		return "unknown language"
	case errors.Is(err, strip.ErrTimeout):
		return "parsing took over 5 s"
	case errors.Is(err, strip.ErrTooLarge):
		return string(change.TooLarge)
	}
	return "its comments could not be told from its code"
}

func (p *Plan) prompt(pass *passes.Pass, page exhibit.Page) string {
	text := page.Text
	if pass.Commented {
		text = page.Commented
	}
	switch {
	case pass.View == passes.Rows:
		return text
	case p.change.Whole:
		return "Review these files in full, as if every line were new.\n" + text
	case pass.View != passes.Full:
		return "Review this change.\n" + text
	}
	others := slices.Clone(p.Set.Prose)
	for _, f := range p.Set.Files {
		if !slices.Contains(page.Files, f) {
			others = append(others, f.Path)
		}
	}
	if len(others) > 0 {
		text += "\nAlso changed, and not listed here: " + inert.Line(strings.Join(others, ", "), 1500) + "\n"
	}
	return "Review this change.\n" + text
}

// layOut gives the reviewers that have tools the revision under review, where that is not the work tree.
func (p *Plan) layOut(ctx context.Context) (dir string, cleanup func(), err error) {
	dir, cleanup = p.options.Tree, func() {}
	if !p.change.Pinned() {
		return p.change.Root, cleanup, nil
	}
	if dir == "" {
		if dir, err = os.MkdirTemp("", "tree-"); err != nil { // the model is told this name
			return "", cleanup, err
		}
		cleanup = func() { _ = os.RemoveAll(dir) }
	}
	for _, c := range p.Calls {
		if c.Request.Dir != "" {
			c.Request.Dir = change.Real(dir)
		}
	}
	return change.Real(dir), cleanup, p.change.Export(ctx, dir, p.closed)
}
