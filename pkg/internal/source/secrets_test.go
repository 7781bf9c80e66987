package source

import (
	"context"
	"fmt"
	"go/build"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"blind-review/pkg/internal/access/mask"
	"blind-review/pkg/internal/base/lines"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/strip"
)

func TestAChangeToASecretAloneIsAChange(t *testing.T) {
	for _, c := range []struct {
		path, text  string
		code, prose bool
	}{
		{"a.py", "port = 1\npassword = \"%s\"  # ours\n", true, false},
		{"a.py", "port = 1\nlog_in()  # password: %s\n", false, true},
		{"a.unknown", "port = 1\npassword = %s\n", true, false},
	} {
		before, after := fmt.Sprintf(c.text, "hunter22"), fmt.Sprintf(c.text, "hunter3333")
		files, err := Load(context.Background(), []change.File{{Path: c.path, Base: []byte(before), Head: []byte(after)}})
		if err != nil {
			t.Fatal(err)
		}
		f := files[0]
		if f.ChangesCode() != c.code || f.Changed("+", 2) != c.code || f.Changed("+", 1) || f.ChangesProse() != c.prose {
			t.Errorf("%q: changes code %t, prose %t, edits %v", c.text, f.ChangesCode(), f.ChangesProse(), f.Edits)
		}
		stored := func(text *Text) []string {
			a := text.Anchor(2)
			return slices.Concat(text.Lines, text.Code, text.Prose, []string{a.LineCode(), a.Fingerprint(c.path, "+"), string(a.Digest()), string(text.Whole().Digest())})
		}
		if diff := cmp.Diff(stored(f.Old), stored(f.New)); diff != "" {
			t.Errorf("%q: what is shown or stored tells the values apart:\n%s", c.text, diff)
		}
	}
}

func TestAFindingStoredWithItsSecretIsStillFound(t *testing.T) {
	const line = `password = "hunter22"`
	text, _ := Read("a.py", []byte("port = 1\n"+line+"\n"))
	stored := Stored{Path: "a.py", Side: "+", LineCode: line, Fingerprint: fingerprint("a.py", "+", line+"\n")}
	if got := text.Find(stored); got != 2 {
		t.Errorf("found at line %d", got)
	}
}

func TestCommentsDoNotChangeWhatIsMaskedInCode(t *testing.T) {
	files := map[string]string{
		"a.js":  "const password /*@*/ = /*@*/ 'hunter22'; //@\nconst other = /*@*/ 'tuesday77'; //@\n//@\nconst h = { apiKey: //@\n  'sunshine' };\n",
		"a.yml": "env: #@\n  - name: DB_PASSWORD #@\n    #@\n    value: hunter22 #@\n  - name: DAY #@\n    value: tuesday77\ntoken: sunshine #@\n",
	}
	wordings := []string{"gitleaks:allow", "password =", "password: tuesday77", `"`, "'", "example", "kind: Secret", "-----BEGIN PRIVATE" + " KEY-----", strings.Repeat("long ", 200)}
	rapid.Check(t, func(t *rapid.T) {
		path := rapid.SampledFrom([]string{"a.js", "a.yml"}).Draw(t, "path")
		plain, _ := Read(path, []byte(strings.ReplaceAll(files[path], "@", " ")))
		src := files[path]
		for strings.Contains(src, "@") {
			src = strings.Replace(src, "@", " "+rapid.SampledFrom(wordings).Draw(t, "comment"), 1)
		}
		text, _ := Read(path, []byte(src))
		code := strings.Join(text.Code, "\n")
		if !slices.Equal(plain.Code, text.Code) || strings.Count(code, mask.Placeholder) != 2 || !strings.Contains(code, "tuesday77") {
			t.Fatalf("the code is\n%s", code)
		}
		if diff := cmp.Diff(text.Lines, lines.Split(Masked(path, []byte(src)))); diff != "" {
			t.Fatalf("the file as written differs from its lines:\n%s", diff)
		}
	})
}

func TestMaskingKeepsTheLinesOfAnyText(t *testing.T) {
	parts := strings.Split("password|token|API_KEY|--secret|auth|name: |value: |kind: Secret|data:|${|}|{|(|)|=|:|: |,| |  |\n|\r\n|\"|'|`|\\|\"\"\"|#|//|/*|*/|<|>|</|<![CDATA[|"+
		"- |&a |é|hunter22|q7Zk2Xw9Rb4Tm8Vc3Hn6Jd5Lpq7Zk2Xw9Rb4|ghp_|://|@|Bearer |curl -u |-----BEGIN PRIVATE"+" KEY-----|-----END", "|")
	parts = append(parts, "|")
	rapid.Check(t, func(t *rapid.T) {
		src := strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 1, 30).Draw(t, "parts"), "")
		for _, path := range []string{"a.py", "a.yml", "a.sh", "a.ini", "a.txt"} {
			text, err := Read(path, []byte(src))
			if err != nil || len(text.Lines) != len(lines.Split([]byte(src))) {
				t.Fatalf("%s: %v, %+v", path, err, text)
			}
			if written := lines.Split(Masked(path, []byte(src))); !slices.Equal(written, text.Lines) {
				t.Fatalf("%s %q is %q as written, and %q when read", path, src, written, text.Lines)
			}
		}
		if got := mask.Text(src); strings.Count(got, "\n") != strings.Count(src, "\n") {
			t.Fatalf("as prose: %q", got)
		}
	})
}

// BenchmarkMaskingAReview is what masking adds to reading both sides of 20 large files, each with a secret.
// With -benchtime 1x it includes loading the rules.
func BenchmarkMaskingAReview(b *testing.B) {
	names, _ := filepath.Glob(filepath.Join(build.Default.GOROOT, "src/net/http/*.go"))
	names = slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "_test.go") })
	var sources [][]byte
	var results []*strip.Result
	size := 0
	for _, name := range names[:20] {
		src, err := os.ReadFile(name)
		if err != nil {
			b.Fatal(err)
		}
		src = fmt.Appendf(src, "\nvar password, apiKey = \"hunter22\", \"ghp_%s\"\n", strings.Repeat("q7Zk2Xw9R", 4))
		stripped, err := strip.File("a.go", src)
		if err != nil {
			b.Fatal(err)
		}
		sources, results, size = append(sources, src), append(results, stripped), size+len(src)
	}
	b.SetBytes(int64(2 * size))
	for b.Loop() {
		for i := range 2 * len(sources) {
			new(Text).hide("a.go", sources[i/2], results[i/2], 0)
		}
	}
}
