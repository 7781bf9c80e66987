package visual

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/base/store"
)

const (
	leastGain  = 0.3
	keepFor    = 14 * 24 * time.Hour
	sessionGap = 12 * time.Hour // outside Claude Code, a break this long stands for a new session
)

// ruleOfRounds applies the rule of rounds to a pair whose candidate scored score, and previous the round before.
func ruleOfRounds(winner string, round int, score, previous float64) (verdict Decision, why string) {
	switch {
	case winner == candidate:
		return Pass, "the candidate wins"
	case winner == tie:
		return Pass, "a tie"
	case round == 1:
		return NeedsWork, "the reference wins"
	case round > 2:
		return Pass, "the reference wins, but only two rounds can block"
	case rounded(score-previous) > leastGain:
		return NeedsWork, fmt.Sprintf("the reference wins, and the score is up from %g", previous)
	}
	return Pass, fmt.Sprintf("the reference wins, but the score is on a plateau (it was %g)", previous)
}

// rounds is one session's record of one repo.
type rounds struct {
	dir    string
	Judged map[string]*round // each pair's last
	Open   map[string]*round // captured, and waiting for relayed answers
}

// round is what one pair's images were made from and, once they are judged, the result.
type round struct {
	Number         int
	Files          string // a hash of the pair's definition, lens and files
	Reference      string // a hash of ReferenceFiles, and of how the map names the reference
	ReferenceFiles []string
	Relay          string // the folder that its requests went to
	Notes          []string
	Result         *Result `json:",omitempty"`
}

// openRounds locks and reads the record. A damaged one is an empty one: the worst outcome is one more round.
func openRounds(ctx context.Context, root, session string, wait time.Duration) (r *rounds, unlock func(), err error) {
	all := store.Path("critic", "sessions")
	store.Sweep(all, keepFor)
	dir := filepath.Join(all, store.Key(root+"\x00"+session))
	if unlock, err = store.Lock(ctx, filepath.Join(dir, "lock"), wait); err != nil {
		return nil, nil, fmt.Errorf("%w; let any other run of the critic finish, and check that the folder is writable", err)
	}
	r = &rounds{dir: dir}
	info, err := os.Stat(r.file())
	if err != nil || session == "" && time.Since(info.ModTime()) > sessionGap || store.ReadJSON(r.file(), r) != nil || r.Judged == nil || r.Open == nil {
		r.Judged, r.Open = map[string]*round{}, map[string]*round{}
	}
	return r, unlock, nil
}

func (r *rounds) file() string { return filepath.Join(r.dir, "rounds.json") }

func (r *rounds) save() error { return store.WriteJSON(r.file(), r) }

func (r *rounds) folder(number int, p *pair, view viewport) string {
	return filepath.Join(r.dir, fmt.Sprintf("round-%d", number), p.ID+"-"+view.Name)
}

// digest hashes a value together with the names and contents of files. A file that is not there
// adds nothing, whether or not git still lists it.
func digest(value any, files []string) string {
	head, _ := json.Marshal(value)
	parts := []string{string(head)}
	for _, file := range slices.Compact(slices.Sorted(slices.Values(files))) {
		if data, err := readPlain(file); err == nil {
			parts = append(parts, file, store.Sum(data))
		}
	}
	return store.Sum(strings.Join(parts, "\x00"))
}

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
func Trend(wanted func(repo string, at time.Time) bool) ([]Series, error) {
	data, err := os.ReadFile(scoresFile())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read the visual scores: %w", err)
	}
	byPair := map[[2]string]Series{}
	for line := range bytes.Lines(data) {
		var s Score
		if json.Unmarshal(line, &s) == nil && s.Pair != "" && wanted(s.Repo, time.UnixMilli(s.At)) {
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
