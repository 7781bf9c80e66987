package source

import (
	"regexp"
	"slices"
)

// Name is an identifier in a line of code.
type Name struct {
	Word   string
	Quoted bool // it is in a literal with no space, such as the path of an import
}

var identifier = regexp.MustCompile(`[\pL_][\pL\pN_]*`)

// Names lists the names on a line. The words of its prose are not names, nor are those of a message in a string,
// but for one that opens a placeholder.
func (t *Text) Names(line int) (names []Name) {
	text := []byte(t.Lines[line-1])
	var literals, messages cursor
	if t.Err == nil {
		for _, s := range t.isProse[line-1] {
			copy(text[s.Start:], make([]byte, s.End-s.Start))
		}
		literals = t.isLiteral[line-1]
	}
	for _, s := range literals {
		if slices.Contains(text[s.Start:s.End], ' ') {
			messages = append(messages, s)
		}
	}
	for _, at := range identifier.FindAllIndex(text, -1) {
		isPlaceholder := at[0] > 0 && (text[at[0]-1] == '{' || text[at[0]-1] == '$')
		if isPlaceholder || !messages.at(at[0]) {
			names = append(names, Name{string(text[at[0]:at[1]]), !isPlaceholder && literals.at(at[0])})
		}
	}
	return names
}
