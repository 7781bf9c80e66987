package summary

import (
	"blind-review/pkg/internal/base/stats"
	"blind-review/pkg/internal/ledger/agenteval"
)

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

func readPairs() (p Pairs, warnings []string, err error) {
	// Repeated reviews of one change are not independent pairs, so it counts once. One without a name always counts.
	reviewed, graded := map[string]bool{}, map[string]bool{}
	warnings, err = agenteval.ScanPairs(func(pair agenteval.Pair) {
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
