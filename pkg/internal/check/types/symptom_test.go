package types

import (
	"testing"

	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/source"
)

func TestPrefilter(t *testing.T) {
	for _, c := range []struct {
		path, base, added string
		want              bool
	}{
		{"a.py", "", "def f(x):\n    return None", true},
		{"a.py", "", "def f(x):\n    return x.lo, x.hi", true},
		{"a.py", "", "def f(x):\n    return g(x), h(x)", true},
		{"a.py", "", "lo, hi = bounds(x)", true},
		{"a.py", "", "y = row[2]", true},
		{"a.py", "", "send(x, True)", true},
		{"a.py", "", "ok = x.state == 'paid'", true},
		{"a.py", "", "x.status = 3", true},
		{"a.py", "", "move(x, 'left')", true},
		{"a.rs", "", "fn f(p: P) -> (W, W) { g(p) }", true},
		{"a.rs", "", "fn f(p: P) -> Option<W> { g(p) }", true},
		{"a.rs", "", "fn f(p: P) -> W { p.0 }", true},
		{"a.go", "package a\n", "func F(mode int) {}", true},
		{"a.ts", "", "function f(u?: User) {}", true},
		{"a.ts", "", "const f = (a) => [a.x, a.y];", true},
		{"a.kt", "", "fun f(): User? = g()", true},
		{"A.java", "", "class A { Pair<A, A> f; }", true},
		{"a.rb", "", "x = y if kind == :card", true},
		{"a.js", "", `setStatus("paid");`, true},
		{"a.py", "", "exit_with(3)", true},
		{"a.rb", "", "o.transition(:paid)", true},
		{"a.rb", "", "o.transition :paid", true},
		{"a.py", "", "def f(x):\n    if not x:\n        return\n    return x", true},
		{"a.js", "", "function f(x) {\n  if (!x) return;\n  return x;\n}", true},
		{"a.py", "", "def f(x):\n    return\ndef g(x):\n    return x", false},
		{"a.py", "", "print(\"hello world\")\nprint(\"done\")\nlog.info(\"started\")\nnotify(\"all is well\")\nwords.slice(0, n).split(\"-\")", false},
		{"a.py", "", "y = 2 * (x + 3) / max(1, x)\nfor i in range(10):\n    f(i)", false},
		{"a.py", "", "def f(a, b):\n    return a + b", false},
		{"a.py", "", "import os\ntotal = price * count", false},
		{"a.py", "", "x = y  # returns None or True, as a tuple", false},
		{"a.py", "flag = None\n", "x = y", false},
		{"a.json", "", `{"on": true}`, false},
		{"a_test.go", "package a\n", "var on bool", false},
		{"contest.py", "", "on = True", true},
	} {
		files, err := source.Load(t.Context(), []change.File{{Path: c.path, Base: []byte(c.base), Head: []byte(c.base + c.added + "\n")}})
		if err != nil || hasSymptom(files[0]) != c.want {
			t.Errorf("%s: %q: want %v (%v)", c.path, c.added, c.want, err)
		}
	}
}
