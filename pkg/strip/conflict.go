package strip

import (
	"bytes"

	"blind-review/pkg/strip/internal/lex"
)

var conflictMarker = lex.NewPattern(`(?m)^(?:(?:<{7}|\|{7}|>{7})(?: [^\r\n]*)?|={7})\r?$`)

// withoutConflictMarkers hides the marker lines of an unresolved merge, which would otherwise read
// as here-documents, tags or strings. They stay in the result.
func withoutConflictMarkers(src []byte) (text []byte, markers []lex.Span) {
	if !bytes.Contains(src, []byte("<<<<<<<")) || !bytes.Contains(src, []byte("\n>>>>>>>")) {
		return src, nil
	}
	open := false
	for _, m := range conflictMarker().FindAllIndex(src, -1) {
		open = open || src[m[0]] == '<'
		if open {
			markers = append(markers, span(m[0], m[1]))
		}
		open = open && src[m[0]] != '>'
	}
	text = bytes.Clone(src)
	lex.Fill(text, ' ', markers...)
	return text, markers
}

// checkConflicts fails if one side of a conflict opens a string or a comment that runs into the
// other side, which then reads inside out.
func (f *file) checkConflicts(markers []lex.Span) error {
	for i := 1; i < len(markers); i++ {
		for _, spans := range [][]lex.Span{f.comments, f.literals} {
			before, here := lex.Find(spans, markers[i-1].Start), lex.Find(spans, markers[i].Start)
			if before < 0 && here >= 0 && i+1 < len(markers) && lex.Find(spans, markers[i+1].Start) < 0 {
				return &lex.Error{Offset: markers[i].Start, Reason: "a string or comment crosses a conflict marker"}
			}
		}
	}
	return nil
}
