// Package e2e holds the tests of the plugin as a user meets it: the set-up
// scripts, the hook launcher, and whole turns in the real Claude Code CLI.
//
// Those that need the CLI skip until scripts/test has fetched it. Under
// scripts/test, or with CI set, they fail instead.
package e2e
