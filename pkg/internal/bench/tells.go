package bench

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/source"
)

// scrubber takes out of a finding the words that would tell a grader what its reviewer could see.
type scrubber struct {
	code      string         // the changed files without their prose, in lower case
	elsewhere *regexp.Regexp // the names of files that only a reviewer with tools can open; may be nil
}

var (
	tell = regexp.MustCompile(`(?i)\b(?:comments?|doc ?strings?|javadoc|docs|documentation|readme|(?:the|this) listing|stripped (?:code|diff|view)|` +
		`unseen|out of sight|not (?:shown|visible)|(?:cannot|can't|could not) (?:see|be seen)|I (?:read|checked|searched|traced|verified))\b`)
	// A clause ends at punctuation, or before a word that starts the next.
	clauseEnd = regexp.MustCompile(`(?i)[.;:,!?](\s)|(\s)(?:[(—–]|(?:but|despite|contrary|although|though|whereas|while|because|` +
		`so|yet|which|and|as|per|unlike|contradict\w*|violat\w*)\s)|\)(\s)`)
	documented = regexp.MustCompile(`(?i)\b(?:un)?documented\s+`)
	unitLabel  = regexp.MustCompile(`\bf[0-2]\d[.-][A-Za-z]+\b`)
	lineCite   = regexp.MustCompile(`(\.[A-Za-z]+):\d+(?:-\d+)?\b`)
)

func newScrubber(c *Case) scrubber {
	var s scrubber
	changed := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(c.Head)) {
		changed[path.Base(name)] = true
		if t, _ := source.Read(name, []byte(c.Head[name])); t != nil {
			s.code += strings.ToLower(strings.Join(t.Code, "\n"))
		}
	}
	var names []string
	for _, name := range slices.Sorted(maps.Keys(c.Base)) {
		if base := path.Base(name); !changed[base] && strings.Contains(base, ".") {
			names = append(names, regexp.QuoteMeta(base))
		}
	}
	if len(names) > 0 {
		s.elsewhere, _ = regexp.Compile(`(?:[\w.-]+/)*\b(?:` + strings.Join(names, "|") + `)\b`)
	}
	return s
}

// shortClause is the most words in a clause that can go whole. A longer one may hold the finding's substance.
const shortClause = 10

// clean drops each short clause that holds a tell. From a long one, or if none would be left, it cuts the tell alone.
func (s scrubber) clean(text string, limit int) string {
	text = lineCite.ReplaceAllString(inert.Line(text, limit), "$1")
	text = documented.ReplaceAllString(unitLabel.ReplaceAllString(text, "the file"), "")
	if s.elsewhere != nil {
		text = s.elsewhere.ReplaceAllString(text, "the project")
	}
	var kept strings.Builder
	for rest := text; rest != ""; {
		end := len(rest)
		if m := clauseEnd.FindStringSubmatchIndex(rest); m != nil {
			end = max(m[3], m[5], m[7])
		}
		if clause := rest[:end]; s.cut(clause) == clause || len(strings.Fields(clause)) > shortClause {
			kept.WriteString(s.cut(clause))
		}
		rest = rest[end:]
	}
	return cmp.Or(strings.TrimSpace(kept.String()), s.cut(text))
}

// cut removes the tells. A word that the code itself uses is none: the program may be about comments.
func (s scrubber) cut(text string) string {
	return tell.ReplaceAllStringFunc(text, func(word string) string {
		if strings.Contains(s.code, strings.TrimSuffix(strings.ToLower(word), "s")) {
			return word
		}
		return "…"
	})
}
