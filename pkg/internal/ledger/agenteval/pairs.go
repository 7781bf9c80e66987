package agenteval

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// AppendPair adds a JSON object to the pair log on one line, as it is but for recorded_at and poc,
// which are filled in if absent. A review's own record is added once for each state of its run.
func AppendPair(record []byte, own bool) error {
	var line bytes.Buffer
	if err := json.Compact(&line, record); err != nil {
		return err
	}
	data, err := fillIn(line.Bytes(), "recorded_at", time.Now().UTC().Format("2006-01-02T15:04:05-07:00"))
	if err == nil {
		data, err = fillIn(data, "poc", true)
	}
	if err != nil {
		return err
	}
	unlock := lock(PairsPath())
	defer unlock()
	if own {
		logged, err := hasPair(gjson.GetBytes(data, "run_id").Str, gjson.GetBytes(data, "state").Str)
		if logged || err != nil {
			return err
		}
	}
	return appendLines(PairsPath(), append(data, '\n'))
}

func hasPair(runID, state string) (found bool, err error) {
	err = eachLine(PairsPath(), func(_ int, line []byte) {
		if gjson.GetBytes(line, "run_id").Str == runID && gjson.GetBytes(line, "state").Str == state && json.Valid(line) {
			found = true
		}
	})
	return found, err
}

func fillIn(data []byte, key string, value any) ([]byte, error) {
	if gjson.GetBytes(data, key).Exists() {
		return data, nil
	}
	return sjson.SetBytes(data, key, value)
}

// Pair is what a record of the pair log says, whoever wrote it.
type Pair struct {
	Repo           string
	At             time.Time // zero if it cannot be read
	Paired         bool      // it says something of both passes
	Complete       bool      // both ran to the end, so that finding nothing means something
	Blind, Context bool      // the pass found anything
	Change         string    // the same for repeated reviews of one change; empty if each record counts
	Buckets        Buckets
	Traps          []Trap
	Ungraded       int // traps left out for want of an id or a grade
}

// Buckets counts a paired review's findings.
type Buckets struct {
	Both        int `json:"both"`
	BlindOnly   int `json:"blind_only"`
	ContextOnly int `json:"context_only"`
	Divergence  int `json:"divergence"`
}

// Trap says which passes were graded a hit on a planted defect.
type Trap struct{ Blind, Context bool }

// ScanPairs hands each record of the pair log to visit.
func ScanPairs(visit func(Pair)) (warnings []string, err error) {
	return scan(PairsPath(), func(line []byte) error {
		if line[0] != '{' || !json.Valid(line) {
			return errNotObject
		}
		visit(readPair(gjson.ParseBytes(line).Map()))
		return nil
	})
}

func readPair(fields map[string]gjson.Result) Pair {
	blind, context, buckets, traps, state := fields["blind_findings"], fields["context_findings"], fields["buckets"], fields["traps"], fields["state"]
	b := Buckets{count(buckets.Get("both")), count(buckets.Get("blind_only")), count(buckets.Get("context_only")), count(buckets.Get("divergence"))}
	p := Pair{Repo: fields["repo"].Str, At: fields["recorded_at"].Time(), Buckets: b, Paired: buckets.IsObject() || blind.IsArray() && context.IsArray()}
	p.Complete = p.Paired && cmp.Or(state.Str, "reviewed") == "reviewed"
	if state.Exists() || fields["repetition_index"].Type == gjson.Null { // another writer numbers the repetitions that it means to count
		p.Change = fields["diff_hash"].String()
	}
	p.Blind = count(blind) > 0 || b.Both+b.BlindOnly+b.Divergence > 0
	p.Context = count(context) > 0 || b.Both+b.ContextOnly > 0
	if blind.IsArray() && context.IsArray() && traps.IsArray() {
		for _, trap := range traps.ForEach {
			id := word(trap.Get("id"))
			blindHit, blindGraded := hit(blind, id)
			contextHit, contextGraded := hit(context, id)
			if id == "" || !blindGraded || !contextGraded {
				p.Ungraded++
			} else if word(trap.Get("kind")) != "safe" {
				p.Traps = append(p.Traps, Trap{blindHit, contextHit})
			}
		}
	}
	return p
}

// count reads a number of findings, which people also give as a list of them.
func count(v gjson.Result) int {
	if v.IsArray() {
		v = v.Get("#")
	}
	return int(min(max(v.Int(), 0), 1<<30))
}

// word reads a name or a grade that a person or a model typed.
func word(v gjson.Result) string { return strings.ToLower(strings.Trim(v.String(), " \t.")) }

// hit reports whether a finding hit the trap, and whether that can be told from the grades.
func hit(findings gjson.Result, trap string) (yes, graded bool) {
	graded = true
	for _, f := range findings.ForEach {
		if word(f.Get("matched_trap_id")) != trap {
			continue
		}
		grade := word(f.Get("verdict"))
		if grade == "hit" {
			return true, true
		}
		graded = graded && (grade == "partial" || grade == "miss")
	}
	return false, graded
}
