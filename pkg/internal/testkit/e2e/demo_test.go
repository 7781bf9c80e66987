//go:build unix

package e2e

import (
	"os/exec"
	"strings"
	"testing"
)

// The recording must keep fitting the review as the review changes.
func TestDemoBlocksOnTheLieAndNotOnTheTrueComment(t *testing.T) {
	t.Parallel()
	tree(t, checkout.Path("scripts/replay")) // read, so that go test sees a change to it
	out, err := exec.CommandContext(t.Context(), "go", "run", checkout.Path("pkg/internal/testkit/demo"), pinnedCLI(t), executables(t)).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}

	before, rest, _ := strings.Cut(string(out), "tells the agent")
	reason, after, _ := strings.Cut(rest, "\nAgent\n")
	wantIn(t, "the start", before, "This is a replay", "def read_pdf", "All done")
	wantIn(t, "the reason", reason, "ledger/files.py", "params.clean_name has already rejected", `You said: "/invoices lists them 50 to a page"`)
	wantNotIn(t, "the reason", reason, "params.sort_order only ever")
	wantIn(t, "the demo", string(out), "the code does not bear out what the agent said")
	wantIn(t, "the rest", after, "os.path.realpath", "the agent fixed")
	wantNotIn(t, "the rest", after, "still open")
}
