// Package hosttest runs the real Claude Code CLI with the plugin installed,
// against a scripted Messages API on loopback.
//
// A [Host] is a user's machine built from nothing: its own home folder, PATH
// and environment, and a dummy key. An [API] answers from a [Script] and keeps
// every request, so a test can check what a model would have been sent.
// Scripted answers prove the plumbing, and say nothing of review quality.
//
// The demo uses this package too, so it returns errors and does not import
// package testing.
package hosttest
