package lex

import (
	"bytes"
	"slices"
)

// A template's lexer finds its comments, its tags and the code in them. What is left is the text
// that it renders, which the caller reads in the language of that text.
var (
	// Jinja reads Jinja and its kin: Django, Nunjucks, Twig, Tera and Liquid.
	Jinja = lexer("{#", slices.Concat([]rule{when(opensJinjaComment, block("{#", "#}")), longHandlebarsComment}, jinjaTags)...)

	// Liquid reads Liquid, in which {# means nothing.
	Liquid = lexer("", slices.Concat([]rule{
		liquidSection("schema", "json"), liquidSection("javascript", "javascript"), liquidSection("stylesheet", "scss"),
		{"{%", liquidStyle},
	}, jinjaTags)...)

	// GoTemplate reads Go's templates, and so Helm's and Hugo's.
	GoTemplate = lexer("", goComment, longHandlebarsComment, goAction)

	// Handlebars reads Handlebars and Mustache.
	Handlebars = lexer("{{!",
		longHandlebarsComment, block("{{!", "}}"), block("{{~!", "}}"),
		skip(`\{{`, 3),
		rule{"{{=", func(s *scanner) bool { return s.fail(s.pos, "the template changes its delimiters") }},
		tag{open: "{{", closer: "}}", inner: quotesOnly, silent: NewPattern(`^\{\{~?\s*(?:[#/^]|else\b)`)}.rule(),
	)

	// ERB reads Ruby's templates.
	ERB = lexer("<%#", append([]rule{
		section("<%", `<%-?\s*\n=begin\b[^\n%]*\s*%>`, `\n=end\s*-?%>`, prose),
		{"<%=", javaScriptTag},
	}, percentTags("ruby")...)...)

	// EJS reads JavaScript's templates.
	EJS = lexer("<%#", percentTags("expression")...)

	// EEx reads Elixir's templates.
	EEx = lexer("<%#", percentTags("elixir")...)

	// HEEx reads Phoenix's templates, whose attributes hold Elixir too.
	HEEx = lexer("<%#", append(percentTags("elixir"), when(func(s *scanner) bool { return s.at(s.pos-1) == '=' },
		tag{open: "{", closer: "}", inner: newInner(lineLF("#"), doubleQuoted.lines().with("#{").rule())}.rule()))...)

	// JSP reads JavaServer Pages.
	JSP = lexer("<%--", block("<%--", "--%>"), percentTag("java"))

	// FreeMarker reads FreeMarker.
	FreeMarker = lexer("<#--", block("<#--", "-->"), block("[#--", "--]"), tag{open: "${", closer: "}", inner: quotesOnly}.rule())

	// Terraform reads the files of Terraform's templatefile.
	Terraform = lexer("", skip("$${", 3), skip("%%{", 3),
		tag{open: "${", closer: "}", inner: hclCode}.rule(), tag{open: "%{", closer: "}", inner: hclCode, silent: always}.rule())

	// Blade reads Laravel's templates.
	Blade = lexer("{{--",
		block("{{--", "--}}"), skip("@{{", 3), skip("@@", 2),
		tag{open: "{{", closer: "}}", language: "phpcode"}.rule(), tag{open: "{!!", closer: "!!}", language: "phpcode"}.rule(),
		tag{open: "<?php", closer: "?>", inner: phpCode, silent: always, mayRunOn: true}.rule(),
		tag{open: "<?=", closer: "?>", inner: phpCode}.rule(),
		when(notAfterWord, section("@", `@verbatim\b`, `@endverbatim`, rendered)),
		when(notAfterWord, rule{"@", bladeDirective}),
		when(notAfterWord, section("@", `@php\b`, `@endphp`, "phpcode")),
		when(afterSpace, rule{":", boundAttribute}),
	)

	// AnyTemplate reads a file whose name says that it is a template, but not of which engine. It takes the
	// forms that no engine could mean otherwise.
	AnyTemplate = lexer("", slices.Concat(
		[]rule{
			goComment, when(spaced(2), block("{#", "#}")), when(spaced(2), block("{*", "*}")), block("{**", "*}"),
			block("<%#", "%>"), block("<%--", "--%>"), longHandlebarsComment, when(spaced(3), block("{{!", "}}")),
			when(func(s *scanner) bool { return spaced(2)(s) || s.has("<%=") }, percentTag("")),
		},
		jinjaStatements, []rule{goAction},
	)...)
)

const (
	rawOpener = `\{%[-+~]?\s*(?:raw|verbatim)\s*[-+~]?%\}`
	rawCloser = `\{%[-+~]?\s*end(?:raw|verbatim)\s*[-+~]?%\}`
)

var (
	always   = NewPattern(``)
	rawBlock = NewPattern(rawOpener + `(?s:.*?)` + rawCloser)

	quotesOnly = newInner(doubleQuoted.lines().rule(), singleQuoted.lines().rule())
	hclCode    = newInner(lineLF("#"), lineLF("//"), block("/*", "*/"), hclTemplate.rule())
	phpCode    = newInner(phpRules...)
	jinjaCode  = newInner(
		doubleQuoted.lines().rule(), singleQuoted.lines().rule(), rule{"#", tagComment},
		when((*scanner).startsLine, section("c", `comment[ \t]*\r?\n`, `\bendcomment\b`, prose)), // inside {% liquid %}
	)

	jinjaStatements = []rule{
		section("{%", `\{%[-+~]?\s*comment\b`, `\{%[-+~]?\s*endcomment\s*[-+~]?%\}`, prose),
		section("{%", `\{%-?\s*doc\s*-?%\}`, `\{%-?\s*enddoc\s*-?%\}`, prose),
		section("{%", rawOpener, rawCloser, rendered),
		tag{open: "{%", closer: "%}", inner: jinjaCode, silent: always}.rule(),
	}
	jinjaTags = append(slices.Clone(jinjaStatements), tag{open: "{{", closer: "}}", inner: jinjaCode}.rule())

	// No other engine has a use for this form, and a page may pass through two of them.
	longHandlebarsComment = section("{{", `\{\{~?!--`, `--~?\}\}`, prose)

	goComment = rule{"{{", func(s *scanner) bool {
		start := s.pos
		if s.match(goTemplateComment) == nil {
			return false
		}
		s.goTemplateComment()
		s.Gaps = append(s.Gaps, Span{start, s.pos})
		return true
	}}
	goAction = tag{
		open: "{{", closer: "}}",
		inner:  newInner(doubleQuoted.rule(), singleQuoted.rule(), quote{open: "`", multiline: true}.rule(), when(afterSpace, block("/*", "*/"))),
		silent: NewPattern(`^\{\{-?\s*(?:(?:if|else|end|range|with|define|block|break|continue)\b|\$\w*\s*:?=|-?\}\})`),
	}.rule()
)

// A tag is code in a template.
type tag struct {
	open, closer string
	inner        func() *syntax // the strings and comments of the code, if the engine looks for the closer outside them
	language     string         // of the code, if the engine takes the first closer
	silent       Pattern        // matches a tag that renders as nothing
	mayRunOn     bool           // the end of the text closes it too
}

func newInner(rules ...rule) func() *syntax { return lazySyntax("# // /*", rules...) }

func (t tag) rule() rule { return rule{t.open, t.read} }

func (t tag) read(s *scanner) bool {
	start := s.pos
	s.pos += len(t.open)
	if t.inner != nil {
		if !s.codeUntil(t.inner(), t.closer) && !t.mayRunOn {
			return s.fail(start, "unterminated template tag")
		}
	} else {
		end := s.index(s.pos, t.closer)
		if end < 0 {
			return s.fail(start, "unterminated template tag")
		}
		s.tagCode(Span{s.pos, end}, t.language)
		s.pos = end + len(t.closer)
	}
	s.addTag(Span{start, s.pos}, t.silent != nil && t.silent().Match(s.src[start:s.pos]))
	return true
}

// codeUntil reads code in syntax y through the first closer outside its brackets, and reports whether there is one.
func (s *scanner) codeUntil(y *syntax, closer string) bool {
	outer := s.syntax
	s.syntax = y
	defer func() { s.syntax = outer }()
	for level := 0; s.pos < len(s.src); {
		c := s.src[s.pos]
		if s.has(closer) && (level <= 0 || !oneOf(c, `)]}"`)) {
			s.pos += len(closer)
			return true
		}
		if s.step() {
			continue
		}
		if oneOf(c, "([{") {
			level++
		} else if oneOf(c, ")]}") {
			level--
		}
		s.pos++
	}
	return false
}

// addTag records code of the template. A tag with a line to itself writes whole lines, if anything,
// so it is no word of the text around it.
func (s *scanner) addTag(whole Span, silent bool) {
	if silent || StartsLine(s.src, whole.Start) && s.endsLine(SkipBlanks(s.src, whole.End)) {
		s.Gaps = append(s.Gaps, whole)
	} else {
		s.Holes = append(s.Holes, whole)
	}
}

// tagCode embeds the code of a tag, if it could hold a comment.
func (s *scanner) tagCode(code Span, language string) {
	if text := s.src[code.Start:code.End]; mayHoldComment(text) {
		s.Embeds = append(s.Embeds, Embed{Span: code, Language: language})
	} else if bytes.ContainsAny(text, "'\"`") {
		s.Literals = append(s.Literals, code)
	}
}

// What the body of a section is, if not code in a language.
const (
	prose    = "prose"
	rendered = "rendered" // text in which tags mean nothing
)

// section is a stretch between two tags, which the patterns first and last match. first starts with open.
func section(open, first, last, body string) rule {
	opener, closer := NewPattern(`^`+first), NewPattern(last)
	return rule{open, func(s *scanner) bool {
		m := s.match(opener)
		if m == nil {
			return false
		}
		from := s.pos + len(m[0])
		at := closer().FindIndex(s.src[from:])
		if at == nil {
			return s.fail(s.pos, "unterminated template block")
		}
		inside, end := Span{from, from + at[0]}, from+at[1]
		switch body {
		case prose:
			return s.comment(end)
		case rendered:
			s.Verbatim = true
			s.Gaps = append(s.Gaps, Span{s.pos, inside.Start}, Span{inside.End, end})
		default:
			s.tagCode(inside, body)
			s.Gaps = append(s.Gaps, Span{s.pos, end})
		}
		s.pos = end
		return true
	}}
}

func liquidSection(name, language string) rule {
	return section("{%", `\{%-?\s*`+name+`\s*-?%\}`, `\{%-?\s*end`+name+`\s*-?%\}`, language)
}

var (
	styleSection = NewPattern(`^\{%-?\s*style\s*-?%\}((?s:.*?))\{%-?\s*endstyle\s*-?%\}`)
	scriptHelper = NewPattern(`^<%=\s*javascript_tag\b[^%#]*\bdo\s*-?%>`)
	rubyBlockTag = NewPattern(`<%[-=]?\s*(?:(end)\b|(?:if|unless|case|while|until|for|begin)\b|[^%#]*\bdo\s*(?:\|[^|]*\|\s*)?(?:#|-?%>))`)
)

func liquidStyle(s *scanner) bool {
	m := styleSection().FindSubmatchIndex(s.src[s.pos:])
	return m != nil && s.innerTemplate(Span{s.pos + m[2], s.pos + m[3]}, "a.css.liquid")
}

// javaScriptTag reads the block that Rails renders as a script element.
func javaScriptTag(s *scanner) bool {
	opener := s.match(scriptHelper)
	if opener == nil {
		return false
	}
	start := s.pos + len(opener[0])
	for at, level := start, 0; ; {
		m := rubyBlockTag().FindSubmatchIndex(s.src[at:])
		switch {
		case m == nil:
			return s.fail(s.pos, "unterminated template block")
		case m[2] < 0:
			level++
		case level > 0:
			level--
		default:
			return s.innerTemplate(Span{start, at + m[0]}, "a.js.erb")
		}
		at += m[1]
	}
}

// innerTemplate reads a tag and its body, which renders another language than the text around it, as the named file would.
func (s *scanner) innerTemplate(body Span, file string) bool {
	s.Embeds, s.Gaps = append(s.Embeds, Embed{Span: body, File: file}), append(s.Gaps, Span{s.pos, body.End})
	s.pos = body.End
	return true
}

// percentTags are the forms of ERB and its imitators, with code in the given language.
func percentTags(language string) []rule {
	return []rule{skip("<%%", 3), block("<%#", "%>"), block("<%!--", "--%>"), percentTag(language)}
}

func percentTag(language string) rule {
	return rule{"<%", func(s *scanner) bool {
		t := tag{open: "<%", closer: "%>", language: language, silent: always}
		if c := s.at(s.pos + 2); oneOf(c, "=-_!@") {
			t.open += string(c)
			if c == '=' || c == '-' && language != "ruby" {
				t.silent = nil
			}
		}
		return t.read(s)
	}}
}

// spaced holds where white space, or a dash that trims it, follows an opener of n bytes.
func spaced(n int) func(*scanner) bool {
	return func(s *scanner) bool {
		return IsSpace(s.at(s.pos+n)) || s.at(s.pos+n) == '-' && IsSpace(s.at(s.pos+n+1))
	}
}

// opensJinjaComment rules out a shell's ${#name} and a style sheet's {#id{, which Django leaves alone and
// for which a Jinja template must have changed its delimiters.
func opensJinjaComment(s *scanner) bool {
	return spaced(2)(s) || s.at(s.pos-1) != '$' && s.match(idSelector) == nil
}

var idSelector = NewPattern(`^\{#[\w-]+[^{}#\n]*\{[^{%]`)

// tagComment reads the line comment that Twig and Liquid allow in a tag. It ends with the tag.
func tagComment(s *scanner) bool {
	if !afterSpace(s) && !oneOf(s.at(s.pos-1), "%-") {
		return false
	}
	end := s.pos
	for !s.endsLine(end) && !s.hasAt(end, "%}") && !s.hasAt(end, "-%}") && !s.hasAt(end, "}}") {
		end++
	}
	return s.comment(end)
}

var (
	// Laravel leaves a word that is no directive as it is, so a project's own directive is taken for one only where it starts a line.
	bladeCall = NewPattern(`^@(?:(?:else)?(?:if|can|cannot|canany|auth|guest)|unless|isset|empty|for|foreach|forelse|while|switch|case|` +
		`php|props|aware|class|style|json|js|include\w*|extends|section|yield|component|slot|push|each|error|env|` +
		`lang|choice|checked|selected|disabled|readonly|required|method|inject|use|stack|vite|livewire|break|continue)[ \t]*\(`)
	customCall   = NewPattern(`^@\w+\(`)
	bladeControl = NewPattern(`^@(?:if|else|unless|for|php)`)
	cssAtRule    = NewPattern(`^@(?:media|supports|container|scope)\b`)
	boundName    = NewPattern(`^:[\w.-]+="`)
)

func bladeDirective(s *scanner) bool {
	m := s.match(bladeCall)
	if m == nil && s.startsLine() && s.match(cssAtRule) == nil {
		m = s.match(customCall)
	}
	if m == nil {
		return false
	}
	return tag{open: string(m[0]), closer: ")", inner: phpCode, silent: bladeControl}.read(s)
}

// boundAttribute reads :name="code", which is PHP on a Blade component and JavaScript to Alpine. The
// hash means a different thing in each, so only the comments that they share are read.
func boundAttribute(s *scanner) bool {
	m := s.match(boundName)
	if m == nil {
		return false
	}
	start := s.pos + len(m[0])
	if end := s.index(start, `"`); end >= 0 && !bytes.Contains(s.src[start:end], []byte("{{")) {
		s.script(Span{start, end}, "expression")
	}
	return false
}
