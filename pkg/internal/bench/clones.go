package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/change"
)

var (
	commitID = regexp.MustCompile(`^(?:[0-9a-f]{40}|[0-9a-f]{64})$`)
	// repoAddress is a URL, a path or user@host:path that ends in an owner and a name. Neither can be "..".
	repoAddress = regexp.MustCompile(`^(?:[\w/][\w@:/.~+%-]*[/:])?(\.?[\w~][\w.~-]*)/(\.?\w[\w.-]*?)(?:\.git)?/?$`)
	plainWord   = regexp.MustCompile(`^[\w@:/.+%-]+$`)
)

// findClones gives each case that names commits the clone that holds them. Its error lists the git commands
// that would supply all that is missing.
func findClones(ctx context.Context, dir string, cases []*Case) error {
	var commands []string
	found := map[[3]string]string{} // variants share their commits
	for _, c := range cases {
		if c.Repo == "" {
			continue
		}
		if dir == "" {
			return fmt.Errorf("case %q names commits of %s; add --repos DIR, the folder of your clones", c.ID, c.Repo)
		}
		key := [3]string{c.Repo, c.BaseCommit, c.HeadCommit}
		if _, known := found[key]; !known {
			gitDir, command, err := c.findClone(ctx, change.Real(dir))
			if err != nil {
				return err
			}
			if command != "" && !slices.Contains(commands, command) {
				commands = append(commands, command)
			}
			found[key] = gitDir
		}
		c.gitDir = found[key]
	}
	if len(commands) > 0 {
		return errors.New("--repos lacks clones or commits that the cases name; run this, and try again:\n  " + strings.Join(commands, "\n  "))
	}
	return nil
}

// findClone returns the git folder that holds the case's commits, or else the command that would bring them.
func (c *Case) findClone(ctx context.Context, dir string) (gitDir, command string, err error) {
	parts := repoAddress.FindStringSubmatch(c.Repo)
	owner, name := parts[1], parts[2]
	var clones []string
	for _, folder := range []string{owner + "/" + name, owner + "+" + name, name} {
		for _, suffix := range []string{"", ".git"} {
			if clone := gitDirOf(change.Real(filepath.Join(dir, folder+suffix))); clone != "" {
				clones = append(clones, clone)
			}
		}
	}
	if len(clones) == 0 {
		return "", commandLine("git", "clone", "--bare", c.Repo, filepath.Join(dir, owner, name+".git")), nil
	}
	for _, clone := range clones {
		repo := git.Bare(clone)
		if _, err := repo.Run(ctx, "rev-parse", "--git-dir"); err != nil {
			return "", "", err
		}
		if repo.Commit(ctx, c.BaseCommit) == "" || repo.Commit(ctx, c.HeadCommit) == "" {
			continue
		}
		if repo.IsPartial(ctx) { // reviewers would silently be unable to read the files that it lacks
			objects, err := repo.Run(ctx, "rev-list", "--objects", "--no-walk", "--missing=print", c.BaseCommit, c.HeadCommit)
			if err != nil || strings.Contains(objects, "\n?") {
				return "", commandLine("git", "--git-dir", clone, "fetch", "--refetch", "--no-filter", c.Repo, c.BaseCommit, c.HeadCommit), nil
			}
		}
		return clone, "", nil
	}
	return "", commandLine("git", "--git-dir", clones[0], "fetch", c.Repo, c.BaseCommit, c.HeadCommit), nil
}

// gitDirOf returns the git folder of the clone at dir, or "" if dir is none.
func gitDirOf(dir string) string {
	if git.IsTop(dir) {
		return git.Repo{Dir: dir}.CommonDir()
	}
	for _, name := range []string{"HEAD", "objects"} {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			return ""
		}
	}
	return dir
}

// commandLine is the words as a shell takes them.
func commandLine(words ...string) string {
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
