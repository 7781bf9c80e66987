package strip

import (
	"bytes"

	"blind-review/pkg/strip/internal/lex"
)

func refinePython(f *file) error {
	f.keepCodingLine(f.firstLines(2))
	f.keepScriptMetadata()
	f.bareStrings()
	return nil
}

// bareStrings finds the statements that are nothing but a string, docstrings among them.
func (f *file) bareStrings() {
	mask := f.mask()
	level, lambdas, first, compound := 0, 0, true, false
	var unsure []int // lines inside brackets that start with a string; a bracket left open makes them statements
	for i := 0; i < len(mask); i++ {
		c := mask[i]
		if c == ' ' || c == '\t' || c == '\f' {
			continue
		}
		if c == '\\' {
			i = lex.NextLine(mask, i) - 1
			continue
		}
		if first && (c == '"' || c == '(') {
			f.bareString(i)
		} else if c == '"' && level > 0 && lex.StartsLine(mask, i) {
			unsure = append(unsure, i)
		}
		starts := first
		first = false
		switch {
		case lex.IsWord(c):
			start := i
			for i+1 < len(mask) && lex.IsWord(mask[i+1]) {
				i++
			}
			word := mask[start : i+1]
			if level > 0 && statementKeyword(word) { // half-written code left a bracket open
				f.strandedStrings(unsure)
				level, starts, unsure = 0, true, nil
			}
			if starts {
				compound = lex.Among(string(word), "def class if elif else for while try except finally with async case")
			} else if level == 0 && string(word) == "lambda" {
				lambdas++
			}
		case c == '(' || c == '[' || c == '{':
			level++
		case c == ')' || c == ']' || c == '}':
			level = max(level-1, 0)
			if level == 0 {
				unsure = unsure[:0]
			}
		case level > 0:
		case c == '\n' || c == '\r' || c == ';':
			first, compound, lambdas = true, false, 0
		case c == ':' && lambdas > 0:
			lambdas--
		case c == ':' && compound && !bytes.HasPrefix(mask[i:], []byte(":=")):
			first, compound = true, false
		}
	}
	f.strandedStrings(unsure)
}

// statementKeyword reports whether word cannot appear inside brackets.
func statementKeyword(word []byte) bool {
	switch string(word) {
	case "def", "class", "return", "import", "pass", "raise", "try", "while", "with", "assert":
		return true
	}
	return false
}

// strandedStrings takes the strings on lines of their own after a bracket that is never closed.
// Those that do not follow a comma, an operator or a bracket were meant as statements.
func (f *file) strandedStrings(starts []int) {
	for _, i := range starts {
		before := bytes.TrimRight(f.masked[:i], " \t\r\n")
		last, s := before[len(before)-1], f.literals[lex.Find(f.literals, i)]
		long := len(delimiter(f.text(s))) == 3
		if !bytes.ContainsRune([]byte(`,([{=+%"`), rune(last)) || long && (last == '"' || f.afterDefinition(len(before))) {
			f.bareString(i)
		}
	}
}

var definition = lex.NewPattern(`^\s*(?:async\s+)?(?:def|class)\b`)

func (f *file) afterDefinition(end int) bool {
	return definition().Match(f.masked[lex.LineStart(f.masked, end):end])
}

// bareString records the statement at offset i if it is only strings, perhaps in parentheses.
func (f *file) bareString(i int) {
	mask := f.masked
	var parts []lex.Span
	level, closed := 0, false
scan:
	for ; i < len(mask); i++ {
		switch c := mask[i]; {
		case c == '"' && !closed:
			s := f.literals[lex.Find(f.literals, i)]
			if interpolates(f.text(s)) {
				return
			}
			parts, i = append(parts, s), s.End-1
		case c == '(' && parts == nil:
			level++
		case c == ')' && level > 0:
			level, closed = level-1, true
		case c == '\\':
			i = lex.NextLine(mask, i) - 1
		case level == 0 && (c == ';' || isBreak(rune(c))):
			break scan
		case !lex.IsSpace(c):
			return
		}
	}
	if parts == nil || level > 0 {
		return
	}
	whole := span(parts[0].Start, parts[len(parts)-1].End)
	f.prose = append(f.prose, whole)
	if i < len(mask) && mask[i] == ';' && bytes.ContainsAny(f.text(whole), "\r\n") {
		// The next statement shares the last line, so the strings must still reach it.
		f.spareContinuations(whole)
		for _, s := range parts {
			f.spareQuotes(s)
		}
		return
	}
	first := parts[0]
	if len(delimiter(f.text(first))) == 3 {
		f.spared = append(f.spared, span(first.Start, first.Start+bytes.IndexAny(f.text(first), `"'`)+2))
		return
	}
	f.spareQuotes(first)
	f.spareContinuations(first)
}

// delimiter returns the quotes that open a string literal.
func delimiter(literal []byte) []byte {
	rest := literal[bytes.IndexAny(literal, `"'`):]
	if len(rest) >= 6 && rest[1] == rest[0] && rest[2] == rest[0] {
		return rest[:3]
	}
	return rest[:1]
}

// spareQuotes spares the prefix and the quotes of a string literal.
func (f *file) spareQuotes(s lex.Span) {
	text := f.text(s)
	quotes := delimiter(text)
	f.spared = append(f.spared, span(s.Start, s.Start+bytes.Index(text, quotes)+len(quotes)))
	if bytes.HasSuffix(text, quotes) {
		f.spared = append(f.spared, span(s.End-len(quotes), s.End))
	}
}

// interpolates reports whether a string literal runs code.
func interpolates(literal []byte) bool {
	prefix := literal[:bytes.IndexAny(literal, `"'`)]
	return bytes.ContainsAny(prefix, "fFtT") && bytes.ContainsRune(bytes.ReplaceAll(literal, []byte("{{"), nil), '{')
}

// keepScriptMetadata keeps the first PEP 723 block that is closed and holds TOML, without the TOML's
// comments and the top-level keys that the standard does not define.
func (f *file) keepScriptMetadata() {
	for i, c := range f.comments {
		if string(f.text(c)) != "# /// script" || c.Start > 0 && f.src[c.Start-1] != '\n' {
			continue
		}
		last := i
		for n := i + 1; n < len(f.comments) && f.comments[n].Start == lex.NextLine(f.src, f.comments[n-1].End); n++ {
			if text := f.text(f.comments[n]); string(text) == "# ///" {
				last = n
				break
			} else if len(text) > 1 && text[1] != ' ' {
				break
			}
		}
		if last > i {
			f.keepTOML(f.comments[i : last+1])
		}
		return
	}
}

var (
	metadataKey = lex.NewPattern(`^[ \t]*(?:(\[+[ \t]*tool\b)|(\[)|(?:dependencies|requires-python|tool\.[\w.-]+)[ \t]*=)`)
	tomlKey     = lex.NewPattern(`^[ \t]*(?:\[|[\w."-]+[ \t]*=)`)
)

func (f *file) keepTOML(block []lex.Span) {
	lines := block[1 : len(block)-1]
	f.kept = append(f.kept, block[0], block[len(block)-1])
	if len(lines) == 0 {
		return
	}
	start := lines[0].Start
	text := bytes.Clone(f.src[start:block[len(block)-1].Start])
	for _, l := range lines {
		text[l.Start-start] = ' '
		f.kept = append(f.kept, span(l.Start, l.Start+1))
	}
	r := lex.TOML(text)
	if r.Err != nil {
		return
	}
	toml := file{src: text, comments: r.Comments, literals: lex.Merge(r.Literals)}
	mask := toml.mask()
	var wanted []lex.Span
	inTool, inOther := false, false
	for at := 0; at < len(mask); {
		end := lex.LineEnd(mask, at)
		if open := bytes.IndexAny(mask[at:end], "[{"); open >= 0 {
			end = lex.LineEnd(mask, max(closing(mask, at+open), at))
		}
		m := metadataKey().FindSubmatch(mask[at:end])
		if m != nil && len(m[1])+len(m[2]) > 0 {
			inTool, inOther = len(m[1]) > 0, len(m[2]) > 0
		}
		if inTool && tomlKey().Match(mask[at:end]) || m != nil && !inOther {
			wanted = append(wanted, span(at, end))
		}
		at = lex.NextLine(mask, end)
	}
	f.kept = append(f.kept, lex.Shift(lex.Subtract(wanted, r.Comments), start)...)
}
