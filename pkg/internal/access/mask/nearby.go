package mask

import (
	"iter"
	"slices"
	"strings"
)

// There are too many ways to give a name its value to know each. So a value that looks like a secret
// by itself is taken for one anywhere in the statement of a telling name.

var (
	// loginCall matches the name of a function that takes a password among its arguments.
	loginCall = lazy(`(?i)(?:login|signin|authenticate|connect(?:ion)?|auth|credentials?|\bpdo|fernet|jwt\.(?:sign|verify|encode|decode))$`)
	// wordAndNumber matches the commonest form of a password, and technicalWords are those that make it a term instead.
	wordAndNumber  = lazy(`^[A-Za-z][a-z]{3,}\d{2,4}$`)
	technicalWords = set("base uint float bytes latin http oauth ipv windows python node secp prime curve ripemd chacha salsa poly blake keccak shake " +
		"ecdsa pkcs issue line user version port code error status step item")
	// sealed matches a hash of a password, a digest, a date, an address, a pinned version, a link's anchor and escaped text.
	sealed = lazy(`^\$\w{1,9}\$|^\w+\$\d+\$|^(?:sha\d+|md5|h1)[:-]|^\d{4}-\d\d-\d\d|@[\w-]+(?:\.[\w-]+)+$|@(?:v?\d+|[\da-f]{40}|sha256)$|#L?\d+[.-]|%[23][\dA-F]`)
)

var loginKeywords = []string{"login", "signin", "connect", "auth", "cred", "pdo", "fernet", "jwt."}

// nearbyValues finds the values that look like secrets, after a name that says there is one.
func (s *scanner) nearbyValues() {
	for _, keyword := range slices.Concat(nameKeywords, loginKeywords) {
		done, judged := 0, 0 // statements overlap on a long line, and a value is judged once
		for at := range s.each(keyword) {
			if at < done {
				continue
			}
			start, end := s.nameAround(at)
			done = end
			if !s.announcesSecret(start, end) {
				continue
			}
			s.unsure = true
			for from, to := range s.candidates(max(end, judged), s.statementEnd(start, end)) {
				judged = to
				if s.looksSecret(s.text[start:end], from, to) {
					s.add(from, to)
				}
			}
		}
	}
}

// announcesSecret reports whether the name between two offsets stands for a secret, or for several, or takes one.
func (s *scanner) announcesSecret(start, end int) bool {
	name := strings.TrimRight(s.text[start:end], ".")
	if s.at(end) == '(' && loginCall().MatchString(name) {
		return true
	}
	if (s.syntax == prose || s.mixed) && s.at(start-1) == ' ' && isLetter(s.at(start-2)) { // a name of two words, such as "API key"
		first, _ := s.nameAround(start - 2)
		if s.strengthOf(s.text[first:end]) == strong {
			return true
		}
	}
	singular := strings.TrimSuffix(strings.TrimSuffix(name, "s"), "S")
	return s.strengthOf(name) == strong || s.strengthOf(singular) == strong
}

// statementEnd is where the line ends, or the bracket that opens on it, or in settings the block under the name.
func (s *scanner) statementEnd(start, end int) int {
	limit := min(end+reach, len(s.text))
	if s.syntax == settings && strings.Trim(s.after(end, reach), "\"': ") == "" {
		last := end
		for _, to := range s.block(start) {
			if to > limit {
				break
			}
			last = to
		}
		if strings.HasPrefix(s.text[start:], "--") { // the next item of a list
			next := s.skipSpace(end + len(s.after(end, reach)))
			last = next + len(s.after(next, reach))
		}
		return last
	}
	depth := 0
	for at := end; at < limit; at++ {
		switch c := s.text[at]; {
		case c == '(' || c == '[' || c == '{' && strings.IndexByte("=:", lastByte(s.before(at))) >= 0:
			depth++
		case c == ')' || c == ']' || c == '}':
			depth--
		case c == '\n' && (depth <= 0 || s.syntax == prose):
			return at
		}
	}
	return limit
}

// candidates yields the bounds of each string without spaces and, where values need no quotation marks, of each word.
func (s *scanner) candidates(from, to int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		const separators = " \t\r\n\"'`<>=|,;()[]{}:"
		for at := from; at < to; at++ {
			start := at
			for at < len(s.text) && at < to+longestValue && strings.IndexByte(separators, s.text[at]) < 0 {
				at++
			}
			end := at
			for s.at(end) == '=' && end-start >= 16 { // the padding of base64
				end++
			}
			isString := isQuote(s.at(start-1)) && s.at(end) == s.at(start-1)
			isText := s.at(start-1) == '>' && strings.HasPrefix(s.ahead(end, 2), "</")
			if !isString && s.syntax == prose {
				end = start + len(strings.TrimRight(s.text[start:end], ".?"))
			}
			if end > start && (isString || isText || s.syntax != program || s.mixed) && !yield(start, end) {
				return
			}
		}
	}
}

// looksSecret reports whether the value between two offsets is generated or is made as passwords are, and is not given to another name.
func (s *scanner) looksSecret(name string, start, end int) bool {
	v := s.text[start:end]
	if len(v) < 8 || s.hashes || !isMixed(v) || sealed().MatchString(v) || s.belongsElsewhere(start, end) || !s.isSecret(name, weak, v) {
		return false
	}
	hasMark := strings.ContainsAny(v[1:], "!@#$%^&*") && hasDigit(v) && !strings.ContainsAny(v, `/\`)
	isChosen := wordAndNumber().MatchString(v) && !technicalWords[words(v)[0]] && !s.labels
	isGenerated := len(longestPiece(v)) >= 16 && numbers(v) >= 2 && isRandom(v) && (s.syntax != prose || len(v) != 40 || v != strings.ToLower(v)) // no commit's hash
	return !s.test && (hasMark || isChosen) || isGenerated && (!s.test || v != strings.ToLower(v))
}

// valueNames are the last words of names that pass a value on to the name before them.
var valueNames = set("value values default fallback text body literal key str admin root current previous")

// belongsElsewhere reports whether a value is itself a name, or is given to a name that does not tell.
func (s *scanner) belongsElsewhere(start, end int) bool {
	if after := strings.TrimLeft(s.after(end, 3), `"'`); s.syntax != prose && (strings.HasPrefix(after, ":") || strings.HasPrefix(after, "=")) {
		return true
	}
	left := strings.TrimRight(s.before(start), " \t\"'`")
	lead := strings.TrimRight(left, " \t\"'=:>")
	if !strings.HasSuffix(left, "=") && !strings.HasSuffix(left, ":") && !strings.HasSuffix(left, "=>") || lead == "" {
		return false
	}
	from, to := s.nameAround(start - len(s.before(start)) + len(lead) - 1)
	owner := words(s.text[from:to])
	return len(owner) > 0 && !valueNames[owner[len(owner)-1]] && s.strengthOf(s.text[from:to]) == none
}
