package grammar

import (
	"bytes"

	"blind-review/pkg/strip/internal/lex"
)

// A scanner saves its state in 1,024 bytes, and some abort when it does not fit. These checks are
// cheap upper bounds on that state.

// deeplyIndented bounds a stack of indentation levels, of which one column can add two in YAML.
func deeplyIndented(src []byte) bool {
	for line := range bytes.FieldsFuncSeq(src, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if len(line)-len(bytes.TrimLeft(line, " \t?:-")) > 120 && bytes.ContainsAny(line, " \t") {
			return true
		}
	}
	return false
}

// manyHoles bounds a stack of the strings that are open.
func manyHoles(src []byte) bool { return bytes.Count(src, []byte("${")) > 500 }

var heredocTag = lex.NewPattern("<<[-~]?(?:[\\pL\\w]+|\"[^\"]*|'[^']*|`[^`]*)")

// largeHeredocTags bounds the here-document tags that one line opens.
func largeHeredocTags(src []byte) bool {
	for line := range bytes.Lines(src) {
		size := 0
		for _, tag := range heredocTag().FindAll(line, -1) {
			size += 4 + len(tag)
		}
		if size > 250 {
			return true
		}
	}
	return false
}
