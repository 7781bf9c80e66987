package strip

import (
	"bytes"

	"blind-review/pkg/strip/internal/lex"
)

var (
	tripleSlash = lex.NewPattern(`^(///\s*<(?:reference|amd-module|amd-dependency))` +
		`((?:\s+(?:path|types|lib|name|no-default-lib|resolution-mode|preserve)\s*=\s*(?:"[^"]*"|'[^']*'))+ ?).*?(/>)`)
	jsxPragma   = lex.NewPattern(`@jsx(?:Frag|ImportSource|Runtime)?[ \t]+[\w@$][\w@$./-]*`)
	jsDirective = lex.NewPattern(`^.(?:use (?:no )?[\w-]+(?:: [\w-]+)?|ng(?:No)?Inject|worklet|format \w+).$`)
)

func refineJavaScript(f *file) error {
	for _, c := range f.header() {
		if !f.keep(c, tripleSlash) {
			f.keepJSXPragmas(c)
		}
	}
	f.stringStatements()
	return nil
}

// keepJSXPragmas keeps the pragmas in c that choose what JSX compiles to, and the markers around them.
func (f *file) keepJSXPragmas(c lex.Span) {
	text := f.text(c)
	if !bytes.Contains(text, []byte("@jsx")) {
		return
	}
	for _, m := range jsxPragma().FindAllIndex(text, -1) {
		before := bytes.TrimRight(text[:m[0]], " \t*/")
		if len(before) > 0 && before[len(before)-1] != '\n' && !bytes.Contains(before[lex.LineStart(before, len(before)):], []byte("@jsx")) {
			continue // mentioned in a sentence
		}
		opener := len(text) - len(bytes.TrimLeft(text, "/*"))
		f.kept = append(f.kept, span(c.Start, c.Start+opener), span(c.Start+m[0]-1, c.Start+m[1]))
		if bytes.HasPrefix(text, []byte("/*")) {
			f.kept = append(f.kept, span(c.End-2, c.End))
		}
	}
}

// stringStatements finds the statements that are one string and not a directive such as "use strict".
func (f *file) stringStatements() {
	mask := f.mask()
	for _, s := range f.literals {
		text := f.text(s)
		q := text[0]
		if len(text) < 3 || q != text[len(text)-1] || q != '"' && q != '\'' && (q != '`' || bytes.Contains(text, []byte("${"))) {
			continue
		}
		before := bytes.TrimRight(mask[:s.Start], " \t\r\n")
		if len(before) > 0 && bytes.IndexByte([]byte(";{}"), before[len(before)-1]) < 0 {
			continue
		}
		if f.endsStatement(s) && !jsDirective().Match(text) && inBlock(mask, s.Start) {
			f.prose = append(f.prose, s)
			f.spared = append(f.spared, span(s.Start, s.Start+1), span(s.End-1, s.End))
			f.spareContinuations(s)
		}
	}
}

var startsStatement = lex.NewPattern(`^(?:const|let|var|function|class|return|if|for|while|import|export|throw|try)\s`)

// endsStatement reports whether a semicolon, written or implied, comes after s.
func (f *file) endsStatement(s lex.Span) bool {
	next := lex.SkipSpace(f.masked, s.End)
	return next == len(f.masked) || f.masked[next] == ';' ||
		lex.StartsLine(f.masked, next) && startsStatement().Match(f.masked[next:min(next+10, len(f.masked))])
}

var memberList = lex.NewPattern(`\b(?:class|interface)\b[^;{}]*$|[:=<|&]\s*$`)

// inBlock reports whether offset i is among statements, rather than in a for clause or among the
// members of a class or a type. It looks back a bounded distance.
func inBlock(mask []byte, i int) bool {
	level := 0
	for stop := max(i-4096, 0); i > stop; i-- {
		switch c := mask[i-1]; c {
		case ')', ']', '}':
			level++
		case '(', '[', '{':
			if level--; level < 0 {
				return c == '{' && !memberList().Match(mask[max(i-200, 0):i-1])
			}
		}
	}
	return true
}
