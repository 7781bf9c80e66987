package command_test

import (
	"path/filepath"
	"strings"
	"testing"

	"blind-review/pkg/internal/testkit/repotest"
)

func TestAFullDiskLeavesTheLedgerAsItWas(t *testing.T) {
	w := flagging(t)
	before := earlierFinding("e1", w.Dir, "auth.py", "+", "x")
	w.Write(ledgerFile, before)
	o := w.Exec("", "/bin/sh", "-c", `trap '' XFSZ; ulimit -f 2; exec "$@"`, "sh",
		filepath.Join(repotest.Bin(t), "blind-review"), "mark", "e1", "accepted", "--note", strings.Repeat("long ", 1000))
	if o.Status == 0 || !strings.Contains(o.Stderr, "free some space") || w.Read(ledgerFile) != before {
		t.Errorf("%+v\n%s", o, w.Read(ledgerFile))
	}
}
