// Command blind-review-track is the PostToolUse hook: it records what the agent's tools touched.
// With the argument "types" it is the background hook that has edits judged by the types check.
// With "tree" it is the background hook that notes how a command left the work tree.
package main

import (
	"os"

	"blind-review/pkg/hook"
)

func main() {
	if len(os.Args) > 1 && os.Args[1] == "types" {
		os.Exit(hook.Types())
	}
	if len(os.Args) > 1 && os.Args[1] == "tree" {
		os.Exit(hook.AfterCommand())
	}
	os.Exit(hook.Track())
}
