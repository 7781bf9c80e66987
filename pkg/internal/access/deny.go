package access

import (
	"slices"
	"strings"

	"blind-review/pkg/internal/base/glob"
)

// Denials are the Read deny rules of the organisation, the user and the project, as globs from the root of a change.
type Denials []string

// Covers reports whether a rule closes the file at the slash path p. Like Claude Code, it ignores
// letter case and takes braces, and a ! or ^ that opens a class, for themselves; it also tries their usual meaning.
func (d Denials) Covers(p string) bool {
	p = strings.ToLower(p)
	return slices.ContainsFunc(d, func(pattern string) bool {
		pattern = "/" + strings.ToLower(pattern)
		return glob.Match(pattern, p) || strings.ContainsAny(pattern, "{[") && glob.Match(plainMarks.Replace(pattern), p)
	})
}

var plainMarks = strings.NewReplacer(`\\`, `\\`, `\[`, `\[`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`, "[!", `[\!`, "[^", `[\^`)
