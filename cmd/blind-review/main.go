// Command blind-review reviews a change twice, without its comments and with its full context.
package main

import (
	"os"

	"blind-review/pkg/cli"
)

func main() { os.Exit(cli.Main()) }
