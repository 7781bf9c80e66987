package command

import "github.com/spf13/cobra"

func (a *App) ledgerCommands() []*cobra.Command { return nil }
