package lex

import "bytes"

const haskellSymbols = `!#$%&*+./<=>?@\^|-~:`

// Haskell reads Haskell. Pragmas count as comments.
var Haskell = lexer("-- {-",
	shebang, nested("{-", "-}"),
	rule{"--", func(s *scanner) bool {
		end := s.pos + s.run(s.pos, '-')
		afterSymbol := oneOf(s.at(s.pos-1), haskellSymbols)
		if afterSymbol || oneOf(s.at(end), haskellSymbols) { // part of an operator, such as -->
			s.pos = end
			return true
		}
		return s.comment(s.eol(s.pos))
	}},
	quote{open: `"""`, escape: '\\', multiline: true}.rule(),
	rule{`"`, haskellString}, when(notAfterWord, character), rule{"[", quasiQuote},
)

// haskellString reads a string, which a gap between two backslashes may carry over lines.
func haskellString(s *scanner) bool {
	start := s.pos
	for s.pos++; s.pos < len(s.src) && s.src[s.pos] != '\n'; s.pos++ {
		if s.src[s.pos] == '"' {
			return s.literal(start, s.pos+1)
		}
		if s.src[s.pos] == '\\' {
			s.pos = min(SkipSpace(s.src, s.pos+1), len(s.src)-1)
		}
	}
	return s.unterminated(start)
}

var quasiQuoter = NewPattern(`^\[((?:[A-Z]\w*\.)*[a-z_][\w']*)\|`)

// quasiQuote reads [name|...|], which without its extension is a list comprehension.
func quasiQuote(s *scanner) bool {
	m := s.match(quasiQuoter)
	if m == nil || Among(string(m[1]), "e d t p") {
		return false
	}
	if !bytes.Contains(s.src[:min(s.pos, 4096)], []byte("QuasiQuotes")) {
		s.guess() // the extension may be on for the whole package
		if bytes.Contains(s.src[s.pos:min(s.eol(s.pos), s.pos+300)], []byte("<-")) {
			return false
		}
	}
	return s.attempt(func() bool { return s.literalThrough(s.pos, s.pos+len(m[0]), "|]") })
}
