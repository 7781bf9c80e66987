package source

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// normal is the form in which anchors are compared: a row's code with only the spaces that lie in
// a literal or hold words apart.
func (t *Text) normal(marked string) string {
	var code []byte
	for part := range strings.SplitSeq(strings.TrimSpace(marked), loose) {
		if len(code) > 0 && part != "" && t.holdsApart(code[len(code)-1], part[0]) {
			code = append(code, ' ')
		}
		code = append(code, part...)
	}
	return string(code)
}

// markSpaces marks a line that no stripper can read, and so has no known literals.
func markSpaces(line string) string {
	return strings.TrimSuffix(strings.Join(strings.Fields(line), loose), `\`)
}

// separators are, for the languages in which any space parts words, the marks that need no space beside them.
var separators = map[string]string{
	"bash": "|&;()", "zsh": "|&;()", "fish": "|&;()", "make": "|&;()", "just": "|&;()", "dockerfile": "|&;(),",
	"powershell": "|;(){},=", "batch": "|&()", "tcl": ";", "cmake": "()", "yaml": ",[]{}",
}

// holdsApart reports whether a space between two bytes parts words. It forgives more than
// spacing.separates, which decides whether to review at all, and so must doubt every space.
func (t *Text) holdsApart(left, right byte) bool {
	if marks, ok := separators[t.Language]; ok {
		return strings.IndexByte(marks, left) < 0 && strings.IndexByte(marks, right) < 0
	}
	inWord := func(c byte) bool {
		return c == '_' || c >= utf8.RuneSelf || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
	}
	return inWord(left) && inWord(right)
}

const (
	maxRows  = 16 // that a line is looked for across
	maxWords = 64 // of a line that may have gained a comment
)

// findCandidates lists, for each row, what an earlier line that starts there may now be.
func (t *Text) findCandidates() [][]Anchor {
	all := make([][]Anchor, len(t.rows))
	for i := range t.rows {
		a := t.anchorAt(i)
		if a.Empty() {
			continue
		}
		for _, code := range append(t.joined(i), t.shortened(i)...) {
			all[i] = append(all[i], Anchor{code: code, text: t, row: i})
		}
	}
	return all
}

// joined is the code of row i alone, and with each further row that may continue it.
func (t *Text) joined(i int) []string {
	code := t.normal(t.rows[i].marked)
	codes := []string{code}
	for j := i + 1; j < min(len(t.rows), i+maxRows) && t.mayContinue(i, j); j++ {
		next := t.normal(t.rows[j].marked)
		if strings.IndexAny(next, ")]}") == 0 && strings.HasSuffix(code, ",") { // a formatter ends a broken list with a comma
			codes = append(codes, t.normal(code+loose+next))
			code = strings.TrimSuffix(code, ",")
		}
		code = t.normal(code + loose + next)
		codes = append(codes, code)
	}
	return codes
}

// mayContinue reports whether row j can belong to the line that starts at row i: it is deeper, or a comment or a backslash comes before it.
func (t *Text) mayContinue(i, j int) bool {
	before, r := t.rows[j-1], t.rows[j]
	return r.depth > t.rows[i].depth || strings.HasSuffix(before.key, `\`) ||
		t.Err == nil && slices.ContainsFunc(t.Prose[before.Line-1:r.Line], func(prose string) bool { return prose != "" })
}

// shortened is the code of row i up to each space, if the text could not be stripped: whatever has
// been added to the end of such a line may be a comment.
func (t *Text) shortened(i int) (codes []string) {
	if t.Err == nil {
		return nil
	}
	words := strings.Split(t.rows[i].marked, loose)
	for n := 1; n < min(len(words), maxWords); n++ {
		codes = append(codes, t.normal(strings.Join(words[:n], loose)))
	}
	return codes
}

// stripLine has the stripper mark a line that was once in this text. A line can mean another thing
// alone, as in a string or a script element, so it is first tried in place of the row most like it.
func (t *Text) stripLine(line string) (marked string, ok bool) {
	if t.Err != nil {
		return "", false
	}
	if r, found := t.rowStarting(line); found {
		written := t.Lines[r.Line-1]
		if line == strings.TrimSpace(r.key) || line == strings.TrimSpace(written) {
			return r.marked, true
		}
		lines := slices.Clone(t.Lines)
		lines[r.Line-1] = strings.TrimSuffix(written, strings.TrimLeft(written, " \t")) + line
		if marked, ok := t.markedAt(lines, r.Line); ok {
			return marked, true
		}
	}
	if len(t.Lines) > 0 && strings.HasPrefix(t.Lines[0], "#!") { // it may be what names the language
		return t.markedAt([]string{t.Lines[0], line}, 2)
	}
	return t.markedAt([]string{line}, 1)
}

// rowStarting returns the longest row with whose code the line starts, spaces aside.
func (t *Text) rowStarting(line string) (best Row, found bool) {
	line = squeeze(line)
	longest := 0
	for _, r := range t.rows {
		if code := squeeze(r.key); len(code) > longest && strings.HasPrefix(line, code) {
			best, longest = r, len(code)
		}
	}
	return best, longest > 0
}

// markedAt strips other lines in this text's language, and returns line n of them.
func (t *Text) markedAt(lines []string, n int) (marked string, ok bool) {
	other, err := Read(t.path, []byte(strings.Join(lines, "\n")+"\n"))
	if err != nil || other.Err != nil {
		return "", false
	}
	if i := slices.IndexFunc(other.rows, func(r Row) bool { return r.Line == n }); i >= 0 {
		return other.rows[i].marked, true
	}
	return "", true
}
