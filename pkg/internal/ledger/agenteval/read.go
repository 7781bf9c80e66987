package agenteval

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/base/store"
)

// Path is where the ledger is.
func Path() string {
	if path := os.Getenv("BLIND_REVIEW_LEDGER"); path != "" {
		abs, _ := filepath.Abs(path)
		return cmp.Or(abs, path)
	}
	return locate("findings.jsonl")
}

// PairsPath is where the pair log is.
func PairsPath() string { return locate("pairs.jsonl") }

// locate prefers a file that the earlier skill left, which never heeded XDG_DATA_HOME.
func locate(name string) string {
	earlier := filepath.Join(store.Home(), ".local", "share", "blind-review", name)
	if _, err := os.Stat(earlier); err == nil {
		return earlier
	}
	return store.Path(name)
}

// Ledger is the whole ledger, in the order written. Of records that share an id it holds the first.
type Ledger struct {
	Runs     []*Run
	Findings []*Finding // each with its Decision
	Escapes  []*Escape
	Warnings []string // about lines that were skipped

	runs map[string]*Run
	ids  map[string]bool
}

// Read reads the ledger. One that does not exist is empty.
func Read() (*Ledger, error) {
	l := &Ledger{runs: map[string]*Run{}, ids: map[string]bool{}}
	unfixed := map[string]bool{}
	seen, decisions, fixes := map[Header]bool{}, map[string]*Verdict{}, map[string]*Verdict{}
	var err error
	l.Warnings, err = scan(Path(), func(line []byte) error {
		record, err := decode(line)
		if record == nil || seen[*record.header()] {
			return err
		}
		h := *record.header()
		seen[h], l.ids[h.ID] = true, true
		switch r := record.(type) {
		case *Run:
			l.Runs, l.runs[r.ID] = append(l.Runs, r), r
			for _, c := range r.Rechecks {
				unfixed[c.FindingID] = !c.Fixed
			}
		case *Finding:
			l.Findings = append(l.Findings, r)
		case *Escape:
			l.Escapes = append(l.Escapes, r)
		case *Verdict:
			if r.Beats(decisions[r.FindingID]) {
				decisions[r.FindingID] = r
			}
			if r.Commit != "" && r.Beats(fixes[r.FindingID]) {
				fixes[r.FindingID] = r
			}
		}
		return nil
	})
	for _, f := range l.Findings {
		f.Decision, f.Unfixed = decisions[f.ID], unfixed[f.ID]
		if f.Unfixed && f.Status() == LikelyAddressed && f.Decision.Auto { // the recheck's word outranks a changed line
			f.Decision = nil
		}
		if fix := fixes[f.ID]; fix != nil {
			f.Fix = fix.Commit
		}
	}
	return l, err
}

// Has reports whether there is a record with that id.
func (l *Ledger) Has(id string) bool { return l.ids[id] }

// Run returns the run with that id, or nil.
func (l *Ledger) Run(id string) *Run { return l.runs[id] }

// Find returns the finding with that id, or the only one whose id starts so.
func (l *Ledger) Find(id string) (*Finding, error) {
	var matches []*Finding
	for _, f := range l.Findings {
		if f.ID == id {
			return f, nil
		}
		if id != "" && len(id) <= len(f.ID) && strings.EqualFold(f.ID[:len(id)], id) {
			matches = append(matches, f)
		}
	}
	switch len(matches) {
	case 0:
		return nil, fmt.Errorf("no finding in %s has an id that starts with %.70q; `blind-review findings` lists them", Path(), id)
	case 1:
		return matches[0], nil
	}
	var names []string
	for _, f := range matches[:min(len(matches), 4)] {
		names = append(names, fmt.Sprintf("%s (%s:%d)", f.ID, f.Path, f.Line))
	}
	return nil, fmt.Errorf("id %q is ambiguous: %d findings start so, such as %s; give more of it", id, len(matches), strings.Join(names, ", "))
}

// Why a line is skipped.
var (
	errNotObject = errors.New("not a JSON object")
	errNotV1     = errors.New("not an agent-eval v1 record")
	errNoID      = errors.New("a record without an id")
	errType      = errors.New("an unknown type of record")
	errVerdict   = errors.New("an unknown verdict")
)

// decode reads one line of the ledger. A bench run, which is of no use here, gives nil.
func decode(line []byte) (Record, error) {
	var record Record = &Header{}
	switch gjson.GetBytes(line, "type").Str {
	case "review_run":
		record = &Run{}
	case "finding":
		record = &Finding{}
	case "verdict":
		record = &Verdict{}
	case "escape":
		record = &Escape{}
	}
	if line[0] != '{' || unmarshal(line, record) != nil {
		return nil, errNotObject
	}
	switch h := record.header(); {
	case h.SchemaVersion != 1:
		return nil, errNotV1
	case h.Type == "bench_run":
		return nil, nil
	case record.kind() == "":
		return nil, errType
	case h.ID == "":
		return nil, errNoID
	}
	if v, ok := record.(*Verdict); ok && !slices.Contains(verdicts, v.Verdict) {
		return nil, errVerdict
	}
	return record, nil
}

// unmarshal is json.Unmarshal for what other programs write: 7.0 is a whole number, and a value
// of the wrong type costs its field rather than the record.
func unmarshal(line []byte, record Record) error {
	err := json.Unmarshal(line, record)
	if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); !wrongType {
		return err
	}
	var fields any
	_ = json.Unmarshal(line, &fields) // the line is valid JSON
	plain, _ := json.Marshal(fields)
	_ = json.Unmarshal(plain, record)
	return nil
}
