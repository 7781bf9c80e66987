package report

import (
	"cmp"
	"slices"
	"strings"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/check/pair"
	"blind-review/pkg/internal/exhibit"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/source"
)

const (
	around       = 4  // lines shown on each side of a finding
	aroundChange = 2  // and of any other changed line
	commentReach = 12 // a contradicted comment this near is brought into the view
	moreChanges  = 40 // changed lines shown beyond those around the finding
	moreFiles    = 20 // changed files shown that have no finding
	longLine     = 400
)

// View is part of a file's diff, as written and as the blind reviewer saw it.
type View struct {
	Rows   []Row  `json:"rows"`
	Unseen string `json:"unseen,omitempty"` // why the blind reviewer saw none of it
}

// Row is one line of a view, or stands for the lines that it skips.
type Row struct {
	Line      int    `json:"line"`           // of a removed line, its old number
	Mark      string `json:"mark,omitempty"` // "+" for added, "-" for removed
	Written   string `json:"written"`
	Prose     string `json:"prose,omitempty"`      // the comment in it
	Blind     string `json:"blind,omitempty"`      // empty if the line was not sent
	BlindMark string `json:"blind_mark,omitempty"` // empty where only the comment changed
	Flagged   bool   `json:"flagged,omitempty"`    // it is the finding's line

	Skipped        int `json:"skipped,omitempty"`
	SkippedChanges int `json:"skipped_changes,omitempty"` // how many of them were added or removed
}

// Views returns each finding's view, by id. As the cause may be in another file, it also has a view of the other changed files.
func Views(r *review.Result) map[string]View {
	views := map[string]View{}
	if r.Set == nil {
		return views
	}
	for _, f := range r.Findings {
		views[f.ID] = findingView(r, f)
	}
	others := otherFiles(r)
	for _, path := range others[:min(len(others), moreFiles)] {
		if file := r.Set.File(path); file != nil {
			d := newDiff(r, file)
			d.showChanges(0)
			views[fileKey(path)] = d.view(-1)
		}
	}
	return views
}

// fileKey names the view of a file that has no finding. No id looks like it.
func fileKey(path string) string { return "file:" + path }

// otherFiles are those whose code changed and that have no finding, in a review of a change that found something.
func otherFiles(r *review.Result) []string {
	if len(r.Findings) == 0 || r.Base == "" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.Files), func(path string) bool {
		return slices.ContainsFunc(r.Findings, func(f review.Finding) bool { return f.Path == path })
	})
}

func findingView(r *review.Result, f review.Finding) View {
	const unchanged = "This file's code did not change, so the blind reviewer was not sent it."
	changed := r.Set.File(f.Path)
	file := cmp.Or(changed, &source.File{Old: f.Text, New: f.Text})
	d := newDiff(r, file)
	at := d.index(f.Side, f.Line)
	if at < 0 {
		return lineOnly(f, unchanged)
	}
	d.show(at-around, at+around)
	if c := f.Comment; c != nil && c.Path == f.Path && f.Side == "+" && max(c.Line-f.Line, f.Line-c.Line) <= commentReach {
		comment := d.index("+", c.Line)
		d.show(min(at, comment), max(at, comment))
	}
	if file.Old != nil && file.New != nil { // otherwise every line is a change, and none says more than another
		d.showChanges(at)
	}
	v := d.view(at)
	if changed == nil {
		v.Unseen = unchanged
	}
	return v
}

// lineOnly is the view of a finding whose file is not at hand.
func lineOnly(f review.Finding, unseen string) View {
	row := Row{Line: f.Line, Written: f.Code, Flagged: true}
	if f.Side == "-" {
		row.Mark = "-"
	}
	return View{[]Row{row}, unseen}
}

// diff is a file's diff, and the choice of which lines to show.
type diff struct {
	file  *source.File
	lines []source.DiffLine
	shown []bool
	sent  []exhibit.Row // from the blind pass's own pages, so that the view shows what was sent and not what should have been
	whole bool          // the review is of whole files, so no line counts as added
}

func newDiff(r *review.Result, file *source.File) *diff {
	d := &diff{file: file, lines: file.Diff(), whole: r.Base == ""}
	d.shown = make([]bool, len(d.lines))
	for _, c := range r.Calls {
		if c.Pass.Name == pair.Blind {
			d.sent = append(d.sent, c.Page.Rows[file]...)
		}
	}
	return d
}

func (d *diff) index(side string, line int) int {
	return slices.IndexFunc(d.lines, func(l source.DiffLine) bool {
		return line > 0 && (side == "-" && l.Old == line || side != "-" && l.New == line)
	})
}

func (d *diff) mark(i int) string {
	switch l := d.lines[i]; {
	case l.New == 0:
		return "-"
	case l.Old == 0 && !d.whole:
		return "+"
	}
	return ""
}

func (d *diff) show(from, to int) {
	for i := max(from, 0); i <= min(to, len(d.lines)-1); i++ {
		d.shown[i] = true
	}
}

// showChanges shows more changed lines, nearest first. Removed ones go before added ones, which can be read in the file.
func (d *diff) showChanges(near int) {
	var removed, added []int
	for i := range d.lines {
		switch {
		case d.shown[i]:
		case d.mark(i) == "-":
			removed = append(removed, i)
		case d.mark(i) == "+":
			added = append(added, i)
		}
	}
	byDistance := func(a, b int) int { return cmp.Compare(max(a-near, near-a), max(b-near, near-b)) }
	slices.SortStableFunc(removed, byDistance)
	slices.SortStableFunc(added, byDistance)
	changes := slices.Concat(removed, added)
	for _, i := range changes[:min(len(changes), moreChanges)] {
		d.show(i-aroundChange, i+aroundChange)
	}
}

func (d *diff) view(flagged int) View {
	v := View{Unseen: "The blind reviewer was sent none of these lines."}
	var gap Row
	for i := range d.lines {
		if !d.shown[i] {
			gap.Skipped++
			if d.mark(i) != "" {
				gap.SkippedChanges++
			}
			continue
		}
		if gap.SkippedChanges > 0 || gap.Skipped > 0 && len(v.Rows) > 0 {
			v.Rows = append(v.Rows, gap)
		}
		row := d.row(i)
		row.Flagged = i == flagged
		if row.Blind != "" {
			v.Unseen = ""
		}
		v.Rows, gap = append(v.Rows, row), Row{}
	}
	if gap.SkippedChanges > 0 {
		v.Rows = append(v.Rows, gap)
	}
	return v
}

func (d *diff) row(i int) Row {
	row, text := Row{Line: d.lines[i].New, Mark: d.mark(i)}, d.file.New
	if row.Mark == "-" {
		row.Line, text = d.lines[i].Old, d.file.Old
	}
	row.Written = inert.Cut(text.Lines[row.Line-1], longLine)
	if text.Err == nil {
		row.Prose = inert.Cut(strings.TrimSpace(text.Prose[row.Line-1]), longLine)
	}
	for _, sent := range d.sent {
		if sent.Line == row.Line && (sent.Mark == '-') == (row.Mark == "-") {
			row.Blind = inert.Cut(sent.Text, longLine)
			if sent.Mark != ' ' && !d.whole {
				row.BlindMark = string(sent.Mark)
			}
		}
	}
	return row
}
