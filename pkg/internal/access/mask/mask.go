// Package mask finds the values of secrets in files and in prose. It holds gitleaks' rules for the
// tokens that services issue, and its own for what only a name or a place gives away. Nothing in a
// text or a repo can switch a rule off. The hook executables must not link it.
package mask

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"blind-review/pkg/strip"
)

// Placeholder stands where a secret was. It is one word, so the code around it parses as before.
const Placeholder = "__MASKED_SECRET__"

var colour = lazy(`\x1b\[[\d;]*[mK]`)

// Text masks prose, such as a prompt or a command's output. Its lines stay. A terminal's colours go,
// as they can stand between a name and its value.
func Text(s string) string {
	s = colour().ReplaceAllString(s, "")
	found := append(find(s, style{syntax: prose}, nil), printedVariables(s)...)
	return string(Replace([]byte(s), tidy(s, found)))
}

// Replace puts the placeholder in each span, as Find returns them. Without spans it returns src.
func Replace(src []byte, secrets []strip.Span) []byte {
	if len(secrets) == 0 {
		return src
	}
	var out []byte
	done := 0
	for _, s := range secrets {
		out = append(append(out, src[done:s.Start]...), Placeholder...)
		done = s.End
	}
	return append(out, src[done:]...)
}

// MayHold is false if Find would find nothing, however the file is stripped. It saves the parsing.
func MayHold(path string, src []byte) bool {
	s := newScanner(string(src), styleOf(path, src))
	s.mixed = true
	s.scan()
	return len(s.found) > 0 || s.unsure
}

// Find returns the secrets in a decoded file, sorted and disjoint. Each lies within a line, and all
// in code or all in prose. Those in code do not depend on the prose. Stripped is nil if stripping failed.
func Find(path string, src []byte, stripped *strip.Result) []strip.Span {
	st := styleOf(path, src)
	if stripped == nil {
		s := newScanner(string(src), st)
		s.mixed = true
		s.scan()
		s.repeat(s.values())
		return tidy(s.text, s.found)
	}
	code := join(src, codeSpans(src, stripped.Prose), ' ')
	s := newScanner(code.text, st)
	s.scan()
	known := s.values()
	s.repeat(known)
	found := code.inSource(s.found)

	st.syntax = prose
	for _, spans := range [][]strip.Span{longLiterals(src, stripped.Literals), stripped.Prose} {
		part := join(src, spans, '\n')
		found = append(found, part.inSource(find(part.text, st, known))...)
	}
	return tidy(string(src), found)
}

func find(text string, st style, known []string) []strip.Span {
	s := newScanner(text, st)
	s.scan()
	s.repeat(append(s.values(), known...))
	return tidy(text, s.found)
}

// longLiterals are those of several lines, which often hold a file of another kind.
func longLiterals(src []byte, literals []strip.Span) (long []strip.Span) {
	for _, s := range literals {
		if slices.Contains(src[s.Start:s.End], '\n') {
			long = append(long, s)
		}
	}
	return long
}

// codeSpans is all but the prose and the spacing beside it. The line breaks in prose are kept.
func codeSpans(src []byte, comments []strip.Span) (code []strip.Span) {
	start := 0
	for _, c := range comments {
		end := c.Start
		for end > start && isBlank(src[end-1]) {
			end--
		}
		code = append(code, strip.Span{Start: start, End: end})
		for i := c.Start; i < c.End; i++ {
			if src[i] == '\n' {
				code = append(code, strip.Span{Start: i, End: i + 1})
			}
		}
		start = c.End
	}
	return append(code, strip.Span{Start: start, End: len(src)})
}

// An extract is some spans of a source as one text.
type extract struct {
	text   string
	spans  []strip.Span
	starts []int // of each span in text
}

// join puts the separator between spans, unless a line break is there already.
func join(src []byte, spans []strip.Span, separator byte) extract {
	var e extract
	var text []byte
	for _, s := range spans {
		if s.Start >= s.End {
			continue
		}
		if len(text) > 0 && text[len(text)-1] != '\n' && src[s.Start] != '\n' {
			text = append(text, separator)
		}
		e.spans, e.starts = append(e.spans, s), append(e.starts, len(text))
		text = append(text, src[s.Start:s.End]...)
	}
	e.text = string(text)
	return e
}

// inSource turns spans of the extract into spans of the source.
func (e extract) inSource(found []strip.Span) (out []strip.Span) {
	for _, f := range found {
		for i := max(sort.SearchInts(e.starts, f.Start+1)-1, 0); i < len(e.spans) && e.starts[i] < f.End; i++ {
			s, shift := e.spans[i], e.spans[i].Start-e.starts[i]
			out = append(out, strip.Span{Start: max(f.Start+shift, s.Start), End: min(f.End+shift, s.End)})
		}
	}
	return out
}

// tidy sorts the spans, joins those that overlap, and cuts them at line breaks.
func tidy(text string, found []strip.Span) (out []strip.Span) {
	slices.SortFunc(found, func(a, b strip.Span) int { return cmp.Compare(a.Start, b.Start) })
	for _, f := range found {
		if f.Start >= f.End {
			continue
		}
		at := f.Start
		for line := range strings.Lines(text[f.Start:f.End]) {
			value := strings.TrimSpace(line)
			start := at + strings.Index(line, value)
			at += len(line)
			switch last := len(out) - 1; {
			case value == "" || value == Placeholder:
			case last >= 0 && start < out[last].End:
				out[last].End = max(out[last].End, start+len(value))
			default:
				out = append(out, strip.Span{Start: start, End: start + len(value)})
			}
		}
	}
	return out
}
