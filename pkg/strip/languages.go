package strip

import (
	"slices"

	"blind-review/pkg/strip/internal/grammar"
	"blind-review/pkg/strip/internal/lex"
)

// A language is a row of the table. It needs a lexer or a grammar; with both, they check each other.
// Lists are separated by spaces.
type language struct {
	name         string
	suffixes     string // in lower case, without the dot
	files        string // globs over the base name, in any case
	interpreters string // programs in a #! line, without their version
	indented     bool   // indentation is syntax

	lexer   lex.Lexer
	grammar *grammar.Grammar
	chroma  string // the highlighter that checks the lexer, for want of a grammar

	// proven marks a lexer that is tested against the language's own front end. The grammar is then
	// spared the large files in which the lexer did not have to guess.
	proven bool

	// refine keeps the comments that a toolchain executes, and finds the prose that is not a comment.
	refine func(*file) error

	// host marks a template, and names the language of the text around its tags if nothing else does.
	host string

	// The rows of two other tables that name this language. The catalog fills them in.
	markers []marker
	signs   []sign
}

func languages() []*language { return slices.Concat(programs(), documents(), templates(), longTail()) }

func programs() []*language {
	return []*language{
		{name: "go", suffixes: "go", lexer: lex.Go, grammar: grammar.Go, proven: true, refine: refineGo},
		{
			name: "python", suffixes: "py pyi pyw", files: "SConstruct SConscript", interpreters: "python pypy uv", indented: true,
			lexer: lex.Python, grammar: grammar.Python, proven: true, refine: refinePython,
		},
		{name: "ipython", suffixes: "ipy", indented: true, lexer: lex.Opaque, refine: refineIPython},
		{
			name: "starlark", suffixes: "bzl bazel star", files: "Tiltfile", indented: true,
			lexer: lex.Python, grammar: grammar.Python, proven: true, refine: refinePython,
		},
		{
			name: "javascript", suffixes: "js mjs cjs jsx", interpreters: "node nodejs",
			lexer: lex.JSX, grammar: grammar.JavaScript, proven: true, refine: refineJavaScript,
		},
		{
			name: "typescript", suffixes: "ts mts cts", interpreters: "deno bun ts-node tsx",
			lexer: lex.TypeScript, grammar: grammar.TypeScript, refine: refineJavaScript,
		},
		{name: "tsx", suffixes: "tsx", lexer: lex.JSX, grammar: grammar.TSX, refine: refineJavaScript},
		{name: "rust", suffixes: "rs", interpreters: "rust-script", lexer: lex.Rust, grammar: grammar.Rust, refine: refineRust},
		{name: "java", suffixes: "java", interpreters: "java", lexer: lex.Java, grammar: grammar.Java, refine: docstrings(javaExcuse)},
		{name: "c", suffixes: "c h", lexer: lex.C, grammar: grammar.C, proven: true, refine: refineC},
		{
			name: "cpp", suffixes: "cc cpp cxx c++ hh hpp hxx h++ ipp tpp tcc inl cppm ixx ino cu cuh",
			lexer: lex.C, grammar: grammar.CPP, proven: true, refine: refineC,
		},
		{name: "csharp", suffixes: "cs csx", lexer: lex.CSharp, grammar: grammar.CSharp, refine: docstrings(csharpExcuse)},
		{name: "kotlin", suffixes: "kt kts", interpreters: "kotlin", lexer: lex.Kotlin, grammar: grammar.Kotlin, refine: docstrings(javaExcuse)},
		{
			name: "scala", suffixes: "scala sc sbt", interpreters: "scala scala-cli", indented: true,
			lexer: lex.Scala, grammar: grammar.Scala, refine: keepInHeader(`^//> using(?:[ \t]+[^\s/]\S*)+`),
		},
		{name: "groovy", suffixes: "groovy gradle gvy jenkinsfile", files: "Jenkinsfile Jenkinsfile.*", interpreters: "groovy", lexer: lex.Groovy},
		{name: "swift", suffixes: "swift", interpreters: "swift", lexer: lex.Swift, refine: refineSwift},
		{
			name: "dart", suffixes: "dart", interpreters: "dart",
			lexer: lex.Dart, grammar: grammar.Dart, refine: keepInHeader(`^//[ \t]*@dart[ \t]*=[ \t]*\d+\.\d+`),
		},
		{name: "zig", suffixes: "zig zon", lexer: lex.Zig, grammar: grammar.Zig},
		{name: "solidity", suffixes: "sol", lexer: lex.Braces, grammar: grammar.Solidity},
		{
			name: "bash", suffixes: "sh bash ksh bats", files: ".bashrc .bash_profile .bash_aliases .profile .envrc PKGBUILD APKBUILD",
			interpreters: "sh bash dash ash ksh mksh bats", lexer: lex.Shell, grammar: grammar.Bash,
		},
		{
			name: "zsh", suffixes: "zsh zsh-theme", files: ".zshrc .zshenv .zprofile .zlogin", interpreters: "zsh",
			lexer: lex.Zsh, refine: keepInHeader(`^#(?:compdef|autoload)(?:[ \t]+[^\s#]\S*)*`),
		},
		{
			name: "powershell", suffixes: "ps1 psm1 psd1", interpreters: "pwsh powershell", lexer: lex.PowerShell, grammar: grammar.PowerShell,
			refine: keepOnOwnLine(`(?i)^#requires(?:[ \t]+(?:-RunAsAdministrator\b|-\w+[ \t]+(?:@\{[^}]*\}|[^\s,#]+)(?:,[ \t]*(?:@\{[^}]*\}|[^\s,#]+))*))+`),
		},
		{
			name: "ruby", suffixes: "rb rake gemspec ru podspec", files: "Gemfile Rakefile Vagrantfile Podfile Brewfile Fastfile Guardfile",
			interpreters: "ruby jruby", lexer: lex.Ruby, grammar: grammar.Ruby, refine: refineRuby,
		},
		{name: "php", suffixes: "php phtml", interpreters: "php", lexer: lex.PHP, grammar: grammar.PHP, refine: refinePHP},
		{name: "lua", suffixes: "lua rockspec", interpreters: "lua luajit", lexer: lex.Lua, grammar: grammar.Lua},
		{name: "elixir", suffixes: "ex exs", interpreters: "elixir", lexer: lex.Elixir, grammar: grammar.Elixir, refine: refineElixir},
		{
			name: "haskell", suffixes: "hs", interpreters: "runghc runhaskell", indented: true,
			lexer: lex.Haskell, grammar: grammar.Haskell, refine: refineHaskell,
		},
		{name: "sql", suffixes: "sql psql pgsql mysql ddl", lexer: lex.SQL, grammar: grammar.SQL, refine: refineSQL},

		// These are only ever embedded: in YAML, in SQL, and in a template.
		{name: "promql", lexer: lex.PromQL},
		{name: "plpgsql", lexer: lex.Postgres, refine: refineSQL},
		{name: "expression", lexer: lex.TypeScript, grammar: grammar.TypeScript},
	}
}

func documents() []*language {
	return []*language{
		{name: "proto", suffixes: "proto", lexer: lex.Braces, grammar: grammar.Proto},
		{name: "hcl", suffixes: "hcl tf tfvars nomad", lexer: lex.HCL, grammar: grammar.HCL},
		{name: "nix", suffixes: "nix", lexer: lex.Nix, grammar: grammar.Nix},
		{name: "make", suffixes: "mk mak make", files: "Makefile GNUmakefile Makefile.*", interpreters: "make", indented: true, lexer: lex.Make},
		{name: "just", suffixes: "just", files: "justfile .justfile", interpreters: "just", indented: true, lexer: lex.Just, refine: docstrings(justDoc)},
		{
			name: "dockerfile", suffixes: "dockerfile containerfile", files: "Dockerfile Containerfile Dockerfile.* Dockerfile-* Containerfile.*",
			lexer: lex.Dockerfile, refine: refineDockerfile,
		},
		{name: "html", suffixes: "html htm xhtml", lexer: lex.HTML},
		{name: "vue", suffixes: "vue", lexer: lex.Vue},
		{name: "svelte", suffixes: "svelte", lexer: lex.Svelte},
		{name: "astro", suffixes: "astro", lexer: lex.Astro},
		{name: "prisma", suffixes: "prisma", lexer: lex.Prisma},
		{name: "pkl", suffixes: "pkl", files: "PklProject", interpreters: "pkl", lexer: lex.Pkl},
		{name: "css", suffixes: "css", lexer: lex.CSS, grammar: grammar.CSS},
		{name: "scss", suffixes: "scss", lexer: lex.SCSS, grammar: grammar.SCSS},
		{name: "less", suffixes: "less", lexer: lex.SCSS},
		{
			name: "xml", suffixes: "xml xsd xsl xslt plist csproj fsproj vbproj vcxproj props targets xaml resx wsdl",
			lexer: lex.XML, grammar: grammar.XML,
		},
		{name: "svg", suffixes: "svg", lexer: lex.SVG},
		{name: "json", suffixes: "json jsonc jsonl webmanifest", files: ".babelrc .eslintrc", lexer: lex.JSON, grammar: grammar.JSON},
		{name: "json5", suffixes: "json5", lexer: lex.JSON, grammar: grammar.JSON5},
		{name: "notebook", suffixes: "ipynb", lexer: lex.Braces, refine: refineNotebook},
		{
			name: "yaml", suffixes: "yaml yml", files: ".clang-format .clang-tidy", indented: true,
			lexer: lex.YAML, grammar: grammar.YAML, refine: refineYAML,
		},
		{name: "toml", suffixes: "toml", files: "Pipfile", lexer: lex.TOML, grammar: grammar.TOML},
		{
			name: "ini", suffixes: "ini cfg service socket timer desktop", indented: true,
			files: ".editorconfig .gitconfig .gitmodules .npmrc .flake8 .pylintrc .coveragerc", lexer: lex.Lines("; #"),
		},
		{name: "conf", suffixes: "conf cnf", indented: true, lexer: lex.Conf},
		{name: "properties", suffixes: "properties", lexer: lex.Properties},
		{name: "ignore", files: ".gitignore .dockerignore .npmignore .prettierignore .eslintignore .helmignore", lexer: lex.Ignore},
		{name: "gitattributes", files: ".gitattributes", lexer: lex.Lines("#")},
		{name: "codeowners", files: "CODEOWNERS", lexer: lex.Words},
		{name: "requirements", files: "requirements*.txt requirements*.in *-requirements.txt constraints*.txt", lexer: lex.Words},
		{name: "env", files: ".env .env.* *.env", lexer: lex.Env},
		{name: "gomod", files: "go.mod go.work", lexer: lex.GoMod},
	}
}

func longTail() []*language {
	return []*language{
		{name: "objc", suffixes: "m mm", lexer: lex.ObjectiveC, refine: refineC},
		{name: "glsl", suffixes: "glsl vert frag hlsl metal", lexer: lex.C, refine: refineC},
		{name: "r", suffixes: "r", interpreters: "Rscript", lexer: lex.R, chroma: "r"},
		{name: "erlang", suffixes: "erl hrl escript", interpreters: "escript", lexer: lex.Erlang, chroma: "erlang", refine: docstrings(erlangDoc)},
		{name: "perl", suffixes: "pl pm t", interpreters: "perl", lexer: lex.Perl, chroma: "perl"},
		{name: "julia", suffixes: "jl", interpreters: "julia", lexer: lex.Julia, chroma: "julia", refine: docstrings(juliaDoc)},
		{name: "ocaml", suffixes: "ml mli", lexer: lex.OCaml, chroma: "ocaml"},
		{name: "fsharp", suffixes: "fs fsi fsx", indented: true, lexer: lex.FSharp, chroma: "fsharp"},
		{name: "elm", suffixes: "elm", indented: true, lexer: lex.Elm, chroma: "elm"},
		{name: "clojure", suffixes: "clj cljs cljc edn", interpreters: "bb", lexer: lex.Clojure, chroma: "clojure", refine: docstrings(clojureDoc)},
		{name: "lisp", suffixes: "lisp lsp", lexer: lex.Lisp, chroma: "common-lisp", refine: docstrings(lispDoc)},
		{name: "elisp", suffixes: "el", lexer: lex.Lisp, chroma: "emacslisp", refine: docstrings(lispDoc)},
		{name: "scheme", suffixes: "scm ss", lexer: lex.Lisp, chroma: "scheme", refine: docstrings(lispDoc)},
		{name: "racket", suffixes: "rkt", lexer: lex.Lisp, chroma: "racket"},
		{name: "cmake", suffixes: "cmake", files: "CMakeLists.txt", lexer: lex.CMake, chroma: "cmake"},
		{
			name: "fortran", suffixes: "f90 f95 f03 f08", lexer: lex.Fortran, chroma: "fortran",
			refine: keepOnOwnLine(`(?i)^!(?:\$omp|\$acc|dir\$|\$ )[^!]*`),
		},
		{name: "nim", suffixes: "nim nims", indented: true, lexer: lex.Nim, chroma: "nim"},
		{name: "graphql", suffixes: "graphql gql graphqls", lexer: lex.GraphQL, chroma: "graphql", refine: refineGraphQL},
		{name: "ada", suffixes: "adb ads", lexer: lex.Ada, chroma: "ada"},
		{name: "vhdl", suffixes: "vhd vhdl", lexer: lex.Ada, chroma: "vhdl"},
		{name: "verilog", suffixes: "sv svh", lexer: lex.Verilog, chroma: "systemverilog"},
		{name: "vb", suffixes: "vb vbs", lexer: lex.Basic, chroma: "vb.net"},
		{name: "pascal", suffixes: "pas dpr", lexer: lex.Pascal, chroma: "objectpascal"},
		{name: "d", suffixes: "d", lexer: lex.D, chroma: "d"},
		{name: "crystal", suffixes: "cr", lexer: lex.Ruby, chroma: "crystal"},
		{name: "fish", suffixes: "fish", interpreters: "fish", lexer: lex.Fish, chroma: "fish"},
		{name: "awk", suffixes: "awk", interpreters: "awk gawk mawk", lexer: lex.Awk, chroma: "awk"},
		{name: "tcl", suffixes: "tcl", interpreters: "tclsh wish", lexer: lex.Tcl, chroma: "tcl"},
		{name: "batch", suffixes: "bat cmd", lexer: lex.Batch, chroma: "batchfile"},
	}
}
