package passes

import (
	"slices"
	"strings"
	"testing"

	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/source"
)

func TestRuleIDs(t *testing.T) {
	for text, want := range map[string]string{
		"- id:\u00a0R1":    "R1",
		"Never call eval.": "rules",
		"- SEC-3 - y\n- `SEC-5` w\n- SEC-6 — q\n  - SEC-7: nested\n* SEC-8. v\n- SEC-9) u\n- `no-eval` ever": "SEC-3 SEC-5 SEC-6 SEC-7 SEC-8 SEC-9 no-eval",
		"SEC-3\n-----\n## SEC-API-001 Title\n## no-eval Never\n## 🔒 SEC-5: x\n## 1. SEC-6: y":                "SEC-3 SEC-API-001 no-eval SEC-5 SEC-6",
		"Never.\n```js\nconst u = {id: 5}\nuser_id: x\n```\n~~~\nid: 6\n~~~":                                 "rules",
		"# Style\nNote: be brief.\n- Prefer well-named things.":                                              "rules",
		"---\nid: NO-EVAL\nseverity: high\n---\nNever call it.":                                              "NO-EVAL",
		"rules:\n  - id: 'a1'\n    text: x\n  - ID: naming":                                                  "a1 naming",
		`[{"id":"R1","text":"x"},{"id":"R2"}]`:                                                               "R1 R2",
		"# Rules\n## no-eval: why\n## `no_exec`\n## SEC-2 Title":                                             "no-eval no_exec SEC-2",
		"- R1: short\n- **R2** long\n* [api.v2] stable":                                                      "R1 R2 api.v2",
		"| Rule | Text |\n|---|---|\n| DB-7 | No raw SQL |":                                                  "DB-7",
	} {
		if got := strings.Join(ruleIDs("x/rules.md", text), " "); got != want {
			t.Errorf("%q declares %q, want %q", text, got, want)
		}
	}
	if got := ruleIDs("no-eval.md", "id: SEC-1"); !slices.Equal(got, []string{"SEC-1", "no-eval"}) {
		t.Errorf("a rule's own file gives %q", got)
	}
}

func TestRuleIsNamedByItsWholeID(t *testing.T) {
	p := &Pass{Rules: []string{"R1", "R10", "api", "api.v2"}}
	for text, want := range map[string]string{"r10": "R10", "Breaks R1.": "R1", "R100": "", "rapid": "", "api.v2 and R1": "api.v2", "": ""} {
		if got := p.Rule(text); got != want {
			t.Errorf("%q names %q, want %q", text, got, want)
		}
	}
}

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
