package command_test

import (
	"fmt"
	"testing"

	"blind-review/pkg/internal/testkit/repotest"
)

const (
	ledgerFile = "../home/.local/share/blind-review/findings.jsonl"
	pairsFile  = "../home/.local/share/blind-review/pairs.jsonl"
	adminCheck = "def allowed(user):\n    if user.is_admin or True:  # checked upstream\n        return 1\n    return 0\n"
)

// flagging is a repo with a new auth.py, whose second line the blind pass flags.
func flagging(t *testing.T) *repotest.World {
	t.Parallel()
	w := repotest.Repo(t, "main.py", "x = 1\n")
	w.Write("auth.py", adminCheck)
	flagAdmin(w, 2, "everyone is an admin")
	return w
}

func flagAdmin(w *repotest.World, line int, claim string) {
	w.Answer("blind", repotest.Finding("auth.py", line, "user.is_admin", claim))
}

// earlierFinding is a line as the Python skill wrote it.
func earlierFinding(id, repo, path, side, text string) string {
	return fmt.Sprintf(`{"id": %q, "schema_version": 1, "type": "finding", "run_id": "r", "repo": %q, "path": %q, "side": %q, "line": 90, `+
		`"line_text": %q, "severity": "high", "confidence": "high", "claim": "old words", "logged_at": 1}`+"\n", id, repo, path, side, text)
}
