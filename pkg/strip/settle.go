package strip

import (
	"bytes"
	"slices"
	"sort"

	"blind-review/pkg/strip/internal/lex"
)

// alwaysParse is the size up to which even a proven lexer is checked by the grammar. Parsing is
// twenty times slower, so a larger file is parsed only if the lexer had to guess.
const alwaysParse = 8 << 10

// maxParse is the size of the longest text that a grammar is given. On ambiguous input a parse can
// take over a kilobyte of memory for each byte, so a longer text counts as one that does not parse.
const maxParse = 320 << 10

// settle reads src with the language's lexer and its grammar, and decides whom to believe:
//
//	lexer     clean parse                                  parse with errors
//	sure      they must agree                              the lexer
//	guessed   the grammar, if they part ways at a guess    they must agree from the first guess on
//	failed    the grammar, if the failure follows a guess  neither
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
	// Without its tags, templated YAML has lost the indentation that the grammar goes by.
	lexed.Alone = lexed.Alone || j.rendered && lang.name == "yaml"
	sure := len(lexed.Guesses) == 0
	mispaired := mispairedQuote(src, lexed)
	proven := lang.proven && !lexed.Unproven && mispaired < 0
	if lang.grammar == nil || lexed.Alone || sure && (proven && (len(src) > alwaysParse || hasLoneCR(src)) || lexed.Err != nil) {
		if lexed.Err != nil {
			return nil, lexed.Err
		}
		return lexed, nil
	}
	parsed, clean, err := j.parse(lang, src)
	if err != nil {
		return nil, err
	}
	// A grammar knows nothing of the other prose and the other languages that the lexer met.
	overrules := func(at int) bool {
		start := lex.LineStart(src, at)
		return clean && len(lexed.Docs)+len(lexed.Embeds) == 0 &&
			slices.ContainsFunc(lexed.Guesses, func(guess int) bool { return start <= guess && guess <= at })
	}
	from := 0
	switch {
	case lexed.Err != nil:
		if at := firstDifference(src, lexed.Comments, parsed.Comments, 0); overrules(lexed.Err.Offset) || at >= 0 && overrules(at) {
			return parsed, nil
		}
		return nil, lexed.Err
	case mispaired >= 0 && !clean:
		return nil, &lex.Error{Offset: mispaired, Reason: "a string seems to lack its closing quote"}
	case sure && !clean:
		return lexed, nil
	case !clean:
		from = lex.LineStart(src, lexed.Guesses[0])
	}
	at := firstDifference(src, lexed.Comments, parsed.Comments, from)
	if at < 0 || sure && (overruns(src, lexed, parsed, at) || proven && onDirective(src, lexed, parsed, at)) {
		return lexed, nil
	}
	if overrules(at) {
		return parsed, nil
	}
	return nil, &lex.Error{Offset: at, Reason: "the grammar and the lexer disagree"}
}

var spacedMarker = lex.NewPattern(`\s(?:#|//|--)|/\*`)

// mispairedQuote returns the offset of the first string that seems to be closed by the opening quote
// of the next, or -1. From there on, text and code have changed places.
func mispairedQuote(src []byte, r *lex.Reading) int {
	for _, s := range r.Literals {
		if s.End-s.Start < 2 || s.End == len(src) {
			continue
		}
		quote, next := src[s.End-1], src[s.End]
		runsOn := lex.IsWord(next) && next != '_' || next == '/' || next == '#'
		if !runsOn || quote != '"' && quote != '\'' && quote != '`' || src[s.Start] == '"' && src[s.End-2] == ')' { // or a C++ raw string's suffix
			continue
		}
		if text := src[s.Start:s.End]; lex.IsWord(next) && (bytes.ContainsRune(text, '\n') || spacedMarker().Match(text)) {
			return s.Start
		}
		n := sort.Search(len(r.Comments), func(i int) bool { return r.Comments[i].Start >= s.End })
		if n == len(r.Comments) || r.Comments[n].Start > s.End+200 {
			continue
		}
		// The lost quote turns up in what reads as a comment, which no space sets off from the code.
		c := r.Comments[n]
		if !lex.IsSpace(src[c.Start-1]) && bytes.Count(src[c.Start:c.End], []byte{quote})%2 == 1 && !bytes.ContainsRune(src[s.End:c.Start], '\n') {
			return s.Start
		}
	}
	return -1
}

// overruns reports whether the grammar has let a line comment run on to offset at, as Dart's does
// when the comment mentions /*.
func overruns(src []byte, lexed, parsed *lex.Reading, at int) bool {
	n := lex.Find(parsed.Comments, at)
	if n < 0 {
		return false
	}
	start := parsed.Comments[n].Start
	return bytes.HasPrefix(src[start:], []byte("//")) && lex.Find(lexed.Comments, start) >= 0
}

// hasLoneCR finds a line end that the grammars do not know.
func hasLoneCR(src []byte) bool {
	return bytes.Count(src, []byte("\r")) > bytes.Count(src, []byte("\r\n"))
}

// onDirective reports whether the disputed comment starts on a preprocessor line. The C grammars take
// such a line as one token, so they miss its comments and find others in its strings.
func onDirective(src []byte, lexed, parsed *lex.Reading, at int) bool {
	for _, r := range []*lex.Reading{lexed, parsed} {
		if n := lex.Find(r.Comments, at); n >= 0 {
			at = min(at, r.Comments[n].Start)
		}
	}
	start := lex.LineStart(src, at)
	for start > 0 && bytes.HasSuffix(bytes.TrimRight(src[:start], "\r\n"), []byte(`\`)) {
		start = lex.LineStart(src, start-1)
	}
	first := lex.SkipSpace(src, start)
	return first < at && src[first] == '#'
}

func (j job) parse(lang *language, src []byte) (r *lex.Reading, clean bool, err error) {
	if len(src) > maxParse {
		return &lex.Reading{}, false, nil
	}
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
