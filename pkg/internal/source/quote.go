package source

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Quotation is where a reviewer's quote lies in a text, and what it is made of.
type Quotation struct {
	Line  int
	Prose string // the part that is prose, without spacing
	// Proves is the first line of which it takes a telling part of the code: not a bracket beside a comment, nor
	// the word after one. It is zero if there is none, or the text could not be stripped.
	Proves int
}

// Locate finds quote on the line nearest to near, no further than reach. Spacing is ignored, a
// quote may run on over the lines that follow, and it may leave out their prose.
func (t *Text) Locate(quote string, near, reach int) (Quotation, bool) {
	want := squeeze(quote)
	if want == "" {
		return Quotation{}, false
	}
	for d := range reach + 1 {
		for _, n := range []int{near + d, near - d} {
			if n < 1 || n > len(t.Lines) {
				continue
			}
			if q, ok := t.quoteAt(n, want); ok {
				return q, true
			}
			if t.Code != nil && strings.Contains(squeeze(t.Code[n-1]), want) {
				return Quotation{Line: n, Proves: t.telling(n, want, true)}, true
			}
		}
	}
	return Quotation{}, false
}

// LocateOnly finds quote if it starts on exactly one line of the text, which may be nil.
func (t *Text) LocateOnly(quote string) (only Quotation, found bool) {
	for n := 1; t != nil && n <= len(t.Lines); n++ {
		if q, ok := t.Locate(quote, n, 0); ok && found {
			return Quotation{}, false
		} else if ok {
			only, found = q, true
		}
	}
	return only, found
}

// quoteAt looks for want starting on line n.
func (t *Text) quoteAt(n int, want string) (Quotation, bool) {
	var text []byte
	var isProse []bool
	var lineOf []int
	first := 0
	for i := n - 1; i < len(t.Lines) && (i == n-1 || first > 0 && len(text) < first+len(want)); i++ {
		var prose cursor
		if t.Err == nil {
			prose = t.isProse[i]
		}
		for at, r := range t.Lines[i] {
			if !unicode.IsSpace(r) {
				for _, b := range []byte(string(r)) {
					text, isProse, lineOf = append(text, b), append(isProse, prose.at(at)), append(lineOf, i+1)
				}
			}
		}
		if i == n-1 {
			first = len(text)
		}
	}
	start := strings.Index(string(text), want)
	if start < 0 || start >= first {
		return Quotation{}, false
	}
	var prose []byte
	code := map[int][]byte{}
	for i := start; i < start+len(want) && t.Err == nil; i++ {
		if isProse[i] {
			prose = append(prose, text[i])
		} else {
			code[lineOf[i]] = append(code[lineOf[i]], text[i])
		}
	}
	q := Quotation{Line: n, Prose: string(prose)}
	for _, line := range slices.Sorted(maps.Keys(code)) {
		q.Proves = cmp.Or(q.Proves, t.telling(line, string(code[line]), line == n))
	}
	return q, true
}

// telling returns line if part is enough of its code to prove something. Of a line that a quote only runs on to, that is all of it.
func (t *Text) telling(line int, part string, first bool) int {
	whole := len(squeeze(t.Code[line-1]))
	enough := len(part) == whole || first && (len(part) >= 10 || 2*len(part) >= whole)
	if enough && !t.onlySays(line, part) && len(part) >= 3 && strings.ContainsFunc(part, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
		return line
	}
	return 0
}

var (
	sentence  = regexp.MustCompile(`^[^\pL=]*[a-zA-Z]?\W*\pL[\pL\pN.,;:'’!()/_-]*(?: [\pL\pN.,;:'’!()/_-]+){2,}\W*$`)
	statement = regexp.MustCompile(`^\W*(?:SELECT|INSERT|UPDATE|DELETE|CREATE|ALTER|BEGIN|LOCK|WITH|WHERE|FOR|ON)\b`)
	// Words that are common in English, and that SQL lacks.
	english = regexp.MustCompile(`(?i)\s(?:the|an|this|that|these|it|we|so|here|are|was|be|has|have|never|already|cannot|because|safe)(?:[\s.,!"']|$)`)
	// Four plain words in a row make a sentence whatever signs stand beside them, unless they are SQL in lower case.
	plainWords = regexp.MustCompile(`(?:^|[\s"'])\pL[\pL'’]*[,;:]?(?: \pL[\pL'’]*[,;:]?){3}(?:[\s.!"']|$)`)
	query      = regexp.MustCompile(`(?i)^\W*(?:select\b.*\bfrom|insert\b.*\binto|update \S+ set|delete from|` +
		`(?:create|alter|drop) (?:table|index|unique)|(?:where|and) \S+ = \W*\w*|on conflict)\b`)
	condition = regexp.MustCompile(`(?i)\b(?:if|unless|when|guard|assert\w*|require\w*)\b|[=!<>]=`)
)

func isSentence(literal string) bool {
	switch {
	case statement.MatchString(literal):
		return english.MatchString(literal)
	case query.MatchString(literal):
		return english.MatchString(literal) || sentence.MatchString(literal)
	}
	return sentence.MatchString(literal) || plainWords.MatchString(literal)
}

// onlySays reports whether a quote of a line rests on a sentence in a string, as a message or a note kept in a variable does.
func (t *Text) onlySays(line int, part string) bool {
	text, rest := t.Lines[line-1], t.Code[line-1]
	says := false
	for _, span := range t.isLiteral[line-1] {
		if literal := text[min(span.Start, len(text)):min(span.End, len(text))]; isSentence(literal) {
			if strings.Contains(squeeze(literal), part) {
				return true
			}
			says = says || strings.Contains(part, squeeze(strings.Fields(literal)[1]))
			rest = strings.Replace(rest, literal, "", 1)
		}
	}
	return says && !condition.MatchString(rest)
}

func squeeze(s string) string { return strings.Join(strings.Fields(s), "") }
