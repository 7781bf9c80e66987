package corpus

import (
	"context"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// A toolchain builds a case together with its proof, in the case's root.
type toolchain struct {
	needs []string
	build []string // shell commands
	run   []string // gets one more argument: "bug" or "safe"
}

// toolchains is keyed by the first word of a case's name.
var toolchains = map[string]toolchain{
	"go": {
		needs: []string{"go"},
		build: []string{"GOFLAGS= GOWORK=off go build -buildvcs=false -ldflags=-w -o proof/run ./proof"},
		run:   []string{"proof/run"},
	},
	"py": {needs: []string{"python3"}, run: []string{"python3", "-E", "-B", "-m", "proof.main"}},
	"js": {needs: []string{"node"}, run: []string{"node", "proof/main.mjs"}},
	"sh": {needs: []string{"bash"}, run: []string{"bash", "proof/main.sh"}},
	"c": {
		needs: []string{"cc"},
		build: []string{"cc -std=c11 -Wall -Isrc -o proof/run src/*.c proof/main.c"},
		run:   []string{"proof/run"},
	},
	"rs": {
		needs: []string{"rustc", "cc"},
		build: []string{
			"rustc --edition 2021 --crate-type lib --crate-name app --out-dir proof src/lib.rs",
			"rustc --edition 2021 --extern app=proof/libapp.rlib -o proof/run proof/main.rs",
		},
		run: []string{"proof/run"},
	},
	"java": {
		needs: []string{"javac", "java"},
		build: []string{"javac -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -proc:none -d proof/out src/*/*.java proof/Main.java"},
		run:   []string{"java", "-XX:TieredStopAtLevel=1", "-cp", "proof/out", "Main"},
	},
}

// TestProofs runs the bare variant for all three defective ones: TestVariantsDifferOnlyInComments makes that sound.
func TestProofs(t *testing.T) {
	for _, s := range sources(t) {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			tc := findToolchain(t, s)
			for _, v := range []variant{bare, fixed} {
				c := rendered(t, s, v)
				files := tree(c)
				maps.Copy(files, s.proof)
				dir := writeTree(t, files)
				for _, step := range tc.build {
					if out, err := execute(t, dir, "sh", "-c", step); err != nil {
						t.Fatalf("%s does not build: %v\n%s", c.ID, err, out)
					}
				}
				for _, trap := range c.Traps {
					arg := "bug"
					if trap.ID == "oddity" {
						arg = "safe"
					}
					out, err := execute(t, dir, slices.Concat(tc.run, []string{arg})...)
					switch want := s.header["fails"]; {
					case trap.Kind == "safe" && err != nil:
						t.Errorf("%s: the proof of the %s fails: %v\n%s", c.ID, trap.ID, err, out)
					case trap.Kind == "bug" && (err == nil || !strings.Contains(out, want)):
						t.Errorf("%s: the proof should fail with %q; got %v\n%s", c.ID, want, err, out)
					}
				}
			}
		})
	}
}

func findToolchain(t *testing.T, s *source) toolchain {
	t.Helper()
	tc, ok := toolchains[language(s)]
	if !ok {
		t.Fatalf("no toolchain for %q; start the case's name with one of %v", language(s), slices.Sorted(maps.Keys(toolchains)))
	}
	for _, tool := range tc.needs {
		require(t, tool)
	}
	return tc
}

func require(t *testing.T, tool string) {
	t.Helper()
	if _, err := exec.LookPath(tool); err == nil {
		return
	}
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is not on PATH, and CI must check every case; install it", tool)
	}
	t.Skipf("%s is not on PATH; install it to run this check", tool)
}

func writeTree(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.MkdirAll(filepath.Join(dir, path.Dir(name)), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// execute returns both output streams. A hang is never a result: no proof relies on a timeout.
func execute(t *testing.T, dir string, argv ...string) (string, error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = dir
	cmd.WaitDelay = 10 * time.Second
	out, err := cmd.CombinedOutput()
	if ctx.Err() != nil {
		t.Fatalf("%v did not finish:\n%s", argv, out)
	}
	return string(out), err
}
