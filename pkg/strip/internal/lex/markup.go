package lex

import (
	"bytes"
	"cmp"
	"strings"
)

var (
	// XML reads XML.
	XML = lexer("<!--",
		block("<!--", "-->"), cdata,
		rule{"<?", func(s *scanner) bool { return s.literalThrough(s.pos, s.pos+2, "?>") }},
		rule{"<", xmlTag},
	)

	// SVG reads XML whose script and style elements hold code.
	SVG = lexer("<!--", block("<!--", "-->"), cdata, rule{"<style", svgCode}, rule{"<script", svgCode}, rule{"<", xmlTag})

	htmlSyntax = lazySyntax("<!--", frontMatter, conditionalComment,
		rule{"<!--", htmlComment}, cdata, rule{"<!", bogusComment}, rule{"<%", erbComment}, rule{"<", markup{}.element}, rule{"{", templateComment},
	)

	plainHTMLSyntax = lazySyntax("<!--", frontMatter, conditionalComment,
		rule{"<!--", htmlComment}, cdata, rule{"<!", bogusComment}, rule{"<", markup{}.element},
	)

	// Vue reads Vue components.
	Vue = lexer("<!--",
		rule{"<!--", htmlComment}, rule{"<", markup{vue: true}.element},
		rule{"{{", func(s *scanner) bool {
			end := s.index(s.pos, "}}")
			if end < 0 {
				return s.fail(s.pos, "unterminated interpolation")
			}
			s.script(Span{s.pos + 2, end}, "expression")
			s.pos = end + 2
			return true
		}},
	)

	// Svelte reads Svelte components.
	Svelte = lexer("<!--", rule{"<!--", htmlComment}, rule{"<", markup{braces: svelteExpression}.element}, rule{"{", svelteExpression})

	// frontMatter is the YAML that a site generator takes from the top of a page.
	frontMatter = when(atStart, rule{"---", func(s *scanner) bool {
		end := s.index(0, "\n---")
		if end < 0 || !s.endsLine(len("---")) {
			return false
		}
		s.Embeds, s.pos = append(s.Embeds, Embed{Span: Span{0, end + 1}, Language: "yaml"}), end
		return true
	}})

	// conditionalComment opens markup that Outlook renders.
	conditionalComment = when(func(s *scanner) bool { return s.match(condition) != nil }, skip("<!--[if", len("<!--[if")))

	cdata = rule{"<![CDATA[", func(s *scanner) bool { return s.literalThrough(s.pos, s.pos, "]]>") }}
)

// HTML reads HTML, and the comments of the template languages that are commonly kept in .html files.
func HTML(src []byte) *Reading {
	s := &scanner{syntax: htmlSyntax(), src: src}
	for _, m := range rawBlock().FindAllIndex(src, -1) {
		s.verbatim = append(s.verbatim, Span{m[0], m[1]})
	}
	s.code(0, 0)
	return &s.Reading
}

// PlainHTML reads HTML in which a template's comment is text.
func PlainHTML(src []byte) *Reading {
	s := &scanner{syntax: plainHTMLSyntax(), src: src, verbatim: []Span{{0, len(src)}}}
	s.code(0, 0)
	return &s.Reading
}

var condition = NewPattern(`^<!--\[if (?:[ \d.!&|()]|(?i:mso|ie|vml|[lg]te?))+\]>\s*<[/A-Za-z]`)

// xmlTag reads a tag or a declaration. A doctype ends where its internal subset begins.
func xmlTag(s *scanner) bool {
	for s.pos++; s.pos < len(s.src) && !oneOf(s.src[s.pos], "<>["); {
		if c := s.src[s.pos]; c == '"' || c == '\'' {
			s.attributeValue()
		} else {
			s.pos++
		}
	}
	return true
}

func svgCode(s *scanner) bool {
	name := s.wordAt(s.pos + 1)
	xmlTag(s)
	if language := map[string]string{"style": "css", "script": "javascript"}[name]; language != "" && s.at(s.pos-1) != '/' {
		start := SkipSpace(s.src, min(s.pos+1, len(s.src)))
		end := s.index(start, "<")
		if s.hasAt(start, cdata.open) {
			start, end = start+len(cdata.open), s.index(start, "]]>")
		}
		if end > start {
			s.Embeds = append(s.Embeds, Embed{Span: Span{start, end}, Language: language})
		}
	}
	return true
}

// attributeValue reads a quoted value, and fails if what follows shows that its quote was left open.
func (s *scanner) attributeValue() {
	start := s.pos
	s.literalThrough(start, start+1, string(s.src[start]))
	if s.Err == nil && IsWord(s.at(s.pos)) && bytes.Contains(s.src[start:s.pos], []byte("<!--")) {
		s.fail(start, "unterminated attribute that may hold a comment")
	}
}

func htmlComment(s *scanner) bool {
	for end := s.index(s.pos+2, "--"); end >= 0; end = s.index(end+1, "--") {
		if s.at(end+2) == '>' {
			return s.comment(end + 3)
		}
		if s.hasAt(end+2, "!>") && end >= s.pos+4 {
			return s.comment(end + 4)
		}
	}
	return s.fail(s.pos, "unterminated comment")
}

// bogusComment reads <! ...>, which browsers take for a comment.
func bogusComment(s *scanner) bool {
	return s.at(s.pos+2) != '[' && !strings.EqualFold(s.wordAt(s.pos+2), "doctype") && s.commentThrough(s.pos, ">")
}

func erbComment(s *scanner) bool {
	switch {
	case s.has("<%--"):
		return s.commentThrough(s.pos+4, "--%>")
	case s.has("<%#"):
		return s.commentThrough(s.pos+3, "%>")
	}
	return false
}

var (
	commentTag = NewPattern(`^\{%-?\s*comment\b`)
	// Angular and Vue share their braces with Handlebars, to which {{! opens a comment.
	negation      = NewPattern(`^\{\{!!?[\w$.]+(?:\([\w$., ]*\))?\s*(?:&&|\|\||\?[^{}]* : )|^\{\{!!?[\w$]+(?:\.[\w$]+|\(\))+\s*\}\}`)
	endCommentTag = NewPattern(`\{%-?\s*endcomment\s*-?%\}`)
)

// templateComment reads a comment of Jinja, Django, Liquid, Handlebars or Go templates.
func templateComment(s *scanner) bool {
	switch {
	case s.has("{{!--"):
		return s.commentThrough(s.pos+5, "--}}")
	case s.has("{{!") && s.match(negation) == nil:
		return s.commentThrough(s.pos+3, "}}")
	case s.match(goTemplateComment) != nil:
		return s.goTemplateComment()
	case s.has("{#") && s.at(s.pos-1) != '{' && Find(s.verbatim, s.pos) < 0:
		return s.attempt(func() bool { return s.commentThrough(s.pos+2, "#}") })
	case s.match(commentTag) != nil:
		if m := endCommentTag().FindIndex(s.src[s.pos:]); m != nil {
			return s.comment(s.pos + m[1])
		}
		return s.fail(s.pos, "unterminated comment")
	}
	return false
}

var svelteBlock = NewPattern(`^\{\s*(?:/[a-z]+|[#:@][a-z]+)`)

func svelteExpression(s *scanner) bool {
	open := 1
	if m := s.match(svelteBlock); m != nil {
		open = len(m[0])
	}
	start := s.pos + open
	js := &scanner{syntax: typescriptSyntax(), src: s.src[start:]}
	if js.code('{', '}'); js.Err != nil {
		return s.fail(s.pos, "unterminated expression")
	}
	s.pos = start + js.pos
	s.script(Span{start, s.pos - 1}, "expression")
	return true
}

var escapedQuote = NewPattern(`&(?:quot|apos|#\w+);`)

// script embeds an expression or an attribute, if it could hold a comment.
func (s *scanner) script(code Span, language string) {
	text := s.src[code.Start:code.End]
	if bytes.Contains(text, []byte("/*")) || language != "css" && bytes.Count(text, []byte("//")) > bytes.Count(text, []byte("://")) {
		if escapedQuote().Match(text) {
			s.fail(code.Start, "code with escaped quotes that may hold a comment")
		}
		s.Embeds = append(s.Embeds, Embed{Span: code, Language: language})
	} else if bytes.ContainsAny(text, "'\"`") {
		s.Literals = append(s.Literals, code)
	}
}

// markup says which dialect of HTML is being read.
type markup struct {
	vue    bool
	braces func(*scanner) bool // reads an expression, in the dialects that put one in braces
	script string              // the language of a script that names none, if not JavaScript
}

// tagName returns the name of an element that starts at offset start.
func (s *scanner) tagName(start int) string {
	end := start
	for IsWord(s.at(end)) || oneOf(s.at(end), "-:.") {
		end++
	}
	return string(s.src[min(start, len(s.src)):min(end, len(s.src))])
}

// isVoid reports whether an element has no end tag.
func isVoid(name string) bool {
	return Among(name, "area base br col embed hr img input link meta source track wbr")
}

func (m markup) element(s *scanner) bool {
	if !isLetter(s.at(s.pos + 1)) {
		return false
	}
	start := s.pos
	name := s.tagName(start + 1)
	s.pos += 1 + len(name)
	if !m.vue && m.braces == nil { // elsewhere a capital makes it a component
		name = strings.ToLower(name)
	}
	attributes := m.attributes(s)
	if s.at(s.pos-2) == '/' && (m.vue || m.braces != nil || name != "script") {
		return true
	}
	language := strings.ToLower(attributes["lang"])
	switch {
	case name == "script" && language+attributes["type"] == "" && m.script != "":
		s.rawText(name, m.script)
	case name == "script":
		s.rawText(name, scriptLanguage(language, strings.ToLower(attributes["type"])))
	case name == "style" && (language == "" || Among(language, "postcss pcss")):
		s.rawText(name, "css")
	case name == "style", m.vue && name == "template" && language != "" && language != "html":
		s.rawText(name, language)
	case m.vue && name == "docs":
		s.Docs = append(s.Docs, s.rawText(name, ""))
	case m.vue && Among(name, "i18n route") && (start == 0 || s.src[start-1] == '\n'):
		s.rawText(name, cmp.Or(language, "json"))
	case Among(name, "textarea title xmp") && !m.vue && m.braces == nil:
		body := s.rawText(name, "")
		s.Literals, s.Docs = append(s.Literals, body), append(s.Docs, s.templateComments(body)...)
	case name == "pre":
		if end := s.index(s.pos, "<"); end >= 0 {
			s.Literals = append(s.Literals, Span{s.pos, end})
		}
	}
	return true
}

func scriptLanguage(lang, mime string) string {
	switch {
	case Among(lang, "babel es6 flow"):
		return "javascript"
	case lang != "":
		return lang
	case strings.Contains(mime, "typescript"):
		return "typescript"
	case mime == "" || mime == "module" || strings.Contains(mime, "javascript") || Among(mime, "text/babel text/jsx text/ecmascript"):
		return "javascript"
	case strings.Contains(mime, "json") || Among(mime, "importmap speculationrules"):
		return "json"
	case strings.Contains(mime, "template") || strings.Contains(mime, "html"):
		return "html"
	case strings.Contains(mime, "shader"):
		return "c"
	}
	return mime
}

// spacedTemplateComment is the form of {# ... #} that no script or style sheet could mean otherwise.
var spacedTemplateComment = NewPattern(`\{#-?\s[^#]*\s-?#\}`)

func (s *scanner) templateComments(within Span) (found []Span) {
	if text := s.src[within.Start:within.End]; bytes.Contains(text, []byte("{#")) {
		for _, m := range spacedTemplateComment().FindAllIndex(text, -1) {
			if Find(s.verbatim, within.Start+m[0]) < 0 {
				found = append(found, Span{within.Start + m[0], within.Start + m[1]})
			}
		}
	}
	return found
}

// rawText reads up to the end tag of an element that holds no markup, and embeds the text if it has a language.
func (s *scanner) rawText(name, language string) Span {
	body := Span{s.pos, s.pos}
	for body.End = s.index(s.pos, "</"); body.End >= 0; body.End = s.index(body.End+2, "</") {
		if strings.EqualFold(s.wordAt(body.End+2), name) {
			s.pos = body.End
			if language != "" {
				e := Embed{Span: body, Language: language, Holes: s.templateComments(body), Soft: true}
				s.Embeds, s.Docs = append(s.Embeds, e), append(s.Docs, e.Holes...)
			}
			return body
		}
	}
	s.fail(body.Start, "unterminated element")
	return Span{}
}

// attributes reads the rest of a start tag, and returns its lang and type.
func (m markup) attributes(s *scanner) map[string]string {
	values := map[string]string{}
	name := ""
	for s.pos < len(s.src) {
		switch c := s.src[s.pos]; {
		case c == '>':
			s.pos++
			return values
		case s.has("<!--"): // not a comment here, though it was meant as one
			htmlComment(s)
		case m.braces != nil && s.has("//") && afterSpace(s):
			s.comment(s.eol(s.pos))
		case m.braces != nil && s.has("/*"):
			s.commentThrough(s.pos+2, "*/")
		case c == '{' && m.braces != nil:
			m.braces(s)
		case c == '{' && s.step():
		case c == '=':
			s.pos = SkipSpace(s.src, s.pos+1)
			if value := m.value(s, name); name == "lang" || name == "type" {
				values[name] = string(s.src[value.Start:value.End])
			}
		case IsSpace(c) || c == '/':
			s.pos++
		default:
			start := s.pos
			for s.pos++; s.pos < len(s.src) && !IsSpace(s.src[s.pos]) && !oneOf(s.src[s.pos], "=>/{"); {
				s.pos++
			}
			name = strings.ToLower(string(s.src[start:s.pos]))
		}
	}
	return values
}

var eventHandler = NewPattern(`^on(?:(?:dbl|aux)?click|change|input|submit|reset|select|(?:un)?load|error|focus|blur|scroll|resize|toggle|` +
	`drop|paste|copy|cut|wheel|contextmenu|(?:mouse|key|pointer|touch|drag|before|animation|transition)[a-z]*)$`)

// scriptAttribute matches the attributes that Alpine and htmx run.
var scriptAttribute = NewPattern(`^(?:x-(?:data|init|effect|show|text|html|if|for|(?:on|bind):.+)|hx-on.*|@.+)$`)

// value reads the value of the named attribute, and returns it without its quotes.
func (m markup) value(s *scanner, name string) Span {
	start, q := s.pos, s.at(s.pos)
	quoted := q == '"' || q == '\''
	if quoted && m.braces == nil {
		if s.attributeValue(); s.Err != nil {
			return Span{}
		}
		value := Span{start + 1, s.pos - 1}
		s.Docs = append(s.Docs, s.templateComments(value)...)
		switch {
		case name == "style":
			s.script(value, "css")
		case eventHandler().MatchString(name), scriptAttribute().MatchString(name),
			m.vue && name != "" && (oneOf(name[0], ":@#") || strings.HasPrefix(name, "v-")):
			s.script(value, "expression")
		}
		return value
	}
	if quoted {
		s.pos++
	}
	for s.pos < len(s.src) {
		switch c := s.src[s.pos]; {
		case c == '{' && m.braces != nil && (!quoted || m.script == ""): // Astro's quotes hold only text
			m.braces(s)
		case quoted && c == q:
			s.literal(start, s.pos+1)
			return Span{start + 1, s.pos - 1}
		case !quoted && (IsSpace(c) || c == '>'):
			return Span{start, s.pos}
		default:
			s.pos++
		}
	}
	if quoted {
		s.fail(start, "unterminated attribute")
	}
	return Span{}
}
