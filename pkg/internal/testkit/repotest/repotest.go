// Package repotest gives a test a machine of its own: a scratch home, a real git repository, the
// built executables, and a scripted reviewer that keeps what it is sent.
package repotest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/host/claudecode"
	"blind-review/pkg/internal/reviewer"
)

// Checkout is the top of this project.
func Checkout() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..", "..")
}

// realEnv is the environment before any test has changed it. The Go tool needs its caches.
var realEnv = os.Environ()

// noPolicy is a folder that nothing makes. It keeps this machine's managed settings out of tests and their executables.
var noPolicy = filepath.Join(Checkout(), ".cache", "no-managed-settings")

func init() { claudecode.ManagedDir = noPolicy }

var build = sync.OnceValues(func() (string, error) {
	dir := filepath.Join(Checkout(), ".cache", "repotest")
	unlock, err := store.Lock(context.Background(), dir+".lock", 20*time.Minute)
	if err != nil {
		return "", err
	}
	defer unlock()
	cmd := exec.Command("go", "build", "-ldflags", `-X "blind-review/pkg/internal/host/claudecode.ManagedDir=`+noPolicy+`"`,
		"-o", dir+string(filepath.Separator), "./cmd/...")
	cmd.Dir, cmd.Env = Checkout(), realEnv
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", errors.New(string(out))
	}
	return dir, nil
})

// Bin is the folder of the built executables.
func Bin(t testing.TB) string {
	t.Helper()
	dir, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// World is a user's machine.
type World struct {
	T    testing.TB
	Base string   // holds everything
	Home string   // the user's home
	Dir  string   // the project, empty at first
	Env  []string // the whole environment; later entries win
}

// script keeps each request, and answers with the file for its pass, or with nothing found.
const script = `#!/bin/sh
dir=${0%/*}
request=$(mktemp "$dir/sent/XXXXXXXX")
cat >"$request"
pass=$(sed -n 's/^  "pass": "\(.*\)",$/\1/p' "$request")
if [ -f "$dir/$pass.sh" ]; then exec sh "$dir/$pass.sh" "$request"; fi
case $pass in
verify) echo '{"verdicts":[]}' ;;
divergence) echo '{"comments":[]}' ;;
recheck) echo '{"verdicts":[],"findings":[]}' ;;
*) echo '{"findings":[]}' ;;
esac
`

// New returns a world whose reviewer is the script.
func New(t testing.TB) *World {
	t.Helper()
	base, err := os.MkdirTemp("", "w") // t.TempDir would put the test's name in paths that reviewers see
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(base) })
	return At(t, base)
}

// At is New in a folder that exists.
func At(t testing.TB, base string) *World {
	t.Helper()
	base, err := filepath.EvalSymlinks(base)
	git, gitErr := exec.LookPath("git")
	if err := errors.Join(err, gitErr); err != nil {
		t.Fatal(err)
	}
	w := &World{T: t, Base: base, Home: filepath.Join(base, "home"), Dir: filepath.Join(base, "app")}
	w.Env = []string{
		"HOME=" + w.Home, "PATH=" + filepath.Join(base, "bin") + ":" + filepath.Dir(git) + ":/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM=1",
		"BLIND_REVIEW_REVIEWER=command", "BLIND_REVIEW_COMMAND=" + filepath.Join(base, "reviewer", "run"),
	}
	w.Write("../home/.gitconfig", "[user]\nname = Dev\nemail = dev@example.invalid\n[init]\ndefaultBranch = main\n[protocol \"file\"]\nallow = always\n")
	w.Write("../home/.local/share/blind-review/noticed", "")
	w.Program("../reviewer/run", script)
	for _, dir := range []string{w.Dir, filepath.Join(base, "reviewer", "sent")} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return w
}

// Repo returns a world whose project is a repository with one commit of the given paths and contents.
func Repo(t testing.TB, files ...string) *World {
	t.Helper()
	w := New(t)
	w.Write(files...)
	w.Sh("git init -q && git add -A && git commit -q --allow-empty -m first")
	return w
}

// Adopt gives this process the world's environment, for code that is called directly.
func (w *World) Adopt() {
	for _, v := range os.Environ() {
		if name, _, _ := strings.Cut(v, "="); strings.HasPrefix(name, "CLAUDE") || strings.HasPrefix(name, "XDG_") ||
			strings.HasPrefix(name, "ANTHROPIC") || strings.HasPrefix(name, "BLIND_REVIEW_") {
			w.T.Setenv(name, "")
			_ = os.Unsetenv(name)
		}
	}
	for _, v := range w.Env {
		name, value, _ := strings.Cut(v, "=")
		w.T.Setenv(name, value)
	}
}

// Set adds to the environment.
func (w *World) Set(variables ...string) { w.Env = append(w.Env, variables...) }

// Path is the absolute path of a file named from the project.
func (w *World) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.Dir, name)
}

// Write takes paths from the project, each followed by its content.
func (w *World) Write(files ...string) {
	w.T.Helper()
	for pair := range slices.Chunk(files, 2) {
		path := w.Path(pair[0])
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(pair[1]), 0o600)); err != nil {
			w.T.Fatal(err)
		}
	}
}

// Program writes an executable. Those in ../bin are on PATH.
func (w *World) Program(name, text string) {
	w.T.Helper()
	// A child writes it, since a file that this process holds open can leak into another test's fork and fail as busy.
	w.Must(w.Exec(text, "/bin/sh", "-c", `mkdir -p "${0%/*}" && cat >"$0" && chmod 700 "$0"`, w.Path(name)))
}

// Read returns a file's content, or "" if it does not exist.
func (w *World) Read(name string) string {
	data, _ := os.ReadFile(w.Path(name))
	return string(data)
}

// Output is how a program ended.
type Output struct {
	Stdout, Stderr string
	Status         int
}

// Command prepares a program to run in the project.
func (w *World) Command(stdin string, argv ...string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdin = w.Dir, w.Env, strings.NewReader(stdin)
	if _, err := os.Stat(w.Dir); err != nil {
		cmd.Dir = w.Base
	}
	return cmd
}

// Exec runs a program in the project.
func (w *World) Exec(stdin string, argv ...string) Output {
	w.T.Helper()
	var stdout, stderr bytes.Buffer
	cmd := w.Command(stdin, argv...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		w.T.Fatal(err)
	}
	return Output{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Must returns the standard output of a program that succeeded.
func (w *World) Must(o Output) string {
	w.T.Helper()
	if o.Status != 0 {
		w.T.Fatalf("exit status %d\n%s%s", o.Status, o.Stdout, o.Stderr)
	}
	return o.Stdout
}

// Sh runs a shell script that must succeed.
func (w *World) Sh(script string) string {
	w.T.Helper()
	return w.Must(w.Exec("", "/bin/sh", "-ec", script))
}

// CLI runs blind-review.
func (w *World) CLI(args ...string) Output {
	w.T.Helper()
	return w.Exec("", append([]string{filepath.Join(Bin(w.T), "blind-review")}, args...)...)
}

// Answer makes the reviewer give this answer to a pass.
func (w *World) Answer(pass, answer string) {
	w.Script(pass, Printing(answer))
}

// Printing is a shell script that prints text.
func Printing(text string) string { return "cat <<'END_OF_ANSWER'\n" + text + "\nEND_OF_ANSWER\n" }

// Script makes the reviewer run this shell script for a pass. The request is in the file "$1".
func (w *World) Script(pass, script string) { w.Write("../reviewer/"+pass+".sh", script) }

// Finding is an answer with one high finding on an added line.
func Finding(path string, line int, quote, claim string) string {
	data, _ := json.Marshal(map[string]any{"findings": []any{map[string]any{
		"path": path, "side": "+", "line": line, "quote": quote, "severity": "high", "confidence": "high",
		"category": "correctness", "claim": claim, "evidence": "it fails on an empty list", "assumption": "",
	}}})
	return string(data)
}

// Sent returns, by pass, the requests that the reviewer got since the last call.
func (w *World) Sent() map[string][]reviewer.Request {
	w.T.Helper()
	sent := map[string][]reviewer.Request{}
	paths, _ := filepath.Glob(filepath.Join(w.Base, "reviewer", "sent", "*"))
	for _, path := range paths {
		var r reviewer.Request
		if err := errors.Join(store.ReadJSON(path, &r), os.Remove(path)); err != nil {
			w.T.Fatal(err)
		}
		sent[r.Pass] = append(sent[r.Pass], r)
	}
	return sent
}

// Contains fails the test unless text holds every part. A part that starts with "!" must be absent.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if rest, absent := strings.CutPrefix(part, "!"); strings.Contains(text, rest) == absent {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}
