package command

import "github.com/spf13/cobra"

func (a *App) probeCommands() []*cobra.Command { return nil }
