package strip

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"blind-review/pkg/strip/internal/lex"
)

// anyMarker matches what starts a comment in the languages that get embedded in others.
var anyMarker = lex.NewPattern(`(?m)(?:^|\s)(?:#|//|--|%|;)|/\*|<!--|\(\*|"""`)

// embed strips a stretch of another language.
func (f *file) embed(e lex.Embed) error {
	inner := f.job
	inner.name = ""
	var byFile *language
	if e.Language == "" && e.File != "" {
		inner.name = e.File
		byFile, _ = identify(e.File, nil)
		if byFile == nil {
			return nil
		}
	}
	return f.embedAs(inner, e, func(text []byte) *language {
		if e.Language == "#!" {
			return interpreter(text)
		}
		return cmp.Or(byFile, named(e.Language))
	})
}

// embedAs strips a stretch in the language that choose gives for its text. If it cannot be read, it is
// harmless only when it is optional, or nothing in it looks like a comment.
func (f *file) embedAs(j job, e lex.Embed, choose func(text []byte) *language) error {
	e.Holes = lex.Merge(e.Holes)
	e.Gaps = lex.Subtract(lex.Merge(e.Gaps), e.Holes)
	text, back := render(f.src, e)
	inner, err := j.readIn(choose(text), text)
	if fault, ok := errors.AsType[*lex.Error](err); ok {
		if e.Optional || !anyMarker().Match(text) {
			f.literals = append(f.literals, e.Span)
			return nil
		}
		return &lex.Error{Offset: back([]lex.Span{span(fault.Offset, fault.Offset)})[0].Start, Reason: fault.Reason}
	}
	if err != nil {
		return fmt.Errorf("embedded code: %w", err)
	}
	if e.Soft {
		e.Holes = nil
	}
	prose := lex.Merge(inner.prose)
	outer := slices.Concat(e.Gaps, e.Holes, back(markersAround(text, prose, back(prose), e)))
	f.prose = append(f.prose, lex.Subtract(back(prose), lex.Merge(outer))...)
	f.spared = append(f.spared, back(inner.spared)...)
	f.literals = append(f.literals, back(inner.literals)...)
	return nil
}

func (j job) readIn(lang *language, text []byte) (*file, error) {
	if lang == nil {
		return nil, &lex.Error{Reason: "embedded code in an unknown language"}
	}
	return j.read(lang, text)
}

// render returns the text that the embedded language is given, and a function that translates its spans back.
// A hole is one letter whatever its length, so the comments inside it cannot change the reading.
func render(src []byte, e lex.Embed) (text []byte, back func([]lex.Span) []lex.Span) {
	if len(e.Holes)+len(e.Gaps)+len(e.Escapes) == 0 {
		return src[e.Start:e.End], func(spans []lex.Span) []lex.Span { return lex.Shift(spans, e.Start) }
	}
	var v lex.View
	holes, gaps := e.Holes, e.Gaps
	for i := e.Start; i < e.End; {
		from, c := span(i, i+1), src[i]
		switch {
		case len(gaps) > 0 && gaps[0].Start <= i:
			i, gaps = max(i, gaps[0].End), gaps[1:]
			continue
		case len(holes) > 0 && holes[0].Start <= i:
			from.End, c, holes = max(from.End, holes[0].End), 'x', holes[1:]
		case c == '\\' && i+1 < e.End && strings.IndexByte(e.Escapes, src[i+1]) >= 0:
			from.End, c = i+2, src[i+1]
			if c == 'n' {
				c = '\n'
			}
		}
		v.Add(from, c)
		i = from.End
	}
	return v.Text, v.Back
}

var (
	commentOpener = lex.NewPattern(`^(?:<!--|/\*|<#|--|//|#|;)`)
	commentCloser = map[string]string{"<!--": "-->", "/*": "*/", "<#": "#>"}
)

// markersAround returns the markers of the comments that hold a hole. The outer language still runs the
// hole, so it stays, and without them its value would seem to be code. inSource is prose translated back.
func markersAround(text []byte, prose, inSource []lex.Span, e lex.Embed) (markers []lex.Span) {
	holes := e.Holes
	for i, c := range prose {
		for len(holes) > 0 && holes[0].End <= inSource[i].Start {
			holes = holes[1:]
		}
		if !e.Marked && (len(holes) == 0 || holes[0].Start >= inSource[i].End) {
			continue
		}
		opener := commentOpener().Find(text[c.Start:c.End])
		markers = append(markers, span(c.Start, c.Start+len(opener)))
		if closer := commentCloser[string(opener)]; bytes.HasSuffix(text[c.Start:c.End], []byte(closer)) {
			markers = append(markers, span(c.End-len(closer), c.End))
		}
	}
	return markers
}
