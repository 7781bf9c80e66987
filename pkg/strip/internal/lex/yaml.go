package lex

import "bytes"

// YAML reads YAML, also where Helm or Jinja tags make it invalid.
func YAML(src []byte) *Reading {
	y := &yamlScanner{scanner: scanner{syntax: newSyntax("#"), src: src}, parent: -1, last: &entry{}}
	for y.pos < len(src) {
		y.line()
		y.pos = NextLine(src, y.pos)
	}
	y.embedScripts()
	return &y.Reading
}

type yamlScanner struct {
	scanner
	parent int  // column of the key or dash that owns the current value
	plain  bool // the last thing read was a plain scalar, which a deeper line continues
	flow   []collection

	last    *entry   // the latest entry
	scalars []*entry // those whose text could hold a comment
}

func (y *yamlScanner) line() {
	margin := y.pos
	if (y.has("---") || y.has("...")) && y.separated(y.pos+3) {
		y.pos += 3
		y.parent, y.plain, y.flow, y.last = -1, false, nil, &entry{}
	}
	y.pos = SkipBlanks(y.src, y.pos)
	if !y.endsLine(y.pos) && len(y.flow) == 0 && y.pos-margin <= y.parent {
		y.plain = false
	}
	node := -1 // column at which the current node began
	for y.pos < len(y.src) && y.src[y.pos] != '\n' {
		c := y.src[y.pos]
		if node < 0 && !IsSpace(c) {
			node = y.pos - margin
		}
		if !IsSpace(c) && !oneOf(c, "#,]") {
			y.enterItem()
		}
		switch {
		case IsSpace(c):
			y.pos++
		case c == '#' && (afterSpace(&y.scanner) || !y.plain):
			y.comment(y.eol(y.pos))
			y.plain = false
		case c == '{' && y.template():
		case c == ':' && (y.separated(y.pos+1) || len(y.flow) > 0 && !y.plain), !y.plain && oneOf(c, "-?") && y.separated(y.pos+1):
			y.enter(margin, node)
			y.plain, node = false, -1
			y.pos++
		case oneOf(c, "[{") && (!y.plain || len(y.flow) > 0):
			y.flow = append(y.flow, collection{owner: y.last, list: c == '[', start: y.pos})
			y.plain, node = false, -1
			y.pos++
		case oneOf(c, "]},") && len(y.flow) > 0:
			y.leaveItem()
			y.plain, node = false, -1
			if n := len(y.flow) - 1; c != ',' { // the collection may be a key
				node, y.flow = max(y.flow[n].start-margin, 0), y.flow[:n]
			}
			y.pos++
		case y.plain:
			y.spacing()
		case c == '"' || c == '\'':
			y.quoted()
		case oneOf(c, "&!"): // an anchor or a tag
			for !y.separated(y.pos) && (len(y.flow) == 0 || !oneOf(y.src[y.pos], ",]}")) {
				y.pos++
			}
		case oneOf(c, "|>") && len(y.flow) == 0 && y.blockScalar():
			return
		default:
			y.plain = true
			y.pos++
		}
	}
}

// spacing passes over a byte of a plain scalar, in which a run of spaces between words counts.
func (y *yamlScanner) spacing() {
	start := y.pos
	for isBlank(y.at(start - 1)) {
		start--
	}
	if start < y.pos && !y.startsLine() {
		y.literal(start, y.pos)
	}
	y.pos++
}

func (y *yamlScanner) quoted() {
	start := y.pos
	q := doubleQuoted.lines()
	if y.src[start] == '\'' {
		q = quote{open: "'", inert: []string{"''"}, multiline: true}
	}
	q.read(&y.scanner)
	// A template tag may hold quotes of its own, and then the string goes on.
	for y.Err == nil && bytes.Count(y.src[start:y.pos], []byte("{{")) > bytes.Count(y.src[start:y.pos], []byte("}}")) &&
		!y.separated(y.pos) && !oneOf(y.src[y.pos], ",]}:") && y.pos-start < 4096 {
		end := y.index(y.pos, "}}")
		if end < 0 || end > y.eol(y.pos) {
			break
		}
		y.Alone = true
		q.readFrom(&y.scanner, start, end+2)
	}
	if y.Err == nil && bytes.ContainsRune(y.src[start:y.pos], '\n') && !y.separated(y.pos) && !oneOf(y.src[y.pos], ",]}") {
		y.fail(start, "unterminated string")
	}
	if y.Err == nil && y.at(y.pos) != ':' && y.pos > start+1 {
		y.scalar(Span{start + 1, y.pos - 1}, y.src[start])
	}
}

var goTemplateComment = NewPattern(`^\{\{-?\s*/\*`)

// template reads a tag or a comment of a template language.
func (y *yamlScanner) template() bool {
	switch {
	case y.match(goTemplateComment) != nil:
		y.goTemplateComment()
	case y.has("{#") && (!y.plain || spaced(2)(&y.scanner)):
		y.commentThrough(y.pos+2, "#}")
	case y.has("{{") && (len(y.flow) == 0 || y.separated(y.pos+2)), y.has("{%"):
		start, alone, closer := y.pos, y.startsLine(), "}}"
		if y.has("{%") {
			closer = "%}"
		}
		if !y.attempt(func() bool { return y.literalThrough(y.pos, y.pos+2, closer) }) {
			return false
		}
		if tag := y.src[start:y.pos]; (y.plain || bytes.ContainsRune(tag, '\n')) && bytes.Contains(tag, []byte(" #")) {
			y.fail(start, "a hash that is a comment unless the file is a template")
		}
		y.plain = y.plain || !alone
	default:
		return false
	}
	y.Alone = true
	return true
}

// goTemplateComment reads {{/* ... */}}. The braces stay if they trim white space.
func (s *scanner) goTemplateComment() bool {
	open := s.index(s.pos, "/*")
	end := s.index(open+2, "*/")
	if end < 0 {
		return s.fail(s.pos, "unterminated comment")
	}
	if open == s.pos+2 && s.hasAt(end+2, "}}") {
		return s.comment(end + 4)
	}
	s.pos = open
	s.comment(end + 2)
	if m := s.match(templateCloser); m != nil {
		s.pos += len(m[0])
	}
	return true
}

var (
	templateCloser = NewPattern(`^\s*-?\}\}`)
	blockHeader    = NewPattern(`^[|>][+-]?([1-9]?)[+-]?(?:[ \t]+(#)|[ \t]*(?:\r?\n|$))`)
)

// blockScalar reads a | or > scalar, and stops at the end of its last line.
func (y *yamlScanner) blockScalar() bool {
	m := y.match(blockHeader)
	if m == nil {
		return false
	}
	style := y.src[y.pos]
	if m[2] != nil {
		y.pos += len(m[0]) - 1
		y.comment(y.eol(y.pos))
	}
	indent := -1
	if len(m[1]) > 0 {
		indent = max(y.parent, 0) + int(m[1][0]-'0')
	}
	start, end := NextLine(y.src, y.pos), y.pos
	for at := start; at < len(y.src); at = NextLine(y.src, at) {
		width := y.run(at, ' ')
		if text := SkipBlanks(y.src, at); y.endsLine(text) {
			continue
		}
		if width < max(indent, y.parent+1) && (y.hasAt(at+width, "{{") || y.hasAt(at+width, "{%")) {
			y.Alone = true
		} else if indent < 0 && width > y.parent {
			indent = width
		} else if width < indent || width <= y.parent || width == 0 && (y.hasAt(at, "---") || y.hasAt(at, "...")) {
			break
		}
		end = LineEnd(y.src, at)
	}
	for y.pos = start; y.pos < end; y.pos++ { // a template's comment never reaches the scalar
		if y.src[y.pos] == '{' && y.match(goTemplateComment) != nil {
			y.goTemplateComment()
			y.pos--
			y.Alone = true
		}
	}
	if end > start {
		y.literal(start, max(end, y.pos))
		y.scalar(Span{start, end}, style)
	} else if y.Err == nil {
		y.pos = end
	}
	return true
}
