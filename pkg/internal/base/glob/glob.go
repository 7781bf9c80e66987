// Package glob matches slash paths against patterns in the style of .gitignore.
package glob

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Match reports whether a glob covers the slash path p, much as it would in a .gitignore at the root:
// a glob with no inner slash holds at any depth, and one that names a folder covers all in it.
// It errs wide, as a rule that closes files should: "a/" and "a/**" also cover a file named a.
func Match(glob, p string) bool {
	if !mayMatch(glob, p) {
		return false
	}
	glob = FromRoot(glob)
	return doublestar.MatchUnvalidated(glob, p) || doublestar.MatchUnvalidated(glob+"/**", p)
}

// Excluded is Match for globs that spare files their review, and so must cover no more than git's would.
func Excluded(globs []string, p string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		anchored := ExpandClasses(FromRoot(glob))
		return MatchFile(anchored+"/**", p) || !strings.HasSuffix(glob, "/") && MatchFile(anchored, p)
	})
}

// MatchFile reports whether an anchored glob matches the file at p itself.
func MatchFile(glob, p string) bool {
	if !mayMatch(glob, p) {
		return false
	}
	if strings.HasSuffix(glob, "/**") {
		glob += "/*" // or doublestar would match a file with the folder's name
	}
	return doublestar.MatchUnvalidated(glob, p)
}

// ExpandClasses writes out the named classes, as in "[[:digit:]]", which git knows and doublestar does not.
func ExpandClasses(glob string) string {
	if !strings.Contains(glob, "[:") {
		return glob
	}
	// Each ends in a range, so that a hyphen after it starts none. None holds a slash or a line break.
	return strings.NewReplacer(
		"[:alnum:]", "0-9A-Za-z", "[:alpha:]", "A-Za-z", "[:blank:]", "\t - ", "[:digit:]", "0-9", "[:graph:]", "0-~!-.", "[:lower:]", "a-z",
		"[:print:]", "0-~ -.", "[:punct:]", ":-@!-.\\[-`{-~", "[:space:]", "\t - ", "[:upper:]", "A-Z", "[:xdigit:]", "0-9A-Fa-f",
	).Replace(glob)
}

// FromRoot rewrites a .gitignore-style glob as one that is matched from the root.
func FromRoot(glob string) string {
	glob = strings.TrimSuffix(glob, "/")
	if !strings.Contains(glob, "/") {
		return "**/" + glob
	}
	return strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
}

// Escape returns the glob that matches only the path p.
func Escape(p string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`).Replace(p)
}

// Named reports whether the last part of the slash path p, in lower case, matches one of the globs.
func Named(p string, globs []string) bool {
	name := strings.ToLower(path.Base(p))
	return slices.ContainsFunc(globs, func(glob string) bool {
		if !mayEndAlike(glob, name) || !mayMatch(glob, name) {
			return false
		}
		ok, _ := path.Match(glob, name)
		return ok
	})
}

// mayEndAlike is quicker still than mayMatch: a glob that ends in a letter needs a name that ends in it.
func mayEndAlike(glob, name string) bool {
	if glob == "" {
		return true
	}
	last := glob[len(glob)-1]
	return last < 'a' || last > 'z' || last == name[len(name)-1]
}

// mayMatch is a quick test that fails for most paths: p must hold the glob's first run of plain characters.
// Rules are tried on every file of a repo.
func mayMatch(glob, p string) bool {
	glob = strings.TrimPrefix(glob, "./")
	start := 0
	for start < len(glob) && (glob[start] == '*' || glob[start] == '/') {
		start++
	}
	for end := start; end < len(glob); end++ {
		switch glob[end] {
		case '*', '/', '?', '[', '{', '\\':
			return strings.Contains(p, glob[start:end])
		}
	}
	return strings.Contains(p, glob[start:])
}
