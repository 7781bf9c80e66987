package hook_test

import (
	"os/exec"
	"testing"

	"blind-review/pkg/internal/testkit/repotest"
)

func TestHookExecutablesLinkNoParser(t *testing.T) {
	t.Parallel()
	out, err := exec.Command("go", "list", "-deps", "blind-review/cmd/blind-review-baseline", "blind-review/cmd/blind-review-track",
		"blind-review/cmd/blind-review-stop", "blind-review/cmd/blind-review-end").Output()
	if err != nil {
		t.Fatal(err)
	}
	repotest.Contains(t, string(out), "pkg/internal/turn", "!sitter", "!chroma", "!runtime/cgo", "!pkg/strip")
}
