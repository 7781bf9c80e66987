// Package source reads one file as code and prose, compares its two sides, and says what is the same code.
package source

import (
	"slices"
	"strings"
	"sync"

	"blind-review/pkg/internal/base/lines"
	"blind-review/pkg/strip"
)

// Text is one side of a file, line by line, with its secrets masked. Index 0 is line 1.
type Text struct {
	Lines    []string // as written
	Code     []string // with the prose cut out; nil if Err is set
	Prose    []string // what was cut out
	Language string   // as package strip names it; empty if Err is set
	Err      error    // why the text could not be stripped

	rows      []Row  // the lines that hold code; if Err is set, the lines that hold anything
	tight     string // the code without the spacing that a formatter may change
	isProse   [][]strip.Span
	isLiteral [][]strip.Span
	hidden    map[int]hidden // by line

	path       string // names the language
	candidates func() [][]Anchor
}

// Row is a line that takes part in a comparison.
type Row struct {
	Line   int
	Text   string // what is shown
	Parent int    // index of the row that opens the enclosing block, or -1
	End    int    // index after the last row of the block this one opens
	Quoted int    // how many of its bytes are in literals

	key    string // what is compared
	hidden string // compared too, but never stored: it stands for the masked values
	marked string // as line.marked, without a backslash that continues the line
	opens  int    // brackets opened, less those closed
	depth  int
}

// Read decodes, strips and masks one side of a file. It returns nil for an absent file, and an error for one that is not text.
func Read(path string, raw []byte) (*Text, error) {
	if raw == nil {
		return nil, nil
	}
	src, err := strip.Decode(raw)
	if err != nil {
		return nil, err
	}
	path, parts := codeCells(path, src)
	t := &Text{}
	stripped := make([]*strip.Result, len(parts))
	for i := 0; i < len(parts) && t.Err == nil; i++ {
		stripped[i], t.Err = strip.File(path, parts[i])
	}
	for i := range parts {
		parts[i], stripped[i] = t.hide(path, parts[i], stripped[i], len(t.Lines))
		t.Lines = append(t.Lines, lines.Split(parts[i])...)
	}
	if t.Err != nil {
		t.rows = slices.DeleteFunc(t.WrittenRows(), func(r Row) bool { return r.key == "" })
		for i, r := range t.rows {
			t.rows[i].marked = markSpaces(r.key)
		}
	} else {
		var tight strings.Builder
		for i, part := range parts {
			tight.WriteString(t.cut(part, stripped[i]))
		}
		for _, r := range t.rows {
			tight.WriteString(r.hidden)
		}
		t.tight = tight.String()
	}
	nest(t.rows)
	t.path, t.candidates = path, sync.OnceValue(t.findCandidates)
	return t, nil
}

// cut adds the next part of the text to Code, Prose and the rows, and returns its tight form.
// Nothing in Code or the rows depends on a comment's wording or length.
func (t *Text) cut(src []byte, r *strip.Result) string {
	t.Language = r.Language
	own := lines.Split(src)
	if t.Code == nil {
		t.Code, t.Prose = make([]string, 0, len(t.Lines)), make([]string, 0, len(t.Lines))
	}
	prose, literals := cursor(r.Prose), cursor(r.Literals)
	tight := newTightener(src, r)
	start, continued := 0, false
	for _, text := range own {
		end := start + len(text)
		p := placed{text: text, start: start, prose: prose.within(start, end), continued: continued}
		if hasConflictLabel(text) {
			p.prose = []strip.Span{{Start: conflictMarker, End: len(text)}}
		}
		p.inLiteral = literals.covers(start-1) && !prose.covers(start)
		p.literals = literals.within(start, end)
		p.endsInLiteral = literals.covers(end)
		l := splitLine(text, p.prose, p.literals, r.Indented)
		t.Code, t.Prose, t.isProse = append(t.Code, l.code), append(t.Prose, l.prose), append(t.isProse, p.prose)
		t.isLiteral = append(t.isLiteral, p.literals)
		if l.key != "" || p.inLiteral || continued {
			next := Row{Line: len(t.Code), Text: l.code, key: l.key, marked: l.marked, opens: l.opens, depth: depth(l.code)}
			next.hidden = t.hidden[next.Line].code
			for _, s := range p.literals {
				next.Quoted += s.End - s.Start
			}
			if !p.inLiteral {
				next.marked = strings.TrimSuffix(l.marked, `\`)
			}
			if p.inLiteral || isDirective(r.Language, l.key) {
				next.depth = deepest
			}
			t.rows = append(t.rows, next)
			tight.add(p, l)
		}
		continued = strings.HasSuffix(l.code, `\`)
		start = end + 1
		if end < len(src) && src[end] == '\r' {
			start++
		}
	}
	return tight.String()
}

// TrailingSpace returns the spacing that ends line n, where it is part of a literal or a value.
func (t *Text) TrailingSpace(n int) string {
	if t == nil || n > len(t.Code) {
		return ""
	}
	return t.Code[n-1][len(strings.TrimRight(t.Code[n-1], " \t")):]
}

const conflictMarker = len("<<<<<<<")

// hasConflictLabel finds the lines on which git names a branch or quotes a commit's subject.
func hasConflictLabel(line string) bool {
	return strings.HasPrefix(line, "<<<<<<< ") || strings.HasPrefix(line, "||||||| ") || strings.HasPrefix(line, ">>>>>>> ")
}

// cursor walks sorted spans from the front.
type cursor []strip.Span

// within returns the parts of the spans that lie in [start, end), as offsets from start.
func (c *cursor) within(start, end int) (parts []strip.Span) {
	for len(*c) > 0 && (*c)[0].End < start {
		*c = (*c)[1:]
	}
	for _, s := range *c {
		if s.Start >= end {
			break
		}
		if s.End > start {
			parts = append(parts, strip.Span{Start: max(s.Start, start) - start, End: min(s.End, end) - start})
		}
	}
	return parts
}

// at is covers for offsets that never go back.
func (c *cursor) at(offset int) bool {
	for len(*c) > 0 && (*c)[0].End <= offset {
		*c = (*c)[1:]
	}
	return c.covers(offset)
}

func (c cursor) covers(offset int) bool {
	for _, s := range c {
		if s.End > offset {
			return s.Start <= offset
		}
	}
	return false
}

// loose stands for spacing outside literals. Decoded text never holds it, as it is not UTF-8.
const loose = "\xff"

type line struct {
	code, prose, key string
	opens            int    // brackets opened, less those closed
	marked           string // key, with each space outside a literal written as loose
}

func splitLine(text string, prose, literals []strip.Span, indented bool) line {
	var code, cut, marked strings.Builder
	gap, gapHasProse := 0, false // the run of spacing and prose since the last code byte starts at gap
	indent, opens := "", 0
	isProse, isLiteral := cursor(prose), cursor(literals)
	for i := range len(text) {
		if isProse.at(i) {
			if !gapHasProse && code.Len() == 0 {
				indent = text[:i]
			}
			gapHasProse = true
			cut.WriteByte(text[i])
			continue
		}
		if (text[i] == ' ' || text[i] == '\t' || text[i] == '\f') && !isLiteral.at(i) {
			continue
		}
		switch {
		case code.Len() == 0:
			if !gapHasProse {
				indent = text[:i]
			}
			code.WriteString(indent)
			if indented {
				marked.WriteString(indent)
			}
		case gapHasProse:
			code.WriteByte(' ')
			marked.WriteString(loose)
		case gap < i:
			code.WriteString(text[gap:i])
			marked.WriteString(loose)
		}
		if n := strings.IndexByte("([{)]}", text[i]); n >= 0 && !isLiteral.at(i) {
			opens += 1 - 2*(n/3)
		}
		code.WriteByte(text[i])
		marked.WriteByte(text[i])
		gap, gapHasProse = i+1, false
	}
	return line{code.String(), cut.String(), strings.ReplaceAll(marked.String(), loose, " "), opens, marked.String()}
}

func isDirective(language, key string) bool {
	return strings.HasPrefix(key, "#") && (hasMacros(language) || language == "csharp")
}

func hasMacros(language string) bool {
	return language == "c" || language == "cpp" || language == "objc" || language == "glsl"
}

// WrittenRows is every line as written.
func (t *Text) WrittenRows() []Row {
	if t == nil {
		return nil
	}
	rows := make([]Row, len(t.Lines))
	for i, text := range t.Lines {
		rows[i] = Row{Line: i + 1, Text: text, key: strings.TrimRight(text, " \t"), depth: depth(text)}
		rows[i].hidden = t.hidden[i+1].code + t.hidden[i+1].prose
		if rows[i].key == "" {
			rows[i].depth = deepest
		} else {
			rows[i].key += t.TrailingSpace(i + 1)
		}
	}
	nest(rows)
	return rows
}

// CodeRows is the lines that hold code or, if Err is set, anything. The text may be nil.
func (t *Text) CodeRows() []Row {
	if t == nil {
		return nil
	}
	return t.rows
}

// Keys is what to compare of each row. The keys hold within this process only.
func Keys(rows []Row) []string {
	out := make([]string, len(rows))
	for i, r := range rows {
		out[i] = r.key + r.hidden
	}
	return out
}
