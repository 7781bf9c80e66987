package ledger

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"blind-review/pkg/internal/access/mask"
	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/ledger/agenteval"
	"blind-review/pkg/internal/source"
	"blind-review/pkg/strip"
)

// dismissal is the file that tells a team of one dismissed finding. It is named for its content and never edited,
// so no two branches can conflict over it.
type dismissal struct {
	SchemaVersion int              `json:"schema_version"`
	Status        agenteval.Status `json:"status"`
	Note          string           `json:"note,omitempty"`
	Claim         string           `json:"claim"`
	Severity      string           `json:"severity"`
	Category      string           `json:"category,omitempty"`
	Bucket        string           `json:"bucket,omitempty"`
	Path          string           `json:"path"`
	Side          string           `json:"side"`
	Line          int              `json:"line"`
	LineCode      string           `json:"line_code,omitempty"`
	LineText      string           `json:"line_text,omitempty"`
	Fingerprint   string           `json:"fingerprint,omitempty"`
	Copies        int              `json:"copies,omitempty"`
	Above         string           `json:"above,omitempty"`
}

// dismissalOf masks all text afresh: the ledger may hold the finding from a release or a tool that masked nothing.
func dismissalOf(f *agenteval.Finding, v *agenteval.Verdict) dismissal {
	code := func(line string) string { return mask.Text(string(source.Masked(f.Path, []byte(line)))) }
	d := dismissal{
		SchemaVersion: 1, Status: v.Verdict, Note: mask.Text(v.Note), Claim: mask.Text(f.Claim),
		Severity: f.Severity, Category: f.Category, Bucket: f.Bucket, Path: f.Path, Side: f.Side, Line: f.Line,
		LineCode: code(f.LineCode), Fingerprint: f.Fingerprint, Copies: f.Copies, Above: f.Above,
	}
	if d.LineCode == "" {
		d.LineText = code(f.LineText)
	}
	return d
}

// finding is the dismissal as a judged finding, whose id is the file's name. It has no time, so the user's own verdict stands over it.
func (d dismissal) finding(name string) *agenteval.Finding {
	return &agenteval.Finding{
		Header: agenteval.Header{ID: name}, Claim: d.Claim, Severity: d.Severity, Category: d.Category, Bucket: d.Bucket,
		Path: d.Path, Side: d.Side, Line: d.Line, LineCode: d.LineCode, LineText: d.LineText, Fingerprint: d.Fingerprint, Copies: d.Copies, Above: d.Above,
		Decision: &agenteval.Verdict{FindingID: name, Verdict: d.Status, Note: d.Note},
	}
}

// Project is the findings that a repo's own files dismiss.
type Project struct {
	findings []*agenteval.Finding
	warnings []string
}

// ProjectBefore reads the dismissals as they stood before a change, which so cannot excuse itself.
func ProjectBefore(ctx context.Context, c *change.Change) Project {
	files := c.FilesBefore(ctx, config.DismissalFiles)
	var p Project
	for _, name := range slices.Sorted(maps.Keys(files)) {
		d, err := parseDismissal(files[name])
		if err != nil {
			p.warnings = append(p.warnings, fmt.Sprintf("%s dismisses nothing: %v. Delete it, and write it again with `blind-review mark --project`.", inert.Line(name, 200), err))
			continue
		}
		p.findings = append(p.findings, d.finding(name))
	}
	return p
}

// projectNow reads the dismissals of a checkout.
func projectNow(ctx context.Context, root string) Project {
	return ProjectBefore(ctx, &change.Change{Root: root})
}

func parseDismissal(data []byte) (d dismissal, err error) {
	data, err = strip.Decode(data)
	if err == nil {
		err = json.Unmarshal(data, &d)
	}
	switch {
	case err != nil:
		return d, fmt.Errorf("it cannot be read as JSON (%w)", err)
	case d.SchemaVersion != 1:
		return d, fmt.Errorf("its schema_version is %d, and this release reads 1", d.SchemaVersion)
	case !d.Status.Dismisses() || d.Path == "" || d.Side == "":
		return d, fmt.Errorf("it needs a path, a side and a status of %s or %s", agenteval.FalsePositive, agenteval.NotUseful)
	}
	return d, nil
}

// Share makes a checkout's files agree with a verdict: it writes a dismissal, and removes those that the verdict replaces.
func Share(ctx context.Context, root string, f *agenteval.Finding, v *agenteval.Verdict) (wrote string, removed []string, err error) {
	dir := path.Dir(config.DismissalFiles)
	if full := filepath.Join(root, dir); change.Real(full) != full {
		return "", nil, fmt.Errorf("%s is a link, and dismissals are never read through one; make it a folder", full)
	}
	if v.Verdict.Dismisses() {
		data, err := store.Marshal(dismissalOf(f, v))
		if err != nil {
			return "", nil, err
		}
		wrote = path.Join(dir, store.Key(string(data))+".json")
		if err := writeShared(filepath.Join(root, wrote), data); err != nil {
			return "", nil, fmt.Errorf("cannot write the dismissal: %w", err)
		}
	}
	now := locateLogged(f)
	for _, old := range projectNow(ctx, root).findings {
		if old.ID == wrote || !now.repeats(old) {
			continue
		}
		if err := os.Remove(filepath.Join(root, old.ID)); err != nil {
			return wrote, removed, fmt.Errorf("cannot remove the earlier dismissal: %w", err)
		}
		removed = append(removed, old.ID)
	}
	return wrote, removed, nil
}

// writeShared writes a file that is the repo's, and so not private as those in the data folder are.
func writeShared(file string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	if _, err := os.Lstat(file); err == nil { // it may be a link, which must not be written through
		if err := os.Remove(file); err != nil {
			return err
		}
	}
	return os.WriteFile(file, data, 0o666)
}
