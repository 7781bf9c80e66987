package bench

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"blind-review/pkg/strip"
)

// naming is a way to give a value to a name. Its first group is the name, and the next to take part is the value.
type naming struct {
	*regexp.Regexp
	bare     bool // the value has no quotation marks, so it may be a reference or a keyword
	compared bool
}

const (
	secretWord = `(?:pass(?:w(?:or)?d|phrase)?|pwd|secret|token|credentials?|(?:api|access|private|signing|account|auth|secret|encryption|master|licen[cs]e)[_.-]?key)`
	secretName = `(?i)([\w.-]*` + secretWord + `[\w.-]*)`
	literal    = `[br]?(?:"((?:[^"\\\n]|\\.){4,})"|'((?:[^'\\\n]|\\.){4,})'|` + "`([^`\n]{4,})`)"
	toLineEnd  = `([^\s"'#](?:[^\s]|[ \t]+[^\s#])*)`
)

type namings struct{ anywhere, inString, inComment, commands, settings []naming }

var named = sync.OnceValue(func() namings {
	quoted := func(shape string) naming { return naming{Regexp: regexp.MustCompile(shape)} }
	bare := func(shape string) naming { return naming{Regexp: regexp.MustCompile(shape), bare: true} }
	assigned := bare(secretName + `=([^\s"'` + "`" + `;&\\]+)`)
	flag := bare(`(?:^|[\s"'])--` + secretName + `[ \t]+([^\s"'` + "`" + `;&|<>\\-][^\s"'` + "`" + `;]*)`)
	return namings{
		anywhere: []naming{
			quoted(secretName + `["'\]]{0,2}(?:[ \t]*:[ \t]*[\w&'\[\] ]+?|[ \t]+\w+|\[\])?[ \t]*(?::=|\?=|=>|[=:])[ \t]*` + literal),
			quoted(`(?:\([ \t]*["']|["']--)` + secretName + `["'][ \t]*,[ \t]*` + literal),
			quoted(`(?:--|\bset|\bwith|(?:ENV|define)[ \t]+)` + secretName + `(?:[ \t]+|\()` + literal),
			{Regexp: regexp.MustCompile(secretName + `["'\]]{0,2}[ \t]*[=!]==?[ \t]*` + literal), compared: true},
			quoted(`(?i:key|name)=["']` + secretName + `["']\s+value=` + literal),
			bare(`<(?:\w+:)?` + secretName + `(?:\s[^<>]*)?>\s*(?:<!\[CDATA\[(.+?)\]\]>|([^<>\s](?:[^<>\n]*[^<>\s])?))\s*</`),
		},
		inString:  []naming{assigned, flag},
		inComment: []naming{bare(secretName + `[ \t]*[=:][ \t]*([\w+/@!#%~.-]*[0-9@!#%][\w+/@!#%~=$.-]*)(?:[\s;&"']|$)`)},
		commands: []naming{
			bare(`\$\{` + secretName + `:?[-=]([^\s"'}]+)`), assigned, flag,
			bare(`(?m)^[ \t]*(?:ENV|setenv|set(?: -\w+)+)[ \t]+` + secretName + `[ \t]+` + toLineEnd),
		},
		settings: []naming{
			bare(`(?m)^[ \t#;-]*(?:export[ \t]+)?["']?` + secretName + `["']?[ \t]*(?:[:?]?=|:)[ \t]*` + toLineEnd),
			bare(`[{,][ \t]*` + secretName + `:[ \t]+([^\s"',{}]+)`),
			bare(`(?i:name):[ \t]*["']?` + secretName + `["']?\s+value:[ \t]*(?:` + literal + `|` + toLineEnd + `)`),
		},
	}
})

var (
	// telling ends with a word for a secret, or with one and a tag, as in DB_PASSWORD_PROD.
	telling = regexp.MustCompile(`(?i)` + secretWord + `\d*(?:$|[_.-])|(?i:` + secretWord + `)(?-i:[A-Z][a-z])`)
	// about is a name for something about a secret, or one that only looks like one.
	about = regexp.MustCompile(`(?i)(?:count|len|length|size|limit|type|kind|name|file|path|dir|ur[il]|endpoint|ttl|timeout|expir\w*|index|[_.-]id|header|` +
		`field|label|prompt|regex|pattern|policy|stdin|enabled|required|ref|rate|through)$|(?:by|com|sur|tres)pass|id-token`)
	reference = regexp.MustCompile(`^(?:\$[\w{(@*]|\{|%[(\w]|[<\[(?=` + "`" + `]|[|>][-+\d]*$|[*&!]\w+$|!\w+ |:\w+$)|^(?i:true|false|yes|no|on|off|null|none|nil|~|string|inherit|\d{1,3})$`)
	template  = regexp.MustCompile(`^(?:\$\{[^}]*\}|\$\(.*\)|\$[A-Z_]+|\$?\{\{.*\}\})$`)
	tokenLike = regexp.MustCompile(`\d.*\pL|\pL.*\d|\S{20}`)
	strs      = regexp.MustCompile(`("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|` + "`[^`]*`)")
	comments  = regexp.MustCompile(`(?m)(?:^|\s)(?:#|//|/\*|--)(.*)`)
	blockKey  = regexp.MustCompile(`^([ \t-]*)["']?([\w.-]+)["']?:[ \t]*[|>][-+\d]*\s*$`)
)

// The files in which a value needs no quotation marks, by extension or the start of their name. So are those of no known language.
var (
	commandFiles = []string{".sh", ".bash", ".zsh", ".ksh", ".fish", ".bat", ".cmd", ".dockerfile", "dockerfile", "containerfile", "-bash", "-sh", "-zsh"}
	settingFiles = []string{".yml", ".yaml", ".properties", ".ini", ".cfg", ".conf", ".cnf", ".env", ".mk", ".md", ".txt", ".rst", "makefile", "justfile"}
)

// redactNamed replaces the values that are given to telling names. In code only a literal can be one.
func redactNamed(file, text string) string {
	n, base := named(), strings.ToLower(path.Base(file))
	token, known := strip.Token(file, []byte(text))
	among := func(kinds []string) bool {
		return slices.ContainsFunc(kinds, func(k string) bool {
			return k == path.Ext(base) || k == token || k[0] != '.' && strings.HasPrefix(base, k)
		})
	}
	text = replaceNamed(text, n.anywhere)
	switch {
	case file == "":
		return replaceNamed(text, n.inString, n.inComment)
	case among(commandFiles):
		return replaceNamed(text, n.commands, n.inComment)
	case among(settingFiles) || !known:
		return replaceNamed(redactBlocks(text), n.settings, n.commands)
	}
	text = replaceGroup(strs, text, func(s string) string { return replaceNamed(s, n.inString) })
	return replaceGroup(comments, text, func(s string) string { return replaceNamed(s, n.inComment) })
}

func isTelling(name string) bool { return telling.MatchString(name) && !about.MatchString(name) }

func replaceNamed(text string, lists ...[]naming) string {
	for _, n := range slices.Concat(lists...) {
		var b strings.Builder
		done := 0
		for _, m := range n.FindAllStringSubmatchIndex(text, -1) {
			i := 4 + slices.IndexFunc(m[4:], func(at int) bool { return at >= 0 })
			if n.isSecret(text[m[2]:m[3]], text[m[i]:m[i+1]]) {
				b.WriteString(text[done:m[i]] + redacted)
				done = m[i+1]
			}
		}
		text = b.String() + text[done:]
	}
	return text
}

func (n naming) isSecret(name, value string) bool {
	if n.compared && strings.Contains(strings.ToLower(name), "token") && !tokenLike.MatchString(value) { // a parser's token
		return false
	}
	return isTelling(name) && !template.MatchString(value) && (!n.bare || !reference.MatchString(value))
}

// redactBlocks replaces the lines of a YAML block scalar under a telling name.
func redactBlocks(text string) string {
	lines, under := strings.Split(text, "\n"), -1
	for i, line := range lines {
		value := strings.TrimSpace(line)
		switch m := blockKey.FindStringSubmatch(line); {
		case value == "":
		case under >= 0 && strings.Index(line, value) > under:
			lines[i] = strings.Replace(line, value, redacted, 1)
		case m != nil && isTelling(m[2]):
			under = len(m[1])
		default:
			under = -1
		}
	}
	return strings.Join(lines, "\n")
}
