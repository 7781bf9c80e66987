package strip

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// A sample is a source in which each GONEn must vanish, and each KEEPn and each string of Keep must stay.
type sample struct {
	File, Text string
	Keep       []string
}

var (
	gone = regexp.MustCompile(`GONE\d+`)
	kept = regexp.MustCompile(`KEEP\d+`)
)

func archive(t testing.TB, name string) (samples []sample) {
	t.Helper()
	a, err := txtar.ParseFile(filepath.Join("testdata", name+".txtar"))
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range a.Files {
		if strings.HasSuffix(f.Name, " keep") {
			samples[len(samples)-1].Keep = strings.Split(strings.TrimSpace(string(f.Data)), "\n")
		} else {
			samples = append(samples, sample{File: name + "/" + f.Name, Text: string(f.Data)})
		}
	}
	return samples
}

// samples returns every case that must be stripped.
func samples(t testing.TB) (all []sample) {
	t.Helper()
	data, err := os.ReadFile("testdata/core.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	more, err := os.ReadFile("testdata/templates.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(append(data, more...)) {
		var s sample
		if err := json.Unmarshal(line, &s); err != nil {
			t.Fatal(err)
		}
		all = append(all, s)
	}
	for _, name := range []string{"directives", "languages", "broken", "templates", "embedded", "markers"} {
		all = append(all, archive(t, name)...)
	}
	return all
}

func mustStrip(t testing.TB, name, text string) *Result {
	t.Helper()
	r, err := File(name, []byte(text))
	if err != nil {
		t.Fatalf("%s: %v\n%s", name, err, text)
	}
	checkSpans(t, []byte(text), r)
	return r
}

// checkSpans checks what Result promises of its spans, and that nothing outside Prose has changed.
func checkSpans(t testing.TB, src []byte, r *Result) {
	t.Helper()
	if len(r.Code) != len(src) {
		t.Fatalf("length changed from %d to %d", len(src), len(r.Code))
	}
	covered := make([]bool, len(src))
	for _, spans := range [][]Span{r.Prose, r.Literals} {
		end := 0
		for _, s := range spans {
			if s.Start < end || s.End <= s.Start || s.End > len(src) {
				t.Fatalf("span %v is out of order in %v", s, spans)
			}
			for end = s.Start; end < s.End; end++ {
				if covered[end] {
					t.Fatalf("byte %d is both prose and literal", end)
				}
				covered[end] = true
			}
		}
	}
	if !bytes.Equal(without(src, r.Prose), without(r.Code, r.Prose)) {
		t.Fatalf("code changed outside Prose:\n%s", r.Code)
	}
}

func without(src []byte, spans []Span) (rest []byte) {
	at := 0
	for _, s := range spans {
		rest, at = append(rest, src[at:s.Start]...), s.End
	}
	return append(rest, src[at:]...)
}

func (s sample) check(t *testing.T, code []byte) {
	t.Helper()
	if leaks := gone.FindAll(code, -1); leaks != nil {
		t.Errorf("leaked %s:\n%s", leaks, code)
	}
	if want, got := kept.FindAllString(s.Text, -1), kept.FindAll(code, -1); len(got) != len(want) {
		t.Errorf("of %s only %s are left:\n%s", want, got, code)
	}
	for _, want := range s.Keep {
		if !bytes.Contains(code, []byte(want)) {
			t.Errorf("lost %q:\n%s", want, code)
		}
	}
}

func TestCases(t *testing.T) {
	for _, s := range samples(t) {
		t.Run(s.File, func(t *testing.T) {
			r := mustStrip(t, s.File, s.Text)
			s.check(t, r.Code)
			if t.Failed() {
				return
			}
			if again := mustStrip(t, s.File, string(r.Code)); !bytes.Equal(again.Code, r.Code) {
				t.Errorf("a second strip changed\n%s\nto\n%s", r.Code, again.Code)
			}
			if r.Language == "notebook" && !json.Valid(r.Code) {
				t.Errorf("no longer JSON:\n%s", r.Code)
			}
			crlf := strings.ReplaceAll(strings.ReplaceAll(s.Text, "\r", ""), "\n", "\r\n")
			got := mustStrip(t, s.File, crlf).Code
			if cr := []byte("\r"); !bytes.Equal(bytes.ReplaceAll(got, cr, nil), bytes.ReplaceAll(r.Code, cr, nil)) {
				t.Errorf("with CRLF:\n%s\nwith LF:\n%s", got, r.Code)
			}
		})
	}
}

func TestWithheld(t *testing.T) {
	for _, s := range archive(t, "withheld") {
		if r, err := File(s.File, []byte(s.Text)); !errors.Is(err, ErrParse) {
			t.Errorf("%s: got %+v, %v; want ErrParse", s.File, r, err)
		}
	}
}

func TestEveryLanguageHasACase(t *testing.T) {
	seen := map[string]bool{}
	for _, s := range samples(t) {
		if l, _ := identify(s.File, []byte(s.Text)); l != nil {
			seen[l.name] = true
		}
	}
	for _, l := range languages() {
		if !seen[l.name] && l.suffixes+l.files != "" {
			t.Errorf("no case for %s", l.name)
		}
	}
}
