package exhibit

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/source"
)

func selected(t testing.TB, files ...change.File) *Set {
	t.Helper()
	c := &change.Change{Root: t.TempDir(), Files: files}
	c.Sort()
	s, err := Select(t.Context(), c, access.NewPolicy(t.Context(), c, nil), nil)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func pagesOf(s *Set, form Form, limit int) ([]Page, []*source.File) {
	return s.Pages(form, s.Files, limit)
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
	"b.ipynb": `{"cells":[{"cell_type":"code","source":"%%sql\nselect N -- §"},{"cell_type":"code","source":"%%markdown\n§"},` +
		`{"cell_type":"code","source":"%%javascript\nf() // §"},{"cell_type":"code","source":"%%html\n<p><!-- § --></p>"},` +
		`{"cell_type":"code","source":"!ls # §\n%time f()#§"}]}`,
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
		pages, _ := pagesOf(s, Stripped, 5)
		units, _ := pagesOf(s, Units, 99)
		commented, _ := pagesOf(s, Commented, 5)
		view := ""
		for _, p := range append(pages, units...) {
			view += p.Text
		}
		if first == "" {
			first = view
		}
		if view != first || strings.Contains(view, "PROSE") || len(units) != len(samples)+1 || !strings.Contains(commented[0].Text, "PROSE") {
			t.Fatalf("%d units; first:\n%s\nnow:\n%s", len(units), first, view)
		}
	}
}

func cell(source string) string {
	return fmt.Sprintf(`{"cells":[{"cell_type":"code","source":%q}]}`, source)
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
		{"a.jsx", "x = <p>\n  <b/>\n</p>\n", "x = <p>\n  {/* hi */}\n  <b/> {/* hi */}\n  {/*\n  hi\n  */}\n</p>\n", false},
		{"a.tsx", "x = <p>a</p>\n", "x = <p>{/* hi */}a{/* hi */ /* ho */}</p>\n", false},
		{"a.js", "f(() => {})\n", "f(() => {/* hi */})\n", false},
		{"a.js", "if (a)\n  f()\n", "if (a)\n  {/* hi */}\n  f()\n", true},
		{"a.kt", "val x = f(a)\n", "val x = f(/* x */a)\n", false},
		{"a.php", "<?php\nf($a);\n", "<?php\nf(/* x */$a/* y */);\n", false},
		{"a.swift", "f(a,b)\n", "f(/* x */a,/* y */b)\n", false},
		{"a.sql", "SELECT f(a);\n", "SELECT f(/* x */a);\n", false},
		{"a.rb", "f(a), b\n", "f (a), b\n", true},
		{"a.css", "a:hover {}\n", "a :hover {}\n", true},
		{"a.c", "#define M \\\n  f(); \\\n  g()\n", "#define M \\\n  /* why */ \\\n  f(); \\\n  /* a \\\n  b */ \\\n  g()\n", false},
		{"a.c", "#define M \\\n  g()\n", "#define M \\\n\n  g()\n", true},
		{"a.py", "x = f(a,\n  b)\ny = 1 + \\\n  2\n", "x = f(\n    a,\n    b\n)\ny = 1 + \\\n      2\n", false},
		{"a.py", "if f('(',\n  b):\n  g()\n  h()\n", "if f('(',\n  b):\n  g()\nh()\n", true},
		{"a.py", "f('''a\n b''')\n", "f('''a\n  b''')\n", true},
		{"Makefile", "D = /tmp/x\n", "D = /tmp/x \n", true},
		{"Makefile", "D =\na: b\n", "D = \na: b \n", false},
		{"a.properties", "a=b\n", "a=b \n", true},
		{"a.properties", "a=b c\n", "a=b  c\n", true},
		{"a.properties", "a = b\\\n c\n", "# why \na  =  b\\\n   c\n", false},
		{"a.ipynb", cell("x=1\n!ls"), cell("x = 1\n!ls # why"), false},
		{"a.ipynb", cell("%%bash\nx=1"), cell("%%bash\nx = 1"), true},
		{"a.ipynb", cell("%%bash\necho ${#a}"), cell("%%bash\necho ${#b}"), true},
		{"a.ipynb", cell("!curl http://a/#b"), cell("!curl http://a/#c"), true},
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
	pages, _ := pagesOf(selected(t, edited("a.py", base, strings.Replace(base, "return last100\n", "return 0\n", 1))), Stripped, 5)
	text := pages[0].Text
	for _, want := range []string{" 1401|def f100(x):\n", "-1413|    return last100\n+1413|    return 0\n", "...\n"} {
		if !strings.Contains(text, want) || len(text) > 600 {
			t.Errorf("want %q and little else in:\n%s", want, text)
		}
	}
}

func TestALargeChangeIsSplitWithSourceFirst(t *testing.T) {
	s := selected(t,
		change.File{Path: "a.json", Head: []byte("[\n" + strings.Repeat("1234567,\n", 15000) + "0]\n")},
		change.File{Path: "b.py", Head: []byte(functions(750))},
		change.File{Path: "z.py", Head: []byte("z = 1\n")})
	pages, left := pagesOf(s, Stripped, 3)
	all := ""
	for _, p := range pages {
		all += p.Text
	}
	if len(pages) != 3 || len(left) != 1 || left[0].Path != "a.json" || strings.Count(all, "\n+") != 750*13+1 {
		t.Errorf("%d pages with %d rows, and %d files left", len(pages), strings.Count(all, "\n+"), len(left))
	}
}

func TestSourceThatDoesNotFitIsShownInPartAndNamed(t *testing.T) {
	s := selected(t,
		change.File{Path: "a.json", Head: []byte("[\n" + strings.Repeat("1234567,\n", 30000) + "0]\n")},
		change.File{Path: "line.json", Head: []byte("[" + strings.Repeat("1234567,", 6000) + "0]\n")},
		change.File{Path: "b.py", Head: []byte(functions(2000))},
		change.File{Path: "z.py", Head: []byte("z = 1\n")})
	for name, form := range map[string]Form{"stripped": Stripped, "full": Full, "units": Units} {
		pages, left := pagesOf(s, form, 3)
		all := ""
		for _, p := range pages {
			if all += p.Text; len(p.Text) > 3*pageSize || s.File(p.Files[0].Path) != p.Files[0] {
				t.Errorf("%s: a page of %d bytes, of %s", name, len(p.Text), p.Files[0].Path)
			}
		}
		if len(pages) > 3 || len(left) != 3 || strings.Contains(all, "1234567") || strings.Count(all, cutShort) != 1 ||
			!strings.Contains(all, "|z = 1\n") || !strings.Contains(all, "|def f200(x):\n") {
			t.Errorf("%s: %d pages, %d files left", name, len(pages), len(left))
		}
	}
}

func TestAVeryLongRowIsCut(t *testing.T) {
	for long, named := range map[string]int{"'" + strings.Repeat("é", 60_000) + "'": 0, "[" + strings.Repeat("f(x),", 12_000) + "]": 1} {
		s := selected(t, edited("a.py", "x = 1\n", "x = 1\nd = "+long+"; end()\ny = 2\n"))
		for _, form := range []Form{Stripped, Full, Units} {
			pages, left := pagesOf(s, form, 3)
			if len(pages) != 1 || len(left) != named {
				t.Fatalf("%d pages, %d files left", len(pages), len(left))
			}
			if text := pages[0].Text; len(text) > 5000 || !strings.Contains(text, "are not shown") || !strings.HasSuffix(text, "; end()\n+3|y = 2\n") {
				t.Errorf("got %s", text)
			}
		}
	}
}

func TestControlIsTheBlindExhibitWithItsComments(t *testing.T) {
	s := selected(t, edited("a.py", "# old\nx = 1\n", "# old\nx = 1\n\n# new\ny = 2  # end\n"))
	pages, _ := pagesOf(s, Stripped, 1)
	commented, _ := pagesOf(s, Commented, 1)
	if want := "\n=== a.py\n 2|x = 1\n+5|y = 2\n"; pages[0].Text != want {
		t.Errorf("blind: %q", pages[0].Text)
	}
	if want := "\n=== a.py\n 1|# old\n 2|x = 1\n+4|# new\n+5|y = 2  # end\n"; commented[0].Text != want {
		t.Errorf("control: %q", commented[0].Text)
	}
}

func TestCodeCannotForgeARow(t *testing.T) {
	pages, _ := pagesOf(selected(t, change.File{Path: "a\n=== b.py", Head: []byte("x = '\x1b[2J\u2028+9|y'\n")}), Stripped, 1)
	if strings.Count(pages[0].Text, "\n") != 3 || strings.ContainsAny(pages[0].Text, "\x1b\u2028") {
		t.Errorf("%q", pages[0].Text)
	}
}

func TestANotebookIsReadAsJupyterReadsIt(t *testing.T) {
	text, err := source.Read("a.ipynb", []byte(`{"cells":[],"cells":[{"cell_type":"code","source":"old()","source":"runs()"},`+
		`{"cell_type":"code","cell_type":"markdown","source":"prose"},{"cell_type":"raw","cell_type":"code","source":"too()"}]}`))
	if err != nil || strings.Join(text.Lines, "|") != "runs()||too()|" {
		t.Errorf("got %+v, %v", text, err)
	}
}

func TestLogicIsSentBeforeTestsDeletionsAndData(t *testing.T) {
	s := selected(t,
		change.File{Path: "a.json", Head: []byte("[1]\n")}, change.File{Path: "gone.py", Base: []byte("x = 1\n")},
		change.File{Path: "test_a.py", Head: []byte("y = 2\n")}, change.File{Path: "z.py", Head: []byte(functions(50))},
		change.File{Path: "bundle.js", Head: []byte(strings.Repeat("function f(a){return a+1};", 400))})
	var order []string
	for _, f := range s.Files {
		order = append(order, f.Path)
	}
	if got := strings.Join(order, " "); got != "z.py test_a.py gone.py a.json" || s.Exempt["bundle.js"] != change.Minified {
		t.Errorf("sent %s; exempt %v", got, s.Exempt)
	}
}

func TestARepeatedEditIsShownOnce(t *testing.T) {
	var files []change.File
	for i := range 6 {
		files = append(files, edited(fmt.Sprintf("m%d.py", i), fmt.Sprintf("v%d = fetch(%[1]d)\n", i), fmt.Sprintf("v%d = load(%[1]d)\n", i)))
	}
	s := selected(t, append(files, edited("odd.py", "w = fetch(1)\n", "w = load(-1)\n"))...)
	pages, left := pagesOf(s, Stripped, 1)
	text := pages[0].Text
	if len(left) > 0 || len(pages[0].Files) != 7 || strings.Count(text, "= load(") != 2 || !strings.Contains(text, "w = load(-1)") || !strings.Contains(text, "  m5.py:1\n") {
		t.Errorf("%d files left, and:\n%s", len(left), text)
	}
}

func TestAnEditOfLogicIsARepeatOnlyOnTheSameRow(t *testing.T) {
	for _, c := range []struct {
		before, after string
		shown         int
	}{
		{"ok = a# < n", "ok = a# <= n", 6},
		{"v = await f#()", "v = f#()", 6},
		{"v = a#[0]", "v = a#[1]", 6},
		{"v = a# and b", "v = a# or b", 6},
		{"v = f(a#)", "v = f(a#, timeout=limit)", 1},
		{"retries = 3", "retries = 5", 1},
	} {
		var files []change.File
		for i := range 6 {
			own := strings.NewReplacer("#", fmt.Sprint(i))
			files = append(files, edited(own.Replace("m#.py"), own.Replace(c.before+"\n"), own.Replace(c.after+"\n")))
		}
		pages, _ := pagesOf(selected(t, files...), Stripped, 1)
		if got := strings.Count(pages[0].Text, "\n+1|"); got != c.shown {
			t.Errorf("%s is shown %d times, want %d", c.after, got, c.shown)
		}
	}
}

func TestSourceIsNotLeftOutWhileThePagesHaveRoom(t *testing.T) {
	var files []change.File
	for i := range 6 {
		files = append(files, change.File{Path: fmt.Sprintf("m%d.py", i), Head: []byte(strings.Repeat("value = other + 1\n", 2800))})
	}
	for name, form := range map[string]Form{"stripped": Stripped, "full": Full} {
		pages, left := pagesOf(selected(t, files...), form, 3)
		rows := 0
		for _, p := range pages {
			rows += strings.Count(p.Text, "\n+")
			if len(p.Text) > pageSize+200 {
				t.Errorf("%s: a page of %d bytes", name, len(p.Text))
			}
		}
		if len(pages) != 3 || len(left) != 1 || rows != 5*2800 {
			t.Errorf("%s: %d pages with %d rows, and %d files left", name, len(pages), rows, len(left))
		}
	}
}
