package agenteval

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"blind-review/pkg/internal/base/store"
)

// Path is where the ledger is.
func Path() string {
	if path := os.Getenv("BLIND_REVIEW_LEDGER"); path != "" {
		if abs, err := filepath.Abs(path); err == nil {
			return abs
		}
		return path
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
}

// Read reads the ledger. One that does not exist is empty.
func Read() (*Ledger, error) {
	l := &Ledger{runs: map[string]*Run{}}
	seen, decisions, fixes := map[Header]bool{}, map[string]*Verdict{}, map[string]*Verdict{}
	var err error
	l.Warnings, err = Scan(func(record Record) {
		if seen[*record.header()] {
			return
		}
		seen[*record.header()] = true
		switch r := record.(type) {
		case *Run:
			l.Runs, l.runs[r.ID] = append(l.Runs, r), r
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
	})
	for _, f := range l.Findings {
		if f.Decision = decisions[f.ID]; fixes[f.ID] != nil {
			f.Fix = fixes[f.ID].Commit
		}
	}
	return l, err
}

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
		return nil, fmt.Errorf("no finding in %s has an id that starts with %.70q; `blind-review last` shows the latest ids", Path(), id)
	case 1:
		return matches[0], nil
	}
	var names []string
	for _, f := range matches[:min(len(matches), 4)] {
		names = append(names, fmt.Sprintf("%s (%s:%d)", f.ID, f.Path, f.Line))
	}
	return nil, fmt.Errorf("id %q is ambiguous: %d findings start so, such as %s; give more of it", id, len(matches), strings.Join(names, ", "))
}

// Scan hands each record of the ledger to visit, repeats included, and keeps none. A record's
// strings share the memory of its whole line.
func Scan(visit func(Record)) (warnings []string, err error) {
	return scanFile(Path(), decode, func(record Record) {
		if record != nil {
			visit(record)
		}
	})
}

// scanFile gives visit each line of a log as parse reads it, and words a warning for each way in which parse refused some.
func scanFile[T any](path string, parse func(line string) (T, error), visit func(T)) (warnings []string, err error) {
	f, size, err := openLog(path)
	if f == nil {
		return nil, err
	}
	defer f.Close()
	type skipped struct {
		why          error
		first, count int
	}
	var skips []skipped
	err = parseLines(f, size, parse, func(l parsed[T]) {
		if l.err == nil {
			visit(l.value)
			return
		}
		i := slices.IndexFunc(skips, func(s skipped) bool { return errors.Is(s.why, l.err) })
		if i < 0 {
			i, skips = len(skips), append(skips, skipped{why: l.err, first: l.number})
		}
		skips[i].count++
	})
	for _, s := range skips {
		others := ""
		if s.count > 1 {
			others = fmt.Sprintf(" and %d more like it", s.count-1)
		}
		warnings = append(warnings, fmt.Sprintf("%s: skipped line %d%s: %v", path, s.first, others, s.why))
	}
	return warnings, err
}

// openLog opens a log for reading. It gives no file and no error if there is none.
func openLog(path string) (f *os.File, size int64, err error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, 0, nil
	case err != nil:
		return nil, 0, err
	case info.IsDir():
		return nil, 0, fmt.Errorf("%s is a folder; it must be a file of JSON lines", path)
	case !info.Mode().IsRegular():
		return nil, 0, nil
	}
	if f, err = os.Open(path); err != nil {
		return nil, 0, err
	}
	return f, info.Size(), nil
}
