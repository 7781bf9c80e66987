package mask

import (
	"regexp"
	"strings"

	"blind-review/pkg/strip"
)

var (
	userInfo      = lazy(`^://[^\s/:"'<>]*:([^\s/"'<>]+|[A-Za-z][\w+]*(?:/[\w+=]+)+)@[\w\[$%{]`)
	userToken     = lazy(`^://([\w-]{20,})(?::[\w-]*)?@`)
	mysqlDSN      = lazy(`[\w.-]+:([^\s/"'<>:]+)@$`)
	authorization = lazy(`^(?i:bearer|basic|token) +([\w.~+/-]{8,}(?::\w{8,})?=*)`)
)

// commands take a password as an argument. Each pattern starts at its keyword, and its group is the password.
var commands = []struct {
	keyword string
	pattern func() *regexp.Regexp
}{
	{"mysql", lazy(`^mysql\w*\b.*? -p["']?([^\s"'$]+)`)},
	{"mariadb", lazy(`^mariadb\b.*? -p["']?([^\s"'$]+)`)},
	{"mysql", lazy(`^mysql\w*["'],.*?["']-p([^\s"'$]+)`)},
	{"mongo", lazy(`^mongo(?:sh|dump|restore|import|export)? (?:.*? )?-p ["']?([^\s"'$]+)`)},
	{"sqlcmd", lazy(`^sqlcmd\b.*? -P ?["']?([^\s"'$]+)`)},
	{"htpasswd", lazy(`^htpasswd -\w*b\w* (?:\S+ ){1,2}["']?([^\s"'$|>]+)["']?[ \t]*(?:[|>;&\r\n]|$)`)},
	{" pass:", lazy(`^ pass:([^\s"'$,;)}]+)(?:[ \t]+-|\r?\n|$)`)},
	{"echo ", lazy(`^echo (?:-n )?["']?(?:\w+:)?([^\s"'$|]+)["']? *\|.*(?:chpasswd|--password-stdin|sudo -S|passwd --stdin)`)},
	{"jdbc:oracle:", lazy(`^jdbc:oracle:\w+:\w+/([^\s"'@]+)@`)},
	{"sshpass", lazy(`^sshpass -p ?["']?([^\s"'$]+)`)},
	{"redis-cli", lazy(`^redis-cli\b.*? -a ["']?([^\s"'$]+)`)},
	{" login -", lazy(`^ login (?:.*? )?-p ["']?([^\s"'$]+)`)},
	{"curl", lazy(`^curl\b(?:.|\\\r?\n)*?\s(?:-u|--user)[ =]+["']?[^\s:]+:([^\s"'$]+)`)},
	{"identified ", lazy(`^(?i:identified (?:with \w+ )?by) '([^'\n]+)'`)},
	{"-securestring", lazy(`^(?i:-SecureString (?:-String |-AsPlainText |-Force )*)["']([^"'\n]+)["']`)},
}

func (s *scanner) password(start, end int) {
	if v := s.text[start:end]; v != "pass" && (len(v) > 5 || !allBytes(v, isDigit)) && s.isSecret("password", strong, v) {
		s.add(start, end)
	}
}

func (s *scanner) urlPasswords() {
	for at := range s.each("://") {
		line := s.after(at, reach)
		if !strings.Contains(line, "@") {
			continue
		}
		if m := userInfo().FindStringSubmatchIndex(line); m != nil {
			s.password(at+m[2], at+m[3])
		}
		if m := userToken().FindStringSubmatch(line); m != nil && isRandom(m[1]) {
			s.add(at+len("://"), at+len("://")+len(m[1]))
		}
	}
	for at := range s.each("@tcp(") {
		line := s.before(at + 1)
		if m := mysqlDSN().FindStringSubmatchIndex(line); m != nil {
			s.password(at+1-len(line)+m[2], at)
		}
	}
}

func (s *scanner) commandPasswords() {
	for _, c := range commands {
		for at := range s.each(c.keyword) {
			if m := c.pattern().FindStringSubmatchIndex(s.ahead(at, reach)); m != nil {
				s.password(at+m[2], at+m[3])
			}
		}
	}
}

// authorizations finds the credentials in the value of an HTTP header.
func (s *scanner) authorizations() {
	for _, scheme := range []string{"bearer ", "basic ", "token "} {
		for at := range s.each(scheme) {
			if isWord(s.at(at-1)) || s.syntax == program && !s.mixed && s.openQuote(at) == 0 {
				continue
			}
			m := authorization().FindStringSubmatchIndex(s.after(at, longestValue))
			if m == nil {
				continue
			}
			v := s.text[at+m[2] : at+m[3]]
			inHeader := scheme == "bearer " || strings.Contains(strings.ToLower(s.before(at)), "authorization")
			if inHeader && s.isSecret("token", weak, v) || len(v) >= 16 && isRandom(v) && !isPlaceholder(v) {
				s.add(at+m[2], at+m[3])
			}
		}
	}
}

var variable = lazy(`(?m)(?:^|[\s:])([A-Z][A-Z\d_]*)=["']?([\w+/.-]{16,}=*)`)

// printedVariables finds the generated values of variables of any name. A command may print a file that is never sent.
func printedVariables(text string) (found []strip.Span) {
	for _, m := range variable().FindAllStringSubmatchIndex(text, -1) {
		name, value := words(text[m[2]:m[3]]), text[m[4]:m[5]]
		if piece := longestPiece(value); !describes[name[len(name)-1]] && len(piece) >= 16 && isRandom(piece) && isLiteral(value) {
			found = append(found, strip.Span{Start: m[4], End: m[5]})
		}
	}
	return found
}
