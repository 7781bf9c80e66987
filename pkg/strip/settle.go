package strip

import (
	"bytes"
	"slices"

	"blind-review/pkg/strip/internal/lex"
)

// settle reads src with the language's lexer and its grammar, and decides whom to believe:
//
//	lexer    clean parse                         parse with errors
//	sure     they must agree                     the lexer
//	guessed  the grammar, on a line with a guess they must agree from the first guess on
//	failed   the grammar, if a guess came first  neither
func (j job) settle(lang *language, src []byte) (*lex.Reading, error) {
	if lang.chroma != "" {
		return j.confirmWithChroma(lang, src)
	}
	if lang.lexer == nil {
		parsed, clean, err := j.parse(lang, src)
		if err == nil && !clean {
			err = &lex.Error{Reason: "the file does not parse"}
		}
		return parsed, err
	}
	lexed := lang.lexer(src)
	sure := len(lexed.Guesses) == 0
	if lang.grammar == nil || lexed.Alone || sure && (lang.proven || lexed.Err != nil) {
		return lexed, lexed.Err
	}
	parsed, clean, err := j.parse(lang, src)
	if err != nil {
		return nil, err
	}
	// A grammar knows nothing of the other prose and the other languages that the lexer met.
	replaceable := clean && len(lexed.Docs)+len(lexed.Embeds) == 0
	from := 0
	switch {
	case lexed.Err != nil && replaceable:
		return parsed, nil
	case lexed.Err != nil:
		return nil, lexed.Err
	case sure && !clean:
		return lexed, nil
	case !clean:
		from = lex.LineStart(src, lexed.Guesses[0])
	}
	at := firstDifference(src, lexed.Comments, parsed.Comments, from)
	if at < 0 {
		return lexed, nil
	}
	line := span(lex.LineStart(src, at), at)
	if replaceable && slices.ContainsFunc(lexed.Guesses, func(g int) bool { return line.Start <= g && g <= line.End }) {
		return parsed, nil
	}
	return nil, &lex.Error{Offset: at, Reason: "the grammar and the lexer disagree"}
}

func (j job) parse(lang *language, src []byte) (r *lex.Reading, clean bool, err error) {
	text, back := withLF(src)
	if r, clean, err = lang.grammar.Read(text, j.deadline); err != nil {
		return nil, false, err
	}
	r.Comments, r.Literals = back(r.Comments), back(r.Literals)
	return r, clean, nil
}

// withLF returns src with the LF line ends that grammars and highlighters read best, and a function
// that translates spans back.
func withLF(src []byte) (text []byte, back func([]lex.Span) []lex.Span) {
	if !bytes.Contains(src, []byte("\r\n")) {
		return src, func(spans []lex.Span) []lex.Span { return spans }
	}
	var v lex.View
	for i := 0; i < len(src); i++ {
		start := i
		if bytes.HasPrefix(src[i:], []byte("\r\n")) {
			i++
		}
		v.Add(span(start, i+1), src[i])
	}
	return v.Text, v.Back
}

// firstDifference returns the first offset, from from on, of a visible byte that is in only one of
// a and b, or -1. A #! line is passed over, since only some grammars call it a comment.
func firstDifference(src []byte, a, b []lex.Span, from int) int {
	if bytes.HasPrefix(src, []byte("#!")) {
		from = max(from, lex.LineEnd(src, 0))
	}
	a, b = lex.Merge(a), lex.Merge(b)
	for _, s := range lex.Merge(append(lex.Subtract(a, b), lex.Subtract(b, a)...)) {
		if at := lex.SkipSpace(src[:s.End], max(s.Start, from)); at < s.End {
			return at
		}
	}
	return -1
}
