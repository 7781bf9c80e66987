package visual

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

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
