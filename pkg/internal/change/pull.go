package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/base/store"
)

// Pull is a pull request against the point where it left its target branch, or base if that is given.
// It is fetched into a scratch repository of our own, which Close removes.
func Pull(ctx context.Context, repo git.Repo, number int, base string) (_ *Change, err error) {
	url := repo.Line(ctx, "remote", "get-url", "upstream")
	if url == "" {
		url = repo.Line(ctx, "remote", "get-url", cmp.Or(sole(ctx, repo), "origin"))
	}
	if url == "" {
		return nil, errors.New("--pr needs a remote named origin or upstream; add one with `git remote add`")
	}
	c := &Change{Root: repo.Dir, Base: cmp.Or(base, "target branch"), Target: fmt.Sprintf("pull request %d", number), pinned: true}
	defer func() {
		if err != nil {
			c.Close()
		}
	}()
	if err := c.openScratch(ctx, repo); err != nil {
		return nil, err
	}
	fetch := func(ref string) (string, error) {
		_, err := c.repo.Run(ctx, "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--", url, ref)
		return c.repo.Commit(ctx, "FETCH_HEAD"), err
	}

	prefix := fmt.Sprintf("refs/pull/%d/", number)
	if c.HeadSHA, err = fetch(prefix + "head"); err != nil {
		first := err
		prefix = fmt.Sprintf("refs/merge-requests/%d/", number)
		if c.HeadSHA, err = fetch(prefix + "head"); err != nil {
			return nil, fmt.Errorf("cannot fetch pull request %d; check its number and your access to the remote: %w", number, first)
		}
	}
	var target string
	if base != "" {
		target = c.repo.Commit(ctx, repo.Commit(ctx, base))
		if target == "" {
			target, err = fetch("refs/heads/" + strings.TrimPrefix(base, "origin/"))
		}
	} else if target, err = fetch(prefix + "merge"); err == nil {
		target = c.repo.Commit(ctx, target+"^1") // the forge's trial merge names the target branch
	} else {
		target, err = fetch("HEAD")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot find the branch that pull request %d targets; name it with --base: %w", number, err)
	}
	c.baseTip = target
	if c.BaseSHA, err = mergeBase(ctx, c.repo, target, c.HeadSHA); err != nil {
		return nil, err
	}
	return c, c.loadCommits(ctx)
}

// sole names the repository's remote if it has exactly one.
func sole(ctx context.Context, repo git.Repo) string {
	out, _ := repo.Run(ctx, "remote")
	if names := strings.Fields(out); len(names) == 1 {
		return names[0]
	}
	return ""
}

// openScratch makes an empty repository that borrows the user's objects and their way of logging in.
func (c *Change) openScratch(ctx context.Context, repo git.Repo) (err error) {
	parent := store.Path("fetched")
	store.Sweep(parent, 24*time.Hour)
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return err
	}
	if c.scratch, err = os.MkdirTemp(parent, ""); err != nil {
		return err
	}
	format := cmp.Or(repo.Line(ctx, "rev-parse", "--show-object-format"), "sha1")
	if _, err := (git.Repo{Dir: c.scratch}).Run(ctx, "init", "--quiet", "--bare", "--template=", "--object-format="+format); err != nil {
		return err
	}
	// Keeping every pack whole stops git from touching borrowed objects to mark them as fresh.
	settings := []string{"fetch.unpackLimit\n1", "gc.auto\n0", "maintenance.auto\nfalse"}
	login, _ := repo.Run(ctx, "config", "--local", "--includes", "-z", "--get-regexp", `^(http\.|credential\.|core\.sshcommand$)`)
	settings = append(settings, strings.FieldsFunc(login, func(r rune) bool { return r == 0 })...)
	env := []string{"GIT_DIR=" + c.scratch, fmt.Sprintf("GIT_CONFIG_COUNT=%d", len(settings))}
	for i, setting := range settings {
		key, value, _ := strings.Cut(setting, "\n")
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, value))
	}
	c.repo = git.Repo{Dir: repo.Dir, Env: env} // in the user's folder, where a relative remote URL holds

	if repo.IsPartial(ctx) || repo.Line(ctx, "rev-parse", "--is-shallow-repository") == "true" {
		return nil // an incomplete store would claim history that it lacks
	}
	objects := repo.Line(ctx, "rev-parse", "--git-path", "objects")
	if !filepath.IsAbs(objects) {
		objects = filepath.Join(repo.Dir, objects)
	}
	return store.Write(filepath.Join(c.scratch, "objects", "info", "alternates"), []byte(objects+"\n"))
}
