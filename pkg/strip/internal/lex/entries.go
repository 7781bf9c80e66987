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
	inFlow   bool // it stands between brackets or braces
	end      int  // in flow style, the offset of the comma or bracket after it
	parent   *entry
	children []*entry
}

// A collection is a list or a mapping in flow style that is still open.
type collection struct {
	owner *entry
	list  bool
	start int
}

// enter records the entry whose colon or dash is at the current position.
func (y *yamlScanner) enter(margin, column int) {
	key := "-"
	if y.src[y.pos] == ':' {
		key = string(bytes.Trim(y.src[margin+column:y.pos], `"' `))
	}
	if len(y.flow) > 0 {
		y.add(&entry{key: key, value: y.pos + 1, inFlow: true, parent: y.last})
		return
	}
	y.parent = column
	parent := y.last
	for parent.parent != nil && (parent.column > column || parent.column == column && (key != "-" || parent.key == "-")) {
		parent = parent.parent
	}
	y.add(&entry{key: key, column: column, value: y.pos + 1, parent: parent})
}

func (y *yamlScanner) add(e *entry) {
	e.parent.children = append(e.parent.children, e)
	y.last = e
}

// enterItem records the item of a list in flow style, if one starts at the current position.
func (y *yamlScanner) enterItem() {
	if n := len(y.flow) - 1; n >= 0 && y.flow[n].list && y.flow[n].owner == y.last {
		y.add(&entry{key: "-", value: y.pos, inFlow: true, parent: y.last})
	}
}

// leaveItem ends the entries that the comma or bracket at the current position ends.
func (y *yamlScanner) leaveItem() {
	for owner := y.flow[len(y.flow)-1].owner; y.last != owner; y.last = y.last.parent {
		y.last.end = y.pos
	}
}

// scalar notes the text of the latest entry, if it could be a script with a comment.
func (y *yamlScanner) scalar(text Span, style byte) {
	if y.Err == nil && y.last.parent != nil && mayHoldComment(y.src[text.Start:text.End]) {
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
	text := y.src[e.value:]
	if e.inFlow {
		text = y.src[e.value:max(e.value, e.end)]
	}
	if n := bytes.IndexAny(text, "\r\n"); n >= 0 {
		text = text[:n]
	}
	value, _, _ := bytes.Cut(text, []byte(" #"))
	return strings.ToLower(string(bytes.Trim(value, `"' `+"\t")))
}
