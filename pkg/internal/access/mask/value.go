package mask

import (
	"slices"
	"strings"
	"unicode/utf8"
)

var (
	// reference matches a value that is worked out, or that says where the secret is.
	reference = lazy(`\$\{|\{\{|#\{|\{\$|\\\(|<%|<\?|\{[\w.\[\]!:]*\}|^\$[\d@*]$|^@[\w.]+@$|^@\w+/|^<.*>$|^\[.*\]$|^\(.*\)$|^\\[uUx]` +
		`|^(?:~|\.{1,2})?/[\w.-]+(?:/[\w.-]+)*/?$|^[A-Za-z]:\\|^[a-z][\w+]*://|^(?:arn|env|file|vault|ssm|urn|classpath|os\.environ)[:/]` +
		`|^\{\s*\\?"|^(?:id|type|src)=|^ENC[\[(]|^--?[a-z][a-z-]*$|\.(?:pem|key|json|txt|ya?ml|crt|p12|jks|html|go|py|[jt]sx?)$`)
	// substitution matches what is a reference too, unless it is a chance part of a generated password.
	substitution = lazy(`\$\(|%\(|^%[\w.+#-]+%?$|%[svdq]\b|^\$(?:[A-Z_][A-Z\d_]*|[A-Za-z_][A-Za-z_.:>-]*\d?)$|(?:^|[^$])\$[A-Z_]{3,}\b|^\^`)
	example      = lazy(`(?i)x{4,}|[_-]xxx|\*{3}|•|(?:^|[^a-z])your|change[_ -]?(?:me|it|this)|replace[_ -]?(?:me|this|with)|(?:[_ -]|goes)here$|placeholder|redacted|@example\.`)
	// plain matches words with at most a number after them.
	plain     = lazy(`^[A-Za-z_][A-Za-z_ .:/-]*\d{0,6}$`)
	identity  = lazy(`^[A-Za-z_][\w-]*(?:\.[A-Za-z_][\w-]*)*$`)
	constant  = lazy(`^[A-Z][A-Z0-9]*(?:_[A-Z]+\d{0,3})+$`)
	madeUp    = set("test testing fake dummy example sample mock stub foo bar baz invalid wrong bad expired todo tbd unused not some masked")
	keyValues = set("true false yes no on off null none nil undefined empty unset string str text number boolean bool bytes object inherit read write " +
		"value required optional default auto enabled disabled hidden include omit same-origin bearer basic always never prompt")
	secretWords = set("password passphrase pass secret token key credential auth authentication authorization")
	// commonPasswords are secrets under any name that hints at one, though they are plain words.
	commonPasswords = set("letmein qwerty iloveyou supersecret topsecret opensesame swordfish")
)

func set(words string) map[string]bool {
	m := map[string]bool{}
	for w := range strings.FieldsSeq(words) {
		m[w] = true
	}
	return m
}

// isPlaceholder reports whether a value only shows where a secret would go.
func isPlaceholder(v string) bool {
	switch {
	case strings.Contains(v, Placeholder), strings.Trim(v, v[:1]) == "", strings.HasSuffix(v, "..."), strings.HasSuffix(v, "…"):
		return true
	case example().MatchString(v):
		return !isRandom(longestPiece(v))
	}
	return plain().MatchString(v) && !isRandom(v) && slices.ContainsFunc(words(v), func(w string) bool { return madeUp[w] })
}

// isLiteral reports whether a value could be a secret at all.
func isLiteral(v string) bool {
	switch {
	case len(v) < 4 || len(words(v)) == 0 || keyValues[strings.ToLower(v)] || isPlaceholder(v):
		return false
	case reference().MatchString(v):
		return v[0] == '/' && len(longestPiece(v)) >= 16 && isRandom(v) // base64, and no path
	}
	return !substitution().MatchString(v) || numbers(v) >= 3 && !strings.Contains(v, " ")
}

// isSecret judges a value by the name that it is given to.
func (s *scanner) isSecret(name string, hint strength, v string) bool {
	if !isLiteral(v) || isLabel(v) || isNameOfSecret(name, v) {
		return false
	}
	switch {
	case hint == faint:
		return len(v) >= 16 && isRandom(v) && !strings.Contains(v, " ")
	case s.test && !isRandom(v) && (len(v) < 12 || !isMixed(v) || plain().MatchString(v) || hasSecretWord(v)):
		return false
	case hint == strong && !s.labels, commonPasswords[v]:
		return true
	}
	isPhrase := numbers(v) < 2 && strings.ContainsAny(v, "_./:-")
	return len(v) >= 7 && !strings.ContainsAny(v, " ()[]{}<>\\|*") && (isMixed(v) && !isPhrase || isRandom(v))
}

// isLabel reports whether a value is words for people to read.
func isLabel(v string) bool {
	if !strings.Contains(strings.TrimSpace(v), " ") {
		return !hasDigit(v) && (utf8.RuneCountInString(v) < len(v) || strings.HasSuffix(strings.TrimSpace(v), ":"))
	}
	isSentence := isUpper(v[0]) && !hasDigit(v) || strings.IndexByte(".:?! ", v[len(v)-1]) >= 0 || v[0] == ' '
	return isSentence || slices.ContainsFunc(words(v), isSecretWord) || strings.Count(v, " ") > 5 || utf8.RuneCountInString(v) < len(v) || strings.ContainsAny(v, "(=,")
}

// isNameOfSecret reports whether a value names a field, a header or a variable, as in API_KEY = "x-api-key".
func isNameOfSecret(name, v string) bool {
	if constant().MatchString(v) && !isRandom(v) {
		return true
	}
	if !plain().MatchString(v) || !hasSecretWord(v) {
		return false
	}
	own, value := strings.Join(words(name), ""), strings.Join(words(v), "")
	if hasDigit(v) {
		return len(words(name)) > 1 && strings.HasPrefix(value, own)
	}
	isOther := func(w string) bool { return !isSecretWord(w) && !keyKinds[w] && !tokenKinds[w] }
	return !slices.ContainsFunc(words(v), isOther) || strings.Contains(own, value) || len(words(name)) > 1 && strings.HasSuffix(value, own) ||
		strings.ContainsAny(v, "./:") || strings.HasPrefix(strings.ToLower(v), "x-") ||
		!strings.Contains(value, "secret") && (strings.Contains(v, "_") || isLower(v[0]) && v != strings.ToLower(v))
}

func isSecretWord(w string) bool { return secretWords[w] || secretWords[strings.TrimSuffix(w, "s")] }

func hasSecretWord(v string) bool {
	v = strings.ToLower(v)
	return slices.ContainsFunc(nameKeywords, func(k string) bool { return strings.Contains(v, k) })
}

func isName(v string) bool { return identity().MatchString(v) }

// isMixed reports whether a value has letters, and digits or the marks that passwords are given.
func isMixed(v string) bool {
	return strings.ContainsFunc(v, func(r rune) bool { return r < utf8.RuneSelf && isLetter(byte(r)) }) && strings.ContainsAny(v, "0123456789!@#")
}

// isRandom tells generated text from words: it has digits in several places, or few of its letters make words.
func isRandom(v string) bool {
	inWords, size := 0, 0
	for _, w := range words(v) {
		size += len(w)
		if !isDigit(w[0]) && len(w) >= 4 {
			inWords += len(w)
		}
	}
	piece := longestPiece(v)
	return len(piece) >= 8 && !allBytes(piece, isDigit) && (numbers(v) >= 3 && hasDigit(piece) || size >= 16 && 2*inWords < size)
}

// numbers counts the runs of digits.
func numbers(v string) (n int) {
	for i := range len(v) {
		if isDigit(v[i]) && (i == 0 || !isDigit(v[i-1])) {
			n++
		}
	}
	return n
}

// words splits a name at marks, at digits and where the case changes. They are in lower case.
func words(name string) (out []string) {
	start := 0
	for i := 1; i <= len(name); i++ {
		if i < len(name) && isAlnum(name[i]) && isAlnum(name[i-1]) && isDigit(name[i]) == isDigit(name[i-1]) {
			startsWord := isUpper(name[i]) && (isLower(name[i-1]) || i+1 < len(name) && isLower(name[i+1]))
			if !startsWord {
				continue
			}
		}
		if isAlnum(name[start]) {
			out = append(out, strings.ToLower(name[start:i]))
		}
		start = i
	}
	return out
}

// longestPiece is the longest run of letters and digits.
func longestPiece(v string) (longest string) {
	start := 0
	for i := 0; i <= len(v); i++ {
		if i == len(v) || !isAlnum(v[i]) {
			if i-start > len(longest) {
				longest = v[start:i]
			}
			start = i + 1
		}
	}
	return longest
}

func hasDigit(v string) bool { return strings.ContainsAny(v, "0123456789") }

func allBytes(v string, is func(byte) bool) bool {
	for i := range len(v) {
		if !is(v[i]) {
			return false
		}
	}
	return true
}
