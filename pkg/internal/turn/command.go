package turn

import (
	"context"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
)

// Command is one use of a shell, or of another tool that names no file.
type Command struct {
	ID       string
	Cwd      string
	Line     string
	Took     time.Duration // zero if it is not known
	Detached bool          // what it started goes on in the background
	Unlisted bool          // and the host will not say at a Stop whether that is still running
}

// run is what is kept of a Command. Its line is not, as that may hold secrets.
type run struct {
	ID        string `json:",omitempty"`
	Cwd       string
	Earliest  time.Time `json:",omitzero"` // it wrote nothing before this
	Started   time.Time
	Ended     time.Time `json:",omitzero"`
	Detached  bool      `json:",omitempty"`
	Unlisted  bool      `json:",omitempty"`
	Names     []uint32  // checksums of the file names it may have mentioned
	Checkouts []string  `json:",omitempty"` // other than its own, that it gave a path into
	Applied   []string  `json:"Brought"`    // revisions whose content it may have applied to the work tree without moving HEAD to them
	Restored  []string  `json:",omitempty"` // revisions that it may have taken whole files from
}

// hookDelay is how long after a command's end its hook may start, on a busy machine.
const hookDelay = 2 * time.Second

// BeforeCommand makes sure that the snapshot is of this turn, and holds the checkouts that the command leads into.
// A turn can begin with no prompt: after a block, or when the user runs a command of their own.
func (s *Session) BeforeCommand(ctx context.Context, at Place, c Command) error {
	return s.record(ctx, func() error {
		st, known := s.storedState()
		if !known {
			st = s.state(at)
			if err := s.saveState(st); err != nil {
				return err
			}
		}
		if !exists(s.Path("running")) {
			if err := s.resume(ctx, st); err != nil {
				return err
			}
		}
		if c.ID != "" {
			_ = store.Write(s.beganFile(c), nil) // without it the start is worked out from the end
		}
		return errors.Join(s.extendSnapshot(ctx, st.Root, c), os.WriteFile(s.Path("command"), nil, 0o600))
	})
}

// beganFile names the file whose time is that of the hook before the command.
func (s *Session) beganFile(c Command) string { return s.Path("began", store.Key(c.ID)) }

// resume moves the snapshot up to now, under the same settings.
func (s *Session) resume(ctx context.Context, st state) error {
	var err error
	if s.mayHaveWritten(st) {
		err = errors.Join(s.collect(ctx, &st, true), s.saveState(st))
	} else {
		s.dropSnapshot()
		err = s.saveSnapshot(ctx, st.Root)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(s.Path("running"), nil, 0o600)
}

func (s *Session) extendSnapshot(ctx context.Context, root string, c Command) error {
	dirs := slices.DeleteFunc(append(c.checkouts(), change.RootOf(c.Cwd)), func(dir string) bool { return dir == root })
	if len(dirs) == 0 {
		return nil
	}
	snap, err := loadSnapshot(s.Path("snapshot"))
	if err != nil {
		return err
	}
	tr, err := s.readTrail()
	if err != nil {
		return err
	}
	had := len(snap.Trees)
	for _, dir := range dirs {
		// Where a tool has been already, the present is no baseline.
		if !tr.mayHaveReached(dir, snap.Taken) {
			_, _ = snap.include(ctx, dir) // a broken repository is no error until something is written there
		}
	}
	if len(snap.Trees) == had {
		return nil
	}
	return snap.save(ctx, s.Path("snapshot"))
}

// mayHaveReached reports whether a tool has worked in the checkout at dir, or may have made it.
func (t *trail) mayHaveReached(dir string, since time.Time) bool {
	for abs := range t.edits {
		if _, inside := change.Within(dir, abs); inside {
			return true
		}
	}
	return len(t.runs) > 0 && changedAt(filepath.Join(dir, ".git")).After(since.Add(-clockTick)) ||
		slices.ContainsFunc(t.runs, func(r run) bool { return slices.Contains(r.Checkouts, dir) || change.RootOf(r.Cwd) == dir })
}

// Ran records that a command has ended. It starts no git.
func (s *Session) Ran(ctx context.Context, c Command) error {
	now := time.Now()
	r := run{ID: c.ID, Cwd: c.Cwd, Started: now.Add(-c.Took), Ended: now, Detached: c.Detached || forks(c.Line), Checkouts: c.checkouts()}
	r.Unlisted = c.Unlisted || c.leavesProcess()
	switch {
	case !exists(s.Path("running")): // the snapshot may be older than edits of the user's, so little is left to chance
		r.Earliest = r.Started.Add(-hookDelay / 5)
	case c.Took > 0:
		r.Earliest = r.Started.Add(-hookDelay)
	}
	// The hook before it bounds its start, though a wait for permission may lie between the two.
	if began := time.Unix(0, stamp(s.beganFile(c)).Time).Add(-clockTick); c.Took > 0 && began.After(r.Earliest) && began.Before(r.Started) {
		r.Earliest = began
	}
	r.readWords(c.words())
	return s.record(ctx, func() error {
		s.remove("command")
		_ = os.Remove(s.beganFile(c))
		return s.appendRun(r)
	})
}

// AfterCommand notes how a command left the tree, so that what is written later is known not to be its work.
func (s *Session) AfterCommand(ctx context.Context, at Place, c Command) error {
	info, err := os.Stat(s.Path("running"))
	if err != nil || c.ID == "" || exists(s.Path("off")) {
		return nil //nolint:nilerr // the turn is over
	}
	unlock, err := store.Lock(ctx, s.Path("left.lock"), lockWait) // one git at a time, however fast the commands come
	if err != nil {
		return err
	}
	defer unlock()
	snap, err := takeSnapshot(ctx, s.state(at).Root, info.ModTime().Add(-clockTick))
	if err != nil || !exists(s.Path("running")) {
		return err
	}
	snap.Command = c.ID
	for _, t := range snap.Trees {
		if t.Git {
			t.Unwatched, t.Embedded = git.Repo{Dir: t.Dir}.Unwatched(ctx)
			t.Unwatched = slices.DeleteFunc(t.Unwatched, func(p string) bool { return stamp(filepath.Join(t.Dir, p)).Time < snap.copySince.UnixNano() })
		}
	}
	return snap.save(ctx, s.Path("left"))
}

// loadLeft returns how the trail's last command left the tree. It holds no tree if that was not noted at once.
func (s *Session) loadLeft(tr *trail) *snapshot {
	snap, err := loadSnapshot(s.Path("left"))
	if err != nil || len(tr.runs) == 0 || snap.Command != tr.runs[len(tr.runs)-1].ID || snap.Taken.Sub(tr.lastRun) > hookDelay {
		return &snapshot{}
	}
	return snap
}

func (c Command) words() []string {
	return strings.FieldsFunc(c.Line[:min(len(c.Line), 4096)], func(r rune) bool { return strings.ContainsRune(" \t\n\"'<>|;&()=", r) })
}

// forks reports whether the line may put a process in the background.
func forks(line string) bool {
	line = strings.NewReplacer("&&", "", ">&", "", "&>", "", "|&", "").Replace(line)
	return strings.HasSuffix(line, "&") || strings.Contains(line, "&\n") || strings.Contains(line, "& ") || strings.Contains(line, "&)")
}

// leavesProcess reports whether the line itself, and not text that it quotes, forks a process that it does not see to its end.
func (c Command) leavesProcess() bool {
	line := c.Line
	if start, document, found := strings.Cut(line, "<<"); found {
		line = start + document[max(0, strings.LastIndexByte(document, '\n')):]
	}
	var bare strings.Builder
	var quote rune
	for _, r := range line {
		switch {
		case r == quote:
			quote = 0
		case quote != 0:
		case r == '"' || r == '\'':
			quote = r
		default:
			bare.WriteRune(r)
		}
	}
	words := Command{Line: bare.String()}.words()
	return forks(bare.String()) && !slices.Contains(words, "wait") && !slices.Contains(words, "kill")
}

// checkouts are those that the line gives a path into, other than the one that it runs in.
func (c Command) checkouts() (tops []string) {
	const most = 4
	here := change.RootOf(c.Cwd)
	for _, word := range c.words() {
		word = os.ExpandEnv(word)
		if rest, ok := strings.CutPrefix(word, "~/"); ok {
			word = filepath.Join(store.Home(), rest)
		}
		if !strings.ContainsAny(word, `/\`) && word != ".." || len(tops) == most {
			continue
		}
		if !filepath.IsAbs(word) {
			word = filepath.Join(c.Cwd, word)
		}
		if !exists(filepath.Dir(word)) {
			continue
		}
		if top, ok := git.Top(change.Real(word)); ok && top != here && !slices.Contains(tops, top) {
			tops = append(tops, top)
		}
	}
	return tops
}

func nameSum(path string) uint32 { return crc32.ChecksumIEEE([]byte(filepath.Base(path))) }

func (r *run) readWords(words []string) {
	afterGit := false
	for i, word := range words {
		r.Names = append(r.Names, nameSum(word))
		afterGit = afterGit || word == "git"
		if !afterGit || len(r.Applied)+len(r.Restored) > 32 {
			continue
		}
		switch next := words[i+1 : min(i+5, len(words))]; {
		case word == "cherry-pick":
			picked := words[i+1 : min(i+25, len(words))]
			if end := slices.Index(picked, "git"); end >= 0 {
				picked = picked[:end]
			}
			r.Applied = append(append(r.Applied, "FETCH_HEAD"), picked...)
		case word == "--squash":
			r.Applied = append(append(r.Applied, "FETCH_HEAD", words[i-1]), next...)
		case word == "stash":
			r.Applied = append(r.Applied, stashRef)
		case word == "--" && slices.Contains(words[max(0, i-4):i], "checkout"):
			r.Restored = append(r.Restored, words[i-1])
		case word == "checkout" && len(next) > 1 && !strings.HasPrefix(next[0], "-") && exists(filepath.Join(r.Cwd, next[1])):
			r.Restored = append(r.Restored, next[0])
		case word == "show" && len(next) > 1 && strings.Contains(next[0], ":") && exists(filepath.Join(r.Cwd, next[1])): // into a file
			rev, _, _ := strings.Cut(next[0], ":")
			r.Restored = append(r.Restored, rev)
		case len(next) > 0 && (word == "--source" || word == "-s" && slices.Contains(words[:i], "restore")):
			r.Restored = append(r.Restored, next[0])
		}
	}
	slices.Sort(r.Names)
	r.Names = slices.Compact(r.Names)
}
