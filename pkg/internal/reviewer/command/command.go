// Package command asks any program that reads a request on stdin and prints the answer.
package command

import (
	"context"
	"errors"
	"fmt"
	"os/exec"

	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/reviewer"
	"blind-review/pkg/internal/reviewer/child"
	"blind-review/pkg/internal/reviewer/folder"
)

type command []string

// New returns the reviewer for the program that the settings name.
func New(s *config.Config, _ string) (reviewer.Reviewer, error) {
	if len(s.Command) == 0 {
		return nil, errors.New("the command reviewer has no program; name one with `blind-review config set command PROGRAM`")
	}
	return command(s.Command), nil
}

func (c command) Ask(ctx context.Context, r reviewer.Request) (reviewer.Answer, error) {
	if r.Tree != nil {
		dir, err := folder.Recent(ctx, r.Tree)
		if err != nil {
			return reviewer.Answer{}, err
		}
		r.Dir = dir
	}
	out, errorLine, err := child.Program{Argv: c, Stdin: r.JSON()}.Run(ctx)
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return reviewer.Answer{}, fmt.Errorf("the reviewer command %q is missing or not executable; correct it with `blind-review config set command`", c[0])
	case err != nil && ctx.Err() == nil:
		err = fmt.Errorf("the reviewer command %q failed (%w) %s; try it by hand on a request from `blind-review review --dry-run`", c[0], err, errorLine)
	}
	return reviewer.Answer{JSON: reviewer.Unwrap(out), Argv: c, Dir: r.Dir, Cost: reviewer.Cost{Calls: 1}}, err
}
