// Command blind-review-stop is the Stop hook: it has the turn's change reviewed.
package main

import (
	"os"

	"blind-review/pkg/hook"
)

func main() { os.Exit(hook.Stop(os.Args[1:])) }
