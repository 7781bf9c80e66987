package report

import (
	"regexp"
	"strings"

	"blind-review/pkg/internal/base/inert"
)

// SARIF asks for every brace in a message to be doubled, but reviewdog and others show it so, and code then reads wrongly.
// Only what would be taken for a placeholder is escaped: by doubling in plain text, and by a character reference in Markdown.
var (
	placeholder = regexp.MustCompile(`\{(\d+)\}`)
	backticks   = regexp.MustCompile("`+")
	mention     = regexp.MustCompile(`\B@[\w/-]+`)
)

// paragraph is a part of a message, in both of its forms.
type paragraph struct{ label, plain, markdown string }

func words(label, text string) paragraph {
	text = inert.Line(text, maxField)
	return paragraph{label, text, markdownWords(text)}
}

func quotedCode(label, code string) paragraph {
	code = inert.Cut(inert.Code(strings.TrimSpace(code)), maxField)
	return paragraph{label, code, markdownCode(code)}
}

func paragraphs(details []detail) (list []paragraph) {
	for _, d := range details {
		list = append(list, words(d.label, d.text))
	}
	return list
}

func sarifMessage(said ...paragraph) node {
	var plain, markdown []string
	for _, p := range said {
		if p.label != "" {
			p.plain, p.markdown = p.label+": "+p.plain, "**"+p.label+":** "+p.markdown
		}
		plain, markdown = append(plain, p.plain), append(markdown, p.markdown)
	}
	return node{"text": plainText(strings.Join(plain, "\n\n")), "markdown": strings.Join(markdown, "\n\n")}
}

func sarifText(text string) node { return node{"text": plainText(inert.Line(text, maxField))} }

func plainText(s string) string {
	return placeholder.ReplaceAllString(strings.ReplaceAll(s, "](", "] ("), "{{$1}}") // SARIF reads links even in plain text
}

// markdownWords keeps the code spans of a sentence, each closed by as many backticks as opened it. All else is literal.
func markdownWords(s string) string {
	var b strings.Builder
	runs, done := backticks.FindAllStringIndex(s, -1), 0
	for i, opening := range runs {
		for _, closing := range runs[i+1:] {
			if opening[0] >= done && closing[1]-closing[0] == opening[1]-opening[0] {
				b.WriteString(markdownProse(s[done:opening[0]]) + markdownCode(strings.TrimSpace(s[opening[1]:closing[0]])))
				done = closing[1]
			}
		}
	}
	return b.String() + markdownProse(s[done:])
}

// markdownProse sets each @name as code, where GitHub does not notify the account of that name.
func markdownProse(s string) string {
	var b strings.Builder
	done := 0
	for _, at := range mention.FindAllStringIndex(s, -1) {
		b.WriteString(literal(s[done:at[0]]) + codeElement(s[at[0]:at[1]]))
		done = at[1]
	}
	return b.String() + literal(s[done:])
}

// markdownCode is a code span where one will do. A span cannot hold a character reference, which a placeholder needs, and so does
// a tag if it is not to pass for markup with a program that reads the log.
func markdownCode(code string) string {
	if code == "" || strings.ContainsAny(code, "<`") || placeholder.MatchString(code) {
		return codeElement(code)
	}
	return "`" + code + "`"
}

func codeElement(code string) string { return "<code>" + literal(code) + "</code>" }

// literal has no backtick, even an escaped one, since that would lengthen the run that opens a span after it.
func literal(s string) string {
	return placeholder.ReplaceAllString(strings.ReplaceAll(inert.Escape(s), "\\`", "&#96;"), "&#123;$1}")
}
