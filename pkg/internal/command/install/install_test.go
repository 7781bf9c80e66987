package install_test

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"blind-review/pkg/internal/command/install"
	"blind-review/pkg/internal/testkit/repotest"
)

// release is a set of skills whose every file holds the text.
func release(text string) fstest.MapFS {
	files := fstest.MapFS{}
	for _, name := range []string{"a/SKILL.md", "b/SKILL.md", "b/deep/notes.md", "c/SKILL.md"} {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return files
}

func expect(t *testing.T, w *repotest.World, text string, want ...install.Action) {
	t.Helper()
	files, err := install.Skills(release(text), w.Dir, ".agents/skills")
	var got []install.Action
	for _, f := range files {
		got = append(got, f.Action)
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Fatalf("%v\n%s", err, diff)
	}
}

func TestAnUpdateReplacesOnlyOurUneditedFiles(t *testing.T) {
	w := repotest.New(t)
	w.Write(".agents/skills/c/SKILL.md", "theirs")
	expect(t, w, "one\n", install.Written, install.Written, install.Written, install.Foreign)
	expect(t, w, "one\n", install.Current, install.Current, install.Current, install.Foreign)

	w.Write(".agents/skills/a/SKILL.md", "one\r\n", ".agents/skills/b/SKILL.md", "one\nand mine\n")
	w.Sh("rm -r .agents/skills/b/deep")
	expect(t, w, "two\n", install.Updated, install.Edited, install.Written, install.Foreign)
	expect(t, w, "three\n", install.Updated, install.Edited, install.Updated, install.Foreign)
	if got := w.Sh("cd .agents/skills && cat */SKILL.md"); got != "three\none\nand mine\ntheirs" {
		t.Errorf("the files hold %q", got)
	}
}

func TestNothingIsWrittenThroughALinkOutOfTheProject(t *testing.T) {
	for _, setUp := range []string{
		"ln -s ../outside .agents",
		`mkdir .agents && ln -s "$PWD/../outside" .agents/skills`,
		"mkdir -p .agents/skills && ln -s ../../../outside .agents/skills/c",
		"mkdir -p .agents/skills && ln -s ../../../outside/new .agents/skills/.blind-review-skills.json",
		"touch .agents",
		"mkdir -p .agents/skills && echo '<<<<<<< HEAD' >.agents/skills/.blind-review-skills.json",
	} {
		w := repotest.New(t)
		before := w.Sh("mkdir ../outside && " + setUp + " && find .. | sort")
		_, err := install.Skills(release("one"), w.Dir, ".agents/skills")
		if after := w.Sh("find .. | sort"); err == nil || after != before {
			t.Errorf("after %s: error %v, and the files are\n%s", setUp, err, after)
		}
	}
}

func TestLinksInsideTheProject(t *testing.T) {
	w := repotest.New(t)
	w.Sh("mkdir -p .agents .claude/skills/a && ln -s ../.claude/skills .agents/skills && ln -s ../../../../elsewhere .claude/skills/a/SKILL.md")
	expect(t, w, "one", install.Foreign, install.Written, install.Written, install.Written)
	if _, err := os.Lstat(filepath.Join(w.Base, "elsewhere")); err == nil || w.Read(".claude/skills/b/SKILL.md") != "one" {
		t.Error("want the folder's link followed, and the file's link left alone")
	}
}
