package strip

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"go/ast"
	"go/doc"
	"go/parser"
	"go/scanner"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var oracleSize = flag.Int("oracle.files", 120, "how many files of each corpus to check against the language's front end")

// A pair is a source and the file that holds it stripped, which is "" if it was withheld.
type pair struct{ source, stripped string }

// The verdicts that are not faults.
const (
	ok       = "ok"
	invalid  = "invalid" // the front end rejects the source
	withheld = "withheld"
)

// output runs a program that the test needs, and skips the test if it is not installed.
func output(t testing.TB, stdin string, name string, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil {
		t.Skipf("%s is not installed", name)
	}
	cmd := exec.Command(name, args...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", name, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func withSuffix(suffixes ...string) func(string) bool {
	return func(path string) bool { return slices.Contains(suffixes, filepath.Ext(path)) }
}

func goCorpus(t testing.TB) []string {
	return sources(withSuffix(".go"), filepath.Join(output(t, "", "go", "env", "GOROOT"), "src"))
}

func pythonCorpus(t testing.TB) []string {
	library := output(t, "", "python3", "-c", "import sysconfig; print(sysconfig.get_path('stdlib'))")
	return sources(func(p string) bool { return filepath.Ext(p) == ".py" && !strings.Contains(p, "site-packages") }, library)
}

func javascriptCorpus(t testing.TB) []string {
	return sources(withSuffix(".js", ".cjs", ".mjs"), output(t, "", "npm", "root", "--global"))
}

// consult strips a sample of paths, and has judge compare each with its source.
func consult(t *testing.T, paths []string, rename string, judge func([]pair) []string) {
	dir := t.TempDir()
	var pairs []pair
	for i, path := range spread(paths, *oracleSize) {
		src, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		p := pair{source: path}
		if r, err := File(path+rename, src); err == nil {
			p.stripped = filepath.Join(dir, fmt.Sprint(i, filepath.Ext(path)))
			if err := os.WriteFile(p.stripped, r.Code, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		pairs = append(pairs, p)
	}
	if len(pairs) == 0 {
		t.Skip("this machine has no such files")
	}
	verdicts, counts := judge(pairs), map[string]int{}
	if len(verdicts) != len(pairs) {
		t.Fatalf("%d verdicts for %d files", len(verdicts), len(pairs))
	}
	for i, v := range verdicts {
		counts[v]++
		if v == withheld {
			t.Logf("withheld %s", pairs[i].source)
		} else if v != ok && v != invalid {
			t.Errorf("%s: %s", pairs[i].source, v)
		}
	}
	valid := len(pairs) - counts[invalid]
	t.Logf("%d files, %d valid, %d stripped correctly, %d withheld", len(pairs), valid, counts[ok], counts[withheld])
	if valid == 0 || counts[ok]*100 < valid*99 {
		t.Errorf("under 99%% of the valid files were stripped")
	}
}

// script returns a judge that runs a program on all the pairs at once.
func script(t *testing.T, name string, args ...string) func([]pair) []string {
	return func(pairs []pair) []string {
		var lines strings.Builder
		for _, p := range pairs {
			fmt.Fprintf(&lines, "%s\t%s\n", p.source, p.stripped)
		}
		return strings.Split(output(t, lines.String(), name, args...), "\n")
	}
}

// each returns a judge that reads each pair. code is nil for a withheld file.
func each(t *testing.T, judge func(src, code []byte) string) func([]pair) []string {
	read := func(path string) []byte {
		if path == "" {
			return nil
		}
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	return func(pairs []pair) (verdicts []string) {
		for _, p := range pairs {
			verdicts = append(verdicts, judge(read(p.source), read(p.stripped)))
		}
		return verdicts
	}
}

func TestOracleGo(t *testing.T) { consult(t, goCorpus(t), "", each(t, judgeGo)) }

func TestOraclePython(t *testing.T) {
	consult(t, pythonCorpus(t), "", script(t, "python3", "testdata/oracle/python.py"))
}

func TestOracleJavaScript(t *testing.T) {
	acorn := os.Getenv("BLIND_REVIEW_TEST_ACORN")
	if acorn == "" {
		t.Skip("set BLIND_REVIEW_TEST_ACORN to what scripts/strip-oracle prints")
	}
	paths := append(javascriptCorpus(t), sources(withSuffix(".js", ".cjs", ".mjs"), filepath.SplitList(*surveyDirs)...)...)
	consult(t, paths, "", script(t, "node", "testdata/oracle/javascript.cjs", acorn))
}

func TestOracleC(t *testing.T) {
	headers := sources(func(p string) bool { return filepath.Ext(p) == ".h" && !strings.Contains(p, "c++") }, "/usr/include")
	consult(t, headers, "", each(t, judgeC(t)))
}

func TestOracleCPP(t *testing.T) {
	headers := sources(func(p string) bool { return filepath.Ext(p) == ".hpp" || strings.Contains(p, "c++") }, "/usr/include")
	consult(t, headers, ".hpp", each(t, judgeC(t)))
}

// judgeC has gcc remove the comments, with every directive turned into plain text so that no branch
// is skipped. What gcc leaves must be the stripped file, apart from spacing.
func judgeC(t *testing.T) func(src, code []byte) string {
	plain := strings.NewReplacer("\\\n", "", "\\\r\n", "", "#", "$", "%:", "$")
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	return func(src, code []byte) string {
		text, err := Decode(src)
		if err != nil {
			return invalid
		}
		want := output(t, plain.Replace(string(text)), "gcc", "-fpreprocessed", "-E", "-P", "-w", "-x", "c++", "-std=c++17", "-")
		if code == nil {
			return withheld
		}
		if code, _ = Decode(code); squeeze(plain.Replace(string(code))) != squeeze(want) {
			return "differs from what gcc leaves"
		}
		return ok
	}
}

var goExecuted = regexp.MustCompile(`^//(go:[a-z_]+|line|export|encore:| ?\+(build|kubebuilder|optional))\b`)

func judgeGo(src, code []byte) string {
	before, err := parser.ParseFile(token.NewFileSet(), "a.go", src, parser.ParseComments)
	if err != nil {
		return invalid
	}
	if code == nil {
		return withheld
	}
	if !slices.Equal(goTokens(src), goTokens(code)) {
		return "the tokens changed"
	}
	after, err := parser.ParseFile(token.NewFileSet(), "a.go", code, parser.ParseComments)
	if err != nil {
		return "no longer parses"
	}
	executed, wanted := goBlocks(after), goBlocks(before)
	if len(executed) != len(wanted) && bytes.Contains(src, []byte(`import "C"`)) {
		return "a cgo preamble is lost"
	}
	for _, group := range after.Comments {
		for _, c := range group.List {
			if !executed[group] && !goExecuted.MatchString(c.Text) {
				return "a comment is left: " + c.Text
			}
		}
	}
	for i, e := range doc.Examples(after) {
		if was := doc.Examples(before)[i]; e.Output != was.Output && len(e.Comments) > 0 {
			return "the output of an example changed"
		}
	}
	return ok
}

// goBlocks returns the comment groups that are cgo preambles or the output of examples.
func goBlocks(f *ast.File) map[*ast.CommentGroup]bool {
	blocks := map[*ast.CommentGroup]bool{}
	ast.Inspect(f, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.GenDecl:
			for _, spec := range n.Specs {
				if s, ok := spec.(*ast.ImportSpec); ok && s.Path.Value == `"C"` {
					blocks[s.Doc], blocks[n.Doc] = true, true
				}
			}
		case *ast.FuncDecl:
			for _, g := range f.Comments {
				if strings.HasPrefix(n.Name.Name, "Example") && n.Pos() < g.Pos() && g.End() < n.End() && goOutput.MatchString(g.Text()) {
					blocks[g] = true
				}
			}
		}
		return true
	})
	delete(blocks, nil)
	return blocks
}

var goOutput = regexp.MustCompile(`(?i)^\s*(unordered )?output:`)

func goTokens(src []byte) (tokens []string) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(src)), src, nil, 0)
	for {
		pos, kind, text := s.Scan()
		if kind == token.EOF {
			return tokens
		}
		if kind == token.SEMICOLON { // an implied one stands after the comment that ends its line
			pos = 0
		}
		tokens = append(tokens, fmt.Sprint(pos, kind, text))
	}
}

// A judge that passed a leak or lost code would prove nothing.
func TestOraclesCanFail(t *testing.T) {
	type trial struct {
		judge      func(*testing.T) func([]pair) []string
		code, note string
	}
	trials := map[string]trial{
		"go": {func(t *testing.T) func([]pair) []string { return each(t, judgeGo) }, "package a; var _ = -1", "// b"},
		"c":  {func(t *testing.T) func([]pair) []string { return each(t, judgeC(t)) }, "int a = -1;", "// b"},
		"python": {
			func(t *testing.T) func([]pair) []string { return script(t, "python3", "testdata/oracle/python.py") }, "a = -1", "; 'b'",
		},
	}
	if acorn := os.Getenv("BLIND_REVIEW_TEST_ACORN"); acorn != "" {
		trials["javascript"] = trial{
			func(t *testing.T) func([]pair) []string {
				return script(t, "node", "testdata/oracle/javascript.cjs", acorn)
			}, "a = -1", "// b",
		}
	}
	for name, tt := range trials {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			leaky, lossy := filepath.Join(dir, "leaky"), filepath.Join(dir, "lossy")
			if err := errors.Join(
				os.WriteFile(leaky, []byte(tt.code+tt.note), 0o600),
				os.WriteFile(lossy, []byte(strings.Replace(tt.code, "-", " ", 1)), 0o600),
			); err != nil {
				t.Fatal(err)
			}
			for _, verdict := range tt.judge(t)([]pair{{leaky, leaky}, {leaky, lossy}}) {
				if verdict == ok || verdict == invalid {
					t.Errorf("got %q, want a fault", verdict)
				}
			}
		})
	}
}
