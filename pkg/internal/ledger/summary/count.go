package summary

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"
	"time"

	"blind-review/pkg/internal/ledger/agenteval"
	"blind-review/pkg/internal/review"
)

// unrecorded names the group of records that lack a field.
const unrecorded = "(not recorded)"

// label stands for a name that many records share.
type label uint32

// counter takes the ledger's records in any order, and joins them by the hashes of their ids.
type counter struct {
	*Summary
	seed     maphash.Seed
	labels   map[string]label
	names    []string
	runs     map[uint64]run
	findings map[uint64]finding
	verdicts map[uint64]verdict // by finding
	escapes  map[uint64]bool
	days     map[int64]Day
	waits    []int64
}

type run struct {
	model  label
	priced bool
}

type finding struct {
	run                        uint64
	bucket, category, severity label
}

type verdict struct {
	id      string
	decided int64
	status  label
	auto    bool
}

func newCounter(s *Summary) *counter {
	return &counter{
		Summary: s, seed: maphash.MakeSeed(), labels: map[string]label{unrecorded: 0}, names: []string{unrecorded},
		runs: map[uint64]run{}, findings: map[uint64]finding{}, verdicts: map[uint64]verdict{}, escapes: map[uint64]bool{}, days: map[int64]Day{},
	}
}

func (c *counter) key(id string) uint64 { return maphash.String(c.seed, id) }

func (c *counter) label(name string) label {
	l, known := c.labels[cmp.Or(name, unrecorded)]
	if !known {
		l = label(len(c.names))
		c.labels[name], c.names = l, append(c.names, name)
	}
	return l
}

func (c *counter) add(record agenteval.Record) {
	switch r := record.(type) {
	case *agenteval.Run:
		c.addRun(r)
	case *agenteval.Finding:
		if _, seen := c.findings[c.key(r.ID)]; !seen {
			c.findings[c.key(r.ID)] = finding{c.key(r.RunID), c.label(r.Bucket), c.label(r.Category), c.label(r.Severity)}
		}
	case *agenteval.Verdict:
		old, judged := c.verdicts[c.key(r.FindingID)]
		if !judged || r.Beats(&agenteval.Verdict{Header: agenteval.Header{ID: old.id}, Auto: old.auto, DecidedAt: old.decided}) {
			c.verdicts[c.key(r.FindingID)] = verdict{r.ID, r.DecidedAt, c.label(string(r.Verdict)), r.Auto}
		}
	case *agenteval.Escape:
		c.escapes[c.key(r.ID)] = true
	}
}

const dayMS = 24 * 60 * 60 * 1000

func (c *counter) addRun(r *agenteval.Run) {
	if _, seen := c.runs[c.key(r.ID)]; seen {
		return
	}
	model := cmp.Or(r.ModelID, r.RequestedModel)
	if r.ModelID == "" && cmp.Or(r.Reviewer, "claude") != "claude" { // such a reviewer picks its own model
		model = "(" + r.Reviewer + " reviewer)"
	}
	usd := 0.0
	if r.CostUSD > 0 && r.CostUSD < 1e9 {
		usd = r.CostUSD
		c.Cost.PricedRuns++
	}
	c.runs[c.key(r.ID)] = run{c.label(model), usd > 0}
	if r.State == string(review.Failed) || r.State == string(review.Partial) || r.State == "" && r.UnitsFailed > 0 {
		c.Incomplete++
	}
	c.Cost.USD += usd
	c.Cost.InputTokens += orZero(r.InputTokens)
	c.Cost.OutputTokens += orZero(r.OutputTokens)
	c.Cost.CacheReadTokens += orZero(r.CacheReadTokens)
	c.Cost.CacheCreationTokens += orZero(r.CacheCreationTokens)
	if !r.Background && r.StartedAt > 0 && r.FinishedAt >= r.StartedAt {
		c.waits = append(c.waits, r.FinishedAt-r.StartedAt)
	}
	if r.StartedAt > 0 {
		day := c.days[r.StartedAt/dayMS]
		c.days[r.StartedAt/dayMS] = Day{Runs: day.Runs + 1, USD: day.USD + usd}
	}
}

func orZero(n *int64) int64 {
	if n == nil {
		return 0
	}
	return *n
}

func (c *counter) finish() {
	c.Runs, c.Escapes = len(c.runs), len(c.escapes)
	groups := [4]map[label]*Tally{{}, {}, {}, {}}
	var all, priced Tally
	for id, f := range c.findings {
		status, run := agenteval.Status(c.names[c.verdicts[id].status]), c.runs[f.run]
		all.add(status)
		if run.priced {
			priced.add(status)
		}
		for i, l := range [4]label{f.bucket, f.category, f.severity, run.model} {
			if groups[i][l] == nil {
				groups[i][l] = &Tally{Name: c.names[l]}
			}
			groups[i][l].add(status)
		}
	}
	all.Name = "all"
	c.Findings = all.rated()
	c.ByBucket, c.ByCategory, c.BySeverity, c.ByModel = largestFirst(groups[0]), largestFirst(groups[1]), largestFirst(groups[2]), largestFirst(groups[3])
	slices.SortStableFunc(c.BySeverity, func(a, b Tally) int { return review.Severity(b.Name).Rank() - review.Severity(a.Name).Rank() })
	if useful := priced.Accepted + priced.LikelyAddressed; useful > 0 {
		c.Cost.USDPerUseful = new(c.Cost.USD / float64(useful))
	}

	slices.Sort(c.waits)
	for _, ms := range c.waits {
		c.Cost.WaitMS += ms
	}
	if n := len(c.waits); n > 0 {
		c.Cost.WaitedRuns, c.Cost.MedianWaitMS, c.Cost.P90WaitMS = n, (c.waits[(n-1)/2]+c.waits[n/2])/2, c.waits[(9*n-1)/10]
	}
	c.Days = []Day{}
	for _, n := range slices.Sorted(maps.Keys(c.days)) {
		day := c.days[n]
		day.Date = time.UnixMilli(n * dayMS).UTC().Format(time.DateOnly)
		c.Days = append(c.Days, day)
	}
}

func largestFirst(group map[label]*Tally) []Tally {
	list := []Tally{}
	for _, t := range group {
		list = append(list, t.rated())
	}
	slices.SortFunc(list, func(a, b Tally) int { return cmp.Or(b.Total-a.Total, cmp.Compare(a.Name, b.Name)) })
	return list
}
