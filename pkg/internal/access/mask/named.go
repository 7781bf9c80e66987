package mask

import "strings"

// longestValue bounds a literal. A private key in base64 fits.
const longestValue = 16 << 10

var (
	// What can stand between a name and its value.
	typed      = lazy(`^(?:\??:[ \t]*[\w&'.\[\]<>|? ]{1,40}?|[ \t]+(?:string|\[\]byte|(?i:as string|text|varchar\(\d+\)))|\[\w*\]|[ \t]*\{ get;[\w; ]*\})[ \t]*=[^=>]`)
	operator   = lazy(`^(?:[=!]==?|:=|\?=|\|\|=?|\?\?=?|\?:|=>|<-|[=:]|or\b|is\b:?|\.equals\()`)
	valueField = lazy(`^["']?(?:[\s,]*|\s*\{[^{}]{0,200}?\s|\s*>\s*<|</\w+>\s*<)["']?(?i:\w*value|default|string)["']?[ \t]*[:=>][ \t]*`)
	wrapper    = lazy(`^(?:(?:\[\]byte|String::from|Some|Secret(?:Str)?|Buffer\.from|new String)?\(\s*)?(?:[bfruLN@]|br|rb|u8|r?#+)?\\?["'` + "`]")

	// What can stand before a name.
	lineStart = lazy(`^[ \t#;/*+-]*(?:(?:export|ENV|ARG|setenv|set(?: -\w+)*)[ \t]+)?["']?$`)
	directive = lazy(`^[ \t]*(?:ENV|setenv|set(?: -\w+)+)[ \t]+$`)
	nameField = lazy(`(?i)(?:(?:name|key)["']?[ \t]*[:=>]|variable)[ \t]*["']?$`)
	setter    = lazy(`(?i)(?:env|get|set|put|fetch|define|default|property|header)\w*(?:\.\w+)?[( ]\s*["']$`)
	definer   = lazy(`(?i)^[ \t]*$|\b(?:define|ENV|set|with|encrypted|setenv|set_header)[ \t]+$|\b(?:alter|create) (?:user|role) \S+ $`)
	choice    = lazy(`(?:\?|\bcase|\bwhen)[ \t]*["']?$`)

	builder = lazy(`(?i)(?:^|\.)(?:set|with)\w+$|\.(?:password|(?:api|secret|access)_?key|(?:client_?)?secret|(?:access_?|auth_?)?token)$`)
	// keyArgument matches a first argument that others follow, and so names what is set.
	keyArgument = lazy(`^\(\s*["'][^"'\n]*["'],\s*[^\s)]`)
	isLogin     = lazy(`(?i)^auth$|(?:basic|digest|plain)_?auth$|(?:network|password)credentials?$`)
	// secondArgument matches up to the password in ("user", "password").
	secondArgument = lazy(`^[ \t]*[=:]?[ \t]*[(\[]\s*(?:"[^"\n]*"|'[^'\n]*'|[\w.]+),\s*["']`)

	blockStart = lazy(`^[|>][-+\d]*[ \t]*(?:#.*)?$`)
	expression = lazy(`^[$<\[{(=*&!|>@%\\:]|^[\w.:>-]+[(\[]|[,;{(]$|^\d{1,5}$`)
)

// An assignment is a telling name, and where it stands.
type assignment struct {
	name       string
	start, end int
	hint       strength
	quote      byte // of the longer string that the name is in, or 0
}

// namedValues finds the literals that are given to telling names.
func (s *scanner) namedValues() {
	for _, keyword := range nameKeywords {
		done := 0
		for at := range s.each(keyword) {
			if at < done {
				continue
			}
			start, end := s.nameAround(at)
			done = end
			if !s.mayBeAssigned(end) {
				continue
			}
			a := assignment{name: s.text[start:end], start: start, end: end}
			a.hint = s.strengthOf(a.name)
			if a.hint != none {
				s.valueOf(a)
			}
		}
	}
}

// mayBeAssigned passes over most uses of a name cheaply.
func (s *scanner) mayBeAssigned(end int) bool {
	return strings.IndexByte(",;)}", s.at(end)) < 0
}

// valueOf finds the value of a name, in each of the ways that one is given.
func (s *scanner) valueOf(a assignment) {
	left, at := s.before(a.start), a.end
	quoted := isQuote(s.at(a.start-1)) && (s.at(at) == s.at(a.start-1) || s.at(at) == '\\' && s.at(at+1) == s.at(a.start-1))
	switch {
	case !quoted:
		a.quote = s.openQuote(a.start)
	case s.at(at) == '\\':
		at += 2
	default:
		at++
	}
	if s.element(a, left) || s.pairedValue(a, left) {
		return
	}
	if m := secondArgument().FindString(s.ahead(at, 100)); m != "" && isLogin().MatchString(a.name) {
		a.hint = strong
		s.literal(a, at+len(m)-1)
		return
	}
	isArgument := quoted && s.at(at) == ','
	if s.at(at) == ']' || quoted && s.at(at) == ')' {
		at++
	}
	isFlag := strings.HasPrefix(a.name, "-")
	if m := typed().FindString(s.ahead(at, 60)); m != "" && s.syntax != settings && a.quote == 0 {
		s.literal(a, s.skipSpace(at+len(m)-1))
	}
	next := s.skipBlanks(at)
	op := operator().FindString(s.ahead(next, 10))
	switch {
	case op == ":" && choice().MatchString(left), op == "=" && strings.HasSuffix(left, " :"): // a condition, or a bound attribute
	case op == ":" && a.name == "PASS" && (s.syntax != settings || strings.HasSuffix(left, "-- ")): // a test's result
	case strings.HasSuffix(left, "${") && op != "":
		s.fallback(a, next+len(op))
	case op != "":
		s.assigned(a, left, op, at, next)
	case s.at(next) == ',':
		if isArgument && (isFlag || setter().MatchString(left)) {
			s.literal(a, s.skipSpace(next+1))
		}
	case s.at(next) == '(':
		if builder().MatchString(a.name) {
			if keyArgument().MatchString(s.ahead(next, 100)) {
				a.hint = faint
			}
			s.literal(a, s.skipSpace(next+1))
		}
	case next == at || quoted:
	case (isFlag || definer().MatchString(left) || a.name == "PASSWORD") && s.literal(a, next):
	case isFlag && s.at(next) != '-' && (s.syntax != program || a.quote != 0 || s.mixed):
		if s.syntax == prose {
			a.hint = weak
		}
		s.bare(a, next, wordEnds)
	case s.syntax != program && directive().MatchString(left):
		s.restOfLine(a, next)
	case s.syntax == settings && !strings.Contains(s.after(next, reach), " ") && (left == "" || strings.HasSuffix(s.after(next, reach), ";")):
		s.bare(a, next, wordEnds)
	}
}

// fallback finds the default in ${NAME:-default}, from the offset after the colon.
func (s *scanner) fallback(a assignment, at int) {
	switch s.at(at) {
	case '?', '+': // a message, or no default
	case '-', '=':
		s.bare(a, at+1, `}"' `)
	default:
		s.bare(a, at, `}"' `)
	}
}

// wordEnds are the bytes at which a value without quotation marks ends, within a line.
const wordEnds = " \t\"'`;&\\,)}<>|"

// assigned finds the value after an operator, which is at next. The name ended at end.
func (s *scanner) assigned(a assignment, left, op string, end, next int) {
	s.unsure = s.unsure || s.syntax != program // in a comment, the value would end elsewhere
	after := next + len(op)
	value := s.skipBlanks(after)
	compares := strings.HasSuffix(op, "==") || op == "!=" || op == ".equals("
	if compares && strings.Contains(strings.ToLower(a.name), "token") || isLetter(op[0]) && op != "or" {
		a.hint = weak
	}
	if op == "or" && s.syntax != program {
		return
	}
	if s.syntax == program && a.quote == 0 {
		s.literal(a, s.skipSpace(after))
		if !s.mixed {
			return
		}
	}
	if s.literal(a, value) || compares {
		return
	}
	tight := op == "=" && next == end && value == after
	startsLine := a.quote == 0 && lineStart().MatchString(left)
	switch {
	case op != "=" && op != ":" && op != ":=" && op != "?=" && !strings.HasPrefix(op, "is"):
	case s.syntax == settings && startsLine && !isLetter(op[0]):
		s.restOfLine(a, value)
	case s.syntax == prose && startsLine && !isLetter(op[0]) && s.isPrintedSetting(a, value):
		s.restOfLine(a, value)
	case tight && s.syntax == settings && a.quote != 0 && lineStart().MatchString(left): // a quoted item of a list
		s.bare(a, value, string(a.quote)+";")
	case tight && s.syntax == shell && a.quote == 0:
		s.bare(a, value, " \t\"'`;&|)")
	case tight:
		s.bare(a, value, wordEnds)
	case op == "=" && next == end: // an empty value, and the next word
	case s.syntax == settings && op == ":" && a.quote == 0 && strings.IndexByte("{,", lastByte(left)) >= 0:
		s.bare(a, value, wordEnds)
	case value > after:
		a.hint = weak
		s.bare(a, value, wordEnds)
	}
}

// isPrintedSetting reports whether a line of prose is a setting, as a command prints one: a variable's name, and one word.
func (s *scanner) isPrintedSetting(a assignment, value int) bool {
	word := strings.TrimSpace(s.after(value, reach))
	return constant().MatchString(a.name) && word != "" && !strings.ContainsAny(word, " \t`\"'") && !s.isField(word)
}

func lastByte(line string) byte {
	line = "\n" + strings.TrimRight(line, " \t")
	return line[len(line)-1]
}

// element finds the text of an XML element, and reports whether the name is a tag.
func (s *scanner) element(a assignment, left string) bool {
	prefix := strings.TrimRightFunc(strings.TrimSuffix(left, ":"), func(r rune) bool { return isWord(byte(r)) })
	if !strings.HasSuffix(prefix, "<") || s.at(a.end) != '>' && s.at(a.end) != ' ' {
		return false
	}
	tag, _, closed := strings.Cut(s.after(a.end, reach), ">")
	if !closed {
		return false
	}
	start, ending := s.skipSpace(a.end+len(tag)+1), "</"
	if strings.HasPrefix(s.text[start:], "<![CDATA[") {
		start, ending = start+len("<![CDATA["), "]]>"
	}
	text, _, closed := strings.Cut(s.ahead(start, longestValue), ending)
	if closed && (ending != "</" || !strings.Contains(text, "<")) {
		s.judge(a, start, start+len(strings.TrimSpace(text)))
	}
	return true
}

// pairedValue finds the value where the name is itself a value, as in a list of names and values.
func (s *scanner) pairedValue(a assignment, left string) bool {
	if !nameField().MatchString(left) {
		return false
	}
	s.unsure = true
	field := valueField().FindString(s.ahead(a.end, reach))
	at := a.end + len(field)
	a.quote = 0
	switch {
	case field == "":
		return false
	case s.literal(a, at):
	case strings.HasSuffix(field, ">"):
		s.bare(a, at, "<")
	case s.syntax == settings || s.syntax == prose:
		s.restOfLine(a, at)
	}
	return true
}

// literal judges the quoted value at an offset, and reports whether there is one.
func (s *scanner) literal(a assignment, at int) bool {
	opening := wrapper().FindString(s.ahead(at, 40))
	if opening == "" {
		return false
	}
	start, mark := at+len(opening), opening[len(opening)-1:]
	switch {
	case strings.HasSuffix(opening, `\`+mark):
		mark = `\` + mark
	case mark[0] == a.quote, mark == "`" && s.syntax == shell: // the end of the name's own string, or a command
		s.unsure = true
		return true
	case strings.HasPrefix(s.text[start:], mark+mark):
		start, mark = start+2, mark+mark+mark
	}
	text := s.after(start, longestValue)
	if len(mark) == 3 {
		text = s.ahead(start, longestValue)
	}
	for i := 0; i < len(text); i++ {
		if mark == "'" && i > 0 && s.syntax == settings && strings.HasPrefix(text[i:], "''") { // YAML's escape
			i++
			continue
		}
		if strings.HasPrefix(text[i:], mark) {
			if s.syntax != shell || mark != `"` || strings.Count(text[:i], "$") == strings.Count(text[:i], `\$`) {
				s.judge(a, start, start+i)
			}
			break
		}
		if text[i] == '\\' {
			i++
		}
	}
	return true
}

// bare judges the value without quotation marks that runs up to one of the given bytes.
func (s *scanner) bare(a assignment, at int, ends string) {
	line := s.after(at, longestValue)
	value := line
	if i := strings.IndexAny(line, ends); i >= 0 {
		value = line[:i]
	}
	if (s.syntax == prose || s.syntax == program) && !strings.HasSuffix(value, "...") {
		value = strings.TrimRight(value, ".:*/")
	}
	if isBareLiteral(value) && !s.isField(value) {
		s.judge(a, at, at+len(value))
	}
}

// isField reports whether a value is a dotted name, and so more likely code than a password.
func (s *scanner) isField(value string) bool {
	return isName(value) && strings.Contains(value, ".") && !isRandom(value) && (s.syntax == prose || !hasDigit(value))
}

// restOfLine judges a setting's value, or each line of a YAML block.
func (s *scanner) restOfLine(a assignment, at int) {
	line := s.after(at, longestValue)
	if line == "" || blockStart().MatchString(line) {
		for start, end := range s.block(a.start) {
			text := s.text[start:end]
			if line == "" && (strings.ContainsAny(text, ": =") || !isBareLiteral(text)) { // a map or a list, and no value
				break
			}
			if line == "" && s.literal(a, start) {
				break
			}
			if !strings.Contains(text, "-----") {
				s.judge(a, start, end)
			}
		}
		return
	}
	for _, comment := range []string{" #", "\t#", " ;", ` \`} {
		line, _, _ = strings.Cut(line, comment)
	}
	line = strings.TrimRight(line, " \t")
	if anchor, rest, ok := strings.Cut(line, " "); ok && anchor[0] == '&' {
		at, line = at+len(anchor)+1, rest
		if s.literal(a, at) {
			return
		}
	}
	if isBareLiteral(line) && line[0] != '#' {
		s.judge(a, at, at+len(line))
	}
}

// isBareLiteral tells a value from an expression. A password can start with a mark too.
func isBareLiteral(v string) bool {
	return v != "" && (!expression().MatchString(v) || hasDigit(v) && isMixed(v) && !isName(v[1:]) && !strings.ContainsAny(v, " ([{<"))
}

func (s *scanner) judge(a assignment, start, end int) {
	scheme, rest, ok := strings.Cut(s.text[start:end], " ")
	if ok && (scheme == "Bearer" || scheme == "Basic" || scheme == "Token") {
		start = end - len(rest)
	}
	if v := s.text[start:end]; !strings.Contains(v, "-----BEGIN") && s.isSecret(a.name, a.hint, strings.TrimSpace(v)) {
		s.add(start, end)
	}
}

// skipBlanks returns the next offset on the line that is no space.
func (s *scanner) skipBlanks(at int) int {
	for isBlank(s.at(at)) {
		at++
	}
	for _, opener := range []string{"/*", "//", "#", "--", "(*", "{-", "<!--"} {
		s.unsure = s.unsure || strings.HasPrefix(s.ahead(at, 4), opener)
	}
	return min(at, len(s.text))
}

// skipSpace is skipBlanks across lines.
func (s *scanner) skipSpace(at int) int {
	for at < len(s.text) && (strings.IndexByte(" \t\r\n", s.text[at]) >= 0 || strings.HasPrefix(s.text[at:], "\\\n")) {
		at++
	}
	return s.skipBlanks(at)
}
