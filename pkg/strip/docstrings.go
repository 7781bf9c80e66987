package strip

import (
	"bytes"

	"blind-review/pkg/strip/internal/lex"
)

// docstrings returns a refinement that blanks the strings in the groups of expr, which is matched
// in the mask. Their quotes stay, so that the code around them still has a string to work with.
func docstrings(expr string) func(*file) error {
	pattern := lex.NewPattern(expr)
	return func(f *file) error {
		mask := f.mask()
		for at := 0; at < len(mask); {
			m := pattern().FindSubmatchIndex(mask[at:])
			if m == nil {
				break
			}
			for len(m) > 4 && m[2] < 0 { // the first group that took part
				m = m[2:]
			}
			f.blankStrings(span(at+m[2], at+m[3]))
			at += m[3]
		}
		return nil
	}
}

func (f *file) blankStrings(within lex.Span) {
	for n := lex.Find(f.literals, within.Start); n >= 0 && n < len(f.literals) && f.literals[n].End <= within.End; n++ {
		if s := f.literals[n]; bytes.ContainsAny(f.text(s), `"'`) {
			f.prose = append(f.prose, s)
			f.spareQuotes(s)
		}
	}
}

// refineGraphQL finds descriptions: the strings that come before a definition instead of being a value.
func refineGraphQL(f *file) error {
	mask, lists, at := f.mask(), 0, 0
	for _, s := range f.literals {
		lists += bytes.Count(mask[at:s.Start], []byte("[")) - bytes.Count(mask[at:s.Start], []byte("]"))
		at = s.End
		before := bytes.TrimRight(mask[:s.Start], " \t\r\n")
		if lists <= 0 && !bytes.HasSuffix(before, []byte(":")) && !bytes.HasSuffix(before, []byte("=")) {
			f.prose = append(f.prose, s)
		}
	}
	return nil
}

// Where documentation strings and the excuses for silenced warnings stand, as patterns over a mask.
const (
	javaExcuse   = `@[\w.]*Suppress\w*\s*\([^()]*\b(?:justification|reason)\s*=\s*("+(?:\s*\+\s*"+)*)`
	csharpExcuse = `SuppressMessage\w*\s*\([^()]*\bJustification\s*=\s*("+(?:\s*\+\s*"+)*)`
	justDoc      = `(?m)^\[(?:.*,\s*)?doc\s*[(:]\s*("+)`
	erlangDoc    = `(?m)^-(?:module)?doc\s*\(?\s*("+)`
	juliaDoc     = `(?m)(?:\A|[^\s=(,*\[]\s*\n)\s*(?:@doc\s+)?(?:raw)?("+)[ \t]*\r?\n[ \t]*(?:function|macro|struct|mutable|abstract|primitive|const|module|@\w+|[\w.!]+[({]|[\w.!]+\s*=[^=])|(?m)^(?:@doc\s+)?(?:raw)?("{7,})[ \t]*\r?\n\w`
	clojureDoc   = `\((?:defn-?|defmacro|defmulti|defprotocol|ns|def|defonce)\s+(?:\^\S+\s+)*[^\s()"]+\s+("+)\s*[^\s)]|:doc\s+("+)|\(defn-?\s+\S+\s+\[[^\]]*\]\s+("+)\s+\(`
	lispDoc      = `\((?:cl-)?def(?:un|macro|subst|method|generic)\*?\s+\S+\s+\((?:[^()]|\([^()]*\))*\)\s+("+)\s*[^\s)]|\(def(?:var|var-local|parameter|constant|const|custom)\s+\S+\s+(?:[^\s()]+|'?\((?:[^()]|\([^()]*\))*\))\s+("+)|:documentation\s+("+)|\(define\s+\([^()]*\)\s+("+)\s*[^\s)]`
)
