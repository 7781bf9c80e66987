//go:build unix

package e2e

import (
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"blind-review/pkg/internal/testkit/hosttest"
)

const nextVersion = "99.1.0"

// copySource copies what scripts/release packs, as the given version.
func copySource(dir, as string) error {
	if err := checkout.CopyPlugin(dir); err != nil {
		return err
	}
	files := map[string]string{}
	for _, name := range []string{".claude-plugin/plugin.json", "LICENSE", "docs/install.md"} {
		data, err := os.ReadFile(checkout.Path(name))
		if err != nil {
			return err
		}
		files[name] = strings.Replace(string(data), `"`+version+`"`, `"`+as+`"`, 1)
	}
	return hosttest.WriteFiles(dir, files)
}

// packReleases packs this version and the next for this machine alone, as cross-building takes minutes.
var packReleases = sync.OnceValues(func() (string, error) {
	source := filepath.Join(shared, "source to release")
	for _, v := range []string{version, nextVersion} {
		if err := copySource(source, v); err != nil {
			return "", err
		}
		cmd := exec.Command("sh", filepath.Join(source, "scripts", "release"), "--out", filepath.Join("dist", v), "host")
		cmd.Dir = shared
		if out, err := cmd.CombinedOutput(); err != nil {
			return "", fmt.Errorf("%w\n%s", err, out)
		}
	}
	return filepath.Join(shared, "dist"), nil
})

// unpack checks a release's checksum, unpacks it in the user's home, and returns its folder.
func (u *user) unpack(v string) string {
	u.t.Helper()
	dist, err := packReleases()
	check(u.t, err)
	name := "blind-review-" + v + "-host"
	archive := filepath.Join(dist, v, name+".tar.gz")
	want := fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256([]byte(read(u.t, archive))), name)
	if got := read(u.t, filepath.Join(dist, v, "SHA256SUMS")); got != want {
		u.t.Errorf("the checksums are %q, want %q", got, want)
	}
	check(u.t, exec.Command("tar", "-xzf", archive, "-C", u.Home).Run())
	return filepath.Join(u.Home, name)
}

// twoBugs is a story of two sessions, in each of which the agent writes the bug and is blocked once.
func twoBugs() hosttest.Script {
	script := story()
	script[hosttest.Agent] = hosttest.Steps(writeShop(buggyShop), done, done, writeShop(buggyShop), done, done)
	return script
}

// blockedTurn starts a session of twoBugs from a clean work tree, and returns the records after it.
func (u *user) blockedTurn(t *testing.T) map[string]string {
	t.Helper()
	u.write(u.Repo, shopFiles)
	s := u.start()
	wantBlocks(t, s.ask("Add an average."), 1)
	check(t, s.Close())
	return u.records()
}

// records are the user's data, but for the state of turns, which is meant to change.
func (u *user) records() map[string]string {
	files := tree(u.t, filepath.Join(u.Home, ".local", "share", "blind-review"))
	for name := range files {
		if !strings.HasSuffix(name, ".jsonl") && !strings.HasPrefix(name, "runs/") {
			delete(files, name)
		}
	}
	return files
}

func wantKept(t *testing.T, before, after map[string]string) {
	t.Helper()
	if len(before) == 0 || len(after) <= len(before) {
		t.Errorf("each review should have added records, but there were %d and then %d", len(before), len(after))
	}
	for name, content := range before {
		if !strings.HasPrefix(after[name], content) {
			t.Errorf("the record %s was lost or rewritten", name)
		}
	}
}

func TestReleaseHoldsThePluginAndEveryLicence(t *testing.T) {
	t.Parallel()
	u := withClaude(t, nil)
	root := u.unpack(nextVersion)
	wantIn(t, "the validation", u.run("claude", "plugin", "validate", "--strict", root), "Validation passed")
	wantNotIn(t, "the archive", u.run("find", root), ".go\n", "go.mod", "/.git\n")

	program := filepath.Join(root, "libexec", "blind-review")
	wantIn(t, "--version", u.run(program, "--version"), nextVersion)
	info, err := buildinfo.ReadFile(program)
	check(t, err)
	notices := read(t, filepath.Join(root, "THIRD-PARTY-NOTICES.txt"))
	wantIn(t, "the notices", notices, "The Go Authors", "Unicode", "Apache License", "The kotlin grammar", "fwcd")
	for _, module := range info.Deps {
		wantIn(t, "the notices", notices, module.Path+" "+module.Version)
	}
}

func TestReleaseInstallsWithNoGoThenUpdatesAndUninstalls(t *testing.T) {
	t.Parallel()
	u := withClaude(t, twoBugs())
	u.commit(shopFiles)
	old := u.unpack(version)
	u.run(filepath.Join(old, "scripts", "install"))
	wantIn(t, "--version", u.run(u.command(), "--version"), version)
	first := u.blockedTurn(t)

	next := u.unpack(nextVersion)
	u.run(filepath.Join(next, "scripts", "install"))
	check(t, os.RemoveAll(old))
	wantIn(t, "--version", u.run(u.command(), "--version"), nextVersion)
	wantIn(t, "the plugin list", u.run("claude", "plugin", "list", "--json"), `"version": "`+nextVersion)
	wantIn(t, "the old version's review", u.run(u.command(), "last"), claim)
	wantIn(t, "doctor", u.run(u.command(), "doctor"), "enabled")
	second := u.blockedTurn(t)
	wantKept(t, first, second)

	u.run(filepath.Join(next, "scripts", "install"), "--uninstall")
	check(t, os.RemoveAll(next))
	if diff := cmp.Diff(second, u.records()); diff != "" {
		t.Errorf("uninstalling changed the records:\n%s", diff)
	}
	left := u.run("find", u.Home, "-path", "*/.local/share/blind-review", "-prune", "-o", "-name", "*blind-review*", "-print")
	if left != "" || u.registered() {
		t.Errorf("the plugin is still registered, or left:\n%s", left)
	}
}

func TestReleaseFromAGitURLPinsATagAndUpdates(t *testing.T) {
	t.Parallel()
	u := withClaude(t, twoBugs())
	u.realToolchain()
	u.commit(shopFiles)

	maker := newUser(t)
	publish := func(v string) {
		check(t, copySource(maker.Repo, v))
		maker.commit(nil)
		maker.run("git", "tag", "v"+v)
	}
	server := httptest.NewServer(&cgi.Handler{
		Path: filepath.Join(maker.Bin, "git"), Args: []string{"http-backend"}, Root: "/blind-review.git",
		Env: []string{"GIT_PROJECT_ROOT=" + maker.Repo, "GIT_HTTP_EXPORT_ALL=1"},
	})
	t.Cleanup(server.Close)
	url := server.URL + "/blind-review.git"
	awaitBuild := func(v string) {
		check(t, u.start().Close())
		built := filepath.Join(u.PluginData(), "bin", v)
		waitFor(t, "the build to end", func() bool {
			current, _ := os.Readlink(u.current())
			return current == v || exists(built+".failed")
		})
		if exists(built + ".failed") {
			t.Fatal(read(t, built+".failed"))
		}
		wantIn(t, "--version", u.run(filepath.Join(u.current(), "blind-review"), "--version"), v)
	}
	update := func(who *user) string {
		who.run("claude", "plugin", "marketplace", "update", "blind-review")
		who.run("claude", "plugin", "update", hosttest.PluginID)
		return who.run("claude", "plugin", "list", "--json")
	}

	publish(version)
	check(t, u.Install(u.deadline(), url))
	awaitBuild(version)
	first := u.blockedTurn(t)

	publish(nextVersion)
	pinned := withClaude(t, nil)
	check(t, pinned.Install(pinned.deadline(), url+"#v"+version))
	wantIn(t, "the pinned user's plugin list", update(pinned), `"version": "`+version)

	wantIn(t, "the plugin list", update(u), `"version": "`+nextVersion)
	awaitBuild(nextVersion)
	wantKept(t, first, u.blockedTurn(t))
}

func TestReleaseRefusesWhatShouldNotBePublished(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	refused := func(want string, args ...string) {
		t.Helper()
		out, err := u.Command(u.deadline(), "sh", append([]string{"scripts/release"}, args...)...).CombinedOutput()
		if wantIn(t, "the output", string(out), want); err == nil || exists(filepath.Join(u.Repo, "dist")) {
			t.Errorf("%q: it went ahead", args)
		}
	}
	check(t, copySource(u.Repo, "1.2"))
	refused("Write it as 1.2.3", "host")
	check(t, copySource(u.Repo, version))
	refused("usage", "plan9-amd64")
	refused("usage", "--out")
	refused("not a git checkout")
	u.commit(nil)
	refused("zig is not on PATH", "linux-arm64")
	u.run("git", "tag", "v"+version)
	u.write(u.Repo, map[string]string{"docs/new.md": "new"})
	refused("uncommitted changes")
	u.commit(nil)
	refused("is another commit")
}
