package strip

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"blind-review/pkg/strip/internal/lex"
)

// A template row's lexer finds its comments and tags. The text around them is read as the rest of the
// file's name says (a.yml.j2), or its #! line, or else as the row's host.
func templates() []*language {
	return []*language{
		{name: "jinja", suffixes: "j2 jinja jinja2 tera", host: "unnamed", lexer: lex.Jinja},
		{name: "twig", suffixes: "twig njk nunjucks djhtml peb", host: "html", lexer: lex.Jinja},
		{name: "salt", suffixes: "sls", host: "yaml", lexer: lex.Jinja},
		{name: "liquid", suffixes: "liquid", host: "html", lexer: lex.Liquid},
		{name: "gotemplate", suffixes: "gotmpl gotpl gohtml", host: "unnamed", lexer: lex.GoTemplate},
		{name: "helm", files: "_*.tpl", host: "yaml", lexer: lex.AnyTemplate},
		{name: "template", suffixes: "tmpl tpl template", host: "unnamed", lexer: lex.AnyTemplate},
		{name: "handlebars", suffixes: "hbs handlebars mustache", host: "unnamed", lexer: lex.Handlebars},
		{name: "erb", suffixes: "erb rhtml", host: "unnamed", lexer: lex.ERB},
		{name: "ejs", suffixes: "ejs", host: "unnamed", lexer: lex.EJS},
		{name: "eex", suffixes: "eex leex", host: "unnamed", lexer: lex.EEx},
		{name: "heex", suffixes: "heex", host: "html", lexer: lex.HEEx},
		{name: "jsp", suffixes: "jsp jspf", host: "html", lexer: lex.JSP},
		{name: "freemarker", suffixes: "ftl ftlh", host: "unnamed", lexer: lex.FreeMarker},
		{name: "tftpl", suffixes: "tftpl", host: "unnamed", lexer: lex.Terraform},
		{name: "blade", files: "*.blade.php", host: "html", lexer: lex.Blade},
		{name: "razor", suffixes: "cshtml razor", host: "html", lexer: lex.Razor},

		// These are only ever embedded.
		{name: "unnamed", indented: true, lexer: lex.Unnamed},
		{name: "plainhtml", lexer: lex.PlainHTML},
		{name: "text", indented: true, lexer: lex.Opaque},
		{name: "phpcode", lexer: lex.PHPCode},
	}
}

// A sign gives away a template that has the plain suffix of what it renders.
type sign struct {
	opener   string
	pattern  lex.Pattern // matches from the opener on
	template string
	hosts    string // the languages in which it can mean nothing else
}

const settingsHosts = "toml json ini conf properties env dockerfile bash hcl xml"

var signs = []sign{
	{"{{", lex.NewPattern(`^\{\{-?\s*/\*`), "gotemplate", "sql yaml html " + settingsHosts},
	{"{{", lex.NewPattern(`^\{\{-?\s*(?:[^{}\n]*\$?\.(?:Values|Release|Chart)\b|(?:end\s*-?\}\}|(?:define|include|template) "))`), "gotemplate", "sql yaml html"},
	{"{%", lex.NewPattern(`^\{%[-+]?\s*(?:[a-z]+\b|#)[^%]*%\}`), "jinja", "sql html " + settingsHosts},
	{"{#", lex.NewPattern(`^\{#-?\s`), "jinja", "toml ini conf properties env dockerfile xml"},
	{"{", lex.NewPattern(`^\{(?:#|\{-?\s*[A-Za-z_])`), "jinja", "sql"},
	{"{{", lex.NewPattern(`^\{\{~?(?:#(?:if|each|unless|with)\s|!--)`), "handlebars", "html"},
	{"<%", lex.NewPattern(`^<%(?:[=#]|-?\s)`), "erb", "yaml"},
	{"<%", lex.NewPattern(`^<%[=-]?\s`), "template", "html"},
}

// templateOver returns the template language that src shows itself to be written in, or nil. A sign inside a
// comment or a string counts for nothing.
func (j job) templateOver(host *language, src []byte) *language {
	if j.rendered {
		return nil
	}
	var quoted []lex.Span
	for _, s := range host.signs {
		for at := 0; ; at++ {
			n := bytes.Index(src[at:], []byte(s.opener))
			if n < 0 {
				break
			}
			at += n
			if at > 0 && src[at-1] == '$' || !s.pattern().Match(src[at:min(at+300, len(src))]) {
				continue
			}
			if quoted == nil {
				quoted = quotedParts(host.lexer(src))
			}
			if i := lex.Find(quoted, at); i < 0 || quoted[i].Start == at {
				return named(s.template)
			}
		}
	}
	return nil
}

// quotedParts returns what is not the language's own code. It is never nil.
func quotedParts(r *lex.Reading) []lex.Span {
	parts := slices.Concat([]lex.Span{{}}, r.Comments, r.Literals, r.Docs)
	for _, e := range r.Embeds {
		parts = append(parts, e.Span)
	}
	return lex.Merge(parts)
}

// stem returns the name of what a template renders: its own, without the template's suffix.
func stem(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

var (
	startsWithTag = lex.NewPattern(`\A\s*<[!?A-Za-z]`)
	holdsMarkup   = lex.NewPattern(`<!--|</\w+>`)
	hashLine      = lex.NewPattern(`(?m)^\s*#+\s`) // Apache's settings have tags too
	codeMarker    = lex.NewPattern(`(?:^|\s)(?:#|//|/\*|--\s)`)
)

// hostOf returns the language of the text that a template called name renders.
func hostOf(template *language, name string, text []byte) *language {
	if template.files == "" && template.name != "razor" {
		if host, _ := identify(stem(name), text); host != nil {
			return host
		}
	}
	switch {
	case lex.Among(strings.ToLower(path.Ext(stem(name))), ".txt .text"):
		return named("text")
	case bytes.HasPrefix(text, []byte("#cloud-config")):
		return named("yaml")
	case startsWithTag().Match(text) && !hashLine().Match(text), holdsMarkup().Match(text) && !codeMarker().Match(text):
		return named("html")
	}
	return named(template.host)
}

var loneMarker = lex.NewPattern(`^[ \t]*(?:#+|//|--|;)[ \t]*$`)

// switches returns each comment marker that stands alone between two tags, as in {% if off %}#{% endif %}.
// What follows it is code whenever the marker is not rendered.
func switches(src []byte, tags []lex.Span) (found []lex.Span) {
	for i := 1; i < len(tags); i++ {
		if between := span(tags[i-1].End, tags[i].Start); loneMarker().Match(src[between.Start:between.End]) {
			found = append(found, between)
		}
	}
	return found
}

// lineTexts returns each line without its line break.
func lineTexts(src []byte) (texts []lex.Span) {
	for at := 0; at < len(src); at = lex.NextLine(src, at) {
		texts = append(texts, span(at, lex.LineEnd(src, at)))
	}
	return lex.Merge(texts)
}

// embedHost strips the text around the tags of template. host is nil unless the file has its plain suffix.
func (f *file) embedHost(template, host *language, r *lex.Reading) error {
	if lex.Among(strings.ToLower(path.Ext(stem(f.name))), ".md .markdown .rst .adoc .mdx") { // it renders a doc, so only its tags are code
		f.prose = append(f.prose, lex.Subtract(lineTexts(f.src), lex.Merge(slices.Concat(r.Holes, r.Gaps)))...)
		return nil
	}
	j := f.job
	j.name, j.rendered = stem(f.name), true
	e := lex.Embed{Span: span(0, len(f.src)), Holes: r.Holes, Gaps: slices.Concat(r.Gaps, f.comments, switches(f.src, lex.Merge(r.Gaps)))}
	return f.embedAs(j, e, func(text []byte) *language {
		if host == nil {
			host = hostOf(template, f.name, text)
		}
		if r.Verbatim && host.name == "html" {
			host = named("plainhtml")
		}
		f.indented = host.indented
		return host
	})
}

var (
	jinjaTag     = lex.NewPattern(`(?:^|[^$])\{\{|\{%`)
	jinjaComment = lex.NewPattern(`(?s)\{#-?\s.*?\s-?#\}`)
	goComment    = lex.NewPattern(`(?s)\{\{-?\s*(/\*.*?\*/)\s*-?\}\}`)
)

// refineYAML finds the template comments in strings that are rendered after the YAML is read, as Ansible's are.
func refineYAML(f *file) error {
	if f.rendered || !bytes.Contains(f.src, []byte("#}")) && !bytes.Contains(f.src, []byte("*/")) {
		return nil
	}
	code := bytes.Clone(f.src)
	lex.Fill(code, ' ', f.comments...)
	usesJinja := jinjaTag().Match(code)
	for _, s := range f.literals {
		for _, m := range goComment().FindAllSubmatchIndex(f.text(s), -1) {
			f.prose = append(f.prose, span(s.Start+m[2], s.Start+m[3]))
		}
		for _, m := range jinjaComment().FindAllIndex(f.text(s), -1) {
			if usesJinja {
				f.prose = append(f.prose, span(s.Start+m[0], s.Start+m[1]))
			}
		}
	}
	return nil
}
