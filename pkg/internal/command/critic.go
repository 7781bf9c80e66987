package command

import "github.com/spf13/cobra"

func (a *App) criticCommands() []*cobra.Command { return nil }
