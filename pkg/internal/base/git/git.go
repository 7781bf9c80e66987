// Package git is the one place that starts git. It uses plumbing only, takes no lock, and writes
// nothing to the user's repository.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Repo is a repository to read.
type Repo struct {
	Dir string   // the top of the work tree
	Env []string // added to git's environment

	options []string // git's own, before the command
}

// Bare is the repository whose git folder is gitDir, read without any work tree that it has.
func Bare(gitDir string) Repo { return Repo{Dir: gitDir, Env: []string{"GIT_DIR=" + gitDir}} }

// Top finds the top of the work tree that holds the absolute path dir, without starting git.
func Top(dir string) (top string, ok bool) {
	for {
		if IsTop(dir) {
			return dir, true
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", false
		}
		dir = parent
	}
}

// IsTop reports whether dir is the top of a work tree.
func IsTop(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, ".git"))
	if err == nil && info.IsDir() {
		_, err = os.Lstat(filepath.Join(dir, ".git", "HEAD"))
	}
	return err == nil && !isBare(Repo{Dir: dir}.GitDir())
}

// locating are the variables that would point git at another repository than Repo.Dir.
var locating = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX",
	"GIT_GLOB_PATHSPECS", "GIT_ICASE_PATHSPECS", "GIT_LITERAL_PATHSPECS", "GIT_NOGLOB_PATHSPECS",
}

func (r Repo) command(ctx context.Context, args ...string) *exec.Cmd {
	fixed := []string{"-c", "core.fsmonitor=false", "-c", "core.hooksPath=" + os.DevNull, "-c", "log.showSignature=false"}
	cmd := exec.CommandContext(ctx, "git", slices.Concat(fixed, r.options, args)...)
	cmd.Dir = r.Dir
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		name, _, _ := strings.Cut(v, "=")
		return slices.Contains(locating, name)
	})
	cmd.Env = append(cmd.Env, "GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_TERMINAL_PROMPT=0", "LC_ALL=C")
	cmd.Env = append(cmd.Env, r.Env...)
	return cmd
}

// Run returns what git printed. Its error carries git's own words.
func (r Repo) Run(ctx context.Context, args ...string) (string, error) {
	cmd := r.command(ctx, args...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	switch {
	case err == nil:
		return string(out), nil
	case errors.Is(err, exec.ErrNotFound):
		return "", errors.New("git is not on PATH; install git")
	case ctx.Err() != nil:
		return "", fmt.Errorf("git %s in %s did not finish: %w", args[0], r.Dir, ctx.Err())
	}
	return "", fmt.Errorf("git %s failed in %s: %s (%w)", args[0], r.Dir, strings.TrimSpace(stderr.String()), err)
}

// Line is Run for a one-line answer, which is empty if git has none.
func (r Repo) Line(ctx context.Context, args ...string) string {
	out, _ := r.Run(ctx, args...)
	line, _, _ := strings.Cut(out, "\n")
	return line
}

// Commit resolves rev to a full commit id, or to "" if it names no commit.
func (r Repo) Commit(ctx context.Context, rev string) string {
	if strings.HasPrefix(rev, ":/") { // a search would take the suffix for part of its text
		rev = r.Line(ctx, "rev-parse", "--quiet", "--verify", rev)
	}
	return r.Line(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", rev+"^{commit}")
}

// MergeBase is the best common ancestor of two commit ids, or "".
func (r Repo) MergeBase(ctx context.Context, a, b string) string {
	return r.Line(ctx, "merge-base", a, b)
}

// Ignored reports whether git ignores the untracked file at path.
func (r Repo) Ignored(ctx context.Context, path string) bool {
	_, err := r.Run(ctx, "check-ignore", "--quiet", "--", "./"+path)
	return err == nil
}

// GitDir is the folder that holds this work tree's HEAD.
func (r Repo) GitDir() string {
	dir := filepath.Join(r.Dir, ".git")
	link, err := os.ReadFile(dir)
	if err != nil {
		return dir
	}
	dir = strings.TrimSpace(strings.TrimPrefix(string(link), "gitdir:"))
	if filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(r.Dir, dir)
}

// CommonDir is the folder that holds what all the repository's work trees share.
func (r Repo) CommonDir() string {
	link, _ := os.ReadFile(filepath.Join(r.GitDir(), "commondir"))
	if dir := strings.TrimSpace(string(link)); !filepath.IsAbs(dir) {
		return filepath.Join(r.GitDir(), dir)
	}
	return strings.TrimSpace(string(link))
}

// IsLinked reports whether this is a linked work tree.
func (r Repo) IsLinked() bool { return r.CommonDir() != filepath.Clean(r.GitDir()) }

// IsPartial reports whether the repository was cloned without some of its objects.
func (r Repo) IsPartial(ctx context.Context) bool {
	return r.Line(ctx, "config", "--get-regexp", `^remote\..*\.promisor$`) != ""
}

func records(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}
