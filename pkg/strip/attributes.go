package strip

import (
	"bytes"

	"blind-review/pkg/strip/internal/lex"
)

var (
	rustAttribute = lex.NewPattern(`#\s*(?:!\s*)?\[`)
	rustDoc       = lex.NewPattern(`^\s*(?:r#)?doc\s*=`)
	rustLint      = lex.NewPattern(`^\s*(?:allow|expect)\s*\(`)
	rustLevel     = lex.NewPattern(`^\s*(?:cfg_attr|warn|deny|forbid)\s*\(`)
	rustReason    = lex.NewPattern(`^\s*reason\s*=`)
)

// refineRust finds #[doc = ...] and the reasons given to lint attributes, inside cfg_attr too.
func refineRust(f *file) error {
	mask, end := f.mask(), 0
	for _, m := range rustAttribute().FindAllIndex(mask, -1) {
		if m[0] < end {
			continue
		}
		end = closing(mask, m[1]-1)
		if end < 0 {
			if rest := mask[m[1]:]; bytes.Contains(rest, []byte("doc")) || bytes.Contains(rest, []byte("reason")) {
				return &lex.Error{Offset: m[0], Reason: "unterminated attribute"}
			}
			return nil
		}
		if rustDoc().Match(mask[m[1]:end]) {
			f.prose = append(f.prose, span(m[0], end+1))
		} else if !f.rustArguments(span(m[1], end), 0) {
			return &lex.Error{Offset: m[0], Reason: "nested too deeply"}
		}
	}
	return nil
}

// rustArguments finds the prose among the arguments of the attribute s, and reports whether it reached them all.
func (f *file) rustArguments(s lex.Span, depth int) bool {
	mask := f.masked[:s.End]
	head := max(len(rustLint().Find(mask[s.Start:])), len(rustLevel().Find(mask[s.Start:])))
	if head == 0 || depth > 32 {
		return head == 0
	}
	start := s.Start + head
	for i := start; i < s.End; i++ {
		switch mask[i] {
		case '(', '[', '{':
			i = max(i, closing(mask, i))
		case ',', ')':
			item := span(lex.SkipSpace(mask, start), start+len(bytes.TrimRight(mask[start:i], " \t\r\n")))
			if text := mask[start:i]; rustDoc().Match(text) || rustReason().Match(text) {
				if mask[i] == ',' {
					item.End = i + 1
				}
				f.prose = append(f.prose, item)
			} else if item.Start < item.End && !f.rustArguments(item, depth+1) {
				return false
			}
			start = i + 1
		}
	}
	return true
}

var elixirDoc = lex.NewPattern(`@(?:doc|moduledoc|typedoc|shortdoc)(?:[ \t]*\(\s*"+\s*\)|[ \t]+"+(?:\s*<>\s*"+)*)`)

// refineElixir finds the documentation attributes. Where the string only starts an expression, the rest is code.
func refineElixir(f *file) error {
	mask := f.mask()
	for _, m := range elixirDoc().FindAllIndex(mask, -1) {
		if rest := mask[lex.SkipSpace(mask, m[1]):]; bytes.HasPrefix(rest, []byte("|>")) || bytes.HasPrefix(rest, []byte("<>")) {
			f.blankStrings(span(m[0]+bytes.IndexByte(mask[m[0]:], '"'), m[1]))
		} else {
			f.prose = append(f.prose, span(m[0], m[1]))
		}
	}
	return nil
}

var (
	haskellPragma = lex.NewPattern(`^\{-#\s*(?i:(LANGUAGE|OPTIONS_GHC|OPTIONS|INCLUDE)|(DEPRECATED|WARNING)|` +
		`INLINE|NOINLINE|NOTINLINE|INLINE?ABLE|OPAQUE|SPECIALI[SZ]E|RULES|UNPACK|NOUNPACK|SOURCE|MINIMAL|COMPLETE|` +
		`OVERLAPPING|OVERLAPPABLE|OVERLAPS|INCOHERENT|SCC|CTYPE|LINE|COLUMN)\b`)
	haskellExtensions = lex.NewPattern(`^\s*(?i:LANGUAGE)\s+\w+(?:\s*,\s*\w+)*|^\s*(?i:OPTIONS\w*)(?:\s+-\S+(?:\s+[a-z][\w.-]*)?)+|` +
		`^\s*(?i:(?:NO)?INLINE\w*|OPAQUE)(?:\s+(?:CONLIKE|pattern)\b)?(?:\s*\[~?\d\])?\s+\S+|^\s*(?i:(?:NO)?UNPACK|SOURCE|OVERLAP\w+|INCOHERENT)`)
)

// refineHaskell keeps the pragmas that GHC knows, without the comments and messages inside them.
func refineHaskell(f *file) error {
	header := len(f.header())
	for i, c := range f.comments {
		m := haskellPragma().FindSubmatch(f.text(c))
		if m == nil || len(m[1]) > 0 && i >= header || !bytes.HasSuffix(f.text(c), []byte("#-}")) {
			continue
		}
		body := span(c.Start+len("{-#"), c.End-len("#-}"))
		r := lex.Haskell(f.text(body))
		if r.Err != nil {
			return &lex.Error{Offset: c.Start, Reason: "unterminated comment or string in a pragma"}
		}
		ignored := r.Comments
		text := bytes.Clone(f.text(body))
		lex.Fill(text, ' ', r.Comments...)
		if n := len(haskellExtensions().Find(text)); n > 0 {
			ignored = append(ignored, span(lex.SkipSpace(text, n), len(bytes.TrimRight(text, " \t\r\n"))))
		}
		if len(m[2]) > 0 {
			for _, s := range r.Literals {
				ignored = append(ignored, span(s.Start+1, s.End-1))
			}
		}
		f.kept = append(f.kept, lex.Subtract([]lex.Span{c}, lex.Shift(lex.Merge(ignored), body.Start))...)
	}
	return nil
}
