package mask

import (
	"iter"
	"slices"
	"strings"
)

var (
	secretKind = lazy(`\bkind["']?:[ \t]*["']?Secret\b["']?[ \t]*(?:[,}#\r\n]|$)`)
	dataStart  = lazy(`^(?:data|stringData)["']?:[ \t]*(\{[^{}]*\})?`)
	flowValue  = lazy(`:\s*["']?([^\s"',}]+)`)
	entryKey   = lazy(`^["']?[\w.-]+["']?:(?:[ \t]+|$)`)
)

// kubernetesSecrets finds every value in the data of a Secret, whatever its name.
func (s *scanner) kubernetesSecrets() {
	hasKind := false
	for at := range s.each("kind") {
		line := s.after(at, 40)
		hasKind = hasKind || strings.Contains(line, "Secret") && secretKind().MatchString(line)
	}
	if !hasKind {
		return
	}
	s.unsure = true
	for at := range s.each("data") {
		key, _ := s.nameAround(at)
		m := dataStart().FindStringSubmatchIndex(s.ahead(key, longestValue))
		switch {
		case m == nil || !s.isInSecret(key):
		case m[2] < 0:
			s.secretEntries(key)
		default:
			for _, v := range flowValue().FindAllStringSubmatchIndex(s.text[key+m[2]:key+m[3]], -1) {
				if start := key + m[2] + v[2]; s.syntax != program || isQuote(s.at(start-1)) {
					s.secretValue(start, key+m[2]+v[3])
				}
			}
		}
	}
}

// isInSecret reports whether the key at an offset has "kind: Secret" beside it.
func (s *scanner) isInSecret(key int) bool {
	left := s.before(key)
	if strings.Trim(left, " \t\"'-") != "" { // all on one line
		return secretKind().MatchString(left + s.after(key, longestValue))
	}
	depth := len(strings.TrimRight(left, `"'`))
	above := strings.Split(s.text[max(key-len(left)-longestValue, 0):key-len(left)], "\n")
	slices.Reverse(above)
	if strings.Contains(left, "-") { // the key starts an item of a list
		above = nil
	}
	below := strings.Split(s.ahead(key, 4*longestValue), "\n")[1:]
	return hasSecretKind(above, depth, true) || hasSecretKind(below, depth, false)
}

// hasSecretKind reads lines until the map whose keys are at a depth ends.
func hasSecretKind(lines []string, depth int, upwards bool) bool {
	for _, line := range lines {
		text := strings.TrimLeft(line, " \t-")
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		switch {
		case strings.HasPrefix(line[indent:], "---") && indent <= depth, strings.HasPrefix(text, "```"):
			return false
		case strings.TrimSpace(text) == "" || strings.HasPrefix(text, "{{") || text[0] == '#':
		case len(line)-len(text) == depth && (upwards || indent == depth) && strings.HasPrefix(strings.TrimLeft(text, `"'`), "kind"):
			return secretKind().MatchString(text)
		case indent < depth:
			return false
		}
	}
	return false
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
			if text != "" && text[0] != '#' && !strings.HasPrefix(text, "{{") && (indent <= depth || !yield(at+indent, at+indent+len(text))) {
				return
			}
			at += len(line)
		}
	}
}
