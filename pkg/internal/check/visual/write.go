package visual

import (
	"bytes"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"html/template"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/reviewer"
)

const caveat = "Experimental: a model judged these images, and it can be wrong."

// Text writes the run for a terminal or an agent. Only its first line holds a VISUAL_ verdict.
func (r *Report) Text(w io.Writer) error {
	var b strings.Builder
	line := func(format string, args ...any) {
		b.WriteString(strings.ReplaceAll(inert.Untag(inert.Code(fmt.Sprintf(format, args...))), "VISUAL_", "VISUAL ") + "\n")
	}
	b.WriteString(inert.Code(r.Summary) + "\n")
	for _, p := range r.Pairs {
		if p.Verdict == "" && len(r.Pairs) == 1 && len(p.Notes) == 0 { // the first line has said it all
			break
		}
		b.WriteString("\n")
		line("%s: %s", p.ID, p.Headline())
		for _, v := range p.Views {
			line("  %s %d×%d: candidate %g, reference %g; %s", v.Name, v.Width, v.Height, v.Score.Candidate, v.Score.Reference, v.Outcome())
			for _, f := range v.Findings {
				line("    %s, %s: %s", f.Severity, f.Dimension, inert.Quote(f.Observation, 600))
			}
			line("    candidate: %s", v.Images.Candidate)
			line("    reference: %s", v.Images.Reference)
		}
		for _, note := range p.Notes {
			line("  Note: %s.", note)
		}
	}
	for _, warning := range r.Warnings {
		if warning != r.Summary {
			line("Note: %s", warning)
		}
	}
	if r.Page != "" {
		b.WriteString("\n")
		line("Report: %s", r.Page)
		line("%s %s", r.Spent(), caveat)
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// Headline says how the pair fared, and why.
func (r *Result) Headline() string {
	if r.Verdict == "" {
		return "not judged: " + r.Reason
	}
	text := fmt.Sprintf("%s in round %d: %s", map[Decision]string{Pass: "passes", NeedsWork: "needs work"}[r.Verdict], r.Round, r.Reason)
	if r.Unchanged {
		text += " (not rerun, as its files are unchanged)"
	}
	return text
}

// Outcome says who won at this viewport.
func (v View) Outcome() string {
	switch {
	case v.Winner != tie:
		return "the " + v.Winner + " wins both ways round"
	case len(v.Answers) == 2 && v.Answers[0] != v.Answers[1]:
		return "a tie, as the two answers disagree"
	}
	return "a tie"
}

// Spent says what the run cost.
func (r *Report) Spent() string { return spent(r.Cost) }

func spent(c reviewer.Cost) string {
	switch {
	case c.Calls == 0:
		return "Cost: nothing."
	case c.USD == 0:
		return fmt.Sprintf("Cost: %d calls to a reviewer that reports no price.", c.Calls)
	}
	return fmt.Sprintf("Cost: $%.4f for %d calls (%d tokens).", c.USD, c.Calls, c.Tokens())
}

//go:embed report.html
var pageSource string

// pageTemplate is parsed on first use, to keep it out of every other command's start.
var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"caveat": func() string { return caveat },
		"plain":  inert.Code,
		"inline": func(path string) template.URL {
			data, _ := os.ReadFile(path) // if it has been swept, its alternative text shows
			return template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(data))
		},
	}).Parse(pageSource))
})

// HTML writes the run as one page that needs no other file, with both images beside the findings.
func (r *Report) HTML(w io.Writer) error { return pageTemplate().Execute(w, r) }

func (r *Report) saveHTML(path string) error {
	var buf bytes.Buffer
	if err := r.HTML(&buf); err != nil {
		return err
	}
	return store.Write(path, buf.Bytes())
}

// WriteOut puts report.json and report.html in dir.
func (r *Report) WriteOut(dir string) error {
	return errors.Join(store.WriteJSON(filepath.Join(dir, "report.json"), r), r.saveHTML(filepath.Join(dir, "report.html")))
}
