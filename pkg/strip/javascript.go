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
		if f.endsStatement(s) && f.startsStatement(s) && !jsDirective().Match(text) && inBlock(mask, s.Start) {
			f.prose = append(f.prose, s)
			f.spared = append(f.spared, span(s.Start, s.Start+1), span(s.End-1, s.End))
			f.spareContinuations(s)
		}
	}
}

// codeBefore returns the mask up to the last token before offset i.
func codeBefore(mask []byte, i int) []byte { return bytes.TrimRight(mask[:i], " \t\r\n") }

func tail(text []byte, n int) []byte { return text[max(len(text)-n, 0):] }

var (
	// A string after return is a statement too, but it is a lost value and not prose.
	wantsOperand = lex.NewPattern(`(?:^|[^\w$.#]|\.\.\.)(?:return|throw|yield|await|typeof|void|delete|new|in|of|instanceof|case|default|` +
		`extends|import|from|as|satisfies|keyof|is|module)$`)
	opensBody    = lex.NewPattern(`(?:\)|=>|\b(?:else|try|catch|finally|do)|\)\s*:[\w\s.<>\[\]|,]+)$`)
	caseLabel    = lex.NewPattern(`[;{}:\n]\s*case\b\s*[^\s:?;{}](?:[^:?;{}]|\?\.)*:$`)
	defaultLabel = lex.NewPattern(`[;{}:\n]\s*default\s*:$`)
	continues    = lex.NewPattern(`^(?:in|instanceof|as|satisfies|extends)(?:[^\w$]|$)`)
)

// startsStatement reports whether a statement can start with the string s.
func (f *file) startsStatement(s lex.Span) bool {
	before := codeBefore(f.masked, s.Start)
	if len(before) == 0 {
		return true
	}
	switch last := before[len(before)-1]; {
	case last == ';' || last == '}':
		return true
	case last == '{': // alone in braces, it may be a JSX value
		next := lex.SkipSpace(f.masked, s.End)
		head := codeBefore(before, len(before)-1)
		return next == len(f.masked) || f.masked[next] != '}' || opensBody().Match(tail(head, 80)) || endsInLabel(head)
	case last == ':':
		return endsInLabel(before)
	case f.src[s.Start] == '`': // what comes before is its tag
		return false
	case last == ')' || bytes.HasSuffix(before, []byte("else")):
		return true
	case !bytes.ContainsAny(f.src[len(before):s.Start], "\r\n"):
		return false
	case lex.IsWord(last) || last == '$':
		return !wantsOperand().Match(tail(before, 16))
	default:
		return last == ']' || last == '"' || bytes.HasSuffix(before, []byte("++")) || bytes.HasSuffix(before, []byte("--"))
	}
}

// endsInLabel reports whether code ends with a label of a switch, rather than a key or half a conditional.
func endsInLabel(code []byte) bool {
	end := tail(code, 200)
	if bytes.Contains(end, []byte("case")) && caseLabel().Match(end) {
		return true
	}
	if !bytes.Contains(end, []byte("default")) || !defaultLabel().Match(end) {
		return false
	}
	open := enclosing(code, len(code))
	return open >= 0 && bytes.HasSuffix(codeBefore(code, open), []byte(")"))
}

// endsStatement reports whether a semicolon, written or implied, comes after s.
func (f *file) endsStatement(s lex.Span) bool {
	next := lex.SkipSpace(f.masked, s.End)
	if next == len(f.masked) || f.masked[next] == ';' || f.masked[next] == '}' {
		return true
	}
	if !bytes.ContainsAny(f.src[s.End:next], "\r\n") {
		return false
	}
	rest := f.src[next:min(next+12, len(f.src))]
	switch c := rest[0]; c {
	case '"', '\'', '{', '@', '~', '$':
		return true
	case '+', '-':
		return len(rest) > 1 && rest[1] == c
	case '!':
		return !bytes.HasPrefix(rest, []byte("!="))
	default:
		return lex.IsWord(c) && !continues().Match(rest)
	}
}

var memberList = lex.NewPattern(`\b(?:class|interface|enum)\b[^;{}]*$|[:=<|&]\s*$`)

// inBlock reports whether offset i is among statements, rather than in a for clause or among the
// members of a class or a type.
func inBlock(mask []byte, i int) bool {
	open := enclosing(mask, i)
	return open < 0 || mask[open] == '{' && (!memberList().Match(tail(mask[:open], 200)) || endsInLabel(codeBefore(mask, open)))
}

// enclosing returns the offset of the bracket that is open at offset i, or -1. It looks back a bounded distance.
func enclosing(mask []byte, i int) int {
	level := 0
	for stop := max(i-4096, 0); i > stop; i-- {
		switch mask[i-1] {
		case ')', ']', '}':
			level++
		case '(', '[', '{':
			if level--; level < 0 {
				return i - 1
			}
		}
	}
	return -1
}
