package probes_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/testkit/repotest"
)

// told is what the test-coverage probe would be told of a coverage file.
func told(w *repotest.World, file string) string {
	w.T.Helper()
	prompt := gjson.Get(run(w, 0, "probes", "--coverage", file, "--dry-run", "--format", "json"), `requests.#(pass=="test-coverage").prompt`).Str
	_, brief, _ := strings.Cut(prompt, "From a coverage run")
	return brief
}

func lcov(name string) string {
	return "TN:\nSF:" + name + "\nDA:1,1\nDA:2,0\nDA:5,1\nDA:6,0\nend_of_record\n"
}

func cobertura(source, name string) string {
	return fmt.Sprintf(`<?xml version="1.0" encoding="windows-1252"?>
<!DOCTYPE coverage SYSTEM "coverage-04.dtd">
<coverage><sources><source>%s</source></sources><packages><package><classes><class filename="%s"><lines>
<line number="2" hits="0"/><line number="5" hits="1"/><line number="6" hits="0"/>
</lines></class></classes></package></packages></coverage>
`, source, name)
}

func wide(text string) string {
	var data []byte
	for _, u := range utf16.Encode([]rune("\ufeff" + text)) {
		data = append(data, byte(u), byte(u>>8))
	}
	return string(data)
}

func TestCoverageFindsTheRepositorysPaths(t *testing.T) {
	t.Parallel()
	w := repotest.Repo(t, "api/src/shop.py", before, "web/src/shop.py", before, "web/cart.py", before)
	w.Write("web/src/shop.py", after)
	const found, absent = "web/src/shop.py: uncovered changed lines 6\n", "web/src/shop.py: not in the coverage data\n"
	ours := lcov("web/src/shop.py")
	for name, c := range map[string]struct{ file, text, want string }{
		"from the root":         {"cov.info", ours, found},
		"absolute":              {"../cov", lcov(w.Path("web/src/shop.py")), found},
		"another machine":       {"../cov", lcov("/ci/build/web/src/shop.py"), found},
		"Windows":               {"../cov", lcov(`C:\Work\Web\SRC\Shop.py`), found},
		"from a package":        {"web/coverage/lcov.info", lcov("./src/shop.py"), found},
		"from another package":  {"api/coverage/lcov.info", lcov("src/shop.py"), absent},
		"another file":          {"../cov", lcov("api/src/shop.py"), absent},
		"a copy in a build":     {"../cov", ours + "SF:/x/lib/web/src/shop.py\nDA:6,9\nend_of_record\n", found},
		"two test runs":         {"../cov", ours + "SF:web/src/shop.py\nDA:6,9\nend_of_record\n", "no changed line is uncovered"},
		"stale":                 {"../cov", ours + "SF:web/src/shop.py\nDA:60,9\nend_of_record\n", "another version"},
		"BOM and CRLF":          {"../cov", "\ufeff" + strings.ReplaceAll(ours, "\n", "\r\n"), found},
		"UTF-16":                {"../cov", wide(ours), found},
		"lower case":            {"../cov", strings.ToLower(ours), found},
		"Cobertura":             {"coverage.xml", cobertura("/ci/web/src", "shop.py"), found},
		"Cobertura, elsewhere":  {"../cov", cobertura(w.Path("api"), "src/shop.py"), absent},
		"Cobertura, UTF-16":     {"../cov", wide(cobertura(".", "web/src/shop.py")), found},
		"Cobertura, upper case": {"../cov", strings.NewReplacer("line", "Line", "hits", "HITS").Replace(cobertura("", "web/src/shop.py")), found},
	} {
		w.Write(c.file, c.text)
		if got := told(w, c.file); !strings.Contains(got, c.want) || strings.Contains(got, filepath.Base(c.file)+":") {
			t.Errorf("%s: want %q in %q", name, c.want, got)
		}
		w.Sh("rm " + c.file)
	}
}

func TestCoverageFromTheRealGoTool(t *testing.T) {
	t.Parallel()
	w := repotest.Repo(t, "svc/go.mod", "module example.invalid/pay\n\ngo 1.22\n", "fee.go", "package other\n",
		"svc/fee_test.go", "package pay\n\nimport \"testing\"\n\nfunc TestFee(t *testing.T) { Fee(1) }\n")
	w.Write("svc/fee.go", "package pay\n\nfunc Fee(n int) int {\n\tif n > 9 {\n\t\t// bulk\n\t\tn--\n\t\treturn n\n\t}\n\treturn 1\n}\n",
		"fee.go", "package other\n\nvar x = 1\n")
	test := exec.Command("go", "test", "-vet=off", "-coverprofile", w.Path("../cover.out"))
	test.Dir = w.Path("svc")
	if output, err := test.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	w.Write("../cover.out", strings.Repeat(w.Read("../cover.out"), 2))
	run(w, 0, "probes", "--coverage", "../cover.out", "--out", out)
	contains(t, w.Sent()["test-coverage"][0].Prompt, "\nsvc/fee.go: uncovered changed lines 6-7\n", "\nfee.go: not in the coverage data")
	contains(t, w.Read(out+"/code-review.md"), "`svc/fee.go`: uncovered changed lines 6-7")
	run(w, 0, "probes", "--verify", out)
}

func TestCoverageGoesByTheLongestEnding(t *testing.T) {
	t.Parallel()
	w := repotest.Repo(t, "shop.py", before, "src/pkg/shop.py", before, "lib/x.py", before)
	w.Write("shop.py", after, "src/pkg/shop.py", after)
	for text, want := range map[string]string{
		lcov(".tox/lib/site-packages/pkg/shop.py"):     "src/pkg/shop.py",
		lcov("pkg/shop.py"):                            "src/pkg/shop.py",
		lcov("/ci/build/shop.py"):                      "shop.py",
		lcov("/ci/dist/shop.py"):                       "",
		lcov("gen/shop.py"):                            "",
		lcov("/ci/gen/shop.py") + lcov("/ci/lib/x.py"): "",
	} {
		w.Write("../cov", text)
		got := told(w, "../cov")
		if want == "" {
			contains(t, got, "shop.py", "!uncovered")
		} else if contains(t, got, "\n"+want+": uncovered"); strings.Count(got, "uncovered") != 1 {
			t.Errorf("%q gives %q", text, got)
		}
	}
}
