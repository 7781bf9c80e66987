package reviewer

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
)

// command is any program that reads a request on stdin and prints the answer.
type command []string

func (c command) Ask(ctx context.Context, r Request) (Answer, error) {
	out, errorLine, err := child{argv: c, stdin: r.JSON()}.run(ctx)
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return Answer{}, fmt.Errorf("the reviewer command %q is missing or not executable; correct it with `blind-review config set command`", c[0])
	case err != nil && ctx.Err() == nil:
		err = fmt.Errorf("the reviewer command %q failed (%w) %s; try it by hand on a request from `blind-review review --dry-run`", c[0], err, errorLine)
	}
	return Answer{JSON: unwrap(out), Argv: c, Cost: Cost{Calls: 1}}, err
}
