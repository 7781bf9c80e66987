package exhibit

import (
	"strings"
	"unicode"
)

// Quotation is where a reviewer's quote lies in a text, and what it is made of.
type Quotation struct {
	Line  int
	Code  string // the part that is code, without spacing; empty too if the text could not be stripped
	Prose string // the part that is prose, likewise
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
				return Quotation{Line: n, Code: want}, true
			}
		}
	}
	return Quotation{}, false
}

// quoteAt looks for want starting on line n.
func (t *Text) quoteAt(n int, want string) (Quotation, bool) {
	var text []byte
	var isProse []bool
	first := 0
	for i := n - 1; i < len(t.Lines) && (i == n-1 || first > 0 && len(text) < first+len(want)); i++ {
		var prose cursor
		if t.Err == nil {
			prose = t.isProse[i]
		}
		for at, r := range t.Lines[i] {
			if !unicode.IsSpace(r) {
				for _, b := range []byte(string(r)) {
					text, isProse = append(text, b), append(isProse, prose.at(at))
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
	var code, prose []byte
	for i := start; i < start+len(want) && t.Err == nil; i++ {
		if isProse[i] {
			prose = append(prose, text[i])
		} else {
			code = append(code, text[i])
		}
	}
	return Quotation{n, string(code), string(prose)}, true
}

func squeeze(s string) string { return strings.Join(strings.Fields(s), "") }
