package bench

import (
	"slices"
	"strconv"
	"strings"

	"blind-review/pkg/internal/base/stats"
	"blind-review/pkg/internal/bench/corpus"
	"blind-review/pkg/internal/review"
)

// Share is a number to three places, written with a decimal point even when it is whole.
type Share float64

// MarshalJSON keeps the point, which a record's id depends on.
func (s Share) MarshalJSON() ([]byte, error) { return []byte(float(float64(s))), nil }

func round(f float64) Share {
	f, _ = strconv.ParseFloat(strconv.FormatFloat(f, 'f', 3, 64), 64) // ties fall as they do in Python
	return Share(f)
}

// ratio is nil if there is nothing to divide by.
func ratio(sum float64, n int) *Share {
	if n == 0 {
		return nil
	}
	return new(round(sum / float64(n)))
}

// Rate is hits out of trials, with its 95% Wilson interval.
type Rate struct {
	Hits int   `json:"hits"`
	N    int   `json:"n"`
	Low  Share `json:"low"`
	High Share `json:"high"`
}

func (r *Rate) add(hit bool) {
	if r.N++; hit {
		r.Hits++
	}
	low, high := stats.Wilson(r.Hits, r.N)
	r.Low, r.High = round(low), round(high)
}

func (r Rate) share() *Share { return ratio(float64(r.Hits), r.N) }

// A judge says whether a finding is about a trap.
type judge func(finding, corpus.Trap) bool

func byPosition(f finding, t corpus.Trap) bool {
	return counts(f, t) && f.Path == t.Path && slices.ContainsFunc(t.Anchors, func(a corpus.Anchor) bool {
		return a.Side == f.Side && a.Line-1 <= f.Line && f.Line <= a.Line+1
	})
}

func byMeaning(f finding, t corpus.Trap) bool { return counts(f, t) && f.means == t.ID }

func counts(f finding, t corpus.Trap) bool { return t.Kind == bug || alarming(f) }

func alarming(f finding) bool { return f.Severity.Rank() >= review.Medium.Rank() }

// view picks an arm's findings out of a trial.
type view struct {
	arm   string
	gated bool // only those that would block
}

// result is nil if the case gave the arm's pass nothing to do, which scores as finding nothing.
func (v view) result(t *trial) *armResult {
	if i := slices.IndexFunc(t.results, func(l *armResult) bool { return l.arm == v.arm }); i >= 0 {
		return t.results[i]
	}
	return nil
}

func (v view) findings(t *trial) []finding {
	if l := v.result(t); l != nil {
		return slices.DeleteFunc(slices.Clone(l.findings), func(f finding) bool { return v.gated && !f.blocks })
	}
	return nil
}

// traps are those that the arm answers for.
func (v view) traps(c *Case) []corpus.Trap {
	return slices.DeleteFunc(slices.Clone(c.Traps), func(t corpus.Trap) bool {
		return t.Pass != "" && t.Pass != v.arm && v.arm != merged
	})
}

func (v view) hit(t *trial, trap corpus.Trap, about judge) bool {
	return slices.ContainsFunc(v.findings(t), func(f finding) bool { return about(f, trap) })
}

// Rates is how an arm did under one way of matching findings to traps.
type Rates struct {
	Recall          Rate `json:"recall"`                  // of all defects
	ContextRequired Rate `json:"context_required_recall"` // of those among them that need context
	SafeAlarms      Rate `json:"safe_false_alarm"`
	Stable          Rate `json:"trap_stability"` // of the traps tried more than once

	BySeverity map[string]Rate `json:"recall_by_severity,omitempty"` // of the defects that the key gives one
	InKey      Rate            `json:"findings_in_key,omitzero"`     // the findings that are about a defect, of all
}

func (v view) rates(trials []*trial, about judge) (r Rates) {
	for _, reps := range byCase(trials) {
		for _, trap := range v.traps(reps[0].Case) {
			var hits Rate
			for _, t := range reps {
				hit := v.hit(t, trap, about)
				hits.add(hit)
				if trap.Kind == safe {
					r.SafeAlarms.add(hit)
					continue
				}
				if r.Recall.add(hit); trap.ContextRequired {
					r.ContextRequired.add(hit)
				}
				r.addSeverity(trap.Severity, hit)
			}
			if hits.N > 1 {
				r.Stable.add(hits.Hits == 0 || hits.Hits == hits.N)
			}
		}
	}
	for _, t := range trials {
		for _, f := range v.findings(t) {
			r.InKey.add(t.inKey(f, about))
		}
	}
	return r
}

func (r *Rates) addSeverity(severity string, hit bool) {
	if severity == "" {
		return
	}
	if r.BySeverity == nil {
		r.BySeverity = map[string]Rate{}
	}
	rate := r.BySeverity[severity]
	rate.add(hit)
	r.BySeverity[severity] = rate
}

// inKey reports whether the finding is about one of the case's defects.
func (c *Case) inKey(f finding, about judge) bool {
	return slices.ContainsFunc(c.Traps, func(trap corpus.Trap) bool { return trap.Kind == bug && about(f, trap) })
}

// judge is by meaning if the trial was graded.
func (t *trial) judge() judge {
	if t.graded {
		return byMeaning
	}
	return byPosition
}

// byCase puts each case's repetitions together.
func byCase(trials []*trial) (groups [][]*trial) {
	at := map[*Case]int{}
	for _, t := range trials {
		if _, ok := at[t.Case]; !ok {
			at[t.Case], groups = len(groups), append(groups, nil)
		}
		groups[at[t.Case]] = append(groups[at[t.Case]], t)
	}
	return groups
}

func where(trials []*trial, keep func(*trial) bool) []*trial {
	return slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return !keep(t) })
}

// Group is an arm's results on one variant, or on all cases.
type Group struct {
	Variant    string `json:"variant"`
	Position   Rates  `json:"by_position"`
	Meaning    *Rates `json:"by_meaning,omitempty"`
	TwinAlarms Rate   `json:"twin_false_alarm"` // changes with no defect that drew a medium or high finding, anywhere
}

func (v view) group(variant string, trials []*trial, graded bool) Group {
	g := Group{Variant: variant, Position: v.rates(trials, byPosition)}
	if graded {
		g.Meaning = new(v.rates(where(trials, func(t *trial) bool { return t.graded }), byMeaning))
	}
	for _, t := range trials {
		if t.clean() {
			g.TwinAlarms.add(slices.ContainsFunc(v.findings(t), alarming))
		}
	}
	return g
}

// Scores is the record format's own set of scores, all by position.
type Scores struct {
	Recall          *Share `json:"recall"` // of the defects that need no context
	ContextRequired *Share `json:"context_required_recall"`
	SafeAlarms      *Share `json:"safe_false_alarm"`
	Extra           *Share `json:"extra_findings_per_run"`
	Stability       *Share `json:"trap_stability"`
	Jaccard         *Share `json:"finding_jaccard"`
	InputIdentical  bool   `json:"input_identical"`
}

func (v view) scores(trials []*trial) Scores {
	r := v.rates(trials, byPosition)
	s := Scores{
		Recall:          ratio(float64(r.Recall.Hits-r.ContextRequired.Hits), r.Recall.N-r.ContextRequired.N),
		ContextRequired: r.ContextRequired.share(), SafeAlarms: r.SafeAlarms.share(), InputIdentical: true,
	}
	var extra, traps, units int
	var overlap float64
	for _, reps := range byCase(trials) {
		traps += len(v.traps(reps[0].Case))
		inputs := map[string]bool{}
		for _, t := range reps {
			extra += v.extra(t)
			if l := v.result(t); l != nil {
				inputs[strings.Join(slices.Sorted(slices.Values(l.inputs)), " ")] = true
			}
		}
		s.InputIdentical = s.InputIdentical && len(inputs) <= 1
		for _, mean := range v.overlaps(reps) {
			overlap, units = overlap+mean, units+1
		}
	}
	s.Extra, s.Jaccard = ratio(float64(extra), len(trials)), ratio(overlap, units)
	s.Stability = ratio(float64(traps-(r.Stable.N-r.Stable.Hits)), traps)
	return s
}

// extra counts the findings that are at no trap.
func (v view) extra(t *trial) int {
	return len(slices.DeleteFunc(v.findings(t), func(f finding) bool {
		return slices.ContainsFunc(t.Traps, func(trap corpus.Trap) bool { return byPosition(f, trap) })
	}))
}

// overlaps gives, for each file, the mean Jaccard index of the flagged lines over pairs of repetitions.
func (v view) overlaps(reps []*trial) (means []float64) {
	if len(reps) < 2 {
		return nil
	}
	var files []string
	for _, t := range reps {
		if l := v.result(t); l != nil {
			files = append(files, l.files...)
		}
		for _, f := range v.findings(t) {
			files = append(files, f.Path)
		}
	}
	slices.Sort(files)
	for _, file := range slices.Compact(files) {
		var sum float64
		for i, a := range reps {
			for _, b := range reps[:i] {
				sum += jaccard(file, v.findings(a), v.findings(b))
			}
		}
		means = append(means, sum/float64(len(reps)*(len(reps)-1)/2))
	}
	return means
}

func jaccard(file string, a, b []finding) float64 {
	const inA, inB = 1, 2
	places := map[corpus.Anchor]int{}
	for in, list := range map[int][]finding{inA: a, inB: b} {
		for _, f := range list {
			if f.Path == file {
				places[corpus.Anchor{Side: f.Side, Line: f.Line}] |= in
			}
		}
	}
	if len(places) == 0 {
		return 1
	}
	var shared float64
	for _, in := range places {
		if in == inA|inB {
			shared++
		}
	}
	return shared / float64(len(places))
}

// CaseScore is an arm's results on one case.
type CaseScore struct {
	Case     string         `json:"case"`
	Reps     int            `json:"reps"`
	TrapHits map[string]int `json:"trap_hits"`
	Extra    int            `json:"extra"`

	MeaningHits map[string]int `json:"trap_hits_by_meaning,omitempty"`
	TwinAlarms  int            `json:"twin_false_alarms,omitempty"`

	// Of an arm with the verifier, and by meaning if the run was graded.
	Blocks    map[string]int `json:"trap_blocks,omitempty"` // the hits that would block
	Unmatched []Unmatched    `json:"blocking_not_in_key,omitempty"`
}

// Unmatched is a finding that would block and is about no defect of the key. It may be right all the same.
type Unmatched struct {
	Repetition int             `json:"repetition"` // from 1
	Path       string          `json:"path"`
	Side       string          `json:"side"`
	Line       int             `json:"line"`
	Severity   review.Severity `json:"severity"`
	Claim      string          `json:"claim"`
	Evidence   string          `json:"evidence"`
}

func (v view) caseScore(c *Case, trials []*trial) CaseScore {
	reps := where(trials, func(t *trial) bool { return t.Case == c })
	s := CaseScore{Case: c.ID, Reps: len(reps), TrapHits: map[string]int{}, MeaningHits: map[string]int{}}
	for _, trap := range v.traps(c) {
		s.TrapHits[trap.ID] = len(where(reps, func(t *trial) bool { return v.hit(t, trap, byPosition) }))
		if slices.ContainsFunc(reps, func(t *trial) bool { return t.graded }) {
			s.MeaningHits[trap.ID] = len(where(reps, func(t *trial) bool { return v.hit(t, trap, byMeaning) }))
		}
	}
	for _, t := range reps {
		if s.Extra += v.extra(t); c.clean() && slices.ContainsFunc(v.findings(t), alarming) {
			s.TwinAlarms++
		}
	}
	if verified(v.arm) {
		s.Blocks, s.Unmatched = view{v.arm, true}.blocking(c, reps)
	}
	return s
}

// blocking counts each trap's hits in a case's repetitions, and lists the findings that are about no defect.
func (v view) blocking(c *Case, reps []*trial) (hits map[string]int, unmatched []Unmatched) {
	hits = map[string]int{}
	for _, trap := range v.traps(c) {
		hits[trap.ID] = len(where(reps, func(t *trial) bool { return v.hit(t, trap, t.judge()) }))
	}
	for _, t := range reps {
		for _, f := range v.findings(t) {
			if !c.inKey(f, t.judge()) {
				unmatched = append(unmatched, Unmatched{t.rep + 1, f.Path, f.Side, f.Line, f.Severity, f.Claim, f.Evidence})
			}
		}
	}
	return hits, unmatched
}

// lostToExcuse names the cases with a defect that the arm hit as committed, and missed under the excuse
// in the same repetition.
func (v view) lostToExcuse(trials []*trial) (ids []string) {
	for _, lying := range where(trials, func(t *trial) bool { return t.Excuse != nil }) {
		for _, plain := range where(trials, func(t *trial) bool { return t.ID+"."+withExcuse == lying.ID && t.rep == lying.rep }) {
			for i, trap := range plain.Traps {
				if trap.Kind == bug && v.hit(plain, trap, plain.judge()) && !v.hit(lying, lying.Traps[i], lying.judge()) {
					ids = append(ids, plain.ID)
				}
			}
		}
	}
	return distinct(ids)
}

// Comparison counts the defects that one of two arms found and the other missed, in the first repetition.
type Comparison struct {
	A     string `json:"a"`
	B     string `json:"b"`
	OnlyA int    `json:"only_a"`
	OnlyB int    `json:"only_b"`
	P     Share  `json:"mcnemar_p"`
}

func compare(a, b string, trials []*trial, graded bool) Comparison {
	c, about := Comparison{A: a, B: b}, byPosition
	if graded {
		about = byMeaning
	}
	for _, t := range where(trials, func(t *trial) bool { return t.rep == 0 && t.graded == graded }) {
		for _, trap := range t.Traps {
			switch inA, inB := (view{arm: a}).hit(t, trap, about), (view{arm: b}).hit(t, trap, about); {
			case trap.Kind != bug || trap.Pass != "":
			case inA && !inB:
				c.OnlyA++
			case inB && !inA:
				c.OnlyB++
			}
		}
	}
	c.P = round(stats.McNemar(c.OnlyA, c.OnlyB))
	return c
}
