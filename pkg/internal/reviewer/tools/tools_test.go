package tools_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/reviewer"
	"blind-review/pkg/internal/reviewer/tools"
	"blind-review/pkg/internal/source"
	"blind-review/pkg/internal/testkit/repotest"
)

// viewOf returns a view of the work tree or, given a range, of its last commit.
func viewOf(t testing.TB, w *repotest.World, view access.View, spec string) *access.Tree {
	t.Helper()
	w.Adopt()
	c := &change.Change{Root: w.Dir}
	if spec != "" {
		var err error
		if c, err = change.Range(t.Context(), git.Repo{Dir: w.Dir}, spec); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(c.Close)
	}
	return source.View(access.NewPolicy(t.Context(), c, access.Denials{"private/**"}).Tree(t.Context()), view)
}

// call makes one call with a fresh allowance. The arguments are the members of a JSON object.
func call(t testing.TB, tree *access.Tree, line string) string {
	t.Helper()
	name, arguments, _ := strings.Cut(line, " ")
	text, failed := tools.New(t.Context(), reviewer.Request{Tree: tree}).Call(name, []byte("{"+arguments+"}"))
	if failed {
		return "error: " + text
	}
	return text
}

// expect takes pairs of a call and its result. A result that ends in … is the start of it.
func expect(t *testing.T, tree *access.Tree, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		got := call(t, tree, pairs[i])
		if start, open := strings.CutSuffix(pairs[i+1], "…"); got != start && (!open || !strings.HasPrefix(got, start)) {
			t.Errorf("%s gave\n%s\nwant\n%s", pairs[i], got, pairs[i+1])
		}
	}
}

const (
	absent = "error: nothing can be read at …"
	none   = "No matches."
)

func TestTheToolsInAWorkTreeAndInACommit(t *testing.T) {
	w := repotest.Repo(t, "src/pay.py", "import os\n\ndef pay(n):\n    # pay twice\n    return n\n\ndef Refund(n):\n    return -n\n",
		"src/web/app.ts", "pay(1);\n", "src-old.go", "package old\n", "README.md", "How to pay.\n", "private/plan.py", "pay = 1\n",
		".env", "pay=1\n", "logo.png", "\x89PNG\x00\x00\x00pay", "huge.js", strings.Repeat("pay();\n", change.MaxFile/6))
	w.Sh("ln -s .env link.py && git add -A && git commit -qm link")
	for _, spec := range []string{"", "HEAD..HEAD"} {
		expect(t, viewOf(t, w, access.AsWritten, spec),
			`list`, "README.md\nhuge.js\nlogo.png\nsrc-old.go\nsrc/pay.py\nsrc/web/app.ts\n",
			`list "path":"./src/"`, "src/pay.py\nsrc/web/app.ts\n",
			`list "glob":"*.{go,ts}"`, "src-old.go\nsrc/web/app.ts\n",
			`list "path":"src","glob":"web/*"`, "src/web/app.ts\n",
			`list "path":"src","glob":"!*.ts"`, "src/pay.py\n",
			`list "glob":"[a"`, `error: "[a" is not a glob…`,
			`search "pattern":"pay\\("`, "src/pay.py:3:def pay(n):\nsrc/web/app.ts:1:pay(1);\n",
			`search "pattern":"pay","files_only":true`, "README.md\nsrc/pay.py\nsrc/web/app.ts\n",
			`search "pattern":"pay","files_only":true,"offset":2`, "src/web/app.ts\n",
			`search "pattern":"refund"`, none,
			`search "pattern":"refund","ignore_case":true`, "src/pay.py:7:def Refund(n):\n",
			`search "pattern":"^import|return","context":1`,
			"src/pay.py:1:import os\n--\nsrc/pay.py-4-    # pay twice\nsrc/pay.py:5:    return n\nsrc/pay.py-7-def Refund(n):\nsrc/pay.py:8:    return -n\n",
			`search "pattern":"pay("`, "error: error parsing regexp: missing closing )…",
			`search "query":"pay"`, `error: the arguments do not fit (json: unknown field "query"); search takes…`,
			`read "path":"/workspace/repo/src/pay.py","from":3,"to":4`, "3\tdef pay(n):\n4\t    # pay twice\n",
			`read "path":"src/pay.py","from":9`, "error: the file ends at line 8…",
			`read "path":"pay.py"`, `error: nothing can be read at "pay.py"; files with that name: src/pay.py`,
			`read "path":"src/web"`, "That is a folder. It holds:\nsrc/web/app.ts\n",
			`read "path":".env"`, absent, `read "path":"link.py"`, absent, `read "path":"private/plan.py"`, absent,
			`read "path":"../home/.gitconfig"`, absent, `read "path":".git/config"`, absent, `read "path":"logo.png"`, absent,
		)
		expect(t, viewOf(t, w, access.CodeOnly, spec),
			`list`, "huge.js\nsrc-old.go\nsrc/pay.py\nsrc/web/app.ts\n",
			`search "pattern":"twice|How"`, none,
			`read "path":"src/pay.py","from":3,"to":5`, "3\tdef pay(n):\n5\t    return n\n",
			`read "path":"README.md"`, absent,
		)
	}
}

func TestSearchSeesTheViewAndNotTheBytes(t *testing.T) {
	w := repotest.Repo(t, "a.c", "int/* gap */joined;\n", "wide.py", "\xff\xfew\x00i\x00d\x00e\x00=\x001\x00\n\x00", "old.py", "s = 'caf\xe9'\n",
		"n.ipynb", `{"metadata":{"language_info":{"name":"python"}},"cells":[{"cell_type":"code","source":["\u0063ell = \"a\""]}]}`,
		"db.py", "password = \"Zq8vLm2Xw9Rt4Kp7\"\n", "run", "#!/bin/sh\nlaunch # now\n", "k.py", "s = '\u212aelvin'\n")
	expect(t, viewOf(t, w, access.CodeOnly, ""),
		`search "pattern":"int joined"`, "a.c:1:int joined;\n",
		`search "pattern":"wide"`, "wide.py:1:wide=1\n",
		`search "pattern":"café"`, "old.py:1:s = 'café'\n",
		`search "pattern":"cell = \"a\""`, "n.ipynb:1:cell = \"a\"\n",
		`search "pattern":"launch"`, "run:2:launch\n",
		`search "pattern":"(?i)kelvin","files_only":true`, "k.py\n",
	)
	for _, view := range []access.View{access.CodeOnly, access.AsWritten} {
		expect(t, viewOf(t, w, view, ""),
			`search "pattern":"Zq8"`, none, `search "pattern":"password = \"Z"`, none,
			`search "pattern":"MASKED","files_only":true`, "db.py\n",
			`search "pattern":"= \"__MASK","files_only":true`, "db.py\n",
			`search "pattern":"cret__\"","ignore_case":true,"files_only":true`, "db.py\n",
		)
	}
}

func TestIgnoredFilesAreClosedButForTheSourceOfDependencies(t *testing.T) {
	w := repotest.Repo(t, ".gitignore", "node_modules\n.venv\nvendor\nlocal*\n", "app.js", "mark();\n", "go/go.mod", "module x\n")
	open := []string{".venv/lib/site-packages/req/api.py", "go/vendor/x/x.go", "node_modules/left/index.js"}
	closed := []string{
		"local.py", "local/key.json", "vendor/notes.py", ".venv/bin/activate.py", "node_modules/left/.eslintrc.js",
		"node_modules/.cache/built.js", "node_modules/left/keys.json", "node_modules/left/app.config.js", "private/node_modules/a.js",
	}
	for _, name := range append(closed, open...) {
		w.Write(name, "mark\n")
	}
	w.Write("../outside/a.js", "mark\n")
	w.Sh("ln -s ../../outside node_modules/linked")
	tree := viewOf(t, w, access.AsWritten, "")
	for _, name := range append(closed, "node_modules/linked/a.js", "node_modules/../local.py") {
		expect(t, tree, fmt.Sprintf(`read "path":%q`, name), absent, fmt.Sprintf(`list "path":%q`, name), absent)
	}
	for _, name := range open {
		expect(t, tree, fmt.Sprintf(`read "path":%q`, name), "1\tmark\n")
	}
	expect(t, tree,
		`search "pattern":"mark"`, "app.js:1:mark();\n",
		`search "pattern":"mark","path":"node_modules"`, "node_modules/left/index.js:1:mark\n",
		`search "pattern":"mark","glob":"**/site-packages/req/*.py"`, ".venv/lib/site-packages/req/api.py:1:mark\n",
		`list "path":".venv"`, open[0]+"\n",
		`list "path":"node_modules/linked"`, absent,
	)
}

func TestLongResultsSayHowToGetTheRest(t *testing.T) {
	files := []string{"long.py", strings.Repeat("total = total + 1\n", 3000), "wide.py", "x = [" + strings.Repeat("0, ", 900) + "needle]\n"}
	for i := range 250 {
		files = append(files, fmt.Sprintf("many/f%03d.py", i), "x = 1\n")
	}
	tree := viewOf(t, repotest.Repo(t, files...), access.AsWritten, "")
	expect(t, tree, `list`, "long.py\nmany/ (250 files)\nwide.py\n",
		`list "path":"many","offset":200`, "many/f200.py\n…", `search "pattern":"total","offset":100`, "long.py:101:…")
	repotest.Contains(t, call(t, tree, `list "path":"many"`), "f199.py\n[50 more. Continue with offset=200")
	repotest.Contains(t, call(t, tree, `search "pattern":"total"`), "long.py:100:total = total + 1\n[There are more. Continue with offset=100")
	repotest.Contains(t, call(t, tree, `read "path":"long.py"`), "1092\ttotal = total + 1\n[The file has 3000 lines. Continue with from=1093.]")
	repotest.Contains(t, call(t, tree, `search "pattern":"needle"`), "wide.py:1:…", "needle]")
}

func TestTheAllowance(t *testing.T) {
	tree := &access.Tree{Read: func(string) []byte { return []byte(strings.Repeat("total = total + 1\n", 300)) }}
	read := func(set *tools.Set) string {
		text, _ := set.Call("read", []byte(`{"path":"a.py"}`))
		return text
	}
	reads := func(promptSize int) (n int) {
		set := tools.New(t.Context(), reviewer.Request{Tree: tree, Prompt: strings.Repeat("x", promptSize)})
		var results []string
		for !set.Spent() {
			results = append(results, read(set))
		}
		n = len(results)
		repotest.Contains(t, results[0], "!answer")
		repotest.Contains(t, results[n-2], "total", "Little reading is left")
		repotest.Contains(t, results[n-1], "total", "the last result")
		repotest.Contains(t, read(set), "!total", "Give your answer now")
		return n
	}
	if small, large := reads(100), reads(40_000); large < 2*small {
		t.Errorf("a small change allows %d reads, and a large one %d", small, large)
	}

	set := tools.New(t.Context(), reviewer.Request{Tree: tree})
	set.WindDown()
	repotest.Contains(t, read(set), "total", "the last result")
	repotest.Contains(t, read(set), "!total", "Give your answer now")

	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Second)
		defer cancel()
		set := tools.New(ctx, reviewer.Request{Tree: tree})
		time.Sleep(60 * time.Second)
		repotest.Contains(t, read(set), "total", "Little reading is left")
		time.Sleep(15 * time.Second)
		repotest.Contains(t, read(set), "!total", "Give your answer now")
	})
}
