package bench

import (
	"regexp"
	"strings"
	"sync"
)

const redacted = "REDACTED"

// secretShapes match secrets. The first group of each is the part that goes.
var secretShapes = sync.OnceValue(func() (shapes []*regexp.Regexp) {
	for _, shape := range []string{
		`\b((?:sk|pk|rk)[-_](?:ant-|proj-|live_|test_)[\w-]{8,}|sk-[\w-]{20,})`,
		`\b((?:gh[pousr]_|github_pat_|glpat-|npm_|hf_|pypi-|whsec_|shpat_|dop_v1_|ya29\.)[\w-]{16,})`,
		`\b((?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|xox[a-z]-[\w-]{10,}|xapp-[\w-]{10,}|SG\.[\w-]{16,}\.[\w-]{16,})`,
		`\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`,
		`(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]+)`,
		`://[^\s/:@"']*:([^\s/"'$\{]+)@`,
		`(?i)\b(?:bearer|basic) +([\w.~+/-]*\d[\w.~+/-]{7,}=*|[\w.~+/-]{20,}=*)`,
		`\b(?:mysql\w*|mariadb)\b.* -p([^\s"'$]+)`,
		`\bcurl\b.* (?:-u|--user) +["']?[^\s:]+:([^\s"'$]+)`,
	} {
		shapes = append(shapes, regexp.MustCompile(shape))
	}
	return shapes
})

var (
	keyBlock = regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(.*?)(?:-----END |\z)`)
	keyText  = regexp.MustCompile(`(\\[nr])|[A-Za-z0-9+/=]{4,}`)
	keyStart = regexp.MustCompile(`^(?:\W|\\[nr]|[\w-]+: .*)*[A-Za-z0-9+/]{16}`)
)

// redact replaces what looks like a secret in the file at path, or in prose if that is empty. Lines and
// quotation marks stay, so anchors hold and the code still parses.
func redact(path, text string) string {
	text = replaceGroup(keyBlock, text, func(body string) string {
		if !keyStart.MatchString(body) { // code that speaks of keys
			return body
		}
		return keyText.ReplaceAllStringFunc(body, func(part string) string {
			if part[0] == '\\' {
				return part
			}
			return redacted
		})
	})
	for _, shape := range secretShapes() {
		text = replaceGroup(shape, text, func(secret string) string {
			if len(secret) < 4 || len(secret) < 8 && strings.Trim(secret, "0123456789") == "" { // a count or a limit
				return secret
			}
			return redacted
		})
	}
	return redactNamed(path, text)
}

// replaceGroup rewrites the first group that took part in each match.
func replaceGroup(shape *regexp.Regexp, text string, with func(string) string) string {
	var b strings.Builder
	done := 0
	for _, m := range shape.FindAllStringSubmatchIndex(text, -1) {
		for i := 2; i < len(m); i += 2 {
			if m[i] >= 0 {
				b.WriteString(text[done:m[i]] + with(text[m[i]:m[i+1]]))
				done = m[i+1]
				break
			}
		}
	}
	return b.String() + text[done:]
}
