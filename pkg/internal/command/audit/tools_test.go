package audit

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/check/pair"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/testkit/hosttest"
	"blind-review/pkg/internal/testkit/repotest"
)

func TestProseInAToolsResultIsALeak(t *testing.T) {
	cli, err := hosttest.Checkout(repotest.Checkout()).CLI()
	if err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	w := repotest.Repo(t)
	w.Program("../bin/claude", fmt.Sprintf("#!/bin/sh\nexec '%s' \"$@\"\n", cli))
	w.Adopt()
	settings := config.Default()
	pass := *pair.PassesFor(settings).Blind
	pass.Tree = access.AsWritten

	report, err := auditPass(t.Context(), settings, w.Dir, &pass)
	if err != nil {
		t.Fatal(err)
	}
	repotest.Contains(t, strings.Join(report.Leaks, "\n"), "a comment in an unchanged file", "a docstring", "a doc file", "CLAUDE.md",
		"!could read the repo", "!a file of secrets", "!an ignored file", "!a commit message", "!the branch's name")
	repotest.Contains(t, strings.Join(report.Drift, "\n"), "!messages")
}
