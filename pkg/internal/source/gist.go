package source

import (
	"iter"
	"slices"
	"strings"
	"unicode/utf8"
)

// Passage is a line of code, or a few that one line may have been broken into.
type Passage struct {
	Line  int    // the first
	Gist  string // the code without comments, line breaks, and spacing that means nothing
	Level int    // how many blocks it is in, where indentation is syntax; else 0
}

// maxPassage is the most rows that a line is looked for across.
const maxPassage = 16

// spaced are the languages in which a space has a meaning, unless it is beside one of the marks given.
var spaced = map[string]string{
	"bash": "|&;()", "zsh": "|&;()", "fish": "|&;()", "make": "|&;()", "just": "|&;()", "dockerfile": "|&;(),",
	"powershell": "|;(){},=", "batch": "|&()", "tcl": ";", "cmake": "()", "yaml": ",[]{}",
}

// Gist is a line of code of this text's language, with only the spaces that hold words apart or lie in a literal.
func (t *Text) Gist(code string) string {
	code = strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(code), `\`))
	var b strings.Builder
	last, gap := byte('('), false
	for i := 0; i < len(code); i++ {
		c := code[i]
		if c == ' ' || c == '\t' {
			gap = true
			continue
		}
		if gap && t.holdsApart(last, c) {
			b.WriteByte(' ')
		}
		end := i
		if c == '"' || c == '\'' || c == '`' || c == '/' && strings.IndexByte("(,=~", last) >= 0 {
			end = closing(code, i)
		}
		b.WriteString(code[i : end+1])
		i, last, gap = end, code[end], false
	}
	return b.String()
}

func (t *Text) holdsApart(left, right byte) bool {
	word := func(c byte) bool {
		return c == '_' || c >= utf8.RuneSelf || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
	}
	if marks, ok := spaced[t.Language]; ok {
		return strings.IndexByte(marks, left) < 0 && strings.IndexByte(marks, right) < 0
	}
	return word(left) && word(right)
}

// closing is the index of the mark that ends the literal opened at start, or start if there is none.
func closing(code string, start int) int {
	for i := start + 1; i < len(code); i++ {
		switch code[i] {
		case '\\':
			i++
		case code[start]:
			return i
		}
	}
	return start
}

// PassageAt is the code of a line. A line without code stands for the code that follows it, and with none the gist is empty.
func (t *Text) PassageAt(line int) Passage {
	i := slices.IndexFunc(t.CodeRows(), func(r Row) bool { return r.Line >= line && strings.TrimSpace(r.key) != "" })
	if i < 0 {
		return Passage{}
	}
	return t.passage(i)
}

func (t *Text) passage(i int) Passage {
	r := t.rows[i]
	p := Passage{Line: r.Line, Gist: t.Gist(r.key)}
	switch {
	case t.Err != nil:
		p.Gist = t.Gist(Uncommented(r.key))
	case r.depth == deepest && !isDirective(t.Language, r.key): // inside a literal
		p.Gist = strings.TrimSpace(r.key)
	case strings.IndexAny(r.key, " \t") == 0: // a key keeps its indentation only where that counts
		for at := r.Parent; at >= 0; at = t.rows[at].Parent {
			p.Level++
		}
	}
	return p
}

// Passages yields everything in the text that an earlier line may now be: each line alone, each with
// those that may continue it and, if the text could not be stripped, each up to what may open a comment.
func (t *Text) Passages() iter.Seq[Passage] {
	return func(yield func(Passage) bool) {
		alone := make([]Passage, len(t.CodeRows()))
		for i := range alone {
			alone[i] = t.passage(i)
		}
		for i, p := range alone {
			if p.Gist == "" {
				continue
			}
			for _, gist := range t.readings(alone, i) {
				if p.Gist = gist; !yield(p) {
					return
				}
			}
		}
	}
}

func (t *Text) readings(alone []Passage, i int) []string {
	gists := []string{alone[i].Gist}
	for j, joined := i+1, gists[0]; j < min(len(alone), i+maxPassage) && t.mayContinue(i, j); j++ {
		next := alone[j].Gist
		switch {
		case next == "":
			continue
		case strings.IndexAny(next, ")]}") == 0 && len(joined) > 1: // a formatter ends a broken list with a comma
			gists, joined = append(gists, joined+next), strings.TrimSuffix(joined, ",")
		}
		if t.holdsApart(joined[len(joined)-1], next[0]) {
			joined += " "
		}
		joined += next
		gists = append(gists, joined)
	}
	if line := strings.TrimSpace(t.rows[i].key); t.Err != nil {
		gists = append(gists, t.Gist(line))
		for at, cuts := 1, 0; at < len(line) && cuts < maxPassage; at++ {
			if opens(line[at:], commonOpeners) || opens(line[at:], rareOpeners) {
				gists, cuts = append(gists, t.Gist(line[:at])), cuts+1
			}
		}
	}
	return gists
}

// mayContinue reports whether row j can belong to the line that starts at row i: it is deeper, or a comment or a backslash comes before it.
func (t *Text) mayContinue(i, j int) bool {
	before, r := t.rows[j-1], t.rows[j]
	return r.depth > t.rows[i].depth || strings.HasSuffix(before.key, `\`) ||
		t.Err == nil && slices.ContainsFunc(t.Prose[before.Line-1:r.Line], func(prose string) bool { return prose != "" })
}

// What opens a comment in some language. The rare ones are more often code.
var (
	commonOpeners = []string{"#", "//", "/*", "-- ", "<!--", "; ", ";;", "(*", "{-", "% ", "%%", "! "}
	rareOpeners   = []string{"%", "!", ";", "--", "'", `"`, `\ `, "{", "*>", "⍝", "NB.", "REM ", "rem ", "& REM ", "& rem ", "dnl "}
)

func opens(text string, openers []string) bool {
	return slices.ContainsFunc(openers, func(o string) bool { return strings.HasPrefix(text, o) })
}

// Uncommented is a line that no stripper can read, up to the first thing after its start that looks like a comment.
func Uncommented(line string) string {
	line = strings.TrimSpace(line)
	for i := 1; i < len(line); i++ {
		if strings.IndexByte(" \t;", line[i-1]) >= 0 && opens(line[i:], commonOpeners) {
			return line[:i]
		}
	}
	return line
}

// Essence is the same for two texts that differ only in comments, line breaks and spacing that means nothing.
func (t *Text) Essence() string {
	var b strings.Builder
	brackets := 0
	for i := range t.CodeRows() {
		p := t.passage(i)
		if t.Err != nil && opens(strings.TrimSpace(t.rows[i].key), commonOpeners) {
			continue
		}
		if brackets <= 0 {
			b.WriteString(strings.Repeat("\t", p.Level))
		}
		b.WriteString(p.Gist)
		for at := 0; at < len(p.Gist); at++ {
			switch p.Gist[at] {
			case '"', '\'':
				at = closing(p.Gist, at)
			case '(', '[', '{':
				brackets++
			case ')', ']', '}':
				brackets--
			}
		}
	}
	return b.String()
}
