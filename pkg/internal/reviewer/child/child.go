// Package child runs a reviewer's program apart from the session that it reviews.
package child

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/base/proc"
	"blind-review/pkg/internal/host/claudecode"
)

// Program is one run of a reviewer's program.
type Program struct {
	Argv  []string
	Dir   string // empty for an empty folder
	Env   []string
	Stdin []byte
	// Talk, if set, takes the place of Stdin and of the output that Run returns. It reads to the end of out,
	// or returns an error, which ends the program.
	Talk func(in io.WriteCloser, out io.Reader) error
}

// Run returns what the program printed, and the line of its standard error that best explains a failure.
func (c Program) Run(ctx context.Context) (stdout []byte, errorLine string, err error) {
	program, err := exec.LookPath(c.Argv[0])
	if err == nil {
		program, err = filepath.Abs(program) // the child starts elsewhere
	}
	if err != nil {
		return nil, "", fmt.Errorf("%w: %w", exec.ErrNotFound, err)
	}
	if c.Dir == "" {
		var cleanup func()
		c.Dir, cleanup, err = emptyDir()
		if err != nil {
			return nil, "", fmt.Errorf("cannot make a temporary folder: %w", err)
		}
		defer cleanup()
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	cmd := exec.CommandContext(ctx, program, c.Argv[1:]...)
	out, errs := &proc.Capped{Limit: 32 << 20}, &proc.Capped{Limit: 64 << 10}
	out.Full = func() { cancel(errors.New("it printed over 32 MB")) }
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Dir, bytes.NewReader(c.Stdin), out, errs
	cmd.Env = slices.Concat(slices.DeleteFunc(os.Environ(), DescribesSession), c.Env, []string{proc.Nested + "=1", "PWD=" + c.Dir})
	if c.Talk == nil {
		err = proc.Run(cmd)
	} else {
		err = c.converse(cmd, cancel)
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	said := strings.TrimSpace(string(errs.Bytes))
	if i := strings.Index(said, "error:"); i >= 0 {
		said = said[i:]
	} else {
		said = said[strings.LastIndexByte(said, '\n')+1:]
	}
	return out.Bytes, inert.Line(said, 200), err
}

// converse runs cmd beside Talk, and waits for both.
func (c Program) converse(cmd *exec.Cmd, cancel context.CancelCauseFunc) error {
	stdin, in, err := os.Pipe() // given any other reader, exec would wait for it to end
	if err != nil {
		return err
	}
	out, stdout := io.Pipe()
	cmd.Stdin, cmd.Stdout = stdin, stdout
	var talking sync.WaitGroup
	talking.Go(func() {
		if err := c.Talk(in, out); err != nil {
			cancel(err)
		}
		_ = out.Close()
	})
	err = proc.Run(cmd)
	_, _ = stdin.Close(), stdout.Close()
	talking.Wait()
	_ = in.Close()
	return err
}

// DescribesSession picks the variables that name the repo, or would carry the agent's settings into a reviewer.
func DescribesSession(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return claudecode.IsSessionVariable(name) || slices.Contains([]string{
		"OLDPWD", "GIT_DIR", "GIT_WORK_TREE", "PLUGIN_ROOT", "PLUGIN_DATA", "COPILOT_PROJECT_DIR", "COPILOT_PLUGIN_ROOT", "COPILOT_PLUGIN_DATA", "COPILOT_HOOK_DIR",
	}, name)
}

// emptyDir is where a reviewer without tools starts. The CLI tells the model its working folder, so
// the name is the same every time and comes from no variable, which might hold the repo's.
func emptyDir() (dir string, cleanup func(), err error) {
	dir = fmt.Sprintf("/tmp/empty-%d", os.Getuid())
	_ = os.Mkdir(dir, 0o700)
	info, err := os.Lstat(dir)
	if err == nil && info.IsDir() && info.Mode().Perm() == 0o700 {
		entries, err := os.ReadDir(dir)
		if _, inRepo := git.Top(dir); err == nil && len(entries) == 0 && !inRepo {
			return dir, func() {}, nil
		}
	}
	dir, err = os.MkdirTemp("", "empty-")
	return dir, func() { _ = os.RemoveAll(dir) }, err
}
