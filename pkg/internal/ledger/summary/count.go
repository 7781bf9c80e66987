package summary

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"blind-review/pkg/internal/base/stats"
	"blind-review/pkg/internal/ledger/agenteval"
	"blind-review/pkg/internal/review"
)

// unrecorded names the group of records that lack a field.
const unrecorded = "(not recorded)"

const dayMS = 24 * 60 * 60 * 1000

func price(r *agenteval.Run) float64 {
	if r.CostUSD > 0 && r.CostUSD < 1e9 {
		return r.CostUSD
	}
	return 0
}

func model(r *agenteval.Run) string {
	if r.ModelID == "" && cmp.Or(r.Reviewer, "claude") != "claude" { // such a reviewer picks its own model
		return "(" + r.Reviewer + " reviewer)"
	}
	return cmp.Or(r.ModelID, r.RequestedModel)
}

func (s *Summary) countRuns(runs []*agenteval.Run) {
	var waits []int64
	days := map[int64]Day{}
	for _, r := range runs {
		if r.State == string(review.Failed) || r.State == string(review.Partial) || r.State == "" && r.UnitsFailed > 0 {
			s.Incomplete++
		}
		if price(r) > 0 {
			s.Cost.PricedRuns++
		}
		s.Cost.USD += price(r)
		s.Cost.InputTokens += orZero(r.InputTokens)
		s.Cost.OutputTokens += orZero(r.OutputTokens)
		s.Cost.CacheReadTokens += orZero(r.CacheReadTokens)
		s.Cost.CacheCreationTokens += orZero(r.CacheCreationTokens)
		if !r.Background && r.StartedAt > 0 && r.FinishedAt >= r.StartedAt {
			waits = append(waits, r.FinishedAt-r.StartedAt)
			s.Cost.WaitMS += r.FinishedAt - r.StartedAt
		}
		if n := r.StartedAt / dayMS; r.StartedAt > 0 {
			days[n] = Day{time.UnixMilli(r.StartedAt).UTC().Format(time.DateOnly), days[n].Runs + 1, days[n].USD + price(r)}
		}
	}
	slices.Sort(waits)
	if n := len(waits); n > 0 {
		s.Cost.WaitedRuns, s.Cost.MedianWaitMS, s.Cost.P90WaitMS = n, (waits[(n-1)/2]+waits[n/2])/2, waits[(9*n-1)/10]
	}
	for _, n := range slices.Sorted(maps.Keys(days)) {
		s.Days = append(s.Days, days[n])
	}
}

func orZero(n *int64) int64 {
	if n == nil {
		return 0
	}
	return *n
}

// countFindings needs the runs to have been counted.
func (s *Summary) countFindings(l *agenteval.Ledger) {
	groups := [4]map[string]*Tally{{}, {}, {}, {}}
	all, priced := Tally{Name: "all"}, Tally{}
	for _, f := range l.Findings {
		run := cmp.Or(l.Run(f.RunID), &agenteval.Run{})
		all.add(f.Status())
		if price(run) > 0 {
			priced.add(f.Status())
		}
		for i, name := range [4]string{f.Bucket, f.Category, f.Severity, model(run)} {
			name = cmp.Or(name, unrecorded)
			if groups[i][name] == nil {
				groups[i][name] = &Tally{Name: name}
			}
			groups[i][name].add(f.Status())
		}
	}
	s.Findings = all.rated()
	s.ByBucket, s.ByCategory, s.BySeverity, s.ByModel = largestFirst(groups[0]), largestFirst(groups[1]), largestFirst(groups[2]), largestFirst(groups[3])
	slices.SortStableFunc(s.BySeverity, func(a, b Tally) int { return review.Severity(b.Name).Rank() - review.Severity(a.Name).Rank() })
	if useful := priced.Accepted + priced.LikelyAddressed; useful > 0 {
		s.Cost.USDPerUseful = new(s.Cost.USD / float64(useful))
	}
}

func largestFirst(group map[string]*Tally) []Tally {
	list := []Tally{}
	for _, t := range group {
		list = append(list, t.rated())
	}
	slices.SortFunc(list, func(a, b Tally) int { return cmp.Or(b.Total-a.Total, cmp.Compare(a.Name, b.Name)) })
	return list
}

// Pairs compares the blind pass with the context pass.
type Pairs struct {
	Records    int               `json:"records"`
	Incomplete int               `json:"incomplete"` // failed, partial or silent on a pass, and so in neither table
	Ungraded   int               `json:"ungraded_traps"`
	Buckets    agenteval.Buckets `json:"buckets"` // findings
	Reviews    Table             `json:"reviews"` // did the pass find anything in the change?
	Traps      Table             `json:"traps"`   // did it hit the planted defect?
}

// Table is a paired 2×2.
type Table struct {
	Both        int      `json:"both"`
	BlindOnly   int      `json:"blind_only"`
	ContextOnly int      `json:"context_only"`
	Neither     int      `json:"neither"`
	Blind       *Rate    `json:"blind"`
	Context     *Rate    `json:"context"`
	McNemar     *float64 `json:"mcnemar_p"` // nil while there is too little data
}

func (t *Table) add(blind, context bool) {
	switch {
	case blind && context:
		t.Both++
	case blind:
		t.BlindOnly++
	case context:
		t.ContextOnly++
	default:
		t.Neither++
	}
}

// Total is the number of pairs.
func (t Table) Total() int { return t.Both + t.BlindOnly + t.ContextOnly + t.Neither }

func (t *Table) test() {
	t.Blind, t.Context = rate(t.Both+t.BlindOnly, t.Total()), rate(t.Both+t.ContextOnly, t.Total())
	if t.BlindOnly+t.ContextOnly >= stats.MinDiscordant {
		t.McNemar = new(stats.McNemar(t.BlindOnly, t.ContextOnly))
	}
}

func readPairs(wanted func(repo string, at time.Time) bool) (p Pairs, warnings []string, err error) {
	// Repeated reviews of one change are not independent pairs, so it counts once. One without a name always counts.
	reviewed, graded := map[string]bool{}, map[string]bool{}
	warnings, err = agenteval.ScanPairs(func(pair agenteval.Pair) {
		if !wanted(pair.Repo, pair.At) {
			return
		}
		p.Records++
		if !pair.Complete {
			p.Incomplete++
			return
		}
		p.Ungraded += pair.Ungraded
		if len(pair.Traps) > 0 && !graded[pair.Change] {
			graded[pair.Change] = pair.Change != ""
			for _, trap := range pair.Traps {
				p.Traps.add(trap.Blind, trap.Context)
			}
		}
		p.Buckets.Both += pair.Buckets.Both
		p.Buckets.BlindOnly += pair.Buckets.BlindOnly
		p.Buckets.ContextOnly += pair.Buckets.ContextOnly
		p.Buckets.Divergence += pair.Buckets.Divergence
		if !reviewed[pair.Change] {
			reviewed[pair.Change] = pair.Change != ""
			p.Reviews.add(pair.Blind, pair.Context)
		}
	})
	p.Reviews.test()
	p.Traps.test()
	return p, warnings, err
}
