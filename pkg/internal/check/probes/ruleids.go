package probes

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"blind-review/pkg/internal/base/inert"
)

const (
	word = `[\pL\pN]+(?:[-_./][\pL\pN]+)*`
	tick = "`"
)

var (
	idField = regexp.MustCompile(`(?i)(?:^|[{,])[ \t>*+-]*["'*]*(?:rule[-_ ]?)?id["'*]*[ \t]*[:=][ \t*]*["'` + tick + `]?(` + word + `)`)
	// opening splits a line into its heading or list mark, if any, and then, past ornaments and numbering, its first word and the rest.
	opening = regexp.MustCompile(`^(?:[ \t>]*(#+|[-*+•][ \t]|\d+[.)][ \t]|\|)[^\pL\pN]*(?:\d[\d.]*\)?[ \t]+)?)?[*\[` + tick + `]*(?i:rule:?[ \t]+)?(` + word + `)(.*)`)
	// setOff matches what follows a word that is a label rather than the start of a sentence.
	setOff   = regexp.MustCompile(`^(?:[*\]` + tick + `]*(?:[:)]|\.[ \t]|[ \t]+[-–—(]|[–—]|[ \t]*\||\.?$)|\*\*|\][^(])`)
	numbered = regexp.MustCompile(`^\p{Lu}.*\pN`)
	fence    = regexp.MustCompile(`^[ \t>]*(` + tick + `{3,}|~{3,})([^` + tick + `]*)$`)
	words    = regexp.MustCompile(word)
	label    = regexp.MustCompile(`^[*\[` + tick + `]*((?i:rule )?` + word + `)[*\]` + tick + `]*:`)
	// idShape has a digit, a joint or capitals, which tell an id from a plain word.
	idShape = regexp.MustCompile(`^\pL.*[\pN_-]|^\pN+\.\pN|^\p{Lu}{4,}$`)
)

func stem(name string) string {
	return inert.Line(strings.TrimSuffix(path.Base(name), path.Ext(name)), 64)
}

// ruleIDs returns the ids that a rule file declares, and its own name if it declares none, or if that may be its one rule's id too.
func ruleIDs(name, text string) (ids []string) {
	text = strings.Map(func(r rune) rune { // text pasted from a page has no-break spaces
		if unicode.Is(unicode.Zs, r) {
			return ' '
		}
		return r
	}, text)
	open := ""
	for line := range strings.SplitSeq(text, "\n") {
		switch mark := fence.FindStringSubmatch(line); {
		case mark != nil && open == "":
			open = mark[1]
		case mark != nil && strings.HasPrefix(mark[1], open) && strings.TrimSpace(mark[2]) == "":
			open = ""
		case open == "":
			for _, id := range declared(line) {
				if !slices.Contains(ids, id) {
					ids = append(ids, id)
				}
			}
		}
	}
	if own := stem(name); len(ids) == 0 || len(ids) == 1 && !strings.EqualFold(ids[0], own) && strings.ContainsAny(own, "-_0123456789") {
		ids = append(ids, own)
	}
	return ids
}

// declared returns the ids in a line's id fields, or else the one that it opens with.
func declared(line string) (ids []string) {
	for _, field := range idField.FindAllStringSubmatch(line, -1) {
		ids = append(ids, field[1])
	}
	m := opening.FindStringSubmatch(line)
	if ids != nil || m == nil {
		return ids
	}
	mark, id, rest := m[1], m[2], m[3]
	if !unicode.IsLetter([]rune(id)[0]) || !strings.ContainsAny(id, "-_./0123456789") {
		return nil
	}
	slug := strings.Contains(id, "-") && (strings.HasPrefix(rest, tick) || strings.HasPrefix(mark, "#") && id == strings.ToLower(id))
	if mark != "" && (slug || numbered.MatchString(id)) || setOff.MatchString(rest) && (mark != "" || numbered.MatchString(id) || strings.Contains(rest, ":")) {
		return []string{id}
	}
	return nil
}

type rules struct {
	ids   []string
	text  string
	files []string
}

// named returns the id of the rule that the texts name, or "". A declared id is best. As rules are written
// in more ways than can be parsed, a label from their text, a rule file's name and any id-shaped word of theirs count too.
func (p *rules) named(texts ...string) string {
	written := func(id string) bool { return find(p.text, regexp.QuoteMeta(id)) >= 0 }
	labelOf := func(text string) string {
		if m := label.FindStringSubmatch(text); m != nil && written(m[1]) {
			return m[1]
		}
		return ""
	}
	for _, named := range []func(text string) string{
		func(text string) string {
			if id := labelOf(text); numbered.MatchString(id) && firstOf(id, p.ids) == "" {
				return id
			}
			return firstOf(text, p.ids)
		},
		labelOf,
		func(text string) string { return firstOf(text, p.files) },
		func(text string) string {
			for _, id := range words.FindAllString(text, 200) {
				if idShape.MatchString(id) && written(id) {
					return id
				}
			}
			return ""
		},
	} {
		for _, text := range texts {
			if id := named(text); id != "" {
				return id
			}
		}
	}
	return ""
}

// firstOf returns the id that comes first in text, in any letter case, or "".
func firstOf(text string, ids []string) (best string) {
	first := len(text)
	for _, id := range ids {
		if at := find(text, "(?i:"+regexp.QuoteMeta(id)+")"); at >= 0 && (at < first || at == first && len(id) > len(best)) {
			best, first = id, at
		}
	}
	return best
}

// find returns about where pattern stands in text as a whole word, or -1.
func find(text, pattern string) int {
	if at := regexp.MustCompile(`(?:^|[^\pL\pN_-])` + pattern + `(?:$|[^\pL\pN_-])`).FindStringIndex(text); at != nil {
		return at[0]
	}
	return -1
}
