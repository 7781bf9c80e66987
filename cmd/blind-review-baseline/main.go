// Command blind-review-baseline is the UserPromptSubmit hook: it records how the tree stands before a turn.
package main

import (
	"os"

	"blind-review/pkg/hook"
)

func main() { os.Exit(hook.Baseline()) }
