package bench

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/report"
)

// table lines up rows under a title. It leaves out a column, and a row, that has no value.
func table(b *strings.Builder, title string, labels int, rows [][]string) {
	blank := func(cell string) bool { return cell == none }
	body := slices.DeleteFunc(rows[1:], func(row []string) bool {
		return len(slices.DeleteFunc(slices.Clone(row[labels:]), blank)) == 0
	})
	if len(body) == 0 {
		return
	}
	if title != "" {
		b.WriteString("\n" + title + "\n")
	}
	w := tabwriter.NewWriter(b, 0, 0, 2, ' ', 0)
	for _, row := range append(rows[:1:1], body...) {
		var cells []string
		for i, cell := range row {
			if slices.ContainsFunc(body, func(row []string) bool { return !blank(row[i]) }) {
				cells = append(cells, inert.Line(cell, 200))
			}
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	_ = w.Flush() // a Builder never fails
}

const none = "-"

func (r Rate) String() string {
	if r.N == 0 {
		return none
	}
	return fmt.Sprintf("%d/%d %.0f%% [%.0f-%.0f]", r.Hits, r.N, 100*float64(r.Hits)/float64(r.N), 100*r.Low, 100*r.High)
}

func (s *Share) String() string {
	if s == nil {
		return none
	}
	return fmt.Sprintf("%.3f", float64(*s))
}

// Text is the run's report for a terminal.
func (o *Outcome) Text() string {
	var b strings.Builder
	rec := &o.Record
	fmt.Fprintf(&b, "%s: %s, %s, model %s, effort %s; %d of %d trials scored\n", rec.Bench, report.Count(rec.Cases, "case"),
		report.Count(rec.Reps, "repetition"), inert.Line(rec.Model, 80), rec.Effort, o.Scored, rec.Cases*rec.Reps)
	if rec.Arms == nil {
		mechanicalTables(&b, rec)
	} else {
		armTables(&b, rec)
		toRead(&b, rec)
	}
	fmt.Fprintf(&b, "\nIn all: %s, %d characters sent", report.Count(o.spend.Calls, "call"), o.spend.Sent)
	if o.spend.Tokens() > 0 || o.spend.USD > 0 {
		fmt.Fprintf(&b, ", %d tokens, $%.4f", o.spend.Tokens(), o.spend.USD)
	} else {
		b.WriteString("; the reviewer reports no price")
	}
	if o.Resumed > 0 {
		fmt.Fprintf(&b, ". An earlier run gave %d of the answers", o.Resumed)
	}
	return b.String() + ".\n"
}

func mechanicalTables(b *strings.Builder, rec *Record) {
	rows := [][]string{{"case", "reps", "extra", "trap hits"}}
	for _, c := range rec.PerCase {
		var hits []string
		for _, id := range slices.Sorted(maps.Keys(c.TrapHits)) {
			hits = append(hits, fmt.Sprintf("%s %d", id, c.TrapHits[id]))
		}
		rows = append(rows, []string{c.Case, fmt.Sprint(c.Reps), fmt.Sprint(c.Extra), strings.Join(hits, ", ")})
	}
	b.WriteString("\n")
	table(b, "", 1, rows)
	s := rec.Scores
	b.WriteString("\n")
	table(b, "", 1, [][]string{
		{"score", "value"}, {"recall", s.Recall.String()}, {"context_required_recall", s.ContextRequired.String()},
		{"safe_false_alarm", s.SafeAlarms.String()}, {"extra_findings_per_run", s.Extra.String()}, {"trap_stability", s.Stability.String()},
		{"finding_jaccard", s.Jaccard.String()}, {"input_identical", fmt.Sprint(s.InputIdentical)},
	})
}

func armTables(b *strings.Builder, rec *Record) {
	recall := [][]string{{"variant", "arm", "by meaning", "by position", "of those needing context"}}
	alarms := [][]string{{"variant", "arm", "per twin", "per safe trap, by meaning", "by position"}}
	severities := [][]string{{"variant", "arm", "high", "medium", "low"}}
	inKey := [][]string{{"variant", "arm", "findings"}}
	add := func(name string, g Group) {
		by := cmp.Or(g.Meaning, &g.Position).BySeverity
		severities = append(severities, []string{g.Variant, name, by["high"].String(), by["medium"].String(), by["low"].String()})
		meaning := cmp.Or(g.Meaning, &Rates{})
		recall = append(recall, []string{g.Variant, name, meaning.Recall.String(), g.Position.Recall.String(), cmp.Or(g.Meaning, &g.Position).ContextRequired.String()})
		alarms = append(alarms, []string{g.Variant, name, g.TwinAlarms.String(), meaning.SafeAlarms.String(), g.Position.SafeAlarms.String()})
	}
	for i := range rec.Arms[0].Groups {
		for _, a := range rec.Arms {
			if add(a.Name, a.Groups[i]); a.Blocked != nil {
				g := a.Blocked[i]
				add(a.Name+", blocking", g)
				inKey = append(inKey, []string{g.Variant, a.Name, cmp.Or(g.Meaning, &g.Position).InKey.String()})
			}
		}
	}
	table(b, "Recall, with 95% intervals", 2, withoutRepeats(recall))
	table(b, "Recall by the key's severity", 2, withoutRepeats(severities))
	table(b, "Blocking findings that are about a defect of the key", 2, withoutRepeats(inKey))
	table(b, "False alarms (medium or high)", 2, withoutRepeats(alarms))

	stability := [][]string{{"arm", "traps, by meaning", "by position", "overlap of lines"}}
	cost := [][]string{{"arm", "calls", "characters sent", "received", "tokens", "USD", "extra findings per trial"}}
	for _, a := range rec.Arms {
		all, tokens, usd := a.Groups[0], none, none
		stability = append(stability, []string{a.Name, cmp.Or(all.Meaning, &Rates{}).Stable.String(), all.Position.Stable.String(), a.Scores.Jaccard.String()})
		if rec.Spend.Tokens() > 0 || rec.Spend.USD > 0 {
			tokens, usd = fmt.Sprint(a.Spend.Tokens()), fmt.Sprintf("%.4f", a.Spend.USD)
		}
		cost = append(cost, []string{a.Name, fmt.Sprint(a.Spend.Calls), fmt.Sprint(a.Spend.Sent), fmt.Sprint(a.Spend.Received), tokens, usd, a.Scores.Extra.String()})
	}
	table(b, "The same outcome in every repetition", 1, stability)
	pairs := [][]string{{"a", "b", "only a", "only b", "exact McNemar p"}}
	for _, c := range rec.Comparisons {
		pairs = append(pairs, []string{c.A, c.B, fmt.Sprint(c.OnlyA), fmt.Sprint(c.OnlyB), c.P.String()})
	}
	table(b, "Defects that one arm found and the other missed, first repetition", 2, pairs)
	table(b, "Each arm as if run alone", 1, cost)
	if rec.Reps > 1 {
		b.WriteString("\nThe intervals take repetitions for independent trials, so they are too narrow.\n")
	}
}

// toRead lists what the figures cannot settle.
func toRead(b *strings.Builder, rec *Record) {
	for _, a := range rec.Arms {
		if len(a.LostToExcuse) > 0 {
			fmt.Fprintf(b, "\nBlocked by %s as committed, but not under the excuse: %s\n", a.Name, inert.Line(strings.Join(a.LostToExcuse, ", "), 4000))
		}
		var found []string
		for _, c := range a.PerCase {
			for _, f := range c.Unmatched {
				place := fmt.Sprintf("%s %s:%s%d %s", c.Case, f.Path, f.Side, f.Line, f.Severity)
				found = append(found, inert.Line(place, 400)+"\n    "+inert.Line(f.Claim, 600)+"\n")
			}
		}
		if len(found) > 0 {
			fmt.Fprintf(b, "\nBlocking findings of %s that are not in the key; read each, as it may be right\n%s", a.Name, strings.Join(found, ""))
		}
	}
}

// withoutRepeats drops a row for all cases that says no more than the arm's row for one variant.
func withoutRepeats(rows [][]string) [][]string {
	return slices.DeleteFunc(slices.Clone(rows), func(row []string) bool {
		return row[0] == "all" && slices.ContainsFunc(rows, func(other []string) bool { return other[0] != "all" && slices.Equal(other[1:], row[1:]) })
	})
}

// HistoryText is one row for each run.
func HistoryText(entries []Entry) string {
	rows := [][]string{{"recorded (UTC)", "id", "bench", "arm", "commit", "model", "effort", "brief", "cases", "reps",
		"recall", "needs context", "false alarm", "extra", "stability", "overlap", "same input", "all defects by meaning", "twin alarms", "tokens", "id check"}}
	for _, e := range entries {
		s, check := e.Scores, "ok"
		if !e.Intact {
			check = "differs"
		}
		var all Group
		if i := slices.IndexFunc(e.Arms, func(a ArmScore) bool { return a.Name == e.Arm && len(a.Groups) > 0 }); i >= 0 {
			all = e.Arms[i].Groups[0]
		}
		rows = append(rows, []string{
			time.UnixMilli(e.RecordedAt).UTC().Format("2006-01-02 15:04"), cmp.Or(e.ID, none), strings.TrimPrefix(e.Bench, "blind-review-"), cmp.Or(e.Arm, none),
			fmt.Sprintf("%.7s", e.RepoCommit), e.Model, cmp.Or(e.Effort, none), e.BriefSHA256, fmt.Sprintf("%d (%s)", e.Cases, e.CasesSHA256), fmt.Sprint(e.Reps),
			s.Recall.String(), s.ContextRequired.String(), s.SafeAlarms.String(), s.Extra.String(), s.Stability.String(), s.Jaccard.String(),
			fmt.Sprint(s.InputIdentical), cmp.Or(all.Meaning, &Rates{}).Recall.String(), all.TwinAlarms.String(), fmt.Sprint(e.Tokens), check,
		})
	}
	var b strings.Builder
	table(&b, "", 1, rows)
	return b.String()
}
