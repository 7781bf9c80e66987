package outdir

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/ledger/agenteval"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/source"
)

// Log appends to the ledger the mechanical review whose out folder is dir. It returns the run's
// id and the records that were new, which are none if the review has logged itself.
func Log(ctx context.Context, dir string) (runID string, added []agenteval.Record, err error) {
	var manifest Manifest
	var saved struct {
		agenteval.Run        // run.json has a run's field names
		RunID         string `json:"run_id"`
	}
	if err := readOut(dir, "run.json", &saved); err != nil {
		return "", nil, err
	}
	if err := readOut(dir, "manifest.json", &manifest); err != nil {
		return "", nil, err
	}
	run := &saved.Run
	noCommit := strings.Repeat("0", 40)
	run.Agent, run.Mode, run.Repo, run.Base = agenteval.Agent, "mechanical", manifest.Repo, cmp.Or(run.Base, manifest.Base)
	run.BaseSHA, run.HeadSHA = cmp.Or(run.BaseSHA, noCommit), cmp.Or(run.HeadSHA, noCommit)
	if !filepath.IsAbs(run.Repo) || run.Base == "" || run.StartedAt == 0 || run.FinishedAt == 0 {
		return "", nil, fmt.Errorf("%s lacks the repo or base in manifest.json, or the times in run.json; %s", dir, reviewAgain)
	}
	run.SetSession(run.SessionID)
	units, err := readUnits(dir, manifest, run)
	if err != nil {
		return "", nil, err
	}
	run.ID = review.RunID(run.Repo, run.BaseSHA, run.HeadSHA, run.InputSHA256, run.StartedAt)
	records := []agenteval.Record{run}
	for _, u := range units {
		records = append(records, u.records(ctx, run)...)
	}
	w, err := agenteval.Lock()
	if err != nil {
		return "", nil, err
	}
	defer w.Close()
	if saved.RunID != "" && w.Has(saved.RunID) {
		return saved.RunID, nil, nil
	}
	added, err = w.Append(records...)
	return run.ID, added, err
}

const reviewAgain = "run `blind-review review --mechanical --out DIR` to the end, then log that folder"

func readOut(dir, name string, v any) error {
	path := filepath.Join(dir, name)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no %s; %s", path, reviewAgain)
	} else if err != nil {
		return err
	}
	doc, err := config.Object(data, path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(doc.Raw), v); err != nil {
		return fmt.Errorf("%s is damaged (%w); %s", path, err, reviewAgain)
	}
	return nil
}

// unit is one file of a mechanical review, with what its reviewer said.
type unit struct {
	Entry
	text     string
	findings []unitFinding
}

// readUnits reads every unit's result, and completes the run from them.
func readUnits(dir string, manifest Manifest, run *agenteval.Run) (units []unit, err error) {
	var inputs, models []string
	for _, entry := range manifest.Files {
		if entry.Unit == "" {
			continue
		}
		if entry.Unit != filepath.Base(entry.Unit) {
			return nil, fmt.Errorf("manifest.json in %s has a unit named %q, which is not a label; %s", dir, entry.Unit, reviewAgain)
		}
		var result unitResult
		if err := readOut(dir, filepath.Join("results", entry.Unit+".json"), &result); err != nil {
			return nil, err
		}
		if !result.OK {
			return nil, fmt.Errorf("unit %s (%s) failed, so nothing was logged: %s; %s", entry.Unit, entry.Path, inert.Line(cmp.Or(orEmpty(result.Error), "no reason given"), 200), reviewAgain)
		}
		if i := slices.IndexFunc(result.Findings, func(f unitFinding) bool { return !f.valid() }); i >= 0 {
			return nil, fmt.Errorf("finding %d of unit %s lacks a valid side, line, severity, confidence or claim; %s", i+1, entry.Unit, reviewAgain)
		}
		text, err := os.ReadFile(filepath.Join(dir, "units", entry.Unit+".diff"))
		if err != nil {
			return nil, fmt.Errorf("%w; %s", err, reviewAgain)
		}
		units = append(units, unit{entry, string(text), result.Findings})
		inputs, models = append(inputs, result.InputSHA256), append(models, strings.Split(orEmpty(result.ModelID), ",")...)
		run.CLIVersion = cmp.Or(run.CLIVersion, orEmpty(result.CLIVersion))
	}
	slices.Sort(inputs)
	run.InputSHA256, run.ModelID, run.UnitsTotal = store.Sum(strings.Join(inputs, "\n")), agenteval.JoinModels(models), len(units)
	return units, nil
}

func (f unitFinding) valid() bool {
	return (f.Side == "+" || f.Side == "-") && f.Line > 0 && f.Severity.Rank() > 0 && review.Severity(f.Confidence).Rank() > 0 && f.Claim != ""
}

func orEmpty(s *string) string { return *cmp.Or(s, new(string)) }

func (u unit) records(ctx context.Context, run *agenteval.Run) (records []agenteval.Record) {
	texts := map[string]*source.Text{}
	for _, f := range u.findings {
		record := &agenteval.Finding{
			RunID: run.ID, Repo: run.Repo, Path: u.Path, Side: f.Side, Line: f.Line, Severity: string(f.Severity),
			Confidence: f.Confidence, Claim: f.Claim, LoggedAt: run.FinishedAt, Category: f.Category,
		}
		record.ID = review.FindingID(run.ID, u.Path, store.Sum(u.text), f.Side, f.Line, f.Claim)
		if _, loaded := texts[f.Side]; !loaded {
			texts[f.Side] = u.side(ctx, run, f.Side)
		}
		_, row, _ := strings.Cut(u.text, fmt.Sprintf("\n%s%d|", f.Side, f.Line))
		row, _, _ = strings.Cut(row, "\n")
		record.LineCode = inert.Cut(strings.TrimSpace(row), source.MaxLineCode)
		if t := texts[f.Side]; stillHas(t, f.Line, row) {
			anchor := t.Anchor(f.Line)
			record.LineText, record.LineCode, record.Fingerprint = t.Lines[f.Line-1], anchor.LineCode(), anchor.Fingerprint(u.Path, f.Side)
		}
		records = append(records, record)
	}
	return records
}

// stillHas reports whether a line of the text, which may be nil, still strips to the unit's row.
func stillHas(t *source.Text, line int, row string) bool {
	if t == nil || t.Err != nil || line > len(t.Lines) || strings.TrimSpace(t.Code[line-1]) == "" {
		return false
	}
	return row == inert.Code(t.Code[line-1]) || t.Recall(source.Stored{LineCode: row}).SameCode(t.Anchor(line))
}

// side is the unit's file in the work tree for "+" and at the base for "-", or nil.
func (u unit) side(ctx context.Context, run *agenteval.Run, side string) *source.Text {
	var src []byte
	if side == "-" {
		blobs := git.Repo{Dir: run.Repo}.Blobs(ctx, change.MaxFile)
		defer blobs.Close()
		src, _ = blobs.At(run.BaseSHA, cmp.Or(u.BasePath, u.Path))
	} else if filepath.IsLocal(u.Path) {
		src, _ = change.ReadWithin(change.Real(run.Repo), u.Path)
	}
	text, _ := source.Read(u.Path, src)
	return text
}
