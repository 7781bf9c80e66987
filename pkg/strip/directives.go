package strip

import (
	"bytes"
	"slices"

	"blind-review/pkg/strip/internal/lex"
)

// keep keeps what pattern matches in comment c: its groups if any took part, else the whole match.
func (f *file) keep(c lex.Span, pattern lex.Pattern) bool {
	m := pattern().FindSubmatchIndex(f.text(c))
	if len(m) > 2 && slices.Max(m[2:]) >= 0 {
		m = m[2:]
	}
	for i := 0; i < len(m); i += 2 {
		if m[i] >= 0 {
			f.kept = append(f.kept, span(c.Start+m[i], c.Start+m[i+1]))
		}
	}
	return m != nil
}

// header returns the comments that come before any code.
func (f *file) header() []lex.Span {
	end := 0
	for i, c := range f.comments {
		if lex.SkipSpace(f.src, end) < c.Start {
			return f.comments[:i]
		}
		end = c.End
	}
	return f.comments
}

// firstLines returns the header comments that start in the first n lines.
func (f *file) firstLines(n int) []lex.Span {
	end := 0
	for range n {
		end = lex.NextLine(f.src, end)
	}
	header := f.header()
	for i, c := range header {
		if c.Start >= end {
			return header[:i]
		}
	}
	return header
}

var (
	// shebang takes the program, the one that env runs, and after those only what is shaped like an
	// option, an option's value, an assignment, a path or a runner's subcommand.
	shebang = lex.NewPattern(`^#![ \t]*(?:\S*/env(?:[ \t]+(?:-u[ \t]+\w+|-\S*|\w+=\S*))*[ \t]+[^\s#]+|\S+)` +
		`(?:[ \t]+(?:(?:-[a-z]*o|-[mrpOWX]|--(?:with|python|loader|import|require))[ \t]+[^\s#]+|[-+]\S*|` +
		`[\w.@~-]*[=/][^\s/*]\S*|(?:run|exec|script|runghc|sh|bash|tsx|python[\d.]*)\b))*`)
	splitShebang  = lex.NewPattern(`^#![ \t]*\S*/env[ \t]+-S\S*(?:[ \t]+[^\s#]\S*)*`) // env runs every word
	runnerShebang = lex.NewPattern(`^#![ \t]*(?:\S*/env[ \t]+)?(?:\S*/)?(?:npx|bunx|pnpx|uvx|(?:pnpm|yarn|npm|bundle)[ \t]+(?:dlx|exec)|` +
		`(?:pipx|poetry|pipenv)[ \t]+run)(?:[ \t]+-\S+)*[ \t]+[\w@]\S*(?:[ \t]+-\S+)*`) // it launches the next word
	absoluteShebang = lex.NewPattern(`^#![ \t]*\.*/`)
	nixShebang      = lex.NewPattern(`^#![ \t]*nix(?:-shell)?(?:[ \t]+[^\s#]+)+`)
)

// keepShebang keeps a first line that names a program to run the file.
func (f *file) keepShebang() {
	if len(f.comments) == 0 || f.comments[0].Start != 0 || !bytes.HasPrefix(f.src, []byte("#!")) {
		return
	}
	first := f.comments[0]
	if !absoluteShebang().Match(f.text(first)) && interpreter(f.src) == nil {
		return
	}
	if !f.keep(first, splitShebang) {
		f.keep(first, shebang)
		f.keep(first, runnerShebang)
	}
	if bytes.Contains(f.text(first), []byte("env nix")) {
		for _, c := range f.header()[1:] {
			f.keep(c, nixShebang)
		}
	}
}

// codingLine keeps the marker and the declaration, without the words that may surround it.
var codingLine = lex.NewPattern(`^(#[ \t]?).*?((?:-\*-[ \t]*|vim?:[ \t]*(?:set[ \t]+)?)?(?:file)?(?:en)?coding[:=][ \t]*[-\w.]+(?:[ \t]*-\*-|[ \t]+:)?)`)

// keepCodingLine keeps the first encoding declaration in the given comments.
func (f *file) keepCodingLine(comments []lex.Span) {
	for _, c := range comments {
		if f.keep(c, codingLine) {
			return
		}
	}
}

var (
	rubyFrozen   = lex.NewPattern(`^(#[ \t]*)(?:(-\*-[ \t]*)(?:.*(;[ \t]*))?)?((?i:frozen[_-]string[_-]literal:[ \t]*(?:true|false))\b)(?:.*?([ \t]?-\*-))?`)
	rubyAnywhere = lex.NewPattern(`^#[ \t]*(?:warn[_-]indent:[ \t]*(?:true|false)|shareable[_-]constant[_-]value:[ \t]*(?:none|literal|experimental_\w+))\b`)
)

func refineRuby(f *file) error {
	lines := 1
	if bytes.HasPrefix(f.src, []byte("#!")) {
		lines = 2
	}
	f.keepCodingLine(f.firstLines(lines))
	for _, c := range f.header() {
		f.keep(c, rubyFrozen)
	}
	for _, c := range f.comments {
		if lex.StartsLine(f.src, c.Start) {
			f.keep(c, rubyAnywhere)
		}
	}
	return nil
}

var toolsVersion = lex.NewPattern(`^//[ \t]*(?i:swift-tools-version)[ \t]*:[ \t]*\d+(?:\.\d+)*`)

func refineSwift(f *file) error {
	if manifest().MatchString(f.name) {
		for _, c := range f.header() {
			if f.keep(c, toolsVersion) {
				break
			}
		}
	}
	return nil
}

var manifest = lex.NewPattern(`(?i)(?:^|/)Package(?:@swift-[\d.]+)?\.swift$`)

var parserDirective = lex.NewPattern(`^#[ \t]*(?i:syntax|escape|check)[ \t]*=[ \t]*\S+`)

// refineDockerfile keeps the parser directives, which end at the first line that is not one.
func refineDockerfile(f *file) error {
	next, seen := 0, map[string]bool{}
	for _, c := range f.header() {
		if lex.SkipBlanks(f.src, next) != c.Start {
			break
		}
		key, _, _ := bytes.Cut(f.text(c), []byte("="))
		name := string(bytes.ToLower(bytes.Trim(key, "# \t")))
		if isShebang := c.Start == 0 && len(f.kept) > 0; !isShebang && (seen[name] || !f.keep(c, parserDirective)) {
			break
		}
		next, seen[name] = lex.NextLine(f.src, c.End), true
	}
	return nil
}

// keepInHeader returns a refinement that keeps pattern wherever it comes before any code.
func keepInHeader(expr string) func(*file) error {
	pattern := lex.NewPattern(expr)
	return func(f *file) error {
		for _, c := range f.header() {
			f.keep(c, pattern)
		}
		return nil
	}
}

// keepOnOwnLine returns a refinement that keeps pattern wherever it starts a line.
func keepOnOwnLine(expr string) func(*file) error {
	pattern := lex.NewPattern(expr)
	return func(f *file) error {
		for _, c := range f.comments {
			if lex.StartsLine(f.src, c.Start) {
				f.keep(c, pattern)
			}
		}
		return nil
	}
}

// refineC spares the backslashes in a block comment that a macro continues after.
func refineC(f *file) error {
	for _, c := range f.comments {
		text := f.text(c)
		if !bytes.HasPrefix(text, []byte("/*")) || !bytes.Contains(text, []byte("\\\n")) && !bytes.Contains(text, []byte("\\\r\n")) {
			continue
		}
		mask := f.mask()
		start := lex.LineStart(mask, c.Start)
		before := bytes.TrimRight(mask[max(start-3, 0):start], "\r\n")
		inMacro := mask[lex.SkipBlanks(mask, start)] == '#' || bytes.HasSuffix(before, []byte(`\`))
		if inMacro && lex.SkipBlanks(mask, c.End) < lex.LineEnd(mask, c.End) {
			f.spareContinuations(c)
		}
	}
	return nil
}

// spareContinuations spares each backslash that ends a line of s.
func (f *file) spareContinuations(s lex.Span) {
	for i := s.Start; i+1 < s.End; i++ {
		if f.src[i] == '\\' && isBreak(rune(f.src[i+1])) {
			f.spared = append(f.spared, span(i, i+1))
		}
	}
}
