package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// Status is how the work tree stands against HEAD.
type Status struct {
	Head    string   // empty before the first commit
	Dirty   []string // staged, unstaged and untracked paths
	Nested  []string // untracked repositories and checked-out submodules
	Stashed bool
}

// Status lists the work tree's differences without entering nested repositories.
func (r Repo) Status(ctx context.Context) (Status, error) {
	out, err := r.withoutFilters(ctx).Run(ctx, "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--show-stash",
		"--untracked-files=all", "--no-renames", "--ignore-submodules=all")
	if err != nil {
		return Status{}, err
	}
	_, stashErr := os.Stat(filepath.Join(r.CommonDir(), "logs", "refs", "stash")) // status says so only from git 2.35
	s := Status{Nested: r.submodules(), Stashed: stashErr == nil}
	fieldsBeforePath := map[byte]int{'1': 8, 'u': 10, '?': 1}
	for _, rec := range records(out) {
		if id, ok := strings.CutPrefix(rec, "# branch.oid "); ok && id != "(initial)" {
			s.Head = id
		}
		s.Stashed = s.Stashed || strings.HasPrefix(rec, "# stash ")
		if n, ok := fieldsBeforePath[rec[0]]; ok {
			fields := strings.SplitN(rec, " ", n+1)
			if path, isDir := strings.CutSuffix(fields[len(fields)-1], "/"); isDir {
				s.Nested = append(s.Nested, path)
			} else {
				s.Dirty = append(s.Dirty, path)
			}
		}
	}
	return s, nil
}

// Unwatched lists the tracked paths whose changes Status does not show: files that git has been told
// to assume unchanged or to skip, and repositories that were committed inside this one.
func (r Repo) Unwatched(ctx context.Context) (files, repos []string) {
	out, _ := r.Run(ctx, "ls-files", "-z", "-v", "--stage")
	for _, rec := range records(out) {
		switch meta, path, _ := strings.Cut(rec, "\t"); {
		case strings.HasPrefix(meta[1:], " 160000"):
			repos = append(repos, path)
		case meta[0] == 'S' || meta[0] >= 'a':
			files = append(files, path)
		}
	}
	return files, repos
}

// submodules reads .gitmodules itself, which saves starting git on every prompt.
func (r Repo) submodules() (paths []string) {
	file := filepath.Join(r.Dir, ".gitmodules")
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	data, _ := os.ReadFile(file)
	for line := range strings.Lines(string(data)) {
		key, value, _ := strings.Cut(line, "=")
		if comment := strings.IndexAny(value, "#;"); comment >= 0 && strings.Count(value[:comment], `"`)%2 == 0 {
			value = value[:comment]
		}
		path := filepath.Clean(strings.Trim(value, " \t\r\n\""))
		if strings.TrimSpace(key) != "path" || path == "." || !filepath.IsLocal(path) {
			continue
		}
		dir := filepath.Join(r.Dir, path)
		if real, err := filepath.EvalSymlinks(dir); err == nil && real == dir && IsTop(dir) {
			paths = append(paths, filepath.ToSlash(path))
		}
	}
	return paths
}

// Entry is one path of a commit.
type Entry struct {
	Path string
	Mode string // "000000" where the commit lacks the path
	ID   string
}

// IsFile is false for links, submodules and absent paths.
func (e Entry) IsFile() bool { return strings.HasPrefix(e.Mode, "100") }

// IsAbsent reports whether the commit lacks the path.
func (e Entry) IsAbsent() bool { return e.Mode == "000000" }

// IsSubmodule reports whether the path is another repository's commit.
func (e Entry) IsSubmodule() bool { return e.Mode == "160000" }

// Files lists a commit.
func (r Repo) Files(ctx context.Context, commit string) ([]Entry, error) {
	out, err := r.Run(ctx, "ls-tree", "-r", "-z", "--full-tree", commit)
	var entries []Entry
	for _, rec := range records(out) {
		meta, path, _ := strings.Cut(rec, "\t")
		if f := strings.Fields(meta); len(f) == 3 {
			entries = append(entries, Entry{path, f[0], f[2]})
		}
	}
	return entries, err
}

// Changed lists the paths that differ between two commits, as they are in the second.
// An empty id stands for a commit with no files.
func (r Repo) Changed(ctx context.Context, from, to string) ([]Entry, error) {
	switch {
	case from == to:
		return nil, nil
	case from == "":
		return r.Files(ctx, to)
	case to == "":
		entries, err := r.Files(ctx, from)
		for i := range entries {
			entries[i].Mode = "000000"
		}
		return entries, err
	}
	out, err := r.Run(ctx, "diff-tree", "-r", "-z", "--raw", "--no-renames", "--no-abbrev", from, to)
	var entries []Entry
	for recs := records(out); len(recs) >= 2; recs = recs[2:] {
		if f := strings.Fields(recs[0]); len(f) == 5 {
			entries = append(entries, Entry{recs[1], f[1], f[3]})
		}
	}
	return entries, err
}

// Unignored lists the tracked and untracked files under dir that git does not ignore.
func (r Repo) Unignored(ctx context.Context, dir string) ([]string, error) {
	out, err := r.Run(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", ":(literal)"+dir)
	return records(out), err
}

// WorkFiles lists the files that git does not ignore, without tracked links, and the repositories nested among them.
func (r Repo) WorkFiles(ctx context.Context) (files, nested []string, err error) {
	out, err := r.Run(ctx, "ls-files", "-z", "-t", "--stage", "--others", "--exclude-standard")
	for _, rec := range records(out) {
		path, untracked := strings.CutPrefix(rec, "? ")
		var e Entry
		if !untracked {
			e.Mode, _, _ = strings.Cut(rec[len("H "):], " ")
			_, path, _ = strings.Cut(rec, "\t")
		}
		switch {
		case e.IsSubmodule() || strings.HasSuffix(path, "/"):
			nested = append(nested, strings.TrimSuffix(path, "/"))
		case untracked || e.IsFile():
			files = append(files, path)
		}
	}
	return files, nested, err
}

// Holding lists the unignored text files of the work tree in which text occurs.
func (r Repo) Holding(ctx context.Context, text string) []string {
	out, _ := r.Run(ctx, "grep", "-z", "-l", "-I", "-F", "--untracked", "--no-recurse-submodules", "--no-color", "-e", text) // it fails if there are none
	return records(out)
}
