package git

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// withoutFilters returns r with every clean filter switched off. Git runs one on any file that looks
// changed, and a filter such as Git LFS's stores what it is given in the repository.
func (r Repo) withoutFilters(ctx context.Context) Repo {
	names := []string{"lfs"} // its installers name it in a system file, whose place only git knows
	if r.mayNameFilters() {
		out, _ := r.Run(ctx, "config", "-z", "--name-only", "--get-regexp", `^filter\..*\.(clean|process)$`) // it fails if there are none
		for _, key := range records(out) {
			names = append(names, key[len("filter."):strings.LastIndexByte(key, '.')])
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		r.options = append(r.options, "-c", "filter."+name+".clean=", "-c", "filter."+name+".process=", "-c", "filter."+name+".required=false")
	}
	return r
}

// mayNameFilters reports whether git's settings may define a filter other than LFS. It saves most prompts a process.
func (r Repo) mayNameFilters() bool {
	if os.Getenv("GIT_CONFIG_COUNT") != "" || os.Getenv("GIT_CONFIG_PARAMETERS") != "" {
		return true
	}
	home, _ := os.UserHomeDir()
	files := []string{
		filepath.Join(r.CommonDir(), "config"), filepath.Join(r.GitDir(), "config.worktree"),
		cmp.Or(os.Getenv("GIT_CONFIG_GLOBAL"), filepath.Join(home, ".gitconfig")),
		filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "config"),
		cmp.Or(os.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"),
	}
	return slices.ContainsFunc(files, func(file string) bool {
		data, _ := os.ReadFile(file)
		data = bytes.ToLower(bytes.ReplaceAll(data, []byte(`[filter "lfs"]`), nil))
		return bytes.Contains(data, []byte("[filter")) || bytes.Contains(data, []byte("[include"))
	})
}
