// Command blind-review-track is the PostToolUse hook: it records what the agent's tools touched.
package main

import (
	"os"

	"blind-review/pkg/hook"
)

func main() { os.Exit(hook.Track()) }
