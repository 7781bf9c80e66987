package report

import (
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
	commentReach = 12 // a contradicted comment this near is brought into the view
	longLine     = 400
)

// View is the code around a finding, as written and as the blind reviewer saw it.
type View struct {
	Rows   []Row  `json:"rows"`
	Unseen string `json:"unseen,omitempty"` // why the blind reviewer saw none of it
}

// Row is one line of a view.
type Row struct {
	Line    int    `json:"line"`
	Written string `json:"written"`
	Prose   string `json:"prose,omitempty"` // the comment in it
	Blind   string `json:"blind,omitempty"` // empty if the line was not sent
}

// Views returns each finding's view, by id.
func Views(r *review.Result) map[string]View {
	views := map[string]View{}
	for _, f := range r.Findings {
		views[f.ID] = view(r, f)
	}
	return views
}

func view(r *review.Result, f review.Finding) View {
	var file *source.File
	if r.Set != nil {
		file = r.Set.File(f.Path)
	}
	if file == nil || file.Side(f.Side) == nil {
		return View{[]Row{{Line: f.Line, Written: f.Code}}, "This file's code did not change, so the blind reviewer was not sent it."}
	}
	text, sent := file.Side(f.Side), sentRows(r, file)
	from, to := f.Line-around, f.Line+around
	if c := f.Comment; c != nil && c.Path == f.Path && f.Side == "+" && max(c.Line-f.Line, f.Line-c.Line) <= commentReach {
		from, to = min(from, c.Line), max(to, c.Line)
	}
	v := View{Unseen: "The blind reviewer was sent none of these lines."}
	for n := max(from, 1); n <= min(to, len(text.Lines)); n++ {
		row := Row{Line: n, Written: inert.Cut(text.Lines[n-1], longLine)}
		if text.Err == nil {
			row.Prose = inert.Cut(strings.TrimSpace(text.Prose[n-1]), longLine)
		}
		row.Blind = inert.Cut(sentAt(sent, text, f.Side, n), longLine)
		if row.Blind != "" {
			v.Unseen = ""
		}
		v.Rows = append(v.Rows, row)
	}
	return v
}

// sentAt is how a line of one side was sent, or "".
func sentAt(sent []exhibit.Row, text *source.Text, side string, n int) string {
	for _, row := range sent {
		if row.Line == n && (string(row.Mark) == side || row.Mark == ' ' && side == "+") {
			return row.Text
		}
	}
	if side == "-" && text.Err == nil { // unchanged rows are numbered as on the new side
		code := inert.Code(text.Code[n-1])
		if slices.ContainsFunc(sent, func(row exhibit.Row) bool { return row.Mark == ' ' && row.Text == code }) {
			return code
		}
	}
	return ""
}

// sentRows are the file's rows on the blind pass's own pages, so that the view shows what was sent and not what should have been.
func sentRows(r *review.Result, file *source.File) (rows []exhibit.Row) {
	for _, c := range r.Calls {
		if c.Pass.Name == pair.Blind {
			rows = append(rows, c.Page.Rows[file]...)
		}
	}
	return rows
}
