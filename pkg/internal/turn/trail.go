package turn

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
)

// Edited records that an edit tool wrote the file at path, which held before until then.
func (s *Session) Edited(ctx context.Context, at Place, path string, before Version) error {
	abs, root := change.Real(path), at.root()
	name, inside := change.Within(root, abs)
	if abs != path && !inside {
		_, named := change.Within(root, filepath.Join(change.Real(filepath.Dir(path)), filepath.Base(path)))
		if _, namedAsTyped := change.Within(root, path); named || namedAsTyped {
			return nil // a link out of the repo: its target is not ours to send
		}
	}
	if !inside {
		name, _ = change.Within(change.RootOf(filepath.Dir(abs)), abs)
	}
	return s.record(ctx, func() error {
		data, skip := change.ReadFile(abs)
		after := Version{skip == "", data}
		if !access.Reviewable(name) || !hasRoom(len(before.Data)+len(after.Data)) {
			before, after = Version{}, Version{}
		}
		file := s.Path("trail", store.Key(abs))
		s.noteEditBetween(abs, file+".after", before)
		if !exists(file + ".before") {
			if err := store.Write(file+".before", before.encode()); err != nil {
				return err
			}
		}
		s.tellOthers(abs, before, after)
		return store.Write(file+".after", append([]byte(abs+"\x00"), after.encode()...))
	})
}

func (s *Session) record(ctx context.Context, write func() error) error {
	if exists(s.Path("off")) {
		return nil
	}
	unlock, err := s.lock(ctx)
	if err == nil { // without the lock an edit may be reviewed twice, which is better than never
		defer unlock()
	}
	return write()
}

func (s *Session) appendRun(r run) error {
	line, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return store.AppendLines(s.Path("trail", "runs"), append(line, '\n'))
}

func (s *Session) hasTrail() bool { return exists(s.Path("trail")) }

// leftUnlisted reports whether a command on the trail left a process running that the host does not list.
func (s *Session) leftUnlisted() bool {
	var t trail
	data, _ := os.ReadFile(s.Path("trail", "runs")) // there is none if no command ran
	t.addRuns(data, time.Time{})
	return slices.ContainsFunc(t.runs, func(r run) bool { return r.Unlisted })
}

// trail is what the tools did since the snapshot.
type trail struct {
	edits   map[string]edit // by absolute path
	runs    []run
	first   time.Time // when the earliest tool started
	lastRun time.Time // when the latest command ended
	last    time.Time // when the latest tool of any kind ended

	background bool // something that the agent started may have written at any time
}

// edit is all that the edit tools did to one file.
type edit struct {
	before, after Version
	first, last   time.Time
}

func (s *Session) readTrail() (*trail, error) {
	t := &trail{edits: map[string]edit{}, first: time.Now()}
	entries, err := os.ReadDir(s.Path("trail"))
	if errors.Is(err, fs.ErrNotExist) {
		return t, nil
	}
	for _, e := range entries {
		path := s.Path("trail", e.Name())
		name, isEdit := strings.CutSuffix(path, ".after")
		if !isEdit && e.Name() != "runs" {
			continue
		}
		data, readErr := os.ReadFile(path)
		info, statErr := e.Info()
		if err := errors.Join(readErr, statErr); err != nil {
			return nil, err
		}
		written := info.ModTime()
		if written.After(t.last) {
			t.last = written
		}
		if !isEdit {
			t.addRuns(data, written)
			continue
		}
		abs, after, _ := bytes.Cut(data, []byte{0})
		before, _ := os.ReadFile(name + ".before")
		if filepath.IsAbs(string(abs)) {
			t.edits[string(abs)] = edit{decodeVersion(before), decodeVersion(after), changedAt(name + ".before"), written}
		} else {
			t.addRun(run{}, written) // damaged: look everywhere instead
		}
	}
	return t, err
}

func (t *trail) addRuns(jsonLines []byte, written time.Time) {
	for line := range bytes.Lines(jsonLines) {
		var r run
		_ = json.Unmarshal(line, &r) // a torn line still shows that something ran
		t.addRun(r, written)
	}
}

// addRun adds a run that was recorded no later than written.
func (t *trail) addRun(r run, written time.Time) {
	if r.Ended.IsZero() {
		r.Ended = written
	}
	if !r.Started.IsZero() && r.Started.Before(t.first) {
		t.first = r.Started
	}
	if r.Ended.After(t.lastRun) {
		t.lastRun = r.Ended
	}
	t.background = t.background || r.Detached
	t.runs = append(t.runs, r)
}

// mentions reports whether any command may have named the file.
func (t *trail) mentions(path string) bool {
	sum := nameSum(path)
	return slices.ContainsFunc(t.runs, func(r run) bool { return slices.Contains(r.Names, sum) })
}

// movedTo reports whether a file is what an edit tool wrote under another name before a command ran. A move keeps
// a file's time, which is then that of no command.
func (t *trail) movedTo(abs string, content []byte, written time.Time) bool {
	for from, e := range t.edits {
		if from == abs || e.last.After(t.lastRun) || !e.after.Known { // the last may be a secret, which a new name must not give away
			continue
		}
		same := len(content) > 0 && bytes.Equal(e.after.Data, content)
		if same || written.Sub(e.last).Abs() < hookDelay && !exists(from) && (t.mentions(abs) || filepath.Base(from) == filepath.Base(abs)) {
			return true
		}
	}
	return false
}

// ranAt reports whether a command may have been running at that moment.
func (t *trail) ranAt(when time.Time) bool {
	if when.Nanosecond() == 0 { // from a file system that rounds times down, by up to two seconds
		return t.ranBetween(when, when.Add(2*time.Second))
	}
	return t.ranBetween(when, when)
}

// ranBetween reports whether a command may have been running at any time between the two.
func (t *trail) ranBetween(from, to time.Time) bool {
	return slices.ContainsFunc(t.runs, func(r run) bool { return !r.Ended.Before(from) && !r.Earliest.After(to) })
}

// endedBetween reports whether a command ended between the two times.
func (t *trail) endedBetween(from, to time.Time) bool {
	return slices.ContainsFunc(t.runs, func(r run) bool { return !r.Ended.Before(from) && !r.Ended.After(to.Add(clockTick)) })
}
