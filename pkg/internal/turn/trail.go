package turn

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"hash/crc32"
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
	abs := change.Real(path)
	if root := at.root(); abs != path {
		_, named := change.Within(root, filepath.Join(change.Real(filepath.Dir(path)), filepath.Base(path)))
		_, namedAsTyped := change.Within(root, path)
		if _, inside := change.Within(root, abs); (named || namedAsTyped) && !inside {
			return nil // a link out of the repo: its target is not ours to send
		}
	}
	return s.record(ctx, func() error {
		data, skip := change.ReadFile(abs)
		after := Version{skip == "", data}
		if !access.Reviewable(filepath.Base(abs)) || !hasRoom(len(before.Data)+len(after.Data)) {
			before, after = Version{}, Version{}
		}
		name := s.Path("trail", store.Key(abs))
		if !exists(name + ".before") {
			if err := store.Write(name+".before", before.encode()); err != nil {
				return err
			}
		}
		return errors.Join(
			store.Write(name+".after", append([]byte(abs+"\x00"), after.encode()...)),
			s.markOwned(abs, data))
	})
}

// run is one use of a tool that may have written anywhere. Its command is not kept, as it may hold secrets.
type run struct {
	Cwd          string
	Started      time.Time
	Names        []uint32 // checksums of the file names it may have mentioned
	Applied      []string `json:"Brought"` // revisions whose content it may have applied to the work tree without moving HEAD to them
	UsedWorktree bool     `json:"Aside"`   // it made or removed a linked work tree, where the agent may have committed
}

func nameSum(path string) uint32 { return crc32.ChecksumIEEE([]byte(filepath.Base(path))) }

// Ran records that a shell command, or another tool that names no file, ran in cwd for the time given.
func (s *Session) Ran(ctx context.Context, cwd, command string, took time.Duration) error {
	r := run{Cwd: cwd, Started: time.Now().Add(-took)}
	words := strings.FieldsFunc(command[:min(len(command), 4096)], func(r rune) bool { return strings.ContainsRune(" \t\n\"'<>|;&()=", r) })
	for i, word := range words {
		r.Names = append(r.Names, nameSum(word))
		if !slices.Contains(words[:i], "git") || len(r.Applied) > 16 {
			continue
		}
		switch word {
		case "--squash", "cherry-pick":
			r.Applied = append(append(r.Applied, "FETCH_HEAD", words[i-1]), words[i+1:min(i+4, len(words))]...)
		case "stash":
			r.Applied = append(r.Applied, stashRef)
		case "worktree":
			r.UsedWorktree = true
		}
	}
	slices.Sort(r.Names)
	r.Names = slices.Compact(r.Names)
	return s.record(ctx, func() error { return s.appendRun(r) })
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

// trail is what the tools did since the snapshot.
type trail struct {
	edits   map[string]edit // by absolute path
	runs    []run
	first   time.Time // when the earliest tool started
	lastRun time.Time
	last    time.Time // when the latest tool of any kind ended
}

type edit struct{ before, after Version }

func (s *Session) readTrail() (*trail, error) {
	entries, err := os.ReadDir(s.Path("trail"))
	t := &trail{edits: map[string]edit{}, first: time.Now()}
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
		if info.ModTime().After(t.last) {
			t.last = info.ModTime()
		}
		if isEdit {
			abs, after, _ := bytes.Cut(data, []byte{0})
			before, _ := os.ReadFile(name + ".before")
			if filepath.IsAbs(string(abs)) {
				t.edits[string(abs)] = edit{decodeVersion(before), decodeVersion(after)}
			} else {
				t.runs = append(t.runs, run{}) // damaged: look everywhere instead
			}
			continue
		}
		t.lastRun = info.ModTime()
		for line := range bytes.Lines(data) {
			var r run
			err := json.Unmarshal(line, &r)
			if err == nil && !r.Started.IsZero() && r.Started.Before(t.first) {
				t.first = r.Started
			}
			t.runs = append(t.runs, r) // a torn line still shows that something ran
		}
	}
	return t, err
}

// mentions reports whether any command may have named the file.
func (t *trail) mentions(path string) bool {
	sum := nameSum(path)
	return slices.ContainsFunc(t.runs, func(r run) bool { return slices.Contains(r.Names, sum) })
}
