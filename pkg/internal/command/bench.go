package command

import "github.com/spf13/cobra"

func (a *App) benchCommands() []*cobra.Command { return nil }
