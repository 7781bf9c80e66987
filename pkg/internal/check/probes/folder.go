package probes

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/base/text"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/review"
)

// ReportFile is the name of the report in an out folder.
const ReportFile = "code-review.md"

const probesDir = "probes"

// ErrNoRecord means that a folder holds nothing that the probes wrote.
var ErrNoRecord = errors.New("holds no probe review")

// Owns reports whether a slash path from an out folder is one that Write writes.
func Owns(name string) bool {
	return name == ReportFile || path.Dir(name) == probesDir && path.Ext(name) == ".json"
}

func probeFiles(dir string) (files []string) {
	entries, _ := os.ReadDir(filepath.Join(dir, probesDir))
	for _, e := range entries {
		if filepath.Ext(e.Name()) == ".json" && !strings.HasPrefix(e.Name(), ".") {
			files = append(files, filepath.Join(dir, probesDir, e.Name()))
		}
	}
	return files
}

// CheckOut refuses an out folder where Write would replace, or sit beside, files that are someone else's.
func CheckOut(dir string) error {
	marks := map[string]string{filepath.Join(dir, ReportFile): title}
	for _, file := range probeFiles(dir) {
		marks[file] = `"probe"`
	}
	for file, mark := range marks {
		if data, skip := change.ReadFile(file); data != nil && !bytes.Contains(data, []byte(mark)) || skip != "" && skip != change.TooLarge {
			return fmt.Errorf("%s is not from a probe review; move it, or choose another --out", file)
		}
	}
	return nil
}

// Write puts the record in dir, in the place of any earlier one.
func (r Record) Write(dir string) error {
	var errs []error
	for _, file := range probeFiles(dir) {
		if !slices.Contains(r[0].Run.Probes, strings.TrimSuffix(filepath.Base(file), ".json")) {
			errs = append(errs, os.Remove(file))
		}
	}
	for _, p := range r {
		errs = append(errs, store.WriteJSON(filepath.Join(dir, probesDir, p.Name+".json"), p))
	}
	return errors.Join(append(errs, store.Write(filepath.Join(dir, ReportFile), []byte(r.Markdown())))...)
}

// Read returns the record in dir, if its files are valid and the report is the one that they render.
func Read(dir string) (record Record, err error) {
	files := probeFiles(dir)
	report, reportErr := os.ReadFile(filepath.Join(dir, ReportFile))
	if len(files) == 0 && reportErr != nil {
		return nil, fmt.Errorf("%s %w; make one with `blind-review probes --out DIR`", dir, ErrNoRecord)
	}
	for _, file := range files {
		p, err := readProbe(file)
		if err != nil {
			return nil, err
		}
		record = append(record, p)
		if !reflect.DeepEqual(p.Run, record[0].Run) {
			return nil, fmt.Errorf("%s and %s disagree about the run", files[0], file)
		}
	}
	if len(record) == 0 {
		return nil, fmt.Errorf("%s has lost its files", filepath.Join(dir, probesDir))
	}
	order := record[0].Run.Probes
	for _, name := range order {
		if !slices.ContainsFunc(record, func(p *Probe) bool { return p.Name == name }) {
			return nil, fmt.Errorf("%s is missing", filepath.Join(dir, probesDir, name+".json"))
		}
	}
	if reportErr != nil {
		return nil, reportErr
	}
	slices.SortFunc(record, func(a, b *Probe) int { return slices.Index(order, a.Name) - slices.Index(order, b.Name) })
	return record, record.agrees(dir, string(text.Decode(report)))
}

// agrees allows for what a checkout or an editor does to a file unasked.
func (r Record) agrees(dir, report string) error {
	split := func(text string) []string {
		return strings.Split(strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")), "\n")
	}
	have, want := split(report), split(r.Markdown())
	if slices.Equal(have, want) {
		return nil
	}
	file := filepath.Join(dir, ReportFile)
	for _, p := range r {
		if !slices.Contains(have, p.hashLine()) {
			return fmt.Errorf("%s does not agree with %s: the JSON is not what the report was rendered from", file, filepath.Join(probesDir, p.Name+".json"))
		}
	}
	line := 0
	for line < min(len(have), len(want)) && have[line] == want[line] {
		line++
	}
	return fmt.Errorf("%s does not agree with the JSON, from line %d: the report was edited", file, line+1)
}

func readProbe(file string) (*Probe, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	doc, err := config.Object(data, file)
	if err != nil {
		return nil, err
	}
	var p Probe
	d := json.NewDecoder(strings.NewReader(doc.Raw))
	d.DisallowUnknownFields()
	err = d.Decode(&p)
	if err == nil {
		err = p.validate(strings.TrimSuffix(filepath.Base(file), ".json"))
	}
	if err != nil {
		return nil, fmt.Errorf("%s is rejected: %w", file, err)
	}
	return &p, nil
}

func (p *Probe) validate(name string) error {
	switch {
	case p.SchemaVersion != 1:
		return fmt.Errorf("its schema_version is %d, not 1", p.SchemaVersion)
	case p.Name != name || !isProbeName(name) || !slices.Contains(p.Run.Probes, name):
		return fmt.Errorf("it is not the file of one of the run's probes, but of %.60q", p.Name)
	case !slices.Contains([]review.State{review.Ran, review.Partial, review.Failed, review.Skipped, review.Waiting}, p.State):
		return fmt.Errorf("%.60q is not a state (ran, partial, failed, skipped or waiting)", p.State)
	case p.Run.FailOn.Rank() == 0:
		return fmt.Errorf("fail_on %.60q is not a severity (high, medium or low)", p.Run.FailOn)
	}
	for i, f := range p.Findings {
		switch {
		case f == nil || f.ID == "" || f.Summary == "":
			return fmt.Errorf("finding %d has no id or no summary", i+1)
		case f.Severity.Rank() == 0:
			return fmt.Errorf("finding %d has the severity %.60q, not high, medium or low", i+1, f.Severity)
		case !slices.Contains(statuses, f.Status):
			return fmt.Errorf("finding %d has the status %.60q, not open, reconciled, wontfix or false-positive", i+1, f.Status)
		case !filepath.IsLocal(f.Path) || f.Location != f.location() || (f.Line < 1) == (f.Why == ""):
			return fmt.Errorf("finding %d has the location %.80q, not its path:line, or a path with the reason", i+1, f.Location)
		}
	}
	return nil
}
