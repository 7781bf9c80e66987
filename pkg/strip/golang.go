package strip

import (
	"bytes"
	"go/build/constraint"
	"slices"
	"strings"

	"blind-review/pkg/strip/internal/lex"
)

// A goDirective is a line comment that the Go toolchain reads.
type goDirective struct {
	pattern lex.Pattern // what the toolchain takes from it
	before  string      // the keyword that must come next, if any
	margin  bool        // it must start in the first column
}

// goArgument is one word of a directive. A word that starts another comment ends the list.
const goArgument = `[ \t]+(?:"(?:[^"\\]|\\.)*"|` + "`[^`]*`" + `|[^\s/#]\S*|/[^\s/*]\S*)`

var goDirectives = []goDirective{
	{pattern: lex.NewPattern(`^(//go:(?:noinline|nosplit|noescape|norace|nocheckptr|nointerface|systemstack|` +
		`nowritebarrier|nowritebarrierrec|yeswritebarrierrec|uintptrescapes|uintptrkeepalive|cgo_unsafe_args|` +
		`registerparams|wasmimport[ \t]+\S+[ \t]+\S+|wasmexport[ \t]+\S+))(?:\s|$)`), before: "func"},
	{pattern: lex.NewPattern(`^(//go:(?:notinheap|fix inline))(?:\s|$)`)},
	{pattern: lex.NewPattern(`^//go:linkname(?:std)?[ \t]+[\pL\w]+(?:[ \t]+[\pL\w]\S*)?`)},
	{pattern: lex.NewPattern(`^//go:cgo_(?:import_dynamic(?:` + goArgument + `){1,3}|export_(?:static|dynamic)(?:` +
		goArgument + `){1,2}|(?:import_static|ldflag|dynamic_linker)` + goArgument + `)`)},
	{pattern: lex.NewPattern(`^//go:debug[ \t]+\w+=\S+`), before: "package"},
	{pattern: lex.NewPattern(`^//go:generate(?:` + goArgument + `)+`), margin: true},
	{pattern: lex.NewPattern(`^//line \S*:\d+`), margin: true},
}

var (
	goEmbed    = lex.NewPattern(`^//go:embed(?:` + goArgument + `)+`)
	goEmbedded = lex.NewPattern(`^(?:var\s+[\pL\w]+|[\pL\w]+[ \t]+(?:string|\[\]byte|\w+\.FS)[ \t]*(?:\r?\n|$))`)
	goExport   = lex.NewPattern(`^//export[ \t]+([\pL\w]+)`)
	goFunc     = lex.NewPattern(`^func\s+([\pL\w]+)`)
)

func refineGo(f *file) error {
	f.keepBuildConstraints()
	cgo, err := f.keepPreambles()
	if err != nil {
		return err
	}
	next := 0 // where the code after the current comment starts
	for _, c := range f.comments {
		text := f.text(c)
		if len(text) < 7 || !lex.Among(string(text[:5]), "//go: //lin //exp") || !lex.StartsLine(f.src, c.Start) {
			continue
		}
		next = lex.SkipSpace(f.mask(), max(next, c.End))
		f.keepGoDirective(c, f.masked[next:min(next+300, len(f.src))], cgo)
	}
	if strings.HasSuffix(strings.ToLower(f.name), "_test.go") && bytes.Contains(f.src, []byte("Example")) {
		f.keepExampleOutput()
	}
	return nil
}

func (f *file) keepGoDirective(c lex.Span, code []byte, cgo bool) {
	if m := goExport().FindSubmatch(f.text(c)); m != nil && cgo {
		if name := goFunc().FindSubmatch(code); name != nil && bytes.Equal(name[1], m[1]) {
			f.kept = append(f.kept, span(c.Start, c.Start+len(m[0])))
		}
		return
	}
	if goEmbedded().Match(code) && f.keep(c, goEmbed) {
		return
	}
	for _, d := range goDirectives {
		inMargin := c.Start == 0 || f.src[c.Start-1] == '\n'
		if bytes.HasPrefix(code, []byte(d.before)) && (inMargin || !d.margin) && f.keep(c, d.pattern) {
			return
		}
	}
}

// keepBuildConstraints keeps the first //go:build line, and the +build lines that stand in for it or repeat it.
func (f *file) keepBuildConstraints() {
	header := f.header()
	var repeats []string
	found := false
	for _, c := range header {
		text := string(f.text(c))
		if !found && constraint.IsGoBuild(text) && lex.StartsLine(f.src, c.Start) {
			if n, expr := longestConstraint(text); expr != nil {
				f.kept, found = append(f.kept, span(c.Start, c.Start+n)), true
				repeats, _ = constraint.PlusBuildLines(expr) // an expression too complex for them has none
			}
		}
	}
	groups := f.groups(header)
	for i, group := range groups {
		end := group[len(group)-1].End
		if i == len(groups)-1 && f.adjoins(end, lex.SkipSpace(f.src, end)) {
			break // the package's doc comment
		}
		for _, c := range group {
			if text := string(f.text(c)); constraint.IsPlusBuild(text) && (!found || slices.Contains(repeats, text)) {
				f.keep(c, plusBuild)
			}
		}
	}
}

var plusBuild = lex.NewPattern(`^//\s*\+build(?:[ \t]+[\w!.,]+)+`)

// longestConstraint returns the length and the meaning of the longest start of line that parses.
func longestConstraint(line string) (int, constraint.Expr) {
	for n := min(len(line), 1000); n > len("//go:build"); n-- {
		if n < len(line) && lex.IsWord(line[n]) || lex.IsSpace(line[n-1]) {
			continue
		}
		if expr, err := constraint.Parse(line[:n]); err == nil {
			return n, expr
		}
	}
	return 0, nil
}

// adjoins reports whether only space and at most one line break lie between two offsets.
func (f *file) adjoins(from, to int) bool {
	return lex.SkipSpace(f.src, from) >= to && bytes.Count(f.src[from:to], []byte("\n")) <= 1
}

// groups splits comments into groups as go/parser does: one that trails code ends with its line.
func (f *file) groups(comments []lex.Span) (groups [][]lex.Span) {
	for start, i := 0, 1; i <= len(comments); i++ {
		if i == len(comments) || !f.adjoins(comments[i-1].End, comments[i].Start) ||
			!lex.StartsLine(f.src, comments[start].Start) && lex.StartsLine(f.src, comments[i].Start) {
			groups, start = append(groups, comments[start:i]), i
		}
	}
	return groups
}

var (
	goImport    = lex.NewPattern(`\bimport\s*(?:"+|\([^)]*\))`)
	cgoFlagLine = lex.NewPattern(`(?m)^[ \t]*#cgo(?:` + goArgument + `)*`)
)

// keepPreambles keeps the C that precedes import "C", and reports whether there is such an import.
func (f *file) keepPreambles() (cgo bool, err error) {
	if !bytes.Contains(f.src, []byte(`"C"`)) {
		return false, nil
	}
	docs := map[int][]lex.Span{} // by the offset of what they document
	for _, g := range f.groups(f.comments) {
		end := g[len(g)-1].End
		if next := lex.SkipSpace(f.src, end); lex.StartsLine(f.src, g[0].Start) && bytes.Count(f.src[end:next], []byte("\n")) == 1 {
			docs[next] = g
		}
	}
	for _, m := range goImport().FindAllIndex(f.mask(), -1) {
		first := lex.Find(f.literals, m[0]+bytes.IndexByte(f.masked[m[0]:m[1]], '"'))
		for n := first; n >= 0 && n < len(f.literals) && f.literals[n].Start < m[1]; n++ {
			if string(f.text(f.literals[n])) != `"C"` {
				continue
			}
			cgo = true
			doc := docs[f.literals[n].Start]
			if doc == nil && bytes.Count(f.masked[m[0]:m[1]], []byte(`"`)) == len(`"C"`) {
				doc = docs[m[0]]
			}
			if err := f.keepPreamble(doc); err != nil {
				return true, err
			}
		}
	}
	return cgo, nil
}

func (f *file) keepPreamble(doc []lex.Span) error {
	if doc == nil {
		return nil
	}
	start := doc[0].Start
	text := bytes.Clone(f.src[start:doc[len(doc)-1].End])
	var markers []lex.Span
	for _, c := range lex.Shift(doc, -start) {
		markers = append(markers, span(c.Start, c.Start+2))
		if text[c.Start+1] == '*' {
			markers = append(markers, span(c.End-2, c.End))
		}
	}
	lex.Fill(text, ' ', markers...)
	for _, m := range cgoFlagLine().FindAllIndex(text, -1) { // flags may hold /* and are not C
		lex.Fill(text, 'x', span(m[0], m[1]))
	}
	r := lex.C(text)
	if r.Err != nil {
		return &lex.Error{Offset: start, Reason: "the cgo preamble has an unterminated comment or string"}
	}
	f.kept = append(f.kept, lex.Subtract(doc, lex.Shift(lex.Subtract(r.Comments, markers), start))...)
	return nil
}

var (
	goExample     = lex.NewPattern(`(?m)^func\s+Example(?:[^\p{Ll}\s(][\pL\w]*)?\s*\(\s*\)\s*\{`)
	exampleOutput = lex.NewPattern(`(?i)^/[/*][\s/]*(?:unordered )?output:`)
)

// keepExampleOutput keeps the last comment group of an example if go test compares it with the output.
func (f *file) keepExampleOutput() {
	groups, end := f.groups(f.comments), 0
	for _, m := range goExample().FindAllIndex(f.mask(), -1) {
		if m[0] < end {
			continue
		}
		end = closing(f.masked, m[1]-1)
		if end < 0 {
			return
		}
		n, _ := slices.BinarySearchFunc(groups, end, func(g []lex.Span, end int) int { return g[0].Start - end })
		if n == 0 || groups[n-1][0].Start < m[1] {
			continue
		}
		last := groups[n-1]
		if whole := span(last[0].Start, last[len(last)-1].End); exampleOutput().Match(f.text(whole)) {
			f.kept = append(f.kept, last...)
			f.literals = append(f.literals, whole)
		}
	}
}
