package lex

import (
	"bytes"
	"strings"
)

// An entry is a key of a YAML mapping, or with the key "-" an item of a list.
type entry struct {
	key      string
	column   int
	value    int  // offset of what follows the colon or the dash
	text     Span // of a block scalar, or inside the quotes of a string
	style    byte // what opens the text
	parent   *entry
	children []*entry
}

// enter records the entry whose colon or dash is at the current position.
func (y *yamlScanner) enter(margin, column int) {
	key := "-"
	if y.src[y.pos] == ':' {
		key = string(bytes.Trim(y.src[margin+column:y.pos], `"' `))
	}
	parent := y.last
	for parent.parent != nil && (parent.column > column || parent.column == column && (key != "-" || parent.key == "-")) {
		parent = parent.parent
	}
	y.last = &entry{key: key, column: column, value: y.pos + 1, parent: parent}
	parent.children = append(parent.children, y.last)
}

// scalar notes the text of the latest entry, if it could be a script with a comment.
func (y *yamlScanner) scalar(text Span, style byte) {
	if y.Err == nil && y.flow == 0 && y.last.parent != nil && mayHoldComment(y.src[text.Start:text.End]) {
		y.last.text, y.last.style = text, style
		y.scalars = append(y.scalars, y.last)
	}
}

// find follows keys down from e. It returns nil if one is missing.
func (e *entry) find(keys ...string) *entry {
	if e == nil || len(keys) == 0 {
		return e
	}
	for _, child := range e.children {
		if child.key == keys[0] {
			return child.find(keys[1:]...)
		}
	}
	return nil
}

// valueOf returns what stands on the line of e, in lower case and without quotes or a comment.
func (y *yamlScanner) valueOf(e *entry) string {
	if e == nil {
		return ""
	}
	value, _, _ := bytes.Cut(y.src[e.value:y.eol(e.value)], []byte(" #"))
	return strings.ToLower(string(bytes.Trim(value, `"' `+"\t")))
}
