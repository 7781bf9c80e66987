// Package strip blanks the prose in source code: comments, docstrings and documentation attributes.
//
// The result has the length and the line breaks of the source, so every position still holds.
// Comments that a toolchain executes stay. A file that cannot be stripped with confidence gives
// an error, never a best effort. docs/reference/languages.md lists the languages and what stays in each.
package strip

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"blind-review/pkg/strip/internal/grammar"
	"blind-review/pkg/strip/internal/lex"
)

const (
	maxSize = 2 << 20
	maxTime = 5 * time.Second
)

// The reasons for which a file is not stripped. Match them with [errors.Is].
var (
	ErrUnknownLanguage = errors.New("unknown language")
	ErrParse           = errors.New("cannot tell comments from code")
	ErrBinary          = errors.New("binary file")
	ErrUndecodable     = errors.New("not UTF-8, UTF-16 or Latin-1 text")
	ErrTooLarge        = errors.New("larger than 2 MB")
	ErrTimeout         = errors.New("parsing took more than 5 s")
)

// A ValidationError reports a result that failed the check made on every file, and was discarded.
type ValidationError struct{ Reason string }

func (e *ValidationError) Error() string { return "strip validation failed: " + e.Reason }

// A Span is the range of bytes [Start, End) in a source.
type Span struct{ Start, End int }

// A Result is a stripped file.
type Result struct {
	// Code has the length, line breaks and encoding of the source. Prose is turned to spaces, except
	// for what the code around it needs: the prefix and quotes that make a docstring an empty or blank
	// string, and the backslashes that carry a C macro across a comment.
	Code []byte

	// Language is a lower-case name, such as "go", "cpp" or "bash".
	Language string

	// Prose holds, sorted and disjoint, each comment with its markers, each docstring with its quotes
	// and each documentation attribute. Of a comment that a toolchain executes, it holds the parts
	// that the toolchain ignores. The line break after a line comment is never included.
	Prose []Span

	// Literals holds, sorted and disjoint, the code in which white space counts, such as strings,
	// regular expressions and here-documents. It does not overlap Prose.
	Literals []Span

	// Indented reports that indentation is syntax in this language.
	Indented bool
}

// File strips src. The slash-separated name chooses the language, or failing that a #! line does.
// It is safe for concurrent use, and does not change src.
func File(name string, src []byte) (*Result, error) {
	enc, err := sniff(src)
	if err != nil {
		return nil, err
	}
	lang, _ := identify(name, src)
	if lang == nil {
		return nil, ErrUnknownLanguage
	}
	if len(src) > maxSize {
		return nil, ErrTooLarge
	}
	text, back := enc.decode(src)
	f, err := job{name: name, deadline: time.Now().Add(maxTime)}.run(lang, text)
	if err != nil {
		return nil, explain(err, text)
	}
	prose := lex.Merge(f.prose)
	code := enc.blank(src, back(lex.Subtract(prose, lex.Merge(f.spared))))
	if err := enc.validate(src, code); err != nil {
		return nil, err
	}
	return &Result{
		Code:     code,
		Language: lang.name,
		Prose:    export(back(prose)),
		Literals: export(back(lex.Subtract(f.literals, prose))),
		Indented: f.indented,
	}, nil
}

// explain turns a reader's error into one of this package's. It quotes nothing from the text.
func explain(err error, text []byte) error {
	if errors.Is(err, grammar.ErrTimeout) {
		return ErrTimeout
	}
	if e, ok := errors.AsType[*lex.Error](err); ok {
		line := 1 + bytes.Count(text[:min(e.Offset, len(text))], []byte("\n"))
		return fmt.Errorf("%w: line %d: %s", ErrParse, line, e.Reason)
	}
	return fmt.Errorf("%w: %w", ErrParse, err)
}

func export(spans []lex.Span) []Span {
	out := make([]Span, len(spans))
	for i, s := range spans {
		out[i] = Span(s)
	}
	return out
}
