package mask

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"blind-review/pkg/strip"
)

// syntax says what a value without quotation marks is.
type syntax int

const (
	program  syntax = iota // an expression
	shell                  // a literal, up to the next space
	settings               // a literal, up to the end of the line
	prose                  // a word, which is a secret only if it looks like one
)

// style is what a file's path says of its values.
type style struct {
	syntax syntax
	test   bool // plain words under telling names are made up
	labels bool // they are translations
	hashes bool // a lockfile: what looks random is a checksum
}

// By extension, start of the name, or strip's token.
var (
	shellFiles    = []string{".sh", ".bash", ".zsh", ".ksh", ".fish", ".bat", ".cmd", ".dockerfile", "dockerfile", "containerfile", "-bash", "-sh", "-zsh"}
	settingsFiles = []string{
		".yml", ".yaml", ".properties", ".ini", ".cfg", ".conf", ".cnf", ".env", "-env", ".mk", ".service", ".example", ".sample", ".template", ".dist",
		"makefile", "justfile",
	}
	proseFiles = []string{".md", ".mdx", ".markdown", ".txt", ".rst", ".adoc", ".log"}
)

var (
	testPath  = lazy(`(?i:(?:^|[/_.-])(?:tests?|specs?|testdata|testing|fixtures?|mocks?|conftest)[/_.-])|[a-z](?:Tests?|Spec)\.`)
	labelPath = lazy(`(?i)(?:^|/)(?:locales?|i18n|l10n|langs?|translations?|messages)[/_.]|\.(?:pot?|arb|resx|xlf|strings)$|(?:^|/)strings\.xml$`)
	lockPath  = lazy(`(?:\.lock|\.sum|\.lockfile|-lock\.(?:json|yaml)|shrinkwrap\.json)$`)
)

func styleOf(name string, src []byte) style {
	base := strings.ToLower(path.Base(name))
	token, known := strip.Token(name, src)
	among := func(kinds []string) bool {
		return slices.ContainsFunc(kinds, func(k string) bool {
			return k == path.Ext(base) || k == token || isLetter(k[0]) && (base == k || strings.HasPrefix(base, k+"."))
		})
	}
	st := style{labels: labelPath().MatchString(name), hashes: lockPath().MatchString(base)}
	switch {
	case among(shellFiles):
		st.syntax = shell
	case among(proseFiles):
		st.syntax = prose
	case among(settingsFiles) || !known:
		st.syntax = settings
	}
	st.test = st.syntax != settings && testPath().MatchString(name) // settings for tests often name a real server
	return st
}

// lazy keeps the compiling out of the start of every command.
func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
