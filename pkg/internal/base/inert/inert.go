// Package inert makes text from repos and models safe to show: it cannot move a cursor, reorder
// a line, or pass for the markup around it.
package inert

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Code keeps the spacing of one line of code and spells out its control characters.
func Code(s string) string {
	var b strings.Builder
	for _, r := range s {
		switch {
		case r == '\t' || !hidden(r):
			b.WriteRune(r)
		case r < 0x100:
			fmt.Fprintf(&b, `\x%02x`, r)
		default:
			fmt.Fprintf(&b, `\u%04x`, r)
		}
	}
	return b.String()
}

func hidden(r rune) bool {
	if r < 0x7f {
		return r < ' '
	}
	const firstTag, lastTag = 0xe0000, 0xe007f
	return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) || r >= firstTag && r <= lastTag
}

// JSON writes as escapes the hidden characters that an encoder leaves raw. The value stays the same.
func JSON(data []byte) []byte {
	raw := func(r rune) bool { return r >= 0x7f && hidden(r) }
	if !bytes.ContainsFunc(data, raw) {
		return data
	}
	var out []byte
	for _, r := range string(data) {
		if !raw(r) {
			out = utf8.AppendRune(out, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return out
}

// Line folds s onto one line of at most limit characters.
func Line(s string, limit int) string {
	return Cut(Code(strings.Join(strings.Fields(s), " ")), limit)
}

// Cut shortens s to limit characters, the last of them an ellipsis.
func Cut(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	if runes := []rune(s); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return s
}

// Quote is Line for words that an agent will read inside our own message: in quotation marks that
// the text cannot close, and with nothing left that reads as a tag.
func Quote(s string, limit int) string {
	return `"` + Untag(strings.ReplaceAll(Line(s, limit), `"`, `'`)) + `"`
}

// Untag swaps the bracket of each closing tag, and of each opening tag with a host's kind of name,
// for a look-alike. Comparisons and generics stay as they are.
func Untag(s string) string {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(s, "<")
		b.WriteString(before)
		if !found {
			return b.String()
		}
		name := after
		if end := strings.IndexAny(after, "<> \t"); end >= 0 {
			name = after[:end]
		}
		if strings.HasPrefix(name, "/") || strings.HasPrefix(name, "system") || strings.IndexAny(name, "-:") > 1 && strings.Contains(after, ">") {
			b.WriteString("‹")
		} else {
			b.WriteString("<")
		}
		s = after
	}
}

var markdown = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "#", `\#`, "~", `\~`,
	"<", "&lt;", ">", "&gt;", "&", "&amp;",
)

// Escape makes each character of Markdown's inline markup, backticks included, stand for itself.
func Escape(s string) string { return markdown.Replace(s) }

// Markdown is Line for a Markdown paragraph. Code spans stay, if single backticks pair up plainly.
func Markdown(s string, limit int) string {
	s = Line(s, limit)
	if strings.Contains(s, "``") || strings.Count(s, "`")%2 == 1 {
		return markdown.Replace(s)
	}
	parts := strings.Split(s, "`")
	for i, part := range parts {
		if i%2 == 1 { // inside a code span
			parts[i] = Untag(part)
		} else {
			parts[i] = markdown.Replace(part)
		}
	}
	return strings.Join(parts, "`")
}

// Span is a Markdown code span holding s.
func Span(s string) string {
	s = Untag(Code(s))
	if !strings.Contains(s, "`") {
		return "`" + s + "`"
	}
	return Fence(s) + " " + s + " " + Fence(s)
}

// Fence is a run of backticks longer than any in s.
func Fence(s string) string {
	fence := "```"
	for strings.Contains(s, fence) {
		fence += "`"
	}
	return fence
}
