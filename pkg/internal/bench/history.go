package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/base/text"
	"blind-review/pkg/internal/change"
)

// ResultsFile is where runs are recorded unless the user names a file.
func ResultsFile(private bool) string {
	if private {
		return store.Path("private-results.jsonl")
	}
	return store.Path("bench-results.jsonl")
}

// CheckResults refuses a results file that cannot take the run, before anything is spent on it.
func CheckResults(file string, private bool) error {
	real := change.Real(file)
	if info, err := os.Stat(real); err == nil && info.IsDir() {
		return fmt.Errorf("--results %s is a folder; name a file", file)
	}
	if !private || real == change.Real(ResultsFile(true)) {
		return nil
	}
	if _, inGit := git.Top(filepath.Dir(real)); inGit || real == change.Real(ResultsFile(false)) {
		return fmt.Errorf("a run of your own cases is not recorded in %s, where it could be published; leave out --results, or name a file outside any git checkout", file)
	}
	return nil
}

func recordID(record map[string]any) string {
	record = maps.Clone(record)
	delete(record, "id")
	return store.Key(canonical.encode(record))
}

// Entry is a record as it was read.
type Entry struct {
	Record
	Intact bool            // its id is the hash of its content
	Raw    json.RawMessage // with the fields that we do not know
}

// History reads the bench runs in a results file, and passes over other kinds of record.
func History(file string) (entries []Entry, warnings []string, err error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, nil, err
	}
	for i, line := range bytes.Split(text.Decode(data), []byte("\n")) {
		line = bytes.TrimSpace(line)
		if len(line) == 0 {
			continue
		}
		v, _ := parse(line)
		fields, _ := v.(map[string]any)
		e := Entry{Raw: line}
		switch kind, _ := fields["type"].(string); {
		case kind != "" && kind != "bench_run":
		case fields["scores"] == nil || json.Unmarshal(line, &e.Record) != nil:
			warnings = append(warnings, fmt.Sprintf("%s: skipped line %d, which is not a bench record", file, i+1))
		default:
			e.Intact = e.ID == recordID(fields)
			entries = append(entries, e)
		}
	}
	return entries, warnings, nil
}

// Append adds a record to a results file, unless it is there already.
func Append(ctx context.Context, file string, rec *Record) error {
	unlock, err := store.Lock(ctx, store.Path("bench-results.lock"), 10*time.Second)
	if err != nil {
		return err
	}
	defer unlock()
	before, _, err := History(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if slices.ContainsFunc(before, func(e Entry) bool { return e.ID == rec.ID }) {
		return nil
	}
	line, err := json.Marshal(rec)
	if err != nil {
		return err
	}
	return store.AppendLines(file, append(line, '\n'))
}
