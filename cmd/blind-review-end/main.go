// Command blind-review-end is the SessionEnd hook: it removes the session's state.
package main

import (
	"os"

	"blind-review/pkg/hook"
)

func main() { os.Exit(hook.End()) }
