// Command blind-review-track is the PostToolUse hook: it records what the agent's tools touched.
// With the argument "types" it is the background hook that has edits judged by the types check.
package main

import (
	"os"

	"blind-review/pkg/hook"
)

func main() {
	if len(os.Args) > 1 && os.Args[1] == "types" {
		os.Exit(hook.Types())
	}
	os.Exit(hook.Track())
}
