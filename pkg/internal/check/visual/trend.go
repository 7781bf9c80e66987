package visual

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/base/store"
)

// Score is one judged round of one pair.
type Score struct {
	Repo      string   `json:"repo"`
	Pair      string   `json:"pair"`
	At        int64    `json:"at"` // epoch milliseconds
	Round     int      `json:"round"`
	Candidate float64  `json:"candidate"` // out of 10
	Reference float64  `json:"reference"`
	Winner    string   `json:"winner"`  // candidate, reference or tie
	Verdict   Decision `json:"verdict"` // pass or needs_work
}

// Series is every score of one pair, oldest first.
type Series []Score

func scoresFile() string { return store.Path("critic", "scores.jsonl") }

func record(s Score) error {
	line, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return store.AppendLines(scoresFile(), append(line, '\n'))
}

// Trend returns the recorded scores, by repo and pair. It passes over damaged lines.
func Trend() ([]Series, error) {
	data, err := os.ReadFile(scoresFile())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read the visual scores: %w", err)
	}
	byPair := map[[2]string]Series{}
	for line := range bytes.Lines(data) {
		var s Score
		if json.Unmarshal(line, &s) == nil && s.Pair != "" {
			key := [2]string{s.Repo, s.Pair}
			byPair[key] = append(byPair[key], s)
		}
	}
	return slices.SortedFunc(maps.Values(byPair), func(a, b Series) int {
		return cmp.Or(cmp.Compare(a[0].Repo, b[0].Repo), cmp.Compare(a[0].Pair, b[0].Pair))
	}), nil
}

// String is one line for a terminal, such as "shop/home: 4 → 6.5 → 8 (pass; the reference scored 8)".
func (s Series) String() string {
	const most = 10
	var steps []string
	if len(s) > most {
		steps = append(steps, "…")
	}
	var last Score
	for _, last = range s[max(0, len(s)-most):] {
		steps = append(steps, fmt.Sprint(last.Candidate))
	}
	return inert.Line(fmt.Sprintf("%s/%s: %s (%s; the reference scored %g)", filepath.Base(last.Repo), last.Pair,
		strings.Join(steps, " → "), strings.ReplaceAll(string(last.Verdict), "_", " "), last.Reference), 300)
}
