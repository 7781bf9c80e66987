// Package summary answers "is this worth what it costs?" from the ledger and the pair log.
package summary

import (
	"errors"
	"slices"
	"time"

	"blind-review/pkg/internal/base/stats"
	"blind-review/pkg/internal/ledger/agenteval"
)

// Summary is the whole answer. Its JSON is public.
type Summary struct {
	SchemaVersion int    `json:"schema_version"`
	Ledger        string `json:"ledger"`
	PairLog       string `json:"pair_log"`
	Repo          string `json:"repo,omitempty"` // these two, if they narrow it
	Since         string `json:"since,omitempty"`

	Runs       int     `json:"runs"`
	Incomplete int     `json:"incomplete_runs"` // failed or partial
	Escapes    int     `json:"escapes"`
	Findings   Tally   `json:"findings"`
	ByBucket   []Tally `json:"by_bucket"`
	ByCategory []Tally `json:"by_category"`
	BySeverity []Tally `json:"by_severity"`
	ByModel    []Tally `json:"by_model"`
	Cost       Cost    `json:"cost"`
	Days       []Day   `json:"days"` // those with a review, in order
	Pairs      Pairs   `json:"pairs"`

	Sections []Section `json:"sections"` // what other checks have to add
	Warnings []string  `json:"warnings,omitempty"`
}

// Tally counts a group of findings by status.
type Tally struct {
	Name            string `json:"name"`
	Total           int    `json:"total"`
	Open            int    `json:"open"`
	Accepted        int    `json:"accepted"`
	LikelyAddressed int    `json:"likely_addressed"`
	FalsePositive   int    `json:"false_positive"`
	NotUseful       int    `json:"not_useful"`
	Duplicate       int    `json:"duplicate"`
	Useful          *Rate  `json:"useful"` // nil until one is judged
}

func (t *Tally) add(status agenteval.Status) {
	t.Total++
	switch status {
	case agenteval.Accepted:
		t.Accepted++
	case agenteval.LikelyAddressed:
		t.LikelyAddressed++
	case agenteval.FalsePositive:
		t.FalsePositive++
	case agenteval.NotUseful:
		t.NotUseful++
	case agenteval.Duplicate:
		t.Duplicate++
	default:
		t.Open++
	}
}

func (t Tally) rated() Tally {
	useful := t.Accepted + t.LikelyAddressed
	t.Useful = rate(useful, useful+t.FalsePositive+t.NotUseful)
	return t
}

// Rate is a share with its 95% Wilson interval.
type Rate struct {
	Count int     `json:"count"`
	Of    int     `json:"of"`
	Rate  float64 `json:"rate"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

func rate(count, of int) *Rate {
	if of == 0 {
		return nil
	}
	low, high := stats.Wilson(count, of)
	return &Rate{count, of, float64(count) / float64(of), low, high}
}

// Cost is what the runs took.
type Cost struct {
	InputTokens         int64    `json:"input_tokens"`
	OutputTokens        int64    `json:"output_tokens"`
	CacheReadTokens     int64    `json:"cache_read_tokens"`
	CacheCreationTokens int64    `json:"cache_creation_tokens"`
	USD                 float64  `json:"usd"`
	PricedRuns          int      `json:"priced_runs"`    // those that reported money
	USDPerUseful        *float64 `json:"usd_per_useful"` // over the priced runs alone
	WaitedRuns          int      `json:"waited_runs"`    // those not in the background
	WaitMS              int64    `json:"wait_ms"`
	MedianWaitMS        int64    `json:"median_wait_ms"`
	P90WaitMS           int64    `json:"p90_wait_ms"`
}

// Tokens is all four counts together.
func (c Cost) Tokens() int64 {
	return c.InputTokens + c.OutputTokens + c.CacheReadTokens + c.CacheCreationTokens
}

// Day is the reviews that began on one date, in UTC.
type Day struct {
	Date string  `json:"date"`
	Runs int     `json:"runs"`
	USD  float64 `json:"usd"`
}

// Section is a further part of the summary: lines of text, each with values to plot from 0 to Max.
type Section struct {
	Title  string   `json:"title"`
	Max    float64  `json:"max"`
	Series []Series `json:"series"`
}

// Series is one line of a section. It may have no values.
type Series struct {
	Text   string    `json:"text"`
	Values []float64 `json:"values"`
}

// Read sums up the records of both logs that are wanted.
func Read(wanted func(repo string, at time.Time) bool) (*Summary, error) {
	l, err := agenteval.Read()
	l.Runs = slices.DeleteFunc(l.Runs, func(r *agenteval.Run) bool { return !wanted(r.Repo, time.UnixMilli(r.FinishedAt)) })
	l.Findings = slices.DeleteFunc(l.Findings, func(f *agenteval.Finding) bool { return !wanted(f.Repo, time.UnixMilli(f.LoggedAt)) })
	l.Escapes = slices.DeleteFunc(l.Escapes, func(e *agenteval.Escape) bool { return !wanted(e.Repo, time.UnixMilli(e.RecordedAt)) })
	pairs, pairWarnings, pairErr := readPairs(wanted)
	s := &Summary{
		SchemaVersion: 1, Ledger: agenteval.Path(), PairLog: agenteval.PairsPath(), Runs: len(l.Runs), Escapes: len(l.Escapes),
		Days: []Day{}, Pairs: pairs, Sections: []Section{}, Warnings: append(l.Warnings, pairWarnings...),
	}
	s.countRuns(l.Runs)
	s.countFindings(l)
	return s, errors.Join(err, pairErr)
}
