package strip

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"blind-review/pkg/strip/internal/grammar"
	"blind-review/pkg/strip/internal/lex"
)

func texts(src string, spans []Span) (out []string) {
	for _, s := range spans {
		out = append(out, src[s.Start:s.End])
	}
	return out
}

func TestResult(t *testing.T) {
	type want struct {
		Code, Language  string
		Prose, Literals []string
		Indented        bool
	}
	for _, tt := range []struct {
		name, src string
		want      want
	}{
		{"a.py", "r'''a\nb'''\n'c'\nd = 'e' # f\r\n", want{"r''  \n    \n' '\nd = 'e'    \r\n", "python", []string{"r'''a\nb'''", "'c'", "# f"}, []string{"'e'"}, true}},
		{"a.rs", "/// a\n#[doc = \"b\"] 'c'", want{"     \n             'c'", "rust", []string{"/// a", `#[doc = "b"]`}, []string{"'c'"}, false}},
		{"a.go", "//go:build a // b\n", want{"//go:build a     \n", "go", []string{" // b"}, nil, false}},
		{"a.jsx", "<p> a </p>;/ b/", want{"<p> a </p>;/ b/", "javascript", nil, []string{" a ", ">", "/ b/"}, false}},
		{"a.sh", "cat <<A\n b\nA\n", want{"cat <<A\n b\nA\n", "bash", nil, []string{" b\n"}, false}},
		{"a.yml", "a: |\n  b\nc: d  e", want{"a: |\n  b\nc: d  e", "yaml", nil, []string{"  b", "  "}, true}},
		{"a.c", "#define A /*\\\n*/ 1\n/*\\\n*/", want{"#define A   \\\n   1\n   \n  ", "c", []string{"/*\\\n*/", "/*\\\n*/"}, nil, false}},
		{"empty.go", "", want{Language: "go"}},
	} {
		r := mustStrip(t, tt.name, tt.src)
		got := want{string(r.Code), r.Language, texts(tt.src, r.Prose), texts(tt.src, r.Literals), r.Indented}
		if diff := cmp.Diff(tt.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", tt.name, diff)
		}
	}
}

func wide(order binary.AppendByteOrder, text string) (out []byte) {
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		out = order.AppendUint16(out, unit)
	}
	return out
}

func TestEncodings(t *testing.T) {
	const text, code = "a = 'é'  # č😀\u0a0d\r\nb = 1\n", "a = 'é'        \r\nb = 1\n"
	for name, tt := range map[string]struct {
		src, code []byte
		text      string
	}{
		"UTF-16LE": {wide(binary.LittleEndian, text), wide(binary.LittleEndian, code), text},
		"UTF-16BE": {wide(binary.BigEndian, text), wide(binary.BigEndian, code), text},
		"BOM":      {[]byte("\ufeff'a' # é\n"), []byte("\ufeff' '     \n"), "'a' # é\n"},
		"Latin-1":  {[]byte("a = '\xe9' # \xe8\x85\nb"), []byte("a = '\xe9'     \nb"), "a = 'é' # è…\nb"},
		"CR":       {[]byte("# a\rb = 1\r"), []byte("   \rb = 1\r"), "# a\rb = 1\r"},
	} {
		if got := mustStrip(t, "a.py", string(tt.src)).Code; !bytes.Equal(got, tt.code) {
			t.Errorf("%s: stripped to %q, want %q", name, got, tt.code)
		}
		if got, err := Decode(tt.src); err != nil || string(got) != tt.text {
			t.Errorf("%s: decoded to %q, %v; want %q", name, got, err, tt.text)
		}
		mustStrip(t, "a.py", tt.text)
	}
	if token, _ := Token("run", wide(binary.LittleEndian, "#!/bin/sh\n")); token != "-bash" {
		t.Errorf("a UTF-16 #! line gave token %q", token)
	}
}

func TestErrors(t *testing.T) {
	for _, tt := range []struct {
		name, src string
		want      error
	}{
		{"a.xyz", "a", ErrUnknownLanguage},
		{"README.md", "#!/bin/sh", ErrUnknownLanguage},
		{"a.go", "a\x00", ErrBinary},
		{"a.png", "\x89PNG\x00", ErrBinary},
		{"a.go", "\xff\xfe\x00\x00a\x00\x00\x00", ErrBinary},
		{"a.go", "\xff\xfea", ErrUndecodable},
		{"a.go", "\xff\xfe\x00\xd8a\x00", ErrUndecodable},
		{"a.go", "// \x81\x40", ErrUndecodable},
		{"a.c", "char *s = \"\x95\\\"; // a \"", ErrUndecodable},
		{"a.go", strings.Repeat(" ", maxSize+1), ErrTooLarge},
		{"a.go", "package a\n/* secret", ErrParse},
	} {
		r, err := File(tt.name, []byte(tt.src))
		if r != nil || !errors.Is(err, tt.want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s %.20q: got %v, want %v", tt.name, tt.src, err, tt.want)
		}
	}
}

func TestToken(t *testing.T) {
	for _, tt := range [][3]string{
		{"secret/Name.PY", "", ".py"},
		{"a/makefile", "", "-Makefile"},
		{"Makefile.secret", "", "-Makefile"},
		{"Dockerfile.secret", "", "-Dockerfile"},
		{"dockerfile.go", "package a", ".go"},
		{".env.secret", "", "-env"},
		{"requirements-secret.txt", "", "-requirements"},
		{"secret-requirements.txt", "", "-requirements.txt"},
		{"Gemfile", "", "-Gemfile"},
		{"CMakeLists.txt", "", "-CMakeLists.txt"},
		{"secret", "#!/bin/sh -e\n", "-bash"},
		{"deploy.secret", "#!/usr/bin/env -S A=b python3.12 -u\r\n", "-python"},
		{"secret", "#!/bin/secret bash\n", ""},
		{"a.secret", "", ""},
		{"secret.yml.j2", "", ".j2"},
		{"_secret.tpl", "", "-helm"},
		{"secret.blade.php", "", "-blade.php"},
		{"README.md.j2", "", ".j2"},
		{"Dockerfile.md", "", ""},
		{"notes.txt", "", ""},
	} {
		if token, known := Token(tt[0], []byte(tt[1])); token != tt[2] || known != (tt[2] != "") {
			t.Errorf("Token(%q) = %q, %v; want %q", tt[0], token, known, tt[2])
		}
	}
}

func TestValidate(t *testing.T) {
	for code, reason := range map[string]string{
		"a\nb":   "length changed (4 -> 3)",
		"a bc":   "line count changed",
		"a\nb\n": "line count changed",
		" \nbx":  "character rewritten at line 2 (not blanked)",
	} {
		got, _ := errors.AsType[*ValidationError](encoding{}.validate([]byte("a\nbc"), []byte(code)))
		if got == nil || got.Reason != reason {
			t.Errorf("%q: got %v, want %q", code, got, reason)
		}
	}
}

func TestTableHasNoClash(t *testing.T) {
	owners := map[string]string{}
	for _, l := range languages() {
		for kind, list := range map[string]string{"name": l.name, "suffix": l.suffixes, "file": l.files, "program": l.interpreters} {
			for word := range strings.FieldsSeq(list) {
				if owner := owners[kind+word]; owner != "" {
					t.Errorf("%s and %s both claim the %s %s", owner, l.name, kind, word)
				}
				owners[kind+word] = l.name
			}
		}
	}
}

func soon() job { return job{deadline: time.Now().Add(time.Minute)} }

// The grammars must find the comments by themselves, or their agreement would mean nothing.
func TestGrammarsAlone(t *testing.T) {
	found := map[*grammar.Grammar]bool{}
	for _, s := range samples(t) {
		if l, _ := identify(s.File, []byte(s.Text)); l.grammar != nil {
			r, _, err := soon().parse(l, []byte(s.Text))
			if err != nil {
				t.Fatal(err)
			}
			found[l.grammar] = found[l.grammar] || slices.ContainsFunc(r.Comments, func(c lex.Span) bool { return gone.MatchString(s.Text[c.Start:c.End]) })
		}
	}
	for _, l := range languages() {
		if l.grammar != nil && !found[l.grammar] {
			t.Errorf("the grammar of %s found no comment", l.name)
		}
	}
}

func TestSettle(t *testing.T) {
	const clean, broken = "let a = 1; // b\n", "let a = ( // b\n"
	blind := func(r lex.Reading) lex.Lexer { return func([]byte) *lex.Reading { return &r } }
	fault := &lex.Error{Offset: 9}
	for name, tt := range map[string]struct {
		lexer    lex.Lexer
		src      string
		comments int // -1 if withheld
	}{
		"grammar alone":             {nil, clean, 1},
		"grammar alone, errors":     {nil, broken, -1},
		"sure, contradicted":        {blind(lex.Reading{}), clean, -1},
		"sure, errors":              {blind(lex.Reading{}), broken, 0},
		"guess, overruled":          {blind(lex.Reading{Guesses: []int{8}}), clean, 1},
		"guess on another line":     {blind(lex.Reading{Guesses: []int{0}}), "\n" + clean, -1},
		"guess, errors":             {blind(lex.Reading{Guesses: []int{8}}), broken, -1},
		"failed":                    {blind(lex.Reading{Err: fault}), clean, -1},
		"failed after guess":        {blind(lex.Reading{Err: fault, Guesses: []int{8}}), clean, 1},
		"failed after guess, error": {blind(lex.Reading{Err: fault, Guesses: []int{8}}), broken, -1},
	} {
		got := -1
		if r, err := soon().settle(&language{lexer: tt.lexer, grammar: grammar.JavaScript}, []byte(tt.src)); err == nil {
			got = len(r.Comments)
		}
		if got != tt.comments {
			t.Errorf("%s: got %d comments, want %d", name, got, tt.comments)
		}
	}
}

func TestFaultyReaderCostsOneFile(t *testing.T) {
	if _, err := soon().run(&language{lexer: func([]byte) *lex.Reading { panic("a") }}, nil); !errors.Is(explain(err, nil), ErrParse) {
		t.Errorf("after a panic: %v", err)
	}
	release := make(chan struct{})
	defer close(release)
	hang := &language{lexer: func([]byte) *lex.Reading { <-release; return &lex.Reading{} }}
	if _, err := (job{deadline: time.Now().Add(10 * time.Millisecond)}).run(hang, nil); !errors.Is(explain(err, nil), ErrTimeout) {
		t.Errorf("after a hang: %v", err)
	}
	long := bytes.Repeat([]byte("a(b);"), maxSize/5)
	if _, _, err := grammar.JavaScript.Read(long, time.Now().Add(time.Millisecond)); !errors.Is(err, grammar.ErrTimeout) {
		t.Errorf("after a long parse: %v", err)
	}
}

func TestConcurrentUse(t *testing.T) {
	all := samples(t)
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for _, s := range all {
				if r, err := File(s.File, []byte(s.Text)); err != nil {
					t.Errorf("%s: %v", s.File, err)
				} else {
					s.check(t, r.Code)
				}
			}
		})
	}
	wg.Wait()
}
