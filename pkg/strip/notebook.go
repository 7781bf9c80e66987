package strip

import (
	"bytes"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/base/ipynb"
	"blind-review/pkg/strip/internal/lex"
)

// refineNotebook blanks, in place, every cell that is not code, every output, the prose in code cells
// and the metadata that nothing runs on. The file stays valid JSON.
func refineNotebook(f *file) error {
	if !json.Valid(f.src) { // gjson's own check recurses without limit
		return &lex.Error{Reason: "the notebook is not valid JSON"}
	}
	root := gjson.ParseBytes(f.src)
	root.Index = lex.SkipSpace(f.src, 0)
	if !ipynb.Get(root, "cells").IsArray() {
		return &lex.Error{Reason: "not a version 4 notebook"}
	}
	metadata := ipynb.Get(root, "metadata")
	kernel := ipynb.Language(metadata)
	var err error
	root.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "cells":
			value.ForEach(func(_, cell gjson.Result) bool {
				err = f.cell(cell, kernel)
				return err == nil
			})
		case "metadata":
			value.ForEach(func(key, value gjson.Result) bool {
				if key.Str != "kernelspec" && key.Str != "language_info" {
					f.empty(value)
				}
				return true
			})
		}
		return err == nil
	})
	return err
}

// empty blanks what is inside a JSON string, array or object.
func (f *file) empty(value gjson.Result) {
	if value.Type == gjson.String || value.Type == gjson.JSON {
		f.prose = append(f.prose, span(value.Index+1, value.Index+len(value.Raw)-1))
	}
}

func (f *file) cell(cell gjson.Result, kernel string) (err error) {
	isCode := ipynb.Get(cell, "cell_type").Str == "code"
	cell.ForEach(func(key, value gjson.Result) bool {
		switch {
		case key.Str == "source" && isCode:
			err = f.codeCell(value, kernel)
		case key.Str != "cell_type" && key.Str != "id":
			f.empty(value)
		}
		return err == nil
	})
	return err
}

// codeCell strips the source of a cell, which is a JSON string or a list of them.
func (f *file) codeCell(source gjson.Result, language string) error {
	var v lex.View
	var strs []lex.Span
	add := func(_, line gjson.Result) bool {
		if line.Type == gjson.String {
			strs = append(strs, span(line.Index+1, line.Index+len(line.Raw)-1))
			unescape(&v, f.src, strs[len(strs)-1])
		}
		return true
	}
	if source.IsArray() {
		source.ForEach(add)
	} else {
		add(source, source)
	}
	inner, err := f.readCell(bytes.Clone(v.Text), language)
	if fault, ok := errors.AsType[*lex.Error](err); ok {
		return &lex.Error{Offset: v.Origin(fault.Offset), Reason: fault.Reason}
	} else if err != nil {
		return err
	}
	// The cell's line breaks, and the JSON between its strings, must outlast the blanking.
	for i, c := range v.Text {
		if isBreak(rune(c)) {
			inner.spared = append(inner.spared, span(i, i+1))
		}
	}
	between := lex.Subtract([]lex.Span{span(source.Index, source.Index+len(source.Raw))}, strs)
	f.prose = append(f.prose, lex.Subtract(v.Back(lex.Merge(inner.prose)), between)...)
	f.spared = append(f.spared, v.Back(inner.spared)...)
	return nil
}

// unescape adds to v the text of a JSON string, given without its quotes.
func unescape(v *lex.View, src []byte, s lex.Span) {
	for i := s.Start; i < s.End; {
		text, size := src[i:i+1], 1
		if src[i] == '\\' && src[i+1] == 'u' {
			r, _ := strconv.ParseUint(string(src[i+2:i+6]), 16, 16) // the JSON is valid
			text, size = utf8.AppendRune(nil, rune(r)), 6
		} else if src[i] == '\\' {
			text, size = []byte{"\"\\/\b\f\n\r\t"[strings.IndexByte(`"\/bfnrt`, src[i+1])]}, 2
		}
		v.Add(span(i, i+size), text...)
		i += size
	}
}
