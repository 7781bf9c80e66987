// Package exhibit turns a change into what reviewers are shown: with its prose, without it, or as bare changed rows.
package exhibit

import (
	"slices"
	"strings"
	"unicode/utf8"

	"blind-review/pkg/internal/lines"
	"blind-review/pkg/strip"
)

// Text is one side of a file, line by line. Index 0 is line 1.
type Text struct {
	Lines []string // as written
	Code  []string // with the prose cut out; nil if Err is set
	Prose []string // what was cut out
	Err   error    // why the text could not be stripped

	language string
	rows     []row  // the lines that hold code; if Err is set, the lines that hold anything
	tight    string // the code without the spacing that a formatter may change
	isProse  [][]strip.Span
}

// row is a line that takes part in a comparison.
type row struct {
	n      int    // line number
	text   string // what is shown
	key    string // what is compared
	parent int    // index of the row that opens the enclosing block, or -1
	end    int    // index after the last row of the block this one opens
	depth  int
}

// Read decodes and strips one side of a file. It returns nil for an absent file, and an error for one that is not text.
func Read(path string, raw []byte) (*Text, error) {
	if raw == nil {
		return nil, nil
	}
	src, err := strip.Decode(raw)
	if err != nil {
		return nil, err
	}
	path, src = codeCells(path, src)
	t := &Text{Lines: lines.Split(src)}
	result, err := strip.File(path, src)
	if t.Err = err; err != nil {
		t.rows = slices.DeleteFunc(t.rawRows(), func(r row) bool { return r.key == "" })
	} else {
		t.cut(src, result)
	}
	nest(t.rows)
	return t, nil
}

// cut derives Code, Prose and the rows. Nothing in Code or the rows depends on a comment's wording or length.
func (t *Text) cut(src []byte, r *strip.Result) {
	t.language = r.Language
	t.Code, t.Prose, t.isProse = make([]string, len(t.Lines)), make([]string, len(t.Lines)), make([][]strip.Span, len(t.Lines))
	prose, literals := cursor(r.Prose), cursor(r.Literals)
	var tight strings.Builder
	start, continued := 0, false
	for i, line := range t.Lines {
		end := start + len(line)
		t.isProse[i] = prose.within(start, end)
		if hasConflictLabel(line) {
			t.isProse[i] = []strip.Span{{Start: conflictMarker, End: len(line)}}
		}
		inLiteral := literals.covers(start-1) && !prose.covers(start)
		l := splitLine(line, t.isProse[i], literals.within(start, end), r.Indented)
		t.Code[i], t.Prose[i] = l.code, l.prose
		if l.key != "" || inLiteral || continued {
			next := row{n: i + 1, text: l.code, key: l.key, depth: depth(l.code)}
			if inLiteral || isDirective(r.Language, l.key) {
				next.depth = deepest
			}
			t.rows = append(t.rows, next)
			tight.WriteString(l.tightened(r.Language, literals.covers(end)))
		}
		continued = strings.HasSuffix(l.code, `\`)
		if start = end + 1; end < len(src) && src[end] == '\r' {
			start++
		}
	}
	t.tight = dropLooseSpaces(tight.String())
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
	marked           string // key, with each space outside a literal written as loose
}

func splitLine(text string, prose, literals []strip.Span, indented bool) line {
	var code, cut, marked strings.Builder
	gap, gapHasProse := 0, false // the run of spacing and prose since the last code byte starts at gap
	indent := ""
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
		code.WriteByte(text[i])
		marked.WriteByte(text[i])
		gap, gapHasProse = i+1, false
	}
	return line{code.String(), cut.String(), strings.ReplaceAll(marked.String(), loose, " "), marked.String()}
}

// In these languages a space between a word and punctuation means nothing; where the value is true, nor does a line break.
var freeForm = map[string]bool{
	"go": false, "python": false, "javascript": false, "typescript": false, "tsx": false,
	"c": true, "cpp": true, "csharp": true, "java": true, "rust": true, "json": true,
}

func isDirective(language, key string) bool {
	return strings.HasPrefix(key, "#") && (language == "c" || language == "cpp" || language == "csharp")
}

func (l line) tightened(language string, endsInLiteral bool) string {
	breaksAreSpace, free := freeForm[language]
	switch {
	case !free || isDirective(language, l.key) || strings.Contains(l.key, "//go:") || strings.HasSuffix(l.key, `\`):
		return "\n" + l.key + "\n"
	case breaksAreSpace && !endsInLiteral:
		return l.marked + loose
	}
	return l.marked + "\n"
}

// dropLooseSpaces keeps only the spaces that hold two tokens apart.
func dropLooseSpaces(s string) string {
	class := func(c byte) int {
		switch {
		case strings.IndexByte("()[]{},;\n", c) >= 0:
			return 0
		case c < utf8.RuneSelf && strings.IndexByte("+-*/%=<>!&|^~?:", c) >= 0:
			return 1
		}
		return 2
	}
	var b strings.Builder
	last := byte('\n')
	for part := range strings.SplitSeq(s, loose) {
		if part == "" {
			continue
		}
		if class(last) != 0 && class(last) == class(part[0]) {
			b.WriteByte(' ')
		}
		b.WriteString(part)
		last = part[len(part)-1]
	}
	return b.String()
}

// rawRows is every line as written.
func (t *Text) rawRows() []row {
	if t == nil {
		return nil
	}
	rows := make([]row, len(t.Lines))
	for i, text := range t.Lines {
		rows[i] = row{n: i + 1, text: text, key: strings.TrimRight(text, " \t"), depth: depth(text)}
		if rows[i].key == "" {
			rows[i].depth = deepest
		}
	}
	return rows
}

func (t *Text) codeRows() []row {
	if t == nil {
		return nil
	}
	return t.rows
}

func keys(rows []row) []string {
	out := make([]string, len(rows))
	for i, r := range rows {
		out[i] = r.key
	}
	return out
}
