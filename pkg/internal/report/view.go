package report

import (
	"fmt"
	"slices"
	"strings"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/passes"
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
		blind, ok := sent[fmt.Sprint(f.Side, n)]
		if !ok && f.Side == "+" {
			blind = sent[fmt.Sprint(" ", n)]
		} else if !ok && text.Err == nil && strings.TrimSpace(text.Code[n-1]) != "" {
			blind = unchanged(sent, inert.Code(text.Code[n-1]))
		}
		if row.Blind = inert.Cut(blind, longLine); blind != "" {
			v.Unseen = ""
		}
		v.Rows = append(v.Rows, row)
	}
	return v
}

// unchanged finds a line of the old side among the unchanged rows, which are numbered as on the new.
func unchanged(sent map[string]string, code string) string {
	for key, row := range sent {
		if key[0] == ' ' && row == code {
			return row
		}
	}
	return ""
}

// sentRows reads a file's rows back from the blind pass's own exhibits, by mark and number, so
// that the page shows what was sent and not what should have been.
func sentRows(r *review.Result, file *source.File) map[string]string {
	rows := map[string]string{}
	for _, c := range r.Calls {
		if c.Request.Pass != passes.Blind.Name || !slices.Contains(c.Page.Files, file) {
			continue
		}
		inFile := c.Page.Label != ""
		for line := range strings.SplitSeq(c.Page.Text, "\n") {
			if heading, ok := strings.CutPrefix(line, "=== "); ok {
				inFile = heading == inert.Code(file.Path) || strings.HasPrefix(heading, inert.Code(file.Path)+" (")
			} else if key, code, ok := strings.Cut(line, "|"); ok && inFile && key != "" {
				rows[key] = code
			}
		}
	}
	return rows
}
