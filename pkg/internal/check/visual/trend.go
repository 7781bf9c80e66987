package visual

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/base/store"
)

// Score is one judged round of one pair.
type Score struct {
	At        int64   `json:"at"` // epoch milliseconds
	Round     int     `json:"round"`
	Candidate float64 `json:"candidate"` // out of 10
	Reference float64 `json:"reference"`
	Winner    string  `json:"winner"`  // candidate, reference or tie
	Verdict   string  `json:"verdict"` // pass or needs_work
}

// Series is every score of one pair, oldest first.
type Series struct {
	Repo   string  `json:"repo"`
	Pair   string  `json:"pair"`
	Scores []Score `json:"scores"`
}

type scoreRow struct {
	Repo string `json:"repo"`
	Pair string `json:"pair"`
	Score
}

func scoresFile() string { return store.Path("critic", "scores.jsonl") }

func record(repo, pair string, s Score) error {
	line, err := json.Marshal(scoreRow{repo, pair, s})
	if err != nil {
		return err
	}
	return store.AppendLines(scoresFile(), append(line, '\n'))
}

// Trend returns the recorded scores of the repo at root, or of every repo if root is empty, by
// repo and pair. It passes over damaged lines.
func Trend(root string) ([]Series, error) {
	data, err := os.ReadFile(scoresFile())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read the visual scores: %w", err)
	}
	trend := []Series{}
	index := map[[2]string]int{}
	for line := range bytes.Lines(data) {
		var row scoreRow
		if json.Unmarshal(line, &row) != nil || row.Pair == "" || root != "" && row.Repo != root {
			continue
		}
		i, seen := index[[2]string{row.Repo, row.Pair}]
		if !seen {
			i, trend = len(trend), append(trend, Series{Repo: row.Repo, Pair: row.Pair})
			index[[2]string{row.Repo, row.Pair}] = i
		}
		trend[i].Scores = append(trend[i].Scores, row.Score)
	}
	slices.SortFunc(trend, func(a, b Series) int { return cmp.Or(cmp.Compare(a.Repo, b.Repo), cmp.Compare(a.Pair, b.Pair)) })
	return trend, nil
}

// String is one line for a terminal, such as "shop/home: 4 → 6.5 → 8 (pass; the reference scored 8)".
func (s Series) String() string {
	const most = 10
	var steps []string
	if len(s.Scores) > most {
		steps = append(steps, "…")
	}
	var last Score
	for _, last = range s.Scores[max(0, len(s.Scores)-most):] {
		steps = append(steps, fmt.Sprint(last.Candidate))
	}
	return inert.Line(fmt.Sprintf("%s/%s: %s (%s; the reference scored %g)", filepath.Base(s.Repo), s.Pair,
		strings.Join(steps, " → "), strings.ReplaceAll(last.Verdict, "_", " "), last.Reference), 300)
}
