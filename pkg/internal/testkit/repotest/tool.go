package repotest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Tool is the path of a program that scripts/pinned-tool has fetched. Without it the test is skipped, or fails in CI.
func Tool(t testing.TB, name string) string {
	t.Helper()
	cmd := exec.Command("/bin/sh", filepath.Join(Checkout(), "scripts", "pinned-tool"), name, "--no-fetch")
	cmd.Env = realEnv
	out, err := cmd.CombinedOutput()
	if err != nil && os.Getenv("CI") != "" {
		t.Fatalf("%s", out)
	} else if err != nil {
		t.Skipf("%s", out)
	}
	return strings.TrimSpace(string(out))
}
