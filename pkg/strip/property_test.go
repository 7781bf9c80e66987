package strip

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// seeded makes rapid repeatable, unless a seed was asked for.
func seeded(t *testing.T, checks string) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": checks, "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			if err := f.Value.Set(value); err != nil {
				t.Fatal(err)
			}
		}
	}
}

// Rewording the prose leaves everything outside it the same.
func TestRewording(t *testing.T) {
	seeded(t, "1500")
	all := samples(t)
	words := rapid.SliceOfN(rapid.SampledFrom([]string{"Safe", "CAFÉ", "日本語", "Checked.", "TODO", "Never_nil"}), 1, 4)
	rapid.Check(t, func(rt *rapid.T) {
		s := rapid.SampledFrom(all).Draw(rt, "sample")
		reworded := gone.ReplaceAllStringFunc(s.Text, func(string) string { return strings.Join(words.Draw(rt, "words"), " ") })
		before, after := mustStrip(t, s.File, s.Text), mustStrip(t, s.File, reworded)
		if a, b := without([]byte(s.Text), before.Prose), without([]byte(reworded), after.Prose); !bytes.Equal(a, b) {
			rt.Fatalf("%s: outside the prose\n%s\nbecame\n%s", s.File, a, b)
		}
	})
}

// A program is built from lines of code and comments full of syntax, so the right answer is known.
func TestSyntaxInsideCommentsAndStrings(t *testing.T) {
	seeded(t, "1500")
	type form struct{ file, code, comment string }
	forms := []form{
		{"a.go", `var a = "%"`, "//"}, {"a.py", `a = "%"`, "#"}, {"a.js", `a = "%";`, "//"}, {"a.ts", `a = "%";`, "//"},
		{"a.tsx", `a = <b c="%" />;`, "//"}, {"a.rs", `const A: B = "%";`, "//"}, {"a.java", `class A { B c = "%"; }`, "//"},
		{"a.c", `#define A "%"`, "//"}, {"a.sh", `a="%"`, "#"}, {"a.cs", `var a = "%";`, "//"}, {"a.kt", `val a = "%"`, "//"},
		{"a.scala", `val a = "%"`, "//"}, {"a.groovy", `a = "%"`, "//"}, {"a.swift", `let a = "%"`, "//"},
		{"a.dart", `var a = "%";`, "//"}, {"a.zig", `const a = "%";`, "//"}, {"a.sol", `string constant a = "%";`, "//"},
		{"a.rb", `a = "%"`, "#"}, {"a.lua", `a = "%"`, "--"}, {"a.ex", `a = "%"`, "#"}, {"a.hs", `a = "%"`, "--"},
		{"a.ps1", `$a = "%"`, "#"}, {"a.tf", `a = "%"`, "#"}, {"a.toml", `a = "%"`, "#"}, {"a.yaml", `- "%"`, "#"},
		{"a.sql", `SELECT "%";`, "--"}, {"a.scss", `$a: "%";`, "//"}, {"a.proto", `option a = "%";`, "//"},
		{"a.json", `["%"]`, "//"}, {"justfile", `a := "%"`, "#"}, {"Dockerfile", `RUN a "%"`, "#"},
	}
	tokens := []string{"//", "/*", "*/", "# ", "--", "'", "<!--", "{-", "-}", "<<A", "[[", "(", "}", "/", " ", "a", "<#"}
	text := func(rt *rapid.T, extra ...string) string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(append(extra, tokens...)), 0, 4).Draw(rt, "text"), "")
	}
	rapid.Check(t, func(rt *rapid.T) {
		f := rapid.SampledFrom(forms).Draw(rt, "form")
		var src, want strings.Builder
		for range rapid.IntRange(1, 4).Draw(rt, "lines") {
			code := strings.Replace(f.code, "%", text(rt), 1) + " "
			comment := f.comment + " " + text(rt, `"`, "`", `"""`) + "."
			src.WriteString(code + comment + "\n")
			want.WriteString(code + strings.Repeat(" ", len(comment)) + "\n")
		}
		if r, err := File(f.file, []byte(src.String())); err != nil || string(r.Code) != want.String() {
			rt.Fatalf("%s: %v\n%s", f.file, err, &src)
		}
	})
}

// A template's comment may hold any other syntax, and be of any length, without changing the rest.
func TestRewordingTemplateComments(t *testing.T) {
	seeded(t, "600")
	forms := [][2]string{
		{"a.yml.j2", "a: {# % #}'b # c'\n{# % #}\nd: {{ e }} # f\n"}, {"a.sql", "select {# % #} {{ a }} -- b\n"},
		{"a.html.erb", "<a b='<%# % %>'><%= c %><!-- d -->"}, {"a.blade.php", "<script>{{-- % --}}a() // b\n</script>"},
		{"a.cshtml", "@if (a) { @* % *@ <b>c</b> }"}, {"a.astro", "<a>{b /* % */}<!-- % --></a>"},
		{"a.yaml", "a: |\n  b {{/* % */}}\n  # c\n"}, {"a.hbs", "<a>{{!-- % --}}{{b}}</a>"},
		{"ci.yml", "run: |\n  a # %\n  b '#'\n"}, {"a.rb", "a = <<~SQL\n  b -- %\n  '--'\nSQL\n"},
	}
	tokens := []string{"'", `"`, "`", "{{ a", "{% a", "<% a", "<a>", "<!-", "# a", "// a", "@a(", "(", "}", "<<A", "#!/a", "word"}
	rapid.Check(t, func(rt *rapid.T) {
		form := rapid.SampledFrom(forms).Draw(rt, "form")
		code := func(words string) string {
			src := strings.ReplaceAll(form[1], " % ", " "+words+" ")
			src = strings.ReplaceAll(src, " %\n", " "+words+"\n")
			return string(without([]byte(src), mustStrip(t, form[0], src).Prose))
		}
		words := strings.Join(rapid.SliceOfN(rapid.SampledFrom(tokens), 1, 4).Draw(rt, "words"), " ")
		if want, got := code("a"), code(words); got != want {
			rt.Fatalf("%s: with %q\n%s\nbecame\n%s", form[0], words, want, got)
		}
	})
}

// survive checks what must hold of any input: no reader faults, and a result is well formed.
func survive(t testing.TB, name string, src []byte) {
	t.Helper()
	r, err := File(name, src)
	if _, invalid := errors.AsType[*ValidationError](err); invalid || errors.Is(err, errFault) {
		t.Fatalf("%s: %v\n%.2000q", name, err, src)
	}
	if err != nil {
		return
	}
	checkSpans(t, src, r)
	if r.Language == "notebook" && json.Valid(src) && !json.Valid(r.Code) {
		t.Fatalf("no longer JSON:\n%s", r.Code)
	}
}

// Half-written code is a finished file cut short.
func TestEveryPrefix(t *testing.T) {
	for _, s := range samples(t) {
		for n := range len(s.Text) {
			survive(t, s.File, []byte(s.Text[:n]))
		}
	}
}

// Deep nesting must not overflow a stack, Go's or a grammar's.
func TestDeepNesting(t *testing.T) {
	const depth = 10000
	var indented strings.Builder
	for i := range 600 {
		indented.WriteString(strings.Repeat(" ", i) + "if a:\n")
	}
	inputs := []string{strings.Repeat("(", depth) + "1" + strings.Repeat(")", depth), indented.String()}
	long := strings.Repeat("A", 280)
	inputs = append(inputs, "a = <<"+long+"\nb\n"+long+"\n")
	for _, opener := range []string{`"${`, `"#{`, `"$(`, "`${", `f"{`, "<a>", "/*", "- ", "cat <<A ", "a = <<A\n${"} {
		inputs = append(inputs, strings.Repeat(opener, 1500))
	}
	for _, l := range languages() {
		if l.chroma == "" {
			for _, src := range inputs {
				_, err := job{deadline: time.Now().Add(200 * time.Millisecond)}.run(l, []byte(src))
				if errors.Is(err, errFault) {
					t.Errorf("%s, %.20q: %v", l.name, src, err)
				}
			}
		}
	}
}

func FuzzFile(f *testing.F) {
	all := append(samples(f), archive(f, "withheld")...)
	for i, s := range all {
		f.Add(uint(i), []byte(s.Text))
	}
	f.Fuzz(func(t *testing.T, n uint, src []byte) { survive(t, all[n%uint(len(all))].File, src) })
}

// FuzzGo compares the stripper with go/scanner on whatever go/parser accepts.
func FuzzGo(f *testing.F) {
	for _, s := range samples(f) {
		if strings.HasSuffix(s.File, ".go") {
			f.Add([]byte(s.Text))
		}
	}
	f.Fuzz(func(t *testing.T, src []byte) {
		if r, err := File("a_test.go", src); err == nil {
			if verdict := judgeGo(src, r.Code); verdict != ok && verdict != invalid {
				t.Fatalf("%s\n%s", verdict, r.Code)
			}
		}
	})
}
