// Package cli is the door to the blind-review command.
package cli

import (
	"context"
	"os"

	"blind-review/pkg/internal/base/proc"
	"blind-review/pkg/internal/command"
)

// version is set by the build, from the plugin's manifest.
var version = "dev"

// Main runs the command line and returns its exit status.
func Main() int {
	ctx, stop := proc.Interruptible(context.Background())
	defer stop()
	app := &command.App{Version: version, In: os.Stdin, Out: os.Stdout, Err: os.Stderr}
	return app.Run(ctx, os.Args[1:])
}
