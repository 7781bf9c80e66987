package strip

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

	"blind-review/pkg/strip/internal/lex"
)

// Token returns a short tag for the language of a file that reveals no other part of its name: a
// lower-case suffix (".py"), a well-known name ("-Makefile", "-env", "-requirements") or the
// language of its #! line ("-bash"). It returns "" and false if no language fits. src may be nil.
func Token(name string, src []byte) (token string, known bool) {
	lang, token := identify(name, src)
	return token, lang != nil
}

const (
	docSuffixes   = ".md .rst .txt .adoc .mdx"
	looseSuffixes = ".sh .d .t .m .cfg .service" // a #! line knows better than these
)

var firstInstruction = lex.NewPattern(`\A(?:\s|#.*\n)*(?:FROM|ARG)[ \t]`)

// A catalog indexes the language table. It is filled on first use.
type catalog struct {
	once                        sync.Once
	names, suffixes, interprets map[string]*language
	files                       []fileRule
}

// A fileRule gives a language to the files whose lower-case base name matches glob.
type fileRule struct {
	glob, token string
	lang        *language
}

var index catalog

// table is set in init because the languages refer back to the index, for embedded code.
var table func() []*language

func init() { table = languages }

func (c *catalog) load() *catalog {
	c.once.Do(func() {
		c.names, c.suffixes, c.interprets = map[string]*language{}, map[string]*language{}, map[string]*language{}
		for _, l := range table() {
			c.names[l.name] = l
			l.markers = slices.DeleteFunc(slices.Clone(markers), func(m marker) bool { return !lex.Among(l.name, m.languages) })
			l.signs = slices.DeleteFunc(slices.Clone(signs), func(s sign) bool { return !lex.Among(l.name, s.hosts) })
			for suffix := range strings.FieldsSeq(l.suffixes) {
				c.suffixes["."+suffix] = l
			}
			for name := range strings.FieldsSeq(l.interpreters) {
				c.interprets[name] = l
			}
			for glob := range strings.FieldsSeq(l.files) {
				stem, _, _ := strings.Cut(strings.TrimLeft(glob, "*.-"), "*")
				c.files = append(c.files, fileRule{strings.ToLower(glob), "-" + cmp.Or(strings.TrimRight(stem, ".-_"), l.name), l})
			}
		}
	})
	return c
}

// identify chooses by known name, then by suffix, then by name prefix (Dockerfile.dev), then by #! line.
func identify(name string, src []byte) (*language, string) {
	c := index.load()
	base := strings.ToLower(path.Base(name))
	suffix := path.Ext(base)
	bySuffix, isDoc := c.suffixes[suffix], lex.Among(suffix, docSuffixes)
	if bySuffix != nil && bySuffix.host != "" && suffix != ".tpl" { // Dockerfile.j2 is a template first
		return bySuffix, suffix
	}
	for _, f := range c.files {
		if ok, _ := path.Match(f.glob, base); !ok { // the table's globs are well formed
			continue
		}
		// Dockerfile.go is a Go file or the image of a Go program.
		isImage := f.lang.name == "dockerfile" && firstInstruction().Match(src[:min(len(src), sniffSize)])
		if !strings.HasSuffix(f.glob, "*") || !isDoc && (bySuffix == nil || isImage) {
			return f.lang, f.token
		}
	}
	switch {
	case bySuffix != nil && lex.Among(suffix, looseSuffixes):
		return cmp.Or(interpreter(src), bySuffix), suffix
	case bySuffix != nil:
		return bySuffix, suffix
	case isDoc:
		return nil, ""
	}
	if l := interpreter(src); l != nil {
		return l, "-" + l.name
	}
	return nil, ""
}

// named returns the language that an embedding names, by its name, a suffix or an interpreter.
func named(name string) *language {
	c := index.load()
	for _, l := range []*language{c.names[name], c.suffixes["."+name], c.interprets[name]} {
		if l != nil {
			return l
		}
	}
	return nil
}

// interpreter returns the language that the #! line of src names, if any.
func interpreter(src []byte) *language {
	head := src[:min(len(src), 512)]
	head = bytes.ReplaceAll(head, []byte{0}, nil) // enough to read ASCII out of UTF-16
	for _, bom := range []string{"\ufeff", "\xff\xfe", "\xfe\xff"} {
		head = bytes.TrimPrefix(head, []byte(bom))
	}
	rest, ok := bytes.CutPrefix(head[:lex.LineEnd(head, 0)], []byte("#!"))
	if !ok {
		return nil
	}
	for word := range strings.FieldsSeq(string(rest)) {
		program := path.Base(word)
		if l := index.load().interprets[strings.TrimRight(program, "0123456789.-")]; l != nil {
			return l
		}
		if !lex.Among(program, "env busybox npx bunx pnpx") && word[0] != '-' && !strings.Contains(word, "=") {
			break
		}
	}
	return nil
}
