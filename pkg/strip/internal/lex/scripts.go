package lex

import (
	"bytes"
	"cmp"
	"strings"
)

// Lua reads Lua.
var Lua = lexer("--",
	shebang,
	rule{"--", func(s *scanner) bool {
		if closer := s.longBracket(s.pos + 2); closer != "" {
			return s.commentThrough(s.pos+2+len(closer), closer)
		}
		return s.comment(s.eol(s.pos))
	}},
	rule{"[", func(s *scanner) bool {
		closer := s.longBracket(s.pos)
		return closer != "" && s.literalThrough(s.pos, s.pos+len(closer), closer)
	}},
	rule{`"`, luaString}, rule{`'`, luaString},
)

// longBracket returns what closes the long bracket at offset i, or "" if there is none.
func (s *scanner) longBracket(i int) string {
	level := s.run(i+1, '=')
	if s.at(i) != '[' || s.at(i+1+level) != '[' {
		return ""
	}
	return "]" + strings.Repeat("=", level) + "]"
}

func luaString(s *scanner) bool {
	start, c := s.pos, s.src[s.pos]
	for s.pos++; s.pos < len(s.src) && s.src[s.pos] != '\n'; {
		switch {
		case s.src[s.pos] == c:
			return s.literal(start, s.pos+1)
		case s.has(`\z`): // skips the white space after it, line breaks too
			s.pos = SkipSpace(s.src, s.pos+2)
		case s.src[s.pos] == '\\':
			s.skipEscape()
		default:
			s.pos++
		}
	}
	return s.unterminated(start)
}

// Elixir reads Elixir.
var Elixir = lexer("#",
	lineLF("#"), rule{"~", sigil},
	quote{open: `"""`, escape: '\\', multiline: true}.with("#{").rule(), doubleQuoted.lines().with("#{").rule(),
	quote{open: `'''`, escape: '\\', multiline: true}.with("#{").rule(), singleQuoted.lines().with("#{").rule(),
	when(notAfterWord, skip(`?\`, 3)), when(notAfterWord, skip("?", 2)),
)

var sigilOpener = NewPattern(`^~(?:([a-z])|[A-Z][A-Z0-9]*)("""|'''|[/|"'(\[{<])`)

func sigil(s *scanner) bool {
	m := s.match(sigilOpener)
	if m == nil {
		return false
	}
	q := delimited(m[2][0])
	q.paired = false
	if len(m[2]) == 3 {
		q.closer = string(m[2])
	}
	if m[1] != nil {
		q.holes = []string{"#{"}
	}
	name, body := s.wordAt(s.pos+1), s.pos+len(m[0])
	q.readFrom(s, s.pos, body)
	if language := cmp.Or(templateSigils[name], labels[strings.ToLower(name)]); language != "" {
		s.embedString(Embed{Span: Span{body, s.pos - len(q.closer)}, Language: language})
	}
	return true
}

var templateSigils = map[string]string{"H": "heex", "L": "eex", "E": "eex"}

// Nix reads Nix.
var Nix = lexer("# /*",
	line("#"), block("/*", "*/"),
	quote{open: `"`, escape: '\\', inert: []string{"$$"}, multiline: true}.with("${").rule(),
	rule{"'", func(s *scanner) bool { // primes are part of a name
		if notAfterWord(s) {
			return s.has("''") && quote{open: "''", inert: []string{"'''", "''$", `''\'`, `''\`, "$$"}, multiline: true}.with("${").read(s)
		}
		s.pos += s.run(s.pos, '\'')
		return true
	}},
	rule{":", func(s *scanner) bool { // a URI needs no quotes
		m := s.match(nixURI)
		return IsWord(s.at(s.pos-1)) && m != nil && s.literal(s.pos, s.pos+len(m[0]))
	}},
)

var nixURI = NewPattern(`^://[\w%/?:@&=+$,.!~*'-]+`)

// PowerShell reads PowerShell.
var PowerShell = lexer("#",
	block("<#", "#>"), rule{"#", powershellHash}, skip("`", 2),
	rule{"${", func(s *scanner) bool { return s.literalThrough(s.pos, s.pos, "}") }},
	rule{`@"`, hereString}, rule{`@'`, hereString},
	quote{open: `"`, escape: '`', inert: []string{`""`}, multiline: true}.with("$(").rule(),
	quote{open: `'`, inert: []string{`''`}, multiline: true}.rule(),
	rule{"\xe2\x80", func(s *scanner) bool {
		c := s.at(s.pos + 2)
		return c >= 0x98 && c <= 0x9e && s.fail(s.pos, "typographic quotes delimit a string")
	}},
)

// powershellHash reads a comment, unless the hash is in the middle of a bare word.
func powershellHash(s *scanner) bool {
	start := s.pos
	for !IsSpace(s.at(start-1)) && !oneOf(s.at(start-1), "\x00;(){}|&,'\"") && start > s.pos-256 {
		start--
	}
	if start < s.pos && !s.endsComment(s.pos) {
		word := s.src[start:s.pos]
		if !oneOf(word[0], "$[=") && !isDigit(word[0]) && !bytes.ContainsRune(word, '=') {
			return false
		}
		s.guess() // an expression ends here, but an argument would go on
	}
	return s.comment(s.eol(s.pos))
}

func (s *scanner) endsComment(end int) bool {
	return len(s.Comments) > 0 && s.Comments[len(s.Comments)-1].End == end
}

func hereString(s *scanner) bool {
	start, body := s.pos, SkipBlanks(s.src, s.pos+2)
	if !s.endsLine(body) {
		return false
	}
	end := s.index(body, "\n"+string(s.src[start+1])+"@")
	if end < 0 {
		return s.fail(start, "unterminated string")
	}
	if s.src[start+1] == '"' {
		s.pos = body
		s.within(end, func() { quote{escape: '`'}.with("$(").interpolate(s) })
	}
	return s.literal(start, end+3)
}

// PHP reads PHP, and hands the text around it to the HTML lexer.
func PHP(src []byte) *Reading {
	var pages []Span
	page := func(s *scanner) bool {
		start := s.pos
		m := phpOpener().FindIndex(s.src[start:])
		s.pos = len(s.src)
		if m != nil {
			s.pos = start + m[0]
		}
		if s.hasAt(start, "?>") {
			start += 2
		}
		pages = append(pages, Span{start, s.pos})
		s.pos = min(s.pos+2, len(s.src))
		return true
	}
	s := &scanner{src: src, syntax: newSyntax("// # /*", append([]rule{{"?>", page}}, phpRules...)...)}
	if s.has("#!") {
		s.comment(s.eol(0))
	}
	page(s)
	s.code(0, 0)
	pages = Merge(pages)
	if len(pages) > 0 {
		whole := Span{0, len(src)}
		s.Embeds = append(s.Embeds, Embed{Span: whole, Language: "html", Holes: Subtract([]Span{whole}, pages)})
	}
	return &s.Reading
}

var phpRules = []rule{
	{"#", func(s *scanner) bool { return !s.has("#[") && phpComment(s) }}, {"//", phpComment}, block("/*", "*/"),
	singleQuoted.lines().rule(), {`"`, phpString}, {"`", phpString}, {"<<<", phpHeredoc},
	{"__halt_compiler", func(s *scanner) bool { return notAfterWord(s) && s.literal(s.pos, len(s.src)) }},
}

// PHPCode reads PHP that has no opening tag.
var PHPCode = lexer("// # /*", phpRules...)

var phpOpener = NewPattern(`<\?(?:(?i:php)|=|\s)`)

// phpComment reads a line comment, which also ends where the PHP does.
func phpComment(s *scanner) bool {
	for i := s.pos; ; i++ {
		if i == len(s.src) || s.src[i] == '\n' || s.src[i] == '\r' || s.hasAt(i, "?>") {
			return s.comment(i)
		}
	}
}

func phpString(s *scanner) bool {
	start, c := s.pos, s.src[s.pos]
	for s.pos++; s.pos < len(s.src); {
		if s.src[s.pos] == c {
			return s.literal(start, s.pos+1)
		}
		s.phpText()
	}
	return s.fail(start, "unterminated string")
}

// phpText passes over one byte, escape or interpolation of a string.
func (s *scanner) phpText() {
	switch {
	case s.has("{$"):
		start := s.pos
		s.pos++
		s.code('{', '}')
		s.interpolated = append(s.interpolated, Span{start, s.pos})
	case s.has(`\`):
		s.skipEscape()
	default:
		s.pos++
	}
}

var phpTag = NewPattern(`^<<<[ \t]*(['"]?)(\w+)['"]?\r?\n`)

func phpHeredoc(s *scanner) bool {
	m := s.match(phpTag)
	if m == nil {
		return false
	}
	h := heredoc{tag: string(m[2]), indent: " \t", loose: true}
	if string(m[1]) != "'" {
		h.escapes = `n$\`
		h.inner = func(s *scanner) {
			for s.pos < len(s.src) {
				s.phpText()
			}
		}
	}
	s.pos += len(m[0])
	s.heredoc(h)
	return true
}
