package exhibit

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"blind-review/pkg/internal/change"
)

func selected(t testing.TB, files ...change.File) *Set {
	t.Helper()
	c := &change.Change{Root: t.TempDir(), Files: files}
	c.Sort()
	s, err := Select(t.Context(), c, Rules{})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func edited(path, base, head string) change.File {
	return change.File{Path: path, Base: []byte(base), Head: []byte(head)}
}

// In these samples § stands for a comment's words.
var samples = map[string]string{
	"a.py":     "# §\ndef f(x):  # §\n    \"\"\"§\n§\n    §\"\"\"\n    # §\n    return x + N, '# kept'\nclass E(Exception): '''§'''\n",
	"a.go":     "// §\npackage a\n\n/*§\n§*/ func f(a /* § */, b int) int {\n\t/*§*/return/*§*/ a + N // §\n}\n",
	"a.ts":     "/** §\n * §\n */\nexport const f = (a /*§*/: number) => `${a /* § */} ${N}`; // §\n",
	"a.tsx":    "const A = () => <p>{/* § */}{N}</p>; // §\n",
	"a.rs":     "//! §\n/// §\n#[doc = \"§\"]\nfn f() -> u8 { /* § /* § */ */ N }\n",
	"A.java":   "/** § */\nclass A { int n = /* §\n§ */ N; } // §\n",
	"a.c":      "#define M (1 /* § */ + N) // §\r\nint /*§*/ x = N;\r\n",
	"a.sh":     "#!/bin/sh\n# §\necho N # §\n",
	"merge.py": "<<<<<<< §\nx = N\n=======\nx = 0\n>>>>>>> §\n",
	"a.yaml":   "# §\na: N # §\nb: |\n  # kept\n",
	"a.sql":    "-- §\nSELECT /* § */ N; -- §\n",
	"a.html":   "<!-- § -->\n<p>N<!-- § --></p><script>let a = /* § */ 1 // §\n</script>\n",
	"a.ipynb":  `{"cells":[{"cell_type":"markdown","source":"§"},{"cell_type":"code","source":["x = N # §\n","y = 1"]}]}`,
}

func TestRewordingCommentsLeavesTheBlindViewTheSame(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	words := []string{"", " ", "   ", "safe", "é日本", "x = 1;", strings.Repeat("long ", 900), "@notes.txt"}
	reword := func(text, n string) []byte {
		text = regexp.MustCompile(`\bN\b`).ReplaceAllString(text, n)
		return []byte(regexp.MustCompile("§").ReplaceAllStringFunc(text, func(string) string {
			return words[r.IntN(len(words))] + " PROSE" + words[r.IntN(len(words))] + "."
		}))
	}
	first := ""
	for range 25 {
		var files []change.File
		for path, text := range samples {
			files = append(files, change.File{Path: path, Base: reword(text, "1"), Head: reword(text, "2")})
		}
		moved := samples["a.py"] + "y = 1\nz = 2\n"
		s := selected(t, append(files, change.File{Path: "old.py", Base: reword(moved, "3")}, change.File{Path: "new.py", Head: reword(moved, "4")})...)
		pages, _ := s.Stripped(5)
		units, _ := s.Units(99)
		view := ""
		for _, p := range append(pages, units...) {
			view += p.Text
		}
		if first == "" {
			first = view
		}
		if view != first || strings.Contains(view, "PROSE") || len(units) != len(samples)+1 || !strings.Contains(pages[0].Commented, "PROSE") {
			t.Fatalf("%d units; first:\n%s\nnow:\n%s", len(units), first, view)
		}
	}
}

func TestWhatCountsAsAChangeOfCode(t *testing.T) {
	for _, tc := range []struct {
		path, base, head string
		want             bool
	}{
		{"a.py", "x=f(a,b)\n", "x = f(a,  b)  # why\n\n", false},
		{"a.py", "def f():\n    pass\n", "def f():\n    \"\"\"Doc.\n\n    More.\n    \"\"\"\n    pass\n", false},
		{"a.py", "x = 1\n", "\ufeffx = 1\r\n", false},
		{"a.go", "package a\nfunc f() {\n  g()\n}\n", "package a\n\nfunc f() {\n\tg()\n}\n", false},
		{"A.java", "class A { int f() { return 1; } }\n", "class A {\n  int f() {\n    return 1;\n  }\n}\n", false},
		{"a.py", "x = 'a b'\n", "x = 'a  b'\n", true},
		{"a.py", "x = '''a\nb'''\n", "x = '''a\n\nb'''\n", true},
		{"a.py", "x = '''a\nb'''\n", "x = '''a \nb'''\n", true},
		{"a.py", "if x:\n    f()\n    g()\n", "if x:\n    f()\ng()\n", true},
		{"a.js", "function f() { return x }\n", "function f() { return\nx }\n", true},
		{"a.c", "int x = a - -b;\n", "int x = a --b;\n", true},
		{"a.c", "#define F(x) x\n", "#define F (x) x\n", true},
		{"a.sh", "x=1\n", "x = 1\n", true},
		{"a.sh", "rm a \\\n  b\n", "rm a \\\n\n  b\n", true},
		{"a.yaml", "a:\n  b: 1\n", "a:\nb: 1\n", true},
		{"Makefile", "a:\n\tb\n", "a:\n    b\n", true},
		{"a.go", "package a\n", "//go:build linux\n\npackage a\n", true},
	} {
		if got := len(selected(t, edited(tc.path, tc.base, tc.head)).Files) == 1; got != tc.want {
			t.Errorf("%s: %q to %q counts: %v", tc.path, tc.base, tc.head, got)
		}
	}
}

func functions(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "def f%d(x):\n    first = %[1]d\n%s    return last%[1]d\n\n", i, strings.Repeat("    x += 1\n", 10))
	}
	return b.String()
}

func TestALargeFileShowsTheEnclosingDeclaration(t *testing.T) {
	base := functions(200)
	pages, _ := selected(t, edited("a.py", base, strings.Replace(base, "return last100\n", "return 0\n", 1))).Stripped(5)
	text := pages[0].Text
	for _, want := range []string{" 1401|def f100(x):\n", "-1413|    return last100\n+1413|    return 0\n", "...\n"} {
		if !strings.Contains(text, want) || len(text) > 600 {
			t.Errorf("want %q and little else in:\n%s", want, text)
		}
	}
}

func TestALargeChangeIsSplitWithSourceFirst(t *testing.T) {
	s := selected(t,
		change.File{Path: "a.json", Head: []byte("[\n" + strings.Repeat("1234567,\n", 6000) + "0]\n")},
		change.File{Path: "b.py", Head: []byte(functions(300))},
		change.File{Path: "z.py", Head: []byte("z = 1\n")})
	pages, left := s.Stripped(3)
	all := ""
	for _, p := range pages {
		all += p.Text
	}
	if len(pages) != 3 || len(left) != 1 || left[0].Path != "a.json" || strings.Count(all, "\n+") != 300*13+1 {
		t.Errorf("%d pages with %d rows, and %d files left", len(pages), strings.Count(all, "\n+"), len(left))
	}
}

func TestControlIsTheBlindExhibitWithItsComments(t *testing.T) {
	pages, _ := selected(t, edited("a.py", "# old\nx = 1\n", "# old\nx = 1\n\n# new\ny = 2  # end\n")).Stripped(1)
	if want := "\n=== a.py\n 2|x = 1\n+5|y = 2\n"; pages[0].Text != want {
		t.Errorf("blind: %q", pages[0].Text)
	}
	if want := "\n=== a.py\n 1|# old\n 2|x = 1\n+4|# new\n+5|y = 2  # end\n"; pages[0].Commented != want {
		t.Errorf("control: %q", pages[0].Commented)
	}
}

func TestCodeCannotForgeARow(t *testing.T) {
	pages, _ := selected(t, change.File{Path: "a\n=== b.py", Head: []byte("x = '\x1b[2J\u2028+9|y'\n")}).Stripped(1)
	if strings.Count(pages[0].Text, "\n") != 3 || strings.ContainsAny(pages[0].Text, "\x1b\u2028") {
		t.Errorf("%q", pages[0].Text)
	}
}
