//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"blind-review/pkg/internal/testkit/hosttest"
)

// fakeGo logs each build to ~/builds, waits while ~/hold exists, and fails while
// ~/broken does. What it builds says that it ran.
const fakeGo = `case "$*" in
version) echo "go version go${FAKE_GO:-1.99.0} linux/amd64" ;;
"env CC") echo gcc ;;
"env GOTOOLCHAIN") echo "${GOTOOLCHAIN:-local}" ;;
build*)
	echo "$$ $*" >>"$HOME/builds"
	while [ -e "$HOME/hold" ]; do sleep 0.02; done
	if [ -e "$HOME/broken" ]; then echo "stdio.h is missing" >&2; exit 1; fi
	while [ "$1" != -o ]; do shift; done
	for suffix in '' -baseline -track -stop -end; do
		printf '#!/bin/sh\necho "{\\"systemMessage\\":\\"ran\\"}"\n' >"$2/blind-review$suffix"
		chmod +x "$2/blind-review$suffix"
	done ;;
esac`

func (u *user) fakeToolchain() {
	u.t.Helper()
	u.program(filepath.Join(u.Bin, "go"), fakeGo)
	u.program(filepath.Join(u.Bin, "gcc"), "")
}

// realToolchain lends the user this machine's Go with its caches, but no network.
func (u *user) realToolchain() {
	u.t.Helper()
	executables(u.t) // fills the caches
	check(u.t, u.Borrow("gcc", "cc", "clang", "as", "ld"))
	out, err := exec.Command("go", "env", "GOROOT", "GOCACHE", "GOMODCACHE").Output()
	check(u.t, err)
	values := strings.Split(string(out), "\n")
	check(u.t, os.Symlink(filepath.Join(values[0], "bin", "go"), filepath.Join(u.Bin, "go")))
	u.Env["GOCACHE"], u.Env["GOMODCACHE"], u.Env["GOPROXY"] = values[1], values[2], "off"
}

// toggle makes one of fakeGo's files, and returns a function that removes it.
func (u *user) toggle(name string) (undo func()) {
	u.write(u.Home, map[string]string{name: ""})
	return func() { check(u.t, os.Remove(filepath.Join(u.Home, name))) }
}

// builds returns fakeGo's log: a process number and the arguments, for each build.
func (u *user) builds() []string {
	log, _ := os.ReadFile(filepath.Join(u.Home, "builds")) // no log means no build
	return strings.FieldsFunc(string(log), func(r rune) bool { return r == '\n' })
}

func (u *user) awaitBuilds(n int) {
	u.t.Helper()
	waitFor(u.t, "the build to start", func() bool { return len(u.builds()) >= n })
}

// current is the link that a finished build points at itself.
func (u *user) current() string { return filepath.Join(u.PluginData(), "bin", "current") }

// awaitEnd waits for a build to leave the file at path and give up its lock.
func (u *user) awaitEnd(path string) {
	u.t.Helper()
	waitFor(u.t, "the build to end", func() bool { return exists(path) && !exists(u.built()+".lock") })
}

func (u *user) wantBuilds(n int) {
	u.t.Helper()
	if got := u.builds(); len(got) != n {
		u.t.Errorf("got %d builds, want %d: %q", len(got), n, got)
	}
}

func TestFirstStartBuildsForRealAndThenReviews(t *testing.T) {
	t.Parallel()
	u := withClaude(t, hosttest.Script{hosttest.Agent: hosttest.Steps(hosttest.Say("Hello."), writeShop(buggyShop), done)})
	u.realToolchain()
	u.commit(shopFiles)
	before := tree(t, pluginRoot(t))
	check(t, u.Install(u.deadline(), pluginRoot(t)))

	// The build must outlive the session that started it.
	first := u.start()
	turn := first.ask("Hello.")
	check(t, first.Close())
	wantIn(t, "the first notice", notice(turn.Hooks("SessionStart")[0].Get("stdout").Str), "building", version)
	waitFor(t, "the build to end", func() bool { return exists(u.built()+".failed") || exists(u.current()) })
	if exists(u.built() + ".failed") {
		t.Fatal(read(t, u.built()+".failed"))
	}

	wantIn(t, "--version", u.run(filepath.Join(u.current(), "blind-review"), "--version"), version)
	u.start().ask("Add a discount.")
	u.wantRequests(1, 1, 0)
	if diff := cmp.Diff(before, tree(t, pluginRoot(t))); diff != "" {
		t.Errorf("the build wrote into the plugin:\n%s", diff)
	}
}

func TestStartsAtOnceShareOneBuild(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.fakeToolchain()
	release := u.toggle("hold")

	var starts []*exec.Cmd
	for range 6 {
		cmd := u.hookCommand(pluginRoot(t), "start", "{}")
		check(t, cmd.Start())
		starts = append(starts, cmd)
	}
	for _, cmd := range starts {
		check(t, cmd.Wait())
	}
	u.awaitBuilds(1)
	u.wantSilent("baseline", "track", "stop async", "end")
	wantIn(t, "the notice", notice(u.hook("stop")), "did not review", "still being built")
	wantIn(t, "the report", slashReport(u.hook("slash")), "blind-review report", "still being built")

	release()
	u.awaitEnd(u.current())
	u.wantSilent("start")
	wantIn(t, "the notice", notice(u.hook("stop")), "ran")
	u.wantBuilds(1)
	wantIn(t, "the build's arguments", u.builds()[0], "-X blind-review/pkg/cli.version="+version)
}

func TestKilledBuildIsStartedAgainByTheNextHook(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.fakeToolchain()
	release := u.toggle("hold")
	wantIn(t, "the notice", notice(u.hook("start")), "building")
	u.awaitBuilds(1)

	// Parents go first, so that none gets to tidy up.
	holder := strings.TrimSpace(read(t, u.built()+".lock"))
	partial, err := filepath.Glob(u.built() + ".*.partial")
	check(t, err)
	script := strings.Split(strings.TrimPrefix(partial[0], u.built()), ".")[1]
	for _, number := range []string{holder, script, strings.Fields(u.builds()[0])[0]} {
		pid, err := strconv.Atoi(number)
		check(t, err)
		check(t, syscall.Kill(pid, syscall.SIGKILL))
	}

	release()
	waitFor(t, "a hook to start the build again", func() bool { return strings.Contains(notice(u.hook("baseline")), "building") })
	u.awaitEnd(u.current())
	u.wantBuilds(2)
	if exists(partial[0]) {
		t.Error("the killed build's folder is still there")
	}
}

func TestLockHeldByAnUnrelatedProcessIsStale(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.fakeToolchain()
	other := u.Command(u.deadline(), "sleep", "600")
	check(t, other.Start())
	t.Cleanup(func() { _, _ = other.Process.Kill(), other.Wait() })
	check(t, os.MkdirAll(filepath.Dir(u.built()), 0o755))
	check(t, os.WriteFile(u.built()+".lock", []byte(strconv.Itoa(other.Process.Pid)), 0o600))

	u.hook("start")
	u.awaitEnd(u.current())
	u.wantBuilds(1)
}

func TestFailedBuildIsReportedAndRetriedOnlyAtStart(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.fakeToolchain()
	mend := u.toggle("broken")
	log := u.built() + ".failed"
	u.hook("start")
	u.awaitEnd(log)

	u.wantSilent("baseline", "track")
	wantIn(t, "the notice", notice(u.hook("stop")), "did not review", "build failed", log, "restart")
	wantIn(t, "the log", read(t, log), "stdio.h is missing")
	u.wantBuilds(1)

	mend()
	wantIn(t, "the notice", notice(u.hook("start")), "trying again")
	u.awaitEnd(u.current())
	if exists(log) {
		t.Error("the failure is still on record")
	}
}

func TestSetUpFaultsSayWhatToDo(t *testing.T) {
	t.Parallel()
	for want, spoil := range map[string]func(*user){
		"Go is not on PATH. Install Go 1.":  func(u *user) { check(t, os.Remove(filepath.Join(u.Bin, "go"))) },
		"Go 1.19 is too old. Install Go 1.": func(u *user) { u.Env["FAKE_GO"] = "1.19.13" },
		"Repair or reinstall Go":            func(u *user) { u.program(filepath.Join(u.Bin, "go"), "exit 1") },
		"Install gcc or clang":              func(u *user) { check(t, os.Remove(filepath.Join(u.Bin, "gcc"))) },
		"cannot write to":                   func(u *user) { u.write(u.PluginData(), map[string]string{"bin": "a file in the way"}) },
	} {
		u := newUser(t)
		u.fakeToolchain()
		spoil(u)
		wantIn(t, "the notice at start", notice(u.hook("start")), want)
		u.wantSilent("baseline", "track", "stop async", "end")
		wantIn(t, "the notice at stop", notice(u.hook("stop")), "did not review", want)
		wantIn(t, "the report", slashReport(u.hook("slash")), "blind-review report", want)
		u.wantBuilds(0)
	}
}

func TestOldGoThatFetchesToolchainsWillDo(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.fakeToolchain()
	u.Env["FAKE_GO"], u.Env["GOTOOLCHAIN"] = "1.22.1", "auto"
	wantIn(t, "the notice", notice(u.hook("start")), "building")
	u.awaitEnd(u.current())
}

func TestUnreviewedTurnIsToldOncePerSession(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for _, session := range []string{"one", "two"} {
		wantIn(t, "the notice", notice(u.hookIn(session, "stop")), "did not review")
		if out := u.hookIn(session, "stop"); out != "" {
			t.Errorf("session %s was told again: %s", session, out)
		}
	}
}

func TestModeOffIsSilentAndBuildsNothing(t *testing.T) {
	t.Parallel()
	for _, variable := range []string{"BLIND_REVIEW_MODE", "CLAUDE_PLUGIN_OPTION_MODE"} {
		u := newUser(t)
		u.fakeToolchain()
		u.Env[variable] = "off"
		u.wantSilent("start", "baseline", "track", "stop", "stop async", "end")
		if exists(u.PluginData()) {
			t.Errorf("a build was started with %s=off", variable)
		}
	}
}

func TestNewVersionIsBuiltAndOnlyTheOneBeforeKept(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.fakeToolchain()
	bin := filepath.Dir(u.built())
	u.fakeExecutables(filepath.Join(bin, "0.0.1"), "")
	u.fakeExecutables(filepath.Join(bin, "0.0.2"), "")
	check(t, os.Symlink("0.0.2", u.current()))

	u.hook("start")
	u.awaitEnd(u.built())
	if got, want := u.run("ls", bin), "0.0.2\n"+version+"\ncurrent\n"; got != want {
		t.Errorf("bin holds\n%s\nwant\n%s", got, want)
	}
	wantIn(t, "what bin/current runs", u.run(filepath.Join(u.current(), "blind-review")), "ran")
}
