package strip

import (
	"github.com/alexaandru/go-sitter-forest/bash"
	"github.com/alexaandru/go-sitter-forest/c"
	golang "github.com/alexaandru/go-sitter-forest/go"
	"github.com/alexaandru/go-sitter-forest/java"
	"github.com/alexaandru/go-sitter-forest/javascript"
	"github.com/alexaandru/go-sitter-forest/rust"
	"github.com/alexaandru/go-sitter-forest/tsx"
	"github.com/alexaandru/go-sitter-forest/typescript"
	python "github.com/tree-sitter/tree-sitter-python/bindings/go"

	"blind-review/pkg/strip/internal/grammar"
	"blind-review/pkg/strip/internal/lex"
)

type language struct {
	name, suffixes, files, interpreters string
	lexer                               lex.Lexer
	grammar                             *grammar.Grammar
	chroma                              string
	proven, indented                    bool
	refine                              func(*file) error
}

func languages() []*language {
	const js = "string template_string regex jsx_text"
	return []*language{
		{name: "go", suffixes: "go", lexer: lex.Go, proven: true, refine: refineGo, grammar: &grammar.Grammar{Language: golang.GetLanguage, Comments: "comment"}},
		{name: "python", suffixes: "py pyi", interpreters: "python", indented: true, lexer: lex.Python, proven: true, refine: refinePython, grammar: &grammar.Grammar{Language: python.Language, Comments: "comment", Literals: "string", Holes: "interpolation"}},
		{name: "javascript", suffixes: "js mjs cjs jsx", interpreters: "node", lexer: lex.JSX, proven: true, refine: refineJavaScript, grammar: &grammar.Grammar{Language: javascript.GetLanguage, Comments: "comment", Literals: js, Holes: "template_substitution"}},
		{name: "typescript", suffixes: "ts mts cts", lexer: lex.TypeScript, refine: refineJavaScript, grammar: &grammar.Grammar{Language: typescript.GetLanguage, Comments: "comment", Literals: js, Holes: "template_substitution"}},
		{name: "tsx", suffixes: "tsx", lexer: lex.JSX, refine: refineJavaScript, grammar: &grammar.Grammar{Language: tsx.GetLanguage, Comments: "comment", Literals: js, Holes: "template_substitution"}},
		{name: "rust", suffixes: "rs", lexer: lex.Rust, refine: refineRust, grammar: &grammar.Grammar{Language: rust.GetLanguage, Comments: "line_comment block_comment"}},
		{name: "java", suffixes: "java", lexer: lex.Java, grammar: &grammar.Grammar{Language: java.GetLanguage, Comments: "line_comment block_comment"}},
		{name: "c", suffixes: "c h", lexer: lex.C, proven: true, refine: refineC, grammar: &grammar.Grammar{Language: c.GetLanguage, Comments: "comment"}},
		{name: "bash", suffixes: "sh bash", interpreters: "sh bash", lexer: lex.Shell, grammar: &grammar.Grammar{Language: bash.GetLanguage, Comments: "comment"}},
	}
}
