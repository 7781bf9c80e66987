package strip

import (
	"bytes"
	"fmt"
	"time"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"

	"blind-review/pkg/strip/internal/grammar"
	"blind-review/pkg/strip/internal/lex"
)

// confirmWithChroma reads a language that has no grammar. Neither a small lexer nor a highlighter is
// safe alone, so the two must find exactly the same comments.
func (j job) confirmWithChroma(lang *language, src []byte) (*lex.Reading, error) {
	lexed := lang.lexer(src)
	if lexed.Err != nil {
		return nil, lexed.Err
	}
	shown := bytes.Clone(src)
	lex.Fill(shown, ' ', lexed.Misread...)
	text, back := withLF(shown)
	tokens, err := lexers.Get(lang.chroma).Tokenise(&chroma.TokeniseOptions{State: "root"}, string(text)+"\n")
	if err != nil {
		return nil, fmt.Errorf("highlight: %w", err)
	}
	var comments []lex.Span
	at := 0
	for t := tokens(); t != chroma.EOF; t = tokens() {
		if time.Now().After(j.deadline) {
			return nil, grammar.ErrTimeout
		}
		s := back([]lex.Span{span(at, min(at+len(t.Value), len(text)))})[0]
		isComment := t.Type.InCategory(chroma.Comment) && !t.Type.InSubCategory(chroma.CommentPreproc)
		if isComment || t.Type == chroma.StringDoc && lex.Find(lexed.Comments, s.Start) >= 0 {
			comments = append(comments, s)
		}
		at += len(t.Value)
	}
	// Highlighters differ on what to call documentation, so only the lexer speaks for it.
	others := lex.Subtract(lex.Merge(comments), lex.Merge(lexed.Docs))
	if at := firstDifference(shown, lexed.Comments, others, 0); at >= 0 {
		return nil, &lex.Error{Offset: at, Reason: "the two lexers disagree"}
	}
	return lexed, nil
}
