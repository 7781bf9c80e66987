package turn_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/testkit/repotest"
	"blind-review/pkg/internal/turn"
)

// agent calls a session as the hooks would.
type agent struct {
	*repotest.World
	t       *testing.T
	session *turn.Session
	at      turn.Place
	prompts int
}

func newAgent(t *testing.T, w *repotest.World) *agent {
	w.Adopt()
	return &agent{World: w, t: t, session: turn.Open("one"), at: turn.Place{Project: w.Dir, Cwd: w.Dir}}
}

func inRepo(t *testing.T) *agent {
	return newAgent(t, repotest.Repo(t, "a.py", "a\n", "b.py", "b\n", ".gitignore", "ignored.py\n"))
}

func (a *agent) check(err error) {
	a.t.Helper()
	if err != nil {
		a.t.Fatal(err)
	}
}

func (a *agent) prompt() {
	a.t.Helper()
	a.prompts++
	a.check(a.session.Begin(a.t.Context(), turn.Prompt{Place: a.at, ID: fmt.Sprint(a.prompts)}))
}

func (a *agent) edit(name, content string) {
	a.t.Helper()
	before, _ := os.ReadFile(a.Path(name))
	a.Write(name, content)
	a.check(a.session.Edited(a.t.Context(), a.at, a.Path(name), turn.Version{Known: true, Data: before}))
}

func (a *agent) run(script string) {
	a.t.Helper()
	began := time.Now()
	a.Sh(script)
	a.check(a.session.Ran(a.t.Context(), turn.Command{Cwd: a.Dir, Line: script, Took: time.Since(began)}))
}

// stop ends the turn and returns the pending work, or nil.
func (a *agent) stop() *turn.Work {
	a.t.Helper()
	a.check(a.session.Stop(a.t.Context(), a.at, false))
	work, err := a.session.Pending(a.t.Context())
	a.check(err)
	if len(work) == 0 {
		return nil
	}
	return work[0]
}

// file is one changed file as a test states it.
type file struct {
	base, head string
	skip       change.Skip
}

type files map[string]file

const absent = "(absent)"

func filesOf(c *change.Change) files {
	side := func(data []byte) string {
		if data == nil {
			return absent
		}
		return string(data)
	}
	got := files{}
	for _, f := range c.Files {
		if f.Skip != "" {
			got[f.Path] = file{skip: f.Skip}
		} else {
			got[f.Path] = file{base: side(f.Base), head: side(f.Head)}
		}
	}
	return got
}

func wantWork(t *testing.T, work *turn.Work, want files) {
	t.Helper()
	var got files
	if work != nil {
		got = filesOf(work.Change)
	}
	if !maps.Equal(got, want) {
		t.Errorf("the pending work is %q, want %q", got, want)
	}
}

func TestOnlyTheAgentsWorkIsPending(t *testing.T) {
	const otherBranch = "git checkout -qb other && echo theirs >b.py && git commit -qam theirs && git checkout -q main"
	editOfA := files{"a.py": {base: "a\n", head: "new\n"}}
	for name, tc := range map[string]struct {
		before string // a script that the user runs before the prompt
		turn   func(*agent)
		want   files
	}{
		"an edit":          {turn: func(a *agent) { a.edit("a.py", "new\n") }, want: editOfA},
		"an edit, undone":  {turn: func(a *agent) { a.edit("a.py", "new\n"); a.edit("a.py", "a\n") }},
		"a command's edit": {turn: func(a *agent) { a.run("echo new >a.py") }, want: editOfA},
		"a commit":         {turn: func(a *agent) { a.run("echo new >a.py && git commit -qam new") }, want: editOfA},
		"a stash":          {turn: func(a *agent) { a.run("echo new >a.py && git stash -q") }, want: editOfA},
		"a commit left on a branch": {turn: func(a *agent) {
			a.run("git checkout -qb x && echo new >a.py && git commit -qam new && git checkout -q main")
		}, want: editOfA},
		"a commit, no reflog": {
			before: "git config core.logAllRefUpdates false && rm -r .git/logs",
			turn:   func(a *agent) { a.run("echo new >a.py && git commit -qam new") }, want: editOfA,
		},
		"a rename": {
			turn: func(a *agent) { a.run("mv a.py c.py") },
			want: files{"a.py": {base: "a\n", head: absent}, "c.py": {base: absent, head: "a\n"}},
		},
		"the user's uncommitted work": {
			before: "echo user >>a.py && echo user >>b.py",
			turn:   func(a *agent) { a.run("echo agent >>a.py") },
			want:   files{"a.py": {base: "a\nuser\n", head: "a\nuser\nagent\n"}},
		},
		"the user's work, committed":  {before: "echo user >>a.py", turn: func(a *agent) { a.run("git commit -qam user") }},
		"the user's stash, popped":    {before: "echo user >>a.py && git stash -q", turn: func(a *agent) { a.run("git stash pop -q") }},
		"the user's edit in the turn": {turn: func(a *agent) { a.Write("b.py", "user\n"); a.edit("a.py", "new\n") }, want: editOfA},
		"a switch of branch":          {before: otherBranch, turn: func(a *agent) { a.run("git checkout -q other") }},
		"a merge and an edit":         {before: otherBranch, turn: func(a *agent) { a.run("git merge -q other && echo new >a.py") }, want: editOfA},
		"a squash merge":              {before: otherBranch, turn: func(a *agent) { a.run("git merge -q --squash other") }},
		"another session's edit": {
			turn: func(a *agent) {
				other := *a
				other.session = turn.Open("two")
				other.edit("b.py", "other\n")
				a.run("echo new >a.py")
			},
			want: editOfA,
		},
		"a nested repository": {
			before: "git init -q lib && cd lib && echo l >l.py && git add . && git commit -qm l",
			turn:   func(a *agent) { a.edit("lib/l.py", "new\n") },
			want:   files{"lib/l.py": {base: "l\n", head: "new\n"}},
		},
		"a file outside the project": {turn: func(a *agent) { a.edit("../scratch.py", "x\n") }},
		"a lockfile":                 {turn: func(a *agent) { a.run("echo x >yarn.lock") }, want: files{"yarn.lock": {skip: change.NotKept}}},
		"a dependency folder":        {turn: func(a *agent) { a.run("mkdir -p node_modules/x && touch node_modules/x/a.js node_modules/x/b.js") }, want: files{"node_modules/": {skip: change.NotKept}}},
		"an ignored file":            {turn: func(a *agent) { a.edit("ignored.py", "x\n") }, want: files{"ignored.py": {skip: change.Ignored}}},
		"a binary file":              {turn: func(a *agent) { a.edit("blob", "\x00\x00\x00") }, want: files{"blob": {skip: change.Binary}}},
	} {
		t.Run(name, func(t *testing.T) {
			a := inRepo(t)
			a.Sh(tc.before)
			a.prompt()
			tc.turn(a)
			wantWork(t, a.stop(), tc.want)
		})
	}
}

func TestAFolderOutsideGit(t *testing.T) {
	a := newAgent(t, repotest.New(t))
	a.Write("a.py", "a\n", "b.py", "b\n")
	a.prompt()
	a.run("echo new >a.py")
	wantWork(t, a.stop(), files{"a.py": {base: "a\n", head: "new\n"}})
}

func TestWorkStaysPendingUntilItIsDone(t *testing.T) {
	a := inRepo(t)
	a.prompt()
	a.edit("a.py", "one\n")
	a.prompt() // the user interrupted, so there was no Stop
	a.edit("a.py", "two\n")
	a.check(a.session.End(t.Context(), a.at))
	a.prompt()
	work := a.stop()
	wantWork(t, work, files{"a.py": {base: "a\n", head: "two\n"}})
	if c := work.Change; c.Origin != change.Turn || c.Root != a.Dir || c.HeadSHA != strings.TrimSpace(a.Sh("git rev-parse HEAD")) {
		t.Errorf("the change is %+v", c)
	}
	if a.session.Idle(false) {
		t.Error("the session is idle with work pending")
	}

	a.check(work.Done())
	if !a.session.Idle(false) {
		t.Error("the session is not idle after its work is done")
	}
	a.check(a.session.End(t.Context(), a.at))
	if _, err := os.Stat(a.session.Path()); err == nil {
		t.Error("the session's folder outlives it")
	}
}

func TestKeptFilesStayPendingWithTheirTries(t *testing.T) {
	a := inRepo(t)
	a.prompt()
	a.edit("kept.py", "one\n")
	a.edit("done.py", "one\n")
	a.check(a.stop().Keep(map[string]int{"kept.py": 1}))
	a.edit("kept.py", "one\ntwo\n")
	work := a.stop()
	wantWork(t, work, files{"kept.py": {base: absent, head: "one\ntwo\n"}})
	if got := work.Latest.File("kept.py"); string(got.Base) != "one\n" || work.Tries("kept.py") != 1 {
		t.Errorf("the latest part starts from %q, after %d tries", got.Base, work.Tries("kept.py"))
	}
}

func TestADamagedBatchIsReportedOnce(t *testing.T) {
	a := inRepo(t)
	a.Write(a.session.Path("pending", "1.json"), "{")
	_, first := a.session.Pending(t.Context())
	_, second := a.session.Pending(t.Context())
	if first == nil || second != nil {
		t.Errorf("the errors are %v, then %v", first, second)
	}
}

func TestACommandWithoutASnapshotIsUnsure(t *testing.T) {
	a := newAgent(t, repotest.New(t))
	// The start is guessed from the reflog's times, so the commit has to be plainly older than the turn.
	a.Sh("git init -q && echo a >a.py && git add . && GIT_COMMITTER_DATE=2020-01-01T00:00:00Z git commit -qm first")
	a.run("echo new >a.py")
	work := a.stop()
	wantWork(t, work, files{"a.py": {base: "a\n", head: "new\n"}})
	if !work.Unsure {
		t.Error("the work is not marked unsure")
	}
}

func TestATurnCannotChangeItsOwnSettings(t *testing.T) {
	a := inRepo(t)
	wantMode := func(want config.Mode) {
		t.Helper()
		root, settings, err := a.session.Settings(a.at)
		if err != nil || root != a.Dir || settings.Mode != want {
			t.Fatalf("the mode in %s is %s, want %s; %v", root, settings.Mode, want, err)
		}
	}
	a.prompt()
	a.edit(config.RepoFile, `{"mode":"async"}`)
	work := a.stop()
	wantMode(config.Block)
	a.prompt()
	wantMode(config.Block) // that edit is still unreviewed
	a.check(work.Done())
	a.prompt()
	wantMode(config.Async)
}

func TestNothingIsRecordedWhenOff(t *testing.T) {
	a := inRepo(t)
	t.Setenv("BLIND_REVIEW_MODE", "off")
	a.prompt()
	a.edit("a.py", "new\n")
	wantWork(t, a.stop(), nil)
}

func TestStoredKeysKeepTheirSpelling(t *testing.T) {
	a := inRepo(t)
	a.check(a.session.Stop(t.Context(), a.at, true))
	repotest.Contains(t, a.Read(a.session.Path("state.json")), `"Background": true`)
	if !a.session.Idle(true) || a.session.Idle(false) {
		t.Error("Idle does not see that tasks were left")
	}
	a.run("git stash list")
	repotest.Contains(t, a.Read(a.session.Path("trail", "runs")), `"Brought":["refs/stash"]`)
}

func TestABurstLeavesTheTurnsWorkAlone(t *testing.T) {
	a := inRepo(t)
	burst := a.session.Burst()
	add := func(before, content string) (isLatest func() bool) {
		a.edit("a.py", content)
		isLatest, err := burst.Add(t.Context(), a.Dir, filepath.Join(a.Dir, "a.py"), turn.Version{Known: true, Data: []byte(before)})
		a.check(err)
		return isLatest
	}
	a.prompt()
	first := add("a\n", "one\n")
	second := add("one\n", "two\n")
	if first() || !second() {
		t.Error("the second edit is not the only latest one")
	}
	edits := files{"a.py": {base: "a\n", head: "two\n"}}
	for _, want := range []files{edits, nil} {
		c, err := burst.Take(t.Context(), a.Dir)
		a.check(err)
		if got := filesOf(c); !maps.Equal(got, want) {
			t.Errorf("the burst is %q, want %q", got, want)
		}
	}
	wantWork(t, a.stop(), edits)
}

func TestHeldLinesAreTakenOnce(t *testing.T) {
	a := newAgent(t, repotest.New(t))
	for _, line := range []string{"one", "one", "two"} {
		a.check(a.session.Hold(line))
	}
	first, second := a.session.TakeHeld(), a.session.TakeHeld()
	if !slices.Equal(first, []string{"one", "two"}) || len(second) > 0 {
		t.Errorf("took %q, then %q", first, second)
	}
}

func TestOneReviewAtATime(t *testing.T) {
	a := newAgent(t, repotest.New(t))
	release, err := a.session.LockReview(t.Context(), time.Second)
	a.check(err)
	if _, err := a.session.LockReview(t.Context(), 20*time.Millisecond); err == nil {
		t.Error("a second review got the lock")
	}
	release()
	release, err = a.session.LockReview(t.Context(), time.Second)
	a.check(err)
	release()
}
