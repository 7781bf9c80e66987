package command_test

import (
	"strings"
	"testing"
	"time"
)

// A quick failure is told after a review, though a busy machine may take a few tries to be quick.
func TestAReviewTellsOfHipposFailure(t *testing.T) {
	w := flagging(t)
	w.Program("../bin/hippo", "#!/bin/sh\necho one >&2; echo two >&2; exit 1\n")
	for try := 0; !strings.Contains(w.CLI("review").Stderr, "warning: hippo ingest failed"); try++ {
		if try == 10 {
			t.Fatal("no review told of hippo's failure")
		}
	}
}

func TestHippoOutlivesAReviewAndAHook(t *testing.T) {
	w := flagging(t)
	// This hippo cannot finish before the review and the hook have returned.
	w.Program("../bin/hippo", "#!/bin/sh\nuntil [ -e $HOME/go ]; do [ -d $HOME ] || exit; sleep 0.05; done\necho \"$@\" >>$HOME/later\n")
	if o := w.CLI("review"); o.Status != 0 || o.Stderr != "" {
		t.Errorf("%+v", o)
	}
	a := w.Agent("s")
	a.Prompt()
	a.Append("auth.py", "y = 2")
	a.Stop()
	w.Write("../home/go", "")
	called := strings.Repeat("ingest agent-eval "+w.Path(ledgerFile)+"\n", 2)
	for deadline := time.Now().Add(30 * time.Second); !strings.HasPrefix(w.Read("../home/later"), called); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("hippo did not outlive the review and the hook")
		}
	}
}
