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

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
)

// Version is a file's content at some moment. Data is nil if it did not exist.
type Version struct {
	Known bool
	Data  []byte
}

func (v Version) encode() []byte {
	switch {
	case !v.Known || len(v.Data) > change.MaxFile:
		return []byte("?")
	case v.Data == nil:
		return []byte("-")
	}
	return append([]byte("+"), v.Data...)
}

func decodeVersion(b []byte) Version {
	if data, ok := bytes.CutPrefix(b, []byte("+")); ok {
		return Version{true, data}
	}
	return Version{Known: string(b) == "-"}
}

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
		if !change.Reviewable(filepath.Base(abs)) || !hasRoom(len(before.Data)+len(after.Data)) {
			before, after = Version{}, Version{}
		}
		name := s.Path("trail", store.Key(abs))
		if _, err := os.Stat(name + ".before"); err != nil {
			if err := store.Write(name+".before", before.encode()); err != nil {
				return err
			}
		}
		_ = os.Remove(ownerFile(abs)) // replacing a file makes some file systems flush it
		return errors.Join(
			store.Write(name+".after", append([]byte(abs+"\x00"), after.encode()...)),
			store.Write(ownerFile(abs), []byte(store.Sum(data)+s.dir)))
	})
}

// ownerFile says which session's edit tool last wrote a file, and what it left there.
func ownerFile(abs string) string { return store.Path("turns", "owners", store.Key(abs)) }

// ownedElsewhere reports whether another session's edit tool gave the file its present content after since.
func (s *Session) ownedElsewhere(abs string, content []byte, since time.Time) bool {
	info, err := os.Stat(ownerFile(abs))
	if err != nil || info.ModTime().Before(since.Add(-clockTick)) {
		return false
	}
	owner, _ := os.ReadFile(ownerFile(abs))
	dir, same := strings.CutPrefix(string(owner), store.Sum(content))
	return same && dir != s.dir
}

// clockTick is how far a file's time can trail the clock.
const clockTick = 10 * time.Millisecond

// run is one use of a tool that may have written anywhere. Its command is not kept, as it may hold secrets.
type run struct {
	Cwd     string
	Started time.Time
	Names   []uint32 // checksums of the file names it may have mentioned
	Brought []string // revisions whose content it may have brought in without moving HEAD to them
	Aside   bool     // it made or removed a linked work tree, where the agent may have committed
}

func nameSum(path string) uint32 { return crc32.ChecksumIEEE([]byte(filepath.Base(path))) }

// Ran records that a shell command, or another tool that names no file, ran in cwd for the time given.
func (s *Session) Ran(ctx context.Context, cwd, command string, took time.Duration) error {
	r := run{Cwd: cwd, Started: time.Now().Add(-took)}
	words := strings.FieldsFunc(command[:min(len(command), 4096)], func(r rune) bool { return strings.ContainsRune(" \t\n\"'<>|;&()=", r) })
	for i, word := range words {
		r.Names = append(r.Names, nameSum(word))
		if !slices.Contains(words[:i], "git") || len(r.Brought) > 16 {
			continue
		}
		switch word {
		case "--squash", "cherry-pick":
			r.Brought = append(append(r.Brought, "FETCH_HEAD", words[i-1]), words[i+1:min(i+4, len(words))]...)
		case "stash":
			r.Brought = append(r.Brought, stashRef)
		case "worktree":
			r.Aside = true
		}
	}
	slices.Sort(r.Names)
	r.Names = slices.Compact(r.Names)
	return s.record(ctx, func() error { return s.appendRun(r) })
}

func (s *Session) record(ctx context.Context, write func() error) error {
	if _, err := os.Stat(s.Path("off")); err == nil {
		return nil
	}
	if unlock, err := s.lock(ctx); err == nil { // without it we may review twice, which beats never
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

func (s *Session) hasTrail() bool {
	_, err := os.Stat(s.Path("trail"))
	return err == nil
}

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
			if json.Unmarshal(line, &r) == nil && !r.Started.IsZero() && r.Started.Before(t.first) {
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
