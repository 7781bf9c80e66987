package grammar

import (
	"unsafe"

	"github.com/alexaandru/go-sitter-forest/bash"
	"github.com/alexaandru/go-sitter-forest/c"
	"github.com/alexaandru/go-sitter-forest/cpp"
	"github.com/alexaandru/go-sitter-forest/dart"
	"github.com/alexaandru/go-sitter-forest/elixir"
	golang "github.com/alexaandru/go-sitter-forest/go"
	"github.com/alexaandru/go-sitter-forest/haskell"
	"github.com/alexaandru/go-sitter-forest/hcl"
	"github.com/alexaandru/go-sitter-forest/java"
	"github.com/alexaandru/go-sitter-forest/javascript"
	"github.com/alexaandru/go-sitter-forest/json"
	"github.com/alexaandru/go-sitter-forest/json5"
	"github.com/alexaandru/go-sitter-forest/kotlin"
	"github.com/alexaandru/go-sitter-forest/lua"
	"github.com/alexaandru/go-sitter-forest/nix"
	"github.com/alexaandru/go-sitter-forest/php"
	"github.com/alexaandru/go-sitter-forest/powershell"
	"github.com/alexaandru/go-sitter-forest/proto"
	"github.com/alexaandru/go-sitter-forest/ruby"
	"github.com/alexaandru/go-sitter-forest/rust"
	"github.com/alexaandru/go-sitter-forest/scala"
	"github.com/alexaandru/go-sitter-forest/scss"
	"github.com/alexaandru/go-sitter-forest/solidity"
	"github.com/alexaandru/go-sitter-forest/sql"
	"github.com/alexaandru/go-sitter-forest/toml"
	"github.com/alexaandru/go-sitter-forest/tsx"
	"github.com/alexaandru/go-sitter-forest/typescript"
	"github.com/alexaandru/go-sitter-forest/xml"
	"github.com/alexaandru/go-sitter-forest/yaml"
	"github.com/alexaandru/go-sitter-forest/zig"
	csharp "github.com/tree-sitter/tree-sitter-c-sharp/bindings/go"
	css "github.com/tree-sitter/tree-sitter-css/bindings/go"
	python "github.com/tree-sitter/tree-sitter-python/bindings/go"
)

// The grammars. Each is loaded on first use.
var (
	Go         = &Grammar{language: golang.GetLanguage, comments: "comment", literals: "interpreted_string_literal raw_string_literal rune_literal"}
	Python     = &Grammar{language: python.Language, comments: "comment", literals: "string", holes: "interpolation", fragile: deeplyIndented}
	JavaScript = ecmascript(javascript.GetLanguage)
	TypeScript = ecmascript(typescript.GetLanguage)
	TSX        = ecmascript(tsx.GetLanguage)
	Rust       = &Grammar{language: rust.GetLanguage, comments: "line_comment block_comment", literals: "string_literal raw_string_literal char_literal"}
	Java       = &Grammar{language: java.GetLanguage, comments: "line_comment block_comment", literals: "string_literal character_literal"}
	C          = &Grammar{language: c.GetLanguage, comments: "comment", literals: "string_literal char_literal"}
	CPP        = &Grammar{language: cpp.GetLanguage, comments: "comment", literals: "string_literal raw_string_literal char_literal"}
	CSharp     = &Grammar{language: csharp.Language, comments: "comment", literals: "string_literal verbatim_string_literal raw_string_literal character_literal interpolated_string_expression", holes: "interpolation"}
	Kotlin     = &Grammar{language: kotlin.GetLanguage, comments: "line_comment multiline_comment", literals: "string_literal character_literal", holes: "interpolated_expression", fragile: manyHoles}
	Scala      = &Grammar{language: scala.GetLanguage, comments: "comment block_comment", literals: "string interpolated_string character_literal", holes: "interpolation"}
	Dart       = &Grammar{language: dart.GetLanguage, comments: "comment documentation_comment", literals: "string_literal", holes: "template_substitution"}
	Zig        = &Grammar{language: zig.GetLanguage, comments: "comment", literals: "string multiline_string character"}
	Solidity   = &Grammar{language: solidity.GetLanguage, comments: "comment", literals: "string"}
	Proto      = &Grammar{language: proto.GetLanguage, comments: "comment", literals: "string"}
	Bash       = &Grammar{language: bash.GetLanguage, comments: "comment", literals: "string raw_string ansi_c_string heredoc_body", holes: "command_substitution"}
	PowerShell = &Grammar{language: powershell.GetLanguage, comments: "comment", literals: "string_literal", holes: "sub_expression"}
	Ruby       = &Grammar{language: ruby.GetLanguage, comments: "comment", literals: "string heredoc_body regex subshell string_array symbol_array delimited_symbol character uninterpreted", holes: "interpolation", fragile: largeHeredocTags}
	PHP        = &Grammar{language: php.GetLanguage, comments: "comment", literals: "string encapsed_string heredoc nowdoc shell_command_expression"}
	Lua        = &Grammar{language: lua.GetLanguage, comments: "comment", literals: "string"}
	Elixir     = &Grammar{language: elixir.GetLanguage, comments: "comment", literals: "string charlist sigil", holes: "interpolation"}
	Haskell    = &Grammar{language: haskell.GetLanguage, comments: "comment haddock pragma", literals: "string char quasiquote_body"}
	SQL        = &Grammar{language: sql.GetLanguage, comments: "comment marginalia"}
	HCL        = &Grammar{language: hcl.GetLanguage, comments: "comment", literals: "string_lit quoted_template heredoc_template", holes: "template_interpolation template_directive"}
	Nix        = &Grammar{language: nix.GetLanguage, comments: "comment", literals: "string_expression indented_string_expression", holes: "interpolation"}
	CSS        = &Grammar{language: css.Language, comments: "comment js_comment", literals: "string_value"}
	SCSS       = &Grammar{language: scss.GetLanguage, comments: "comment single_line_comment", literals: "string_value"}
	XML        = &Grammar{language: xml.GetLanguage, comments: "Comment", literals: "AttValue CData"}
	JSON       = &Grammar{language: json.GetLanguage, comments: "comment", literals: "string"}
	JSON5      = &Grammar{language: json5.GetLanguage, comments: "comment", literals: "string"}
	YAML       = &Grammar{language: yaml.GetLanguage, comments: "comment", literals: "double_quote_scalar single_quote_scalar", fragile: deeplyIndented}
	TOML       = &Grammar{language: toml.GetLanguage, comments: "comment", literals: "string"}
)

func ecmascript(language func() unsafe.Pointer) *Grammar {
	return &Grammar{
		language: language,
		comments: "comment html_comment",
		literals: "string template_string template_literal_type regex jsx_text",
		holes:    "template_substitution template_type",
	}
}
