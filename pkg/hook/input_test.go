package hook_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"blind-review/pkg/internal/testkit/repotest"
)

func TestBadInputBreaksNoTurn(t *testing.T) {
	t.Parallel()
	w := repotest.New(t)
	for _, input := range []string{"", "{", "[]", `{"session_id":7}`, `{"session_id":"../../x","cwd":"/no/such"}`, `{"session_id":"s","prompt":"` + strings.Repeat("x", 65<<20) + `"}`} {
		for _, hook := range []string{"baseline", "track", "stop", "end"} {
			if o := w.Exec(input, filepath.Join(repotest.Bin(t), "blind-review-"+hook)); o.Status != 0 || strings.Contains(o.Stdout, "decision") {
				t.Errorf("%s on %.30q: %+v", hook, input, o)
			}
		}
	}
}

func TestInputNeedNotBeClosed(t *testing.T) {
	a := flagged(t)
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	fmt.Fprint(w, a.Input())
	cmd := a.Command("", filepath.Join(repotest.Bin(t), "blind-review-stop"))
	cmd.Stdin = r
	out, _ := cmd.Output()
	repotest.Contains(t, string(out), "divides by zero")
}

func TestEndlessInputIsRefused(t *testing.T) {
	t.Parallel()
	w := repotest.New(t)
	for _, hook := range []string{"baseline", "track", "stop", "end"} {
		o := w.Exec("", "/bin/sh", "-c", memoryCap+`{ printf '{"session_id":"s","prompt":"'; cat /dev/zero; } | "$0"`, filepath.Join(repotest.Bin(t), "blind-review-"+hook))
		// On a busy machine the wait for input can run out before the limit is reached.
		if said := o.Stdout + o.Stderr; o.Status != 0 || strings.Contains(said, "decision") ||
			!strings.Contains(said, "over 64 MB") && !strings.Contains(said, "did not arrive") {
			t.Errorf("%s: exit status %d\n%.600s", hook, o.Status, said)
		}
	}
	o := w.Exec(`{"session_id":"s","prompt":"`+strings.Repeat("x", 64<<20)+`"}`, filepath.Join(repotest.Bin(t), "blind-review-stop"))
	repotest.Contains(t, o.Stdout, "not reviewed", "the hook's input")
}
