//go:build unix

package e2e

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/testkit/hosttest"
)

// patience bounds every wait. It is far above what a step takes, so that a busy
// machine fails no test.
const patience = 3 * time.Minute

var (
	checkout hosttest.Checkout
	shared   string // a folder for what all tests use and none changes
	version  string
)

func TestMain(m *testing.M) {
	if err := prepare(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(shared)
	m.Run()
}

func prepare() (err error) {
	if checkout, err = hosttest.FindCheckout(); err != nil {
		return err
	}
	manifest, err := os.ReadFile(checkout.Path(".claude-plugin/plugin.json"))
	if err != nil {
		return err
	}
	version = gjson.GetBytes(manifest, "version").Str
	if shared, err = os.MkdirTemp("", "e2e"); err != nil {
		return err
	}
	shared, err = filepath.EvalSymlinks(shared)
	return err
}

// The plugin is copied while tests run, not before: only then does go test note
// the files read, and drop its cached result when one of them changes.
var copyPlugin = sync.OnceValues(func() (string, error) {
	dir := filepath.Join(shared, "the plugin's root")
	return dir, checkout.CopyPlugin(dir)
})

var buildExecutables = sync.OnceValues(func() (string, error) {
	dir := filepath.Join(shared, "executables")
	return dir, checkout.Build(dir)
})

var findCLI = sync.OnceValues(func() (string, error) { return checkout.CLI() })

func pluginRoot(t testing.TB) string {
	t.Helper()
	dir, err := copyPlugin()
	check(t, err)
	return dir
}

func executables(t testing.TB) string {
	t.Helper()
	dir, err := buildExecutables()
	check(t, err)
	return dir
}

func pinnedCLI(t testing.TB) string {
	t.Helper()
	if cli := os.Getenv("BLIND_REVIEW_TEST_CLI"); cli != "" {
		return cli
	}
	cli, err := findCLI()
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("needs the pinned Claude Code CLI; run scripts/test, which fetches it")
	}
	check(t, err)
	return cli
}

// A user is a scratch account whose every failure ends the test.
type user struct {
	*hosttest.Host
	t   testing.TB
	ctx context.Context
	api *hosttest.API
}

func newUser(t testing.TB) *user {
	t.Helper()
	// Unlike t.TempDir, this keeps the test's name out of paths, which some
	// tests look for in requests.
	dir, err := os.MkdirTemp(shared, "u")
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	host, err := hosttest.NewHost(dir)
	check(t, err)

	ctx, cancel := context.WithCancel(context.Background())
	t.Cleanup(cancel)
	return &user{Host: host, t: t, ctx: ctx}
}

// withClaude returns a user who has Claude Code, and a model that follows script.
func withClaude(t *testing.T, script hosttest.Script) *user {
	t.Helper()
	cli := pinnedCLI(t)
	u := newUser(t)
	u.api = hosttest.Serve(script)
	t.Cleanup(u.api.Close)
	check(t, u.Connect(cli, u.api))
	return u
}

// withPlugin returns a user who also has the plugin, installed and built.
func withPlugin(t *testing.T, script hosttest.Script, options ...string) *user {
	t.Helper()
	u := withClaude(t, script)
	check(t, u.Install(u.deadline(), pluginRoot(t), options...))
	check(t, os.MkdirAll(filepath.Dir(u.built()), 0o755))
	check(t, os.Symlink(executables(t), u.built()))
	return u
}

// built is the folder that this version's executables are built into.
func (u *user) built() string { return filepath.Join(u.PluginData(), "bin", version) }

func (u *user) deadline() context.Context {
	ctx, cancel := context.WithTimeout(u.ctx, patience)
	u.t.Cleanup(cancel)
	return ctx
}

func (u *user) run(name string, args ...string) string {
	u.t.Helper()
	out, err := u.Run(u.deadline(), name, args...)
	check(u.t, err)
	return out
}

func (u *user) commit(files map[string]string) {
	u.t.Helper()
	check(u.t, u.Commit(u.deadline(), "Start", files))
}

func (u *user) write(dir string, files map[string]string) {
	u.t.Helper()
	check(u.t, hosttest.WriteFiles(dir, files))
}

// program writes a shell script that can be run. Were this process to write
// it, a child forked by another test could hold it open and make it "busy".
func (u *user) program(path, body string) {
	u.t.Helper()
	u.run("sh", "-c", `mkdir -p "${1%/*}" && rm -f "$1" && printf '#!/bin/sh\n%s\n' "$2" >"$1" && chmod +x "$1"`, "sh", path, body)
}

// A session is a [hosttest.Session] whose every failure ends the test.
type session struct {
	*hosttest.Session
	t testing.TB
}

func (u *user) start() session {
	u.t.Helper()
	s, err := u.Start(u.deadline())
	check(u.t, err)
	u.t.Cleanup(func() {
		if err := s.Close(); err != nil {
			u.t.Error(err)
		}
	})
	return session{s, u.t}
}

func (s session) ask(prompt string) hosttest.Turn {
	s.t.Helper()
	turn, err := s.Ask(prompt)
	check(s.t, err)
	return turn
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantIn(t testing.TB, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q:\n%s", what, part, tail(text))
		}
	}
}

// wantNotIn ignores case.
func wantNotIn(t testing.TB, what, text string, parts ...string) {
	t.Helper()
	text = strings.ToLower(text)
	for _, part := range parts {
		if i := strings.Index(text, strings.ToLower(part)); i >= 0 {
			t.Errorf("%s holds %q: …%s…", what, part, text[max(0, i-100):min(len(text), i+200)])
		}
	}
}

func tail(text string) string { return text[max(0, len(text)-3000):] }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

// tree returns the content of every file under dir, by relative path.
func tree(t testing.TB, dir string) map[string]string {
	t.Helper()
	files, err := hosttest.ReadFiles(dir)
	check(t, err)
	return files
}

func waitFor(t testing.TB, what string, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > patience {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
