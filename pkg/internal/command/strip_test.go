package command_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/testkit/repotest"
)

// mixed is a change with a file of every kind.
func mixed(t *testing.T) *repotest.World {
	t.Parallel()
	w := repotest.Repo(t, "secret_dir/calc.py", "def f(x):\n    a = 1\n    b = 2\n    c = 3\n    return x\n", "note.go", "package a // old\n",
		"before.sh", "echo 1\necho 2\necho 3\n", "gone.c", "int x; /* why */\n")
	w.Sh("git mv before.sh after.sh; rm gone.c; git init -q inner; touch inner/x")
	w.Write("secret_dir/calc.py", "def f(x):\n    \"\"\"Doc.\"\"\"\n    a = 10  # why\n    b  =  2\n    c = 3\n    return -x", "note.go", "package a // reworded\n",
		"after.sh", "echo 1\necho 2\necho 3\necho 4\n", "Makefile", "all:\n\ttrue\n", "README.md", "prose\n", "x.zzq", "prose\n", "x.bin", "\x00\x01\x02")
	return w
}

func manifest(w *repotest.World) (rows []string) {
	for _, f := range gjson.Get(w.Read("../out/manifest.json"), "files").Array() {
		rows = append(rows, strings.TrimRight(fmt.Sprint(f.Get("path"), ":", f.Get("action"), ":", f.Get("unit"), ":", f.Get("base_path")), ":"))
	}
	return rows
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestStripDiff(t *testing.T) {
	w := mixed(t)
	w.Must(w.CLI("strip", "diff", "--out", "../out"))
	same(t, manifest(w), []string{"Makefile:stripped", "README.md:omitted-doc", "after.sh:stripped::before.sh", "gone.c:stripped",
		"inner:skipped (no file content, such as a submodule)", "note.go:stripped", "secret_dir/calc.py:stripped", "x.bin:skipped-binary",
		"x.zzq:copied-verbatim (unknown language)"})
	same(t, w.Read("../out/base/gone.c")+w.Read("../out/head/x.zzq"), "int x;          \nprose\n")
	repotest.Contains(t, w.Read("../out/stripped.diff"), "--- a/after.sh\n+++ b/after.sh\n@@ -1,3 +1,4 @@\n", "@@ -0,0 +1,2 @@", "\\ No newline at end of file\n",
		"!note.go", "!why", "!prose", "!diff --git")
	w.Sh("cd ../out/base && git apply --whitespace=nowarn --include='*.py' --include='*.sh' ../stripped.diff && cmp secret_dir/calc.py ../head/secret_dir/calc.py")
}

const calcUnit = "file f04.py\n-2|    a = 1\n+3|    a = 10\n@@\n-5|    return x\n+6|    return -x\n"

func TestStripMechanical(t *testing.T) {
	w := mixed(t)
	w.Write("../out/units/stale.diff", "x", "../out/mine.txt", "kept")
	w.Must(w.CLI("strip", "mechanical", "--out", "../out"))
	same(t, manifest(w), []string{"Makefile:stripped:f01-Makefile", "README.md:omitted-doc", "after.sh:stripped:f02.sh:before.sh", "gone.c:stripped:f03.c",
		"inner:skipped (no file content, such as a submodule)", "note.go:no-code-change", "secret_dir/calc.py:stripped:f04.py", "x.bin:skipped-binary",
		"x.zzq:omitted (copied-verbatim (unknown language))"})
	same(t, w.Read("../out/units/f04.py.diff")+w.Read("../out/units/stale.diff")+w.Read("../out/mine.txt"), calcUnit+"kept")
}

func TestMechanicalReview(t *testing.T) {
	w := mixed(t)
	w.Script("blind", `if grep -q f04 "$1"; then echo '`+repotest.Finding("f04.py", 6, "return -x", "wrong sign")+`'
		elif grep -q f03 "$1"; then echo no; else echo '{"findings":[]}'; fi`)
	r := reviewJSON(w, 3, "--mechanical", "--out", "../out")
	same(t, r.Get("findings.0.[path,line]").Raw, `["secret_dir/calc.py",6]`)
	sent := w.Sent()
	for _, request := range sent["blind"] {
		repotest.Contains(t, string(request.JSON()), "!secret_dir", "!calc", "!def f")
	}
	repotest.Contains(t, sent["context"][0].Prompt, "secret_dir/calc.py", "# why")
	same(t, gjson.Get(w.Read("../out/payloads/f04.py.json"), "stdin").Str, calcUnit)
	same(t, gjson.Get(w.Read("../out/results/f04.py.json"), "[unit,ok,findings.0.line,usage,error]").Raw, `["f04.py",true,6,null,null]`)
	same(t, gjson.Get(w.Read("../out/results/f03.c.json"), "ok").Raw, "false")
	same(t, gjson.Get(w.Read("../out/run.json"), "base_sha").Str+"\n", w.Sh("git rev-parse HEAD"))
	repotest.Contains(t, strings.Join(manifest(w), "\n"), "after.sh:stripped:f02.sh:before.sh", "README.md:omitted-doc", "note.go:no-code-change", "x.bin:skipped-binary")
}

func TestStripFiles(t *testing.T) {
	t.Parallel()
	w := repotest.New(t)
	w.Write("src/a.py", "x = 1 # why\n", "src/deep/b.md", "prose", "../far/c.sh", "# why\n", "../other/c.sh", "")
	w.Must(w.CLI("strip", "files", "--out", "../out", "src", "src/a.py", "../far/c.sh"))
	same(t, manifest(w), []string{"src/a.py:stripped", "src/deep/b.md:omitted-doc", "c.sh:stripped"})
	same(t, w.Read("../out/src/a.py")+w.Read("../out/c.sh"), "x = 1      \n     \n")
	o := w.CLI("strip", "files", "--out", "../out2", "../far/c.sh", w.Path("../other/c.sh"))
	repotest.Contains(t, fmt.Sprint(o.Status, o.Stderr, w.Read("../out2/c.sh")), "2", "clash")
}
