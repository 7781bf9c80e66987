package summary

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"sync"
	"time"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/report"
)

//go:embed summary.html
var pageText string

var page = sync.OnceValue(func() *template.Template {
	return report.Page(pageText, template.FuncMap{
		"line": func(s string) string { return inert.Line(s, 600) }, "name": name, "percent": percent, "money": money, "duration": duration,
		"interval": (*Rate).interval, "sentence": (*Rate).sentence, "at": at, "trend": trend,
	})
})

// HTML writes the summary as one page with plots.
func HTML(w io.Writer, s *Summary) error {
	return page().Execute(w, map[string]any{
		"S": s, "Empty": s.empty(), "Overview": s.overview(), "Groupings": s.groupings(), "UsefulMeans": usefulMeans,
		"Cost": s.costLines(), "Charts": charts(s.Days), "Pairs": s.Pairs.lines(), "Comparisons": s.Pairs.comparisons(),
	})
}

// at is a position in a plot. Plots are laid out in shares of their box, so they fit any width.
func at(share float64) string { return fmt.Sprintf("%.2f%%", 100*min(max(share, 0), 1)) }

// chart is columns over time.
type chart struct {
	Title, From, To string
	Bars            []bar
}

type bar struct {
	X, Y, Width, Height float64
	Title               string
}

// charts plots the reviews and the money of the days up to the last review.
func charts(days []Day) (list []chart) {
	const fewest, most = 14, 90
	if len(days) == 0 {
		return nil
	}
	date := func(d Day) time.Time {
		t, _ := time.Parse(time.DateOnly, d.Date)
		return t
	}
	last := date(days[len(days)-1])
	age := func(d Day) int { return int(last.Sub(date(d)).Hours() / 24) }
	days = slices.DeleteFunc(slices.Clone(days), func(d Day) bool { return age(d) >= most })
	span := max(age(days[0])+1, fewest)
	plot := func(title string, value func(Day) float64, words func(float64) string) {
		top := 0.0
		for _, d := range days {
			top = max(top, value(d))
		}
		if top == 0 {
			return
		}
		c := chart{Title: fmt.Sprintf("%s (at most %s)", title, words(top)), From: last.AddDate(0, 0, 1-span).Format(time.DateOnly), To: last.Format(time.DateOnly)}
		for _, d := range days {
			width, height := 1/float64(span), value(d)/top
			c.Bars = append(c.Bars, bar{1 - width*(float64(age(d))+0.9), 1 - height, width * 0.8, height, d.Date + ": " + words(value(d))})
		}
		list = append(list, c)
	}
	plot("Reviews a day", func(d Day) float64 { return float64(d.Runs) }, func(n float64) string { return fmt.Sprintf("%.0f", n) })
	plot("Money a day", func(d Day) float64 { return d.USD }, money)
	return list
}

// step is a point of a trend, with the point before it.
type step struct{ FromX, FromY, X, Y, Value float64 }

func trend(values []float64, top float64) (steps []step) {
	for i, v := range values {
		s := step{X: (float64(i) + 0.5) / float64(len(values)), Y: 1 - v/top, Value: v}
		s.FromX, s.FromY = s.X, s.Y
		if i > 0 {
			s.FromX, s.FromY = steps[i-1].X, steps[i-1].Y
		}
		steps = append(steps, s)
	}
	return steps
}
