package mask

import (
	"iter"
	"strings"
)

// This file finds the secrets that their place gives away.

var (
	userInfo      = lazy(`^://[^\s/:@"'<>]*:([^\s/"'<>]+)@[\w\[$%{]`)
	mysqlDSN      = lazy(`[\w.-]+:([^\s/"'<>:]+)@$`)
	authorization = lazy(`^(?i:bearer|basic|token) +([\w.~+/-]{8,}=*)`)
	commands      = map[string]func(string) []int{
		"mysql":      groupOf(`^mysql\w*\b.*? -p["']?([^\s"'$]+)`),
		"mariadb":    groupOf(`^mariadb\b.*? -p["']?([^\s"'$]+)`),
		"sshpass":    groupOf(`^sshpass -p ?["']?([^\s"'$]+)`),
		"redis-cli":  groupOf(`^redis-cli\b.*? -a ["']?([^\s"'$]+)`),
		" login ":    groupOf(`^ login (?:.*? )?-p ["']?([^\s"'$]+)`),
		"curl":       groupOf(`^curl\b(?:.|\\\r?\n)*?\s(?:-u|--user)[ =]+["']?[^\s:]+:([^\s"'$]+)`),
		"identified": groupOf(`^(?i:identified (?:with \w+ )?by) '([^'\n]+)'`),
	}
)

// groupOf returns a function that gives the bounds of a pattern's one group, or nil.
func groupOf(pattern string) func(string) []int {
	compiled := lazy(pattern)
	return func(text string) []int {
		if m := compiled().FindStringSubmatchIndex(text); m != nil {
			return m[2:]
		}
		return nil
	}
}

func (s *scanner) password(start, end int) {
	if v := s.text[start:end]; v[0] != '$' && v != "pass" && s.isSecret("password", strong, v) {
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
	}
	for at := range s.each("@tcp(") {
		line := s.before(at + 1)
		if m := mysqlDSN().FindStringSubmatchIndex(line); m != nil {
			s.password(at+1-len(line)+m[2], at)
		}
	}
}

func (s *scanner) commandPasswords() {
	for _, keyword := range commandKeywords {
		for at := range s.each(keyword) {
			if m := commands[keyword](s.ahead(at, reach)); m != nil {
				s.password(at+m[0], at+m[1])
			}
		}
	}
}

var commandKeywords = []string{"mysql", "mariadb", "sshpass", "redis-cli", " login ", "curl", "identified"}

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

var (
	keyHeader = lazy(`^-----BEGIN[ A-Z0-9]*(?:PRIVATE KEY|STATIC KEY|Static key)[ A-Z0-9]*-----`)
	keyFooter = lazy(`^(?:\W|\\[nr])*?-----END`)
)

// privateKeys finds the lines of a PEM private key, however they are quoted and joined.
func (s *scanner) privateKeys() {
	const fullLine, longestGap = 32, 160
	for begin := range s.each("-----begin") {
		header := keyHeader().FindString(s.after(begin, 80))
		if header == "" {
			continue
		}
		s.unsure = true
		last, started := begin+len(header), false
		for at := last; at < min(last+longestGap, len(s.text)) && !strings.HasPrefix(s.text[at:], "-----"); at++ {
			if s.text[at] == '\\' && s.at(at+1) != '/' {
				at++
				continue
			}
			end := at
			for isBase64(s.at(end)) || s.at(end) == '\\' && s.at(end+1) == '/' {
				end++
			}
			run := s.text[at:end]
			isLine := len(run) >= fullLine || len(run) >= 16 && isRandom(run)
			isLast := len(run) >= 4 && (started || len(run) >= 16) && (strings.Contains(run, "=") || keyFooter().MatchString(s.ahead(end, longestGap)))
			if isLine || isLast {
				s.add(at, end)
				last, started = end, true
			}
			at = max(at, end-1)
		}
	}
}

var (
	secretKind = lazy(`\bkind["']?:[ \t]*["']?Secret\b["']?[ \t]*(?:[,}#\r\n]|$)`)
	secretData = lazy(`(?m)(?:^|[{,])[ \t]*["']?((?:data|stringData))["']?:[ \t]*(\{[^{}]*\})?`)
	flowValue  = lazy(`:\s*["']?([^\s"',}]+)`)
	entryKey   = lazy(`^["']?[\w.-]+["']?:(?:[ \t]+|$)`)
)

// kubernetesSecrets finds every value in the data of a Secret, whatever its name.
func (s *scanner) kubernetesSecrets() {
	if !strings.Contains(s.text, "Secret") || !strings.Contains(s.text, "kind") {
		return
	}
	offset := 0
	for document := range strings.SplitAfterSeq(s.text, "\n---") {
		if strings.Contains(document, "ata") && s.hasSecretKind(offset, document) {
			s.unsure = true
			for _, m := range secretData().FindAllStringSubmatchIndex(document, -1) {
				if m[4] < 0 {
					s.secretEntries(offset + m[2])
					continue
				}
				for _, v := range flowValue().FindAllStringSubmatchIndex(document[m[4]:m[5]], -1) {
					if start := offset + m[4] + v[2]; s.syntax != program || isQuote(s.at(start-1)) {
						s.secretValue(start, offset+m[4]+v[3])
					}
				}
			}
		}
		offset += len(document)
	}
}

// hasSecretKind reports whether a document is or lists a Secret. A reference to one has no apiVersion beside it, nor data.
func (s *scanner) hasSecretKind(offset int, document string) bool {
	for at := 0; ; at += len("kind") {
		i := strings.Index(document[at:], "kind")
		if i < 0 {
			return false
		}
		at += i
		if secretKind().MatchString(s.ahead(offset+at, 24)) {
			return true
		}
	}
}

func (s *scanner) secretEntries(data int) {
	depth := -1
	for start, end := range s.block(data) {
		indent := len(s.before(start))
		if depth < 0 {
			depth = indent
		}
		if indent <= depth {
			key := entryKey().FindString(s.text[start:end])
			if key == "" || blockStart().MatchString(s.text[start+len(key):end]) {
				continue
			}
			start += len(key)
		}
		if end-start >= 2 && isQuote(s.text[start]) && s.text[end-1] == s.text[start] {
			start, end = start+1, end-1
		}
		s.secretValue(start, end)
	}
}

func (s *scanner) secretValue(start, end int) {
	if v := s.text[start:end]; isLiteral(v) && !strings.HasPrefix(v, "-----") {
		s.add(start, end)
	}
}

// block yields the bounds of the lines that are indented under the key at an offset, without their spacing.
func (s *scanner) block(key int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		depth := len(strings.TrimRight(s.before(key), `"'`))
		own, rest, _ := strings.Cut(s.text[key:], "\n")
		at := key + len(own) + 1
		for line := range strings.Lines(rest) {
			text := strings.TrimSpace(line)
			indent := strings.Index(line, text)
			if text != "" && (indent <= depth || !yield(at+indent, at+indent+len(text))) {
				return
			}
			at += len(line)
		}
	}
}
