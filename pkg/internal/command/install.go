package command

import "github.com/spf13/cobra"

func (a *App) installCommands() []*cobra.Command { return nil }
