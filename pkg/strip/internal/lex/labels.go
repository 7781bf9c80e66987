package lex

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

// labels maps the words by which a string says what language it holds, in lower case, to that language.
var labels = map[string]string{
	"sql": "sql", "psql": "sql", "pgsql": "sql", "mysql": "sql", "sqlite": "sql", "plpgsql": "plpgsql",
	"sh": "bash", "bash": "bash", "shell": "bash", "zsh": "zsh", "powershell": "powershell", "pwsh": "powershell", "ps1": "powershell",
	"js": "javascript", "javascript": "javascript", "node": "javascript", "ts": "typescript", "typescript": "typescript",
	"py": "python", "python": "python", "rb": "ruby", "ruby": "ruby", "perl": "perl", "lua": "lua", "php": "php",
	"html": "html", "xml": "xml", "svg": "svg", "css": "css", "scss": "scss", "erb": "erb", "graphql": "graphql", "gql": "graphql",
	"yaml": "yaml", "yml": "yaml", "toml": "toml", "json": "json", "hcl": "hcl", "dockerfile": "dockerfile", "glsl": "glsl",
	"go": "go", "rust": "rust", "java": "java", "ini": "ini", "nginx": "conf",
}

var labelAffix = NewPattern(`^(?:eof|eot|end|eo)|(?:eof|end|code|script)$`)

// labelled returns the language that a here-document's tag names, as SQL, EOSQL and END_OF_SQL do, or "".
func labelled(tag string) string {
	for _, word := range strings.FieldsFunc(strings.ToLower(tag), func(r rune) bool { return r == '_' || r == '-' }) {
		if language := cmp.Or(labels[word], labels[labelAffix().ReplaceAllString(word, "")]); language != "" {
			return language
		}
	}
	return ""
}

var semicolonLine = NewPattern(`(?m)^[ \t]*;+ `)

// mayHoldComment is a quick test for the comment markers and docstrings of every language that is embedded.
func mayHoldComment(text []byte) bool {
	return bytes.IndexByte(text, '#') >= 0 || semicolonLine().Match(text) || slices.ContainsFunc(
		[]string{"//", "/*", "--", `"""`, "'''", "\n=", "REM", "rem ", "::"},
		func(marker string) bool { return bytes.Contains(text, []byte(marker)) })
}

var startsScript = NewPattern(`^\s*#![ \t]*/`)

// embedString embeds the text of a string, if it has a language or a #! line. Its margin is not part of it.
func (s *scanner) embedString(e Embed) {
	if s.Err != nil || e.Start >= e.End {
		return
	}
	text := s.src[e.Start:e.End]
	if startsScript().Match(text[:min(len(text), 200)]) {
		e.Start, e.Language = max(e.Start, LineStart(s.src, SkipSpace(s.src, e.Start))), "#!"
	}
	if e.Language+e.File == "" || !mayHoldComment(text) {
		return
	}
	first := SkipSpace(s.src, e.Start)
	if StartsLine(s.src, first) {
		margin := first - LineStart(s.src, first)
		for at := LineStart(s.src, first); at < e.End; at = NextLine(s.src, at) {
			e.Gaps = append(e.Gaps, Span{at, min(SkipBlanks(s.src, at), at+margin, e.End)})
		}
	}
	e.Holes = slices.Clone(e.Holes)
	s.Embeds = append(s.Embeds, e)
}

// holding reads a string whose text is in the language that language returns, if any.
func (q quote) holding(language func(*scanner) string, escapes string) rule {
	return rule{q.open, func(s *scanner) bool {
		start, holes, name := s.pos, len(s.interpolated), language(s)
		q.read(s)
		if name != "" {
			body := Span{start + len(q.open), s.pos - len(q.open)}
			s.embedString(Embed{Span: body, Language: name, Holes: s.interpolated[holes:], Escapes: escapes})
		}
		return true
	}}
}

var styledTag = NewPattern(`\bstyled(?:\.\w+|\([\w.'"]*(?:,[^()]*)?\))(?:<[^` + "`" + `]*>)?(?:\s*\.(?:attrs|withConfig)\b[^` + "`" + `]*\))?(?:<[^` + "`" + `]*>)?$`)

var memberTag = NewPattern(`\b(sql|css)\.\w+(?:\([^()]*\))?$`)

// TemplateLabel matches the comments by which formatters and code generators know the language of the template that follows.
const TemplateLabel = `/\*\s*(?i:graphql|gql|html|css|sql|glsl)\s*\*/`

var (
	templateLabel = NewPattern(`^` + TemplateLabel + `$`)
	graphQLLabel  = NewPattern(`^.\s*#graphql\s`)
	graphQLCall   = NewPattern(`\b(?:graphql|gql)\s*\($`)
)

// templateLanguage returns the language of a JavaScript template, which its tag or a label names.
func templateLanguage(s *scanner) string {
	if language := templateTag(s); language != "" {
		return language
	}
	if n := len(s.Comments); n > 0 {
		if c := s.Comments[n-1]; SkipSpace(s.src, c.End) == s.pos && templateLabel().Match(s.src[c.Start:c.End]) {
			return labels[strings.ToLower(string(bytes.Trim(s.src[c.Start:c.End], "/* \t\r\n\f")))]
		}
	}
	if p := s.prev(s.pos); s.match(graphQLLabel) != nil || s.at(p) == '(' && graphQLCall().Match(s.codeBefore(p+1)) {
		return "graphql"
	}
	if s.at(s.prev(s.pos)) == ':' && s.at(SkipSpace(s.src, s.pos+1)) == '<' && s.wordBefore(s.prev(s.pos)) == "template" {
		return "plainhtml" // of an Angular or Vue component
	}
	return ""
}

func templateTag(s *scanner) string {
	p := s.prev(s.pos)
	if c := s.at(p); !IsWord(c) && !oneOf(c, ")>$") || s.hasAt(p-1, "=>") {
		return ""
	}
	head := s.codeBefore(p + 1)
	if bytes.Contains(head, []byte("styled")) && styledTag().Match(head) {
		return "scss"
	}
	if m := memberTag().FindSubmatch(head[max(len(head)-80, 0):]); m != nil {
		return map[string]string{"sql": "sql", "css": "scss"}[string(m[1])]
	}
	if s.at(p) == '>' { // type arguments
		for level, stop := 0, max(p-1000, 0); p > stop; p = s.prev(p) {
			if s.at(p) == '>' && s.at(p-1) != '=' {
				level++
			} else if s.at(p) == '<' {
				level--
			}
			if level == 0 {
				break
			}
		}
		p--
	}
	switch word := s.wordBefore(p + 1); {
	case word == "" && s.at(p) == '$' && !IsWord(s.at(p-1)):
		return "bash"
	case Among(word, "css keyframes createGlobalStyle injectGlobal"):
		return "scss"
	case Among(word, "queryRaw executeRaw"):
		return "sql"
	case word == "hbs":
		return "handlebars"
	default:
		return labels[strings.ToLower(word)]
	}
}

// codeBefore returns the last few hundred bytes of code before offset end, without the comments.
func (s *scanner) codeBefore(end int) []byte {
	const size = 400
	code := []byte(nil)
	for n := len(s.Comments) - 1; len(code) < size && end > 0; n-- {
		gap := Span{}
		if n >= 0 {
			gap = s.Comments[n]
		}
		if gap.End > end {
			continue
		}
		part := s.src[max(gap.End, end-(size-len(code))):end]
		if code == nil {
			code = part
		} else {
			code = slices.Concat(part, code)
		}
		end = gap.Start
	}
	return code
}

var jenkinsStep = NewPattern(`\b(sh|pwsh|powershell|bat)\s*\(?\s*(?:(?:\w+\s*:\s*(?:\w+|'[^']*'|"[^"]*")\s*,\s*)*script\s*:\s*)?$`)

// pipelineStep returns the language of a string that a Jenkins step runs.
func pipelineStep(s *scanner) string {
	if m := jenkinsStep().FindSubmatch(s.codeBefore(s.pos)); m != nil {
		return cmp.Or(labels[string(m[1])], "batch")
	}
	return ""
}

var (
	// An interpreter runs its input only if it is given no script. A database client always does.
	runsInput = NewPattern(`(?:^|[\s(|;&/])(?:(sh|bash|zsh|python|node|ruby|perl|php|lua|pwsh)[\d.]*(?:\s+-[a-bd-ln-zA-Z]+)*(?:\s+-[-s]?\s.*|\s+-)?|` +
		`(psql|mysql|sqlite)3?(?:\s[^|;&]*)?)\s*$`)
	redirection = NewPattern(`\s\d?>[>&]?\s*[^\s|;&]+`)
	remoteShell = NewPattern(`^\s*ssh(?:\s+-\w(?:\s+\S+)?)*\s+\S+\s*$`)
)

var continuation = NewPattern(`\\\r?\n`)

// commandBefore returns the end of the shell's line before offset end, with the lines that backslashes join to it.
func (s *scanner) commandBefore(end int) []byte {
	start := max(end-300, 0)
	for i := len(s.Comments) - 1; i >= 0 && s.Comments[i].End > start; i-- { // a backslash in a comment joins nothing
		if s.Comments[i].End <= end {
			start = s.Comments[i].End
		}
	}
	text := continuation().ReplaceAll(s.src[start:end], []byte(" "))
	return text[LineStart(text, len(text)):]
}

// languageRunBy returns the language in which a shell command reads its input, or "".
func languageRunBy(command []byte) string {
	command = redirection().ReplaceAll(command, nil)
	if m := runsInput().FindSubmatch(command); m != nil && !bytes.Contains(command, []byte("cat ")) && !bytes.Contains(command, []byte("tee ")) {
		return labels[string(m[1])+string(m[2])]
	}
	if remoteShell().Match(command) {
		return "bash"
	}
	return ""
}

var (
	copiesInput = NewPattern(`(?:^|[\s(|;&])(?:cat|tee)(?:\s[^|;&]*)?$`)
	restOfPipe  = NewPattern(`^([^|;&#\r\n]*)(?:\|([^|;&#\r\n]*))?`)
	writtenFile = NewPattern(`(?:(?:^|[^\d])>|\btee(?:\s+-\S+)*\s)\s*["']?([^\s<>]*\w)["']?(?:[\s<]|$)`)
)

// copiedTo returns where cat or tee passes a here-document on to: the file that it is written to, and the
// language of the command that it is piped into. Its operator is size bytes long.
func (s *scanner) copiedTo(size int) (file, language string) {
	command := copiesInput().Find(s.commandBefore(s.pos))
	if command == nil {
		return "", ""
	}
	rest := restOfPipe().FindSubmatch(s.src[s.pos+size : min(s.pos+size+300, len(s.src))])
	if m := writtenFile().FindSubmatch(slices.Concat(command, rest[1], []byte(" "), rest[2])); m != nil {
		file = string(m[1])
	}
	return file, languageRunBy(rest[2])
}

var runsArgument = NewPattern(`(?:^|[\s(|;&/])(?:(sh|bash|zsh|python)[\d.]*(?:\s+-\w+)*\s+-[a-z]*c|(node|ruby)(?:\s+-\S+)*\s+(?:-e|--eval)|` +
	`(psql|mysql)(?:\s[^|;&]*)?\s-[ce])\s+$`)

// inlineScript embeds the shell word just read, if it is one string of several lines that follows the likes of python -c.
func (s *scanner) inlineScript(start int) {
	if s.Err != nil || len(s.Literals) == 0 || s.Literals[len(s.Literals)-1] != (Span{start, s.pos}) ||
		!oneOf(s.src[start], `"'`) || !bytes.ContainsRune(s.src[start:s.pos], '\n') {
		return
	}
	m := runsArgument().FindSubmatch(s.commandBefore(start))
	if m == nil {
		return
	}
	script := Embed{Span: Span{start + 1, s.pos - 1}, Language: labels[string(slices.Concat(m[1:]...))]}
	if s.src[start] == '"' {
		text := &scanner{syntax: s.syntax, src: s.src[:script.End], pos: script.Start, depth: s.depth}
		text.shellText()
		script.Holes, script.Escapes = text.interpolated, "$`\\\""
	}
	s.embedString(script)
}
