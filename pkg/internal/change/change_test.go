package change_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/testkit/repotest"
)

// file is one changed file as a test states it.
type file struct {
	base, head string
	skip       change.Skip
}

type files map[string]file

const absent = "(absent)"

func side(data []byte) string {
	if data == nil {
		return absent
	}
	return string(data)
}

func wantFiles(t *testing.T, c *change.Change, err error, want files) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	got := files{}
	for _, f := range c.Files {
		if c.File(f.Path) == nil {
			t.Errorf("File does not find %s", f.Path)
		}
		if f.Skip != "" {
			got[f.Path] = file{skip: f.Skip}
		} else {
			got[f.Path] = file{base: side(f.Base), head: side(f.Head)}
		}
	}
	if !maps.Equal(got, want) {
		t.Errorf("the change is %q, want %q", got, want)
	}
}

// forked is a repository on the branch topic, which changed a.py. Since the fork, main has changed b.py.
func forked(t *testing.T) (*repotest.World, git.Repo) {
	w := repotest.Repo(t, "a.py", "a\n", "b.py", "b\n", "dir/c.py", "c\n", ".gitignore", "ignored.py\n")
	w.Adopt()
	w.Sh(`git branch topic && echo main >b.py && git commit -qam main
		git checkout -q topic && echo topic >a.py && git commit -qam topic`)
	repo, err := change.Open(w.Path("dir"))
	if err != nil || repo.Dir != w.Dir {
		t.Fatalf("opened %q: %v", repo.Dir, err)
	}
	return w, repo
}

var (
	editOnTopic      = file{base: "a\n", head: "topic\n"}
	editOnMainUndone = file{base: "main\n", head: "b\n"}
)

func TestUncommittedWork(t *testing.T) {
	w, repo := forked(t)
	w.Write("new é.py", "new\n", "empty.py", "", "ignored.py", "x\n", "large.py", strings.Repeat("x", change.MaxFile+1))
	w.Sh("echo staged >a.py && git add a.py && rm b.py && chmod +x dir/c.py && ln -s a.py link.py")
	c, err := change.Branch(t.Context(), repo, "")
	wantFiles(t, c, err, files{
		"a.py":     {base: "topic\n", head: "staged\n"},
		"b.py":     {base: "b\n", head: absent},
		"new é.py": {base: absent, head: "new\n"},
		"empty.py": {base: absent, head: ""},
		"large.py": {skip: change.TooLarge},
		"link.py":  {skip: change.Link},
	})
	if c.Origin != change.Asked || c.Pinned() {
		t.Errorf("its origin is %v, and pinned is %v", c.Origin, c.Pinned())
	}
}

func TestBeforeTheFirstCommit(t *testing.T) {
	w := repotest.New(t)
	w.Adopt()
	w.Sh("git init -q && echo a >a.py")
	c, err := change.Branch(t.Context(), git.Repo{Dir: w.Dir}, "")
	wantFiles(t, c, err, files{"a.py": {base: absent, head: "a\n"}})
}

func TestBranchStartsAtTheForkAndAgainstAtTheBase(t *testing.T) {
	w, repo := forked(t)
	w.Sh("git init -q lib && echo l >lib/l.py")
	c, err := change.Branch(t.Context(), repo, "main")
	wantFiles(t, c, err, files{"a.py": editOnTopic, "lib/l.py": {base: absent, head: "l\n"}})
	c, err = change.Against(t.Context(), repo, "main")
	wantFiles(t, c, err, files{"a.py": editOnTopic, "b.py": editOnMainUndone, "lib": {skip: change.NoContent}})
}

func TestARangeIgnoresTheWorkTree(t *testing.T) {
	w, repo := forked(t)
	w.Write("a.py", "dirty\n")
	for spec, want := range map[string]files{
		"main..topic":  {"a.py": editOnTopic, "b.py": editOnMainUndone},
		"main...topic": {"a.py": editOnTopic},
		"HEAD^..":      {"a.py": editOnTopic},
		"topic..topic": {},
	} {
		t.Run(spec, func(t *testing.T) {
			c, err := change.Range(t.Context(), repo, spec)
			wantFiles(t, c, err, want)
		})
	}
}

func TestWholeFiles(t *testing.T) {
	w, _ := forked(t)
	w.Write("dir/ignored.py", "x\n", "../plain/dir/p.py", "p\n")
	c, err := change.Whole(t.Context(), w.Dir, []string{"a.py", "dir", w.Path("a.py")})
	wantFiles(t, c, err, files{"a.py": {base: absent, head: "topic\n"}, "dir/c.py": {base: absent, head: "c\n"}})
	c, err = change.Whole(t.Context(), w.Path("../plain"), []string{"dir"})
	wantFiles(t, c, err, files{"dir/p.py": {base: absent, head: "p\n"}})
}

func TestReadAndReadBase(t *testing.T) {
	w, repo := forked(t)
	w.Write("dir/c.py", "dirty\n", "../outside.py", "outside\n")
	must := func(c *change.Change, err error) *change.Change {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return c
	}
	branch := must(change.Branch(t.Context(), repo, "main"))
	pinned := must(change.Range(t.Context(), repo, "main...topic"))
	whole := must(change.Whole(t.Context(), w.Dir, []string{"a.py"}))
	for _, tc := range []struct {
		c                *change.Change
		path, base, head string
	}{
		{branch, "a.py", "a\n", "topic\n"},
		{branch, "b.py", "b\n", "b\n"},
		{branch, "dir/c.py", "c\n", "dirty\n"},
		{branch, "missing.py", absent, absent},
		{branch, "../outside.py", absent, absent},
		{pinned, "dir/c.py", "c\n", "c\n"},
		{whole, "a.py", "topic\n", "topic\n"},
	} {
		before, _ := tc.c.Before(t.Context(), tc.path)
		base, head := side(before), side(tc.c.Read(t.Context(), tc.path))
		if base != tc.base || head != tc.head {
			t.Errorf("%s in %s is %q then %q, want %q then %q", tc.path, tc.c.Target, base, head, tc.base, tc.head)
		}
	}
}

func TestReadWithin(t *testing.T) {
	w := repotest.New(t)
	w.Write("dir/a.py", "a\n", "empty.py", "", "large.py", strings.Repeat("x", change.MaxFile+1))
	w.Sh("ln -s dir/a.py link.py && ln -s dir linked && mkfifo pipe && git init -q nested")
	for path, want := range map[string]file{
		"dir/a.py":    {head: "a\n"},
		"empty.py":    {head: ""},
		"missing.py":  {head: absent},
		"dir":         {head: absent},
		"dir/a.py/b":  {head: absent},
		"link.py":     {head: absent, skip: change.Link},
		"linked/a.py": {head: absent, skip: change.Link},
		"pipe":        {head: absent, skip: change.NoContent},
		"nested":      {head: absent, skip: change.NoContent},
		"large.py":    {head: absent, skip: change.TooLarge},
	} {
		data, skip := change.ReadWithin(w.Dir, path)
		if side(data) != want.head || skip != want.skip {
			t.Errorf("%s is %.20q (%s), want %q (%s)", path, side(data), skip, want.head, want.skip)
		}
	}
}

func TestBadInputIsToldTheNextStep(t *testing.T) {
	w, repo := forked(t)
	w.Write("../outside.py", "x\n")
	w.Sh("git branch unrelated $(git commit-tree -m unrelated HEAD^{tree})")
	message := func(_ any, err error) string { return fmt.Sprint(err) }
	ctx := t.Context()
	repotest.Contains(t, message(change.Open(w.Path("a.py"))), "is not a folder", "--repo")
	repotest.Contains(t, message(change.Open(w.Home)), "not in a git repository", "--files")
	repotest.Contains(t, message(change.Branch(ctx, repo, "mian")), `"mian" is not a commit`, "fetch it")
	repotest.Contains(t, message(change.Branch(ctx, repo, "unrelated")), "share no history", "A..B")
	repotest.Contains(t, message(change.Range(ctx, repo, "main")), "is not a range", "--base")
	repotest.Contains(t, message(change.Whole(ctx, w.Dir, []string{"missing.py"})), "does not exist", "check the path")
	repotest.Contains(t, message(change.Whole(ctx, w.Dir, []string{w.Path("../outside.py")})), "is outside", "--repo")
}

func TestKindsOfFile(t *testing.T) {
	type kind struct{ doc, generated bool }
	for path, want := range map[string]kind{
		"src/a.py":              {},
		"requirements-dev.txt":  {},
		"requirements/base.txt": {},
		"CMakeLists.txt":        {},
		"distance/vendor.go":    {},
		"docs/Guide.MD":         {doc: true},
		"LICENSE":               {doc: true},
		"web/package-lock.json": {generated: true},
		"api/a.pb.go":           {generated: true},
		"a/node_modules/b/c.js": {generated: true},
	} {
		if got := (kind{change.IsDoc(path, []byte("text")), change.Generated(path, func(name string) bool { return name == "go.mod" }) != ""}); got != want {
			t.Errorf("%s is %+v, want %+v", path, got, want)
		}
	}
	for content, want := range map[string]bool{"": false, "text\n": false, "\xff\xfea\x00b\x00": false, "\x7fELF\x00\x00\x00": true} {
		if change.IsBinary([]byte(content)) != want {
			t.Errorf("IsBinary(%q) is not %v", content, want)
		}
	}
}
