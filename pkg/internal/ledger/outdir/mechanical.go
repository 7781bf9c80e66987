package outdir

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/exhibit"
	"blind-review/pkg/internal/host/claudecode"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/reviewer"
	"blind-review/pkg/internal/source"
)

// Mechanical writes a unit for every file whose code changed.
func Mechanical(ctx context.Context, c *change.Change, out string) (*Manifest, error) {
	files, err := load(ctx, c)
	if err != nil {
		return nil, err
	}
	m := &Manifest{Repo: c.Root, Base: c.Base}
	var units []exhibit.Page
	for _, f := range files {
		entry := unitEntry(f)
		if entry.Action == stripped {
			units = append(units, exhibit.Unit(f, len(units)+1))
		}
		m.Files = append(m.Files, entry)
	}
	return m, m.writeUnits(out, units)
}

// writeSent is Mechanical for the units that a review sent.
func writeSent(out, repo, base string, set *exhibit.Set, units []exhibit.Page) error {
	m := &Manifest{Repo: repo, Base: base}
	for _, f := range slices.Concat(set.Files, set.Quiet) {
		entry := unitEntry(f)
		if entry.Action == stripped && !slices.ContainsFunc(units, func(u exhibit.Page) bool { return u.Files[0] == f }) {
			entry.Action = skipped("past the limit on reviewer calls")
		}
		m.Files = append(m.Files, entry)
	}
	for _, path := range set.Docs {
		m.Files = append(m.Files, Entry{Path: path, Action: omittedDoc})
	}
	for _, g := range set.Gaps {
		words, _ := action(g.Err)
		if g.Err == nil {
			words = skipped(change.Skip(g.Reason))
		}
		if g.Skip == change.TooLarge && isLargeBinary(context.Background(), repo, base, g.Path) {
			words = skippedBinary
		}
		m.Files = append(m.Files, Entry{Path: g.Path, Action: words})
	}
	slices.SortFunc(m.Files, func(a, b Entry) int { return cmp.Compare(a.Path, b.Path) })
	return m.writeUnits(out, units)
}

func unitEntry(f *source.File) Entry {
	words, verbatim := action(cmp.Or(f.Unreadable, f.Unstripped()))
	switch {
	case verbatim:
		words = "omitted (" + words + ")"
	case words == stripped && !f.ChangesCode():
		words = noCodeChange
	}
	return Entry{Path: f.Path, BasePath: f.BasePath, Action: cmp.Or(leftOut(f.File), words)}
}

func (m *Manifest) writeUnits(out string, units []exhibit.Page) error {
	if err := clean(out, "units", "payloads", "results", "run.json"); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(out, "units"), 0o700); err != nil {
		return err
	}
	labels := map[string]string{}
	for _, u := range units {
		labels[u.Files[0].Path] = u.Label
		if err := store.Write(filepath.Join(out, "units", u.Label+".diff"), []byte(u.Text)); err != nil {
			return err
		}
	}
	m.Mode = "mechanical"
	for i, entry := range m.Files {
		m.Files[i].Unit = labels[entry.Path]
	}
	return m.write(out)
}

// Review puts the report in dir and, for a mechanical review, the units with their payloads and results.
func Review(dir string, r *review.Result) error {
	if r.Mechanical && r.Set != nil {
		if err := writeMechanical(dir, r); err != nil {
			return err
		}
	}
	return store.WriteJSON(filepath.Join(dir, "report.json"), r)
}

type unitResult struct {
	Unit        string          `json:"unit"`
	OK          bool            `json:"ok"`
	Findings    []unitFinding   `json:"findings"`
	Usage       json.RawMessage `json:"usage"`
	ModelID     *string         `json:"model_id"`
	CLIVersion  *string         `json:"cli_version"`
	InputSHA256 string          `json:"input_sha256"`
	Error       *string         `json:"error"`
}

type unitFinding struct {
	Side       string          `json:"side"`
	Line       int             `json:"line"`
	Severity   review.Severity `json:"severity"`
	Confidence string          `json:"confidence"`
	Category   string          `json:"category"`
	Claim      string          `json:"claim"`
	Evidence   string          `json:"evidence"`
	Assumption string          `json:"assumption,omitempty"`
}

func writeMechanical(dir string, r *review.Result) error {
	var units []exhibit.Page
	cost := r.Cost // the whole review's, as in the ledger's record with the same id
	calls := r.FirstCalls()
	for _, c := range calls {
		units = append(units, c.Page)
	}
	if err := writeSent(dir, r.Repo, r.Base, r.Set, units); err != nil {
		return err
	}
	var errs []error
	for _, c := range calls {
		name := c.Page.Label + ".json"
		payload := map[string]any{"argv": append([]string{}, c.Answer.Argv...), "stdin": c.Request.Prompt}
		errs = append(errs, store.WriteJSON(filepath.Join(dir, "payloads", name), payload))
		if !errors.Is(c.Err, reviewer.ErrWaiting) {
			errs = append(errs, store.WriteJSON(filepath.Join(dir, "results", name), resultOf(c)))
		}
	}
	return errors.Join(append(errs, store.WriteJSON(filepath.Join(dir, "run.json"), map[string]any{
		"started_at": r.StartedAt, "finished_at": r.FinishedAt, "requested_model": r.Model, "effort": r.Effort,
		"base": r.Base, "base_sha": r.BaseSHA, "head_sha": r.HeadSHA, "session_id": orNull(claudecode.SessionID()),
		"input_tokens": cost.InputTokens, "output_tokens": cost.OutputTokens,
		"cache_read_tokens": cost.CacheReadTokens, "cache_creation_tokens": cost.CacheCreationTokens,
		"run_id": r.RunID,
	}))...)
}

func resultOf(c *review.Call) unitResult {
	result := unitResult{
		Unit: c.Page.Label, OK: c.Err == nil, Findings: []unitFinding{}, Usage: c.Answer.Usage, InputSHA256: c.InputSHA256(),
		ModelID: orNull(strings.Join(c.Answer.Models, ",")), CLIVersion: orNull(c.Answer.Version),
	}
	if c.Err != nil {
		text := []rune(c.Err.Error())
		result.Error = orNull(string(text[max(0, len(text)-2000):]))
	}
	for _, f := range c.Claims {
		category := strings.ToLower(f.Category)
		if !slices.Contains([]string{"correctness", "security", "idiom"}, category) { // the checklist has finer ones than the format
			category = "reliability"
		}
		result.Findings = append(result.Findings, unitFinding{
			f.Side, int(f.Line), f.Severity, f.Confidence, category, f.Claim, f.Evidence, f.Assumption,
		})
	}
	return result
}

func orNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
