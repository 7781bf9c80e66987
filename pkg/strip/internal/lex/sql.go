package lex

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

// A dialect is one way to read SQL, and the words that give it away.
type dialect struct {
	lex   Lexer
	signs Pattern
}

var (
	sqlString     = quote{open: "'", inert: []string{"''"}, multiline: true}
	sqlName       = quote{open: `"`, inert: []string{`""`}, multiline: true}
	sqlBackquoted = quote{open: "`"}
	sqlBracketed  = rule{"[", func(s *scanner) bool {
		m := s.match(bracketedName)
		return m != nil && s.literal(s.pos, s.pos+len(m[0]))
	}}
	bracketedName = NewPattern(`^\[[^'\]\n](?:[^\]\n]|\]\])*\]`)

	// strayHash rules out the dialects in which a hash is an operator or part of a name.
	strayHash = rule{"#", func(s *scanner) bool {
		p := s.prev(s.pos)
		noOperand := p < 0 || oneOf(s.src[p], ";") || oneOf(s.src[p], ",(") && !IsWord(s.at(s.pos+1)) && s.at(s.pos+1) != '#'
		return (noOperand || s.match(sentence) != nil) && s.fail(s.pos, "a hash that is a comment only in MySQL")
	}}
	sentence = NewPattern(`^#+[ \t]+[A-Za-z]+[ \t]+[a-z]+[ \t]+[a-z]+[ \t]+[a-z]+`)

	mysql = lexer("-- # /*",
		rule{"--", mysqlDashes}, rule{"r", remark}, rule{"R", remark},
		when(func(s *scanner) bool { return !oneOf(s.at(s.pos+1), ">") }, line("#")),
		block("/*", "*/"), strayCloser, sqlBackquoted.rule(), singleQuoted.lines().rule(), doubleQuoted.lines().rule(),
	)

	dialects = []dialect{
		{
			lexer("-- /*", line("--"), rule{"r", remark}, rule{"R", remark},
				nested("/*", "*/"), strayCloser, strayHash, rule{"'", postgresString}, sqlName.rule(),
				rule{"$", dollarQuoted}, rule{`\`, psqlCommand}, rule{";", copyData}),
			NewPattern(`(?im)::|^\\[a-z]|\b(?:plpgsql|jsonb|bigserial|serial|timestamptz|bytea|pg_\w+|create\s+extension|from\s+stdin|language)\b|\b(?:as|do)\s+\$\w*\$`),
		},
		{mysql, NewPattern("(?im)`|^delimiter\\b|\\b(?:auto_increment|engine\\s*=|unsigned|on\\s+duplicate\\s+key)")},
		{
			lexer("-- /*", line("--"), rule{"r", remark}, rule{"R", remark},
				nested("/*", "*/"), strayCloser, strayHash, sqlString.rule(), sqlName.rule(), sqlBracketed),
			NewPattern(`(?im)^go\s*$|\b(?:nvarchar|nolock|dbo|select\s+top|declare\s+@)|\b(?:from|into|table|join|update)[ \t]+##?\w`),
		},
		{
			lexer("-- /*", line("--"), rule{"r", remark}, rule{"R", remark},
				block("/*", "*/"), strayCloser, strayHash, rule{"'", oracleString}, sqlName.rule(),
				sqlBackquoted.rule(), sqlBracketed),
			NewPattern(`(?i)\b(?:varchar2|sysdate|dbms_\w+|pragma|autoincrement|from\s+dual)\b|\bq"`),
		},
	}
)

// SQL reads SQL of an unknown dialect. It reads the text as PostgreSQL, MySQL, SQL Server, and Oracle
// or SQLite would, drops the readings that fail or that the text speaks against, and needs the rest to agree.
func SQL(src []byte) *Reading {
	var possible, likely []*Reading
	var failed *Reading
	for _, d := range dialects {
		r := d.lex(src)
		if r.Err != nil {
			failed = cmp.Or(failed, r)
			continue
		}
		if len(r.Embeds) > 0 && !r.Embeds[0].Soft { // a function body in dollar quotes
			r.Alone = true
			return r
		}
		possible = append(possible, r)
		mask := bytes.Clone(src)
		Fill(mask, ' ', r.Comments...)
		for _, l := range r.Literals {
			if oneOf(src[l.Start], `'"`) {
				Fill(mask, '"', l)
			}
		}
		if d.signs().Match(mask) {
			likely = append(likely, r)
			if len(r.Guesses) > 0 {
				r.Alone, r.Err = true, &Error{r.Guesses[0], "two dashes that MySQL reads as minus signs, but that look like a comment"}
				return r
			}
		}
		r.Guesses = nil
	}
	if len(possible) == 0 {
		return failed
	}
	if len(likely) == 0 {
		likely = possible
	}
	first := likely[0]
	for _, r := range likely[1:] {
		if only := Merge(append(Subtract(first.Comments, r.Comments), Subtract(r.Comments, first.Comments)...)); len(only) > 0 {
			first.Err = &Error{only[0].Start, "SQL dialects disagree on whether this is a comment"}
		}
	}
	// The grammar mixes the dialects, so it is a fair check only on what they all read alike.
	first.Alone = len(possible) < len(dialects) || len(first.Embeds) > 0 ||
		slices.ContainsFunc(possible, func(r *Reading) bool { return !slices.Equal(r.Comments, first.Comments) })
	return first
}

// MySQL reads the inside of MySQL's executable comments.
func MySQL(src []byte) *Reading { return mysql(src) }

// Postgres reads the body of a PostgreSQL function.
func Postgres(src []byte) *Reading { return dialects[0].lex(src) }

// mysqlDashes reads two dashes, which start a comment in MySQL only if a space follows. Where no
// subtraction could stand, they were meant as a comment all the same.
func mysqlDashes(s *scanner) bool {
	p, next := s.prev(s.pos), s.at(s.pos+2)
	switch last := s.at(p); {
	case !IsWord(next) && !oneOf(next, "(`@'\".") || s.startsLine() || last == ';':
	case !afterSpace(s) && (isDigit(next) || !oneOf(last, ",(")):
		return false
	case !oneOf(last, ",("):
		s.guess()
	}
	return s.comment(s.eol(s.pos))
}

var (
	remarkWord = NewPattern(`(?i)^rem(?:ark)?(?:\s|$)`)
	// In a block, a variable may be called rem.
	remVariable = NewPattern(`(?i)^\w+\s*(?::=|=[^=\n]*;|\(.*;)|^\w+[ \t]+(?:constant[ \t]+)?[\w.%]+(?:[ \t]*\([^()\n]*\)|\[\])?` +
		`(?:[ \t]+(?:precision|varying(?:\(\d+\))?|with(?:out)? time zone|not null))*[ \t]*(?:;[ \t]*(?:--|/\*|\r|\n|$)|:=|default\b.*;)`)
	plusCommand = NewPattern(`(?i)^\s*(?:/\s*$|@|set\s+\w+\s+\w[^=,]*$|(?:prompt|spool|whenever|define|show|exec|execute)\s.*[^,]$)`)
)

// remark reads the REM line of SQL*Plus, between statements. No other dialect has a statement that starts so.
func remark(s *scanner) bool {
	if !oneOf(s.at(s.pos+1), "eE") || !oneOf(s.at(s.pos+2), "mM") || !s.startsLine() || s.match(remarkWord) == nil || s.match(remVariable) != nil {
		return false
	}
	if p := s.prev(s.pos); p >= 0 && s.src[p] != ';' && !plusCommand().Match(s.src[LineStart(s.src, p):p+1]) {
		return false
	}
	return s.comment(s.eol(s.pos))
}

func oracleString(s *scanner) bool {
	if word := s.wordBefore(s.pos); strings.EqualFold(word, "q") || strings.EqualFold(word, "nq") {
		return s.literalThrough(s.pos, s.pos+2, string(closerOf(s.at(s.pos+1)))+"'")
	}
	return sqlString.read(s)
}

func postgresString(s *scanner) bool {
	start, q := s.pos, sqlString
	if strings.EqualFold(s.wordBefore(s.pos), "e") {
		q.escape = '\\'
	}
	q.read(s)
	if body := (Span{start + 1, s.pos - 1}); s.Err == nil && s.bodyLanguage(start) == "plpgsql" {
		// Inside the body each quote is doubled. One of each pair is hidden, so that the other delimits.
		e := Embed{Span: body, Language: "plpgsql"}
		for i := body.Start; i < body.End; i++ {
			if s.src[i] == '\'' {
				i++
				e.Holes = append(e.Holes, Span{i, i + 1})
			}
		}
		e.Soft = true
		s.Embeds = append(s.Embeds, e)
	}
	return true
}

var dollarTag = NewPattern(`^\$(?:[\pL_][\pL\w]*)?\$`)

func dollarQuoted(s *scanner) bool {
	m := s.match(dollarTag)
	if m == nil || !notAfterWord(s) && !strings.EqualFold(s.wordBefore(s.pos), "as") {
		return false
	}
	start, n := s.pos, len(m[0])
	if strings.EqualFold(s.wordBefore(s.prev(start)+1), "delimiter") && s.endsLine(start+n) {
		return s.fail(start, "a MySQL delimiter")
	}
	s.literalThrough(start, start+n, string(m[0]))
	if language := s.bodyLanguage(start); s.Err == nil && language != "" {
		s.Literals[len(s.Literals)-1].End = start + n
		s.Embeds = append(s.Embeds, Embed{Span: Span{start + n, s.pos - n}, Language: language})
	}
	return true
}

var (
	languageClause = NewPattern(`(?i)\blanguage\s+['"]?(\w+)`)
	routine        = NewPattern(`(?i)\b(?:function|procedure)\b`)
)

// bodyLanguage returns the language of the string from start to the current position, if that is the
// body of a function or of a DO block.
func (s *scanner) bodyLanguage(start int) string {
	p := s.prev(start)
	word := strings.ToLower(s.wordBefore(p + 1))
	if word != "as" && word != "do" && !strings.HasPrefix(word, "pl") {
		return ""
	}
	from := start
	for from > max(start-8192, 0) && (s.src[from-1] != ';' || Find(s.Comments, from-1) >= 0) {
		from--
	}
	var statement []byte
	for _, part := range Subtract([]Span{{from, start}}, s.Comments[max(len(s.Comments)-200, 0):]) {
		statement = append(append(statement, s.src[part.Start:part.End]...), ' ')
	}
	after := mysql(s.src[s.pos:min(s.pos+1024, len(s.src))])
	tail := bytes.Clone(s.src[s.pos:min(s.pos+1024, len(s.src))])
	Fill(tail, ' ', after.Comments...)
	tail, _, _ = bytes.Cut(tail, []byte(";"))
	m := languageClause().FindSubmatch(append(statement, tail...))
	if m == nil {
		if word == "do" || routine().Match(statement) {
			return "plpgsql"
		}
		return ""
	}
	switch name := strings.ToLower(string(m[1])); {
	case name == "sql":
		return "plpgsql"
	case name == "c" || name == "internal":
		return ""
	case strings.HasPrefix(name, "plpython"):
		return "python"
	case name == "plv8":
		return "javascript"
	case strings.HasPrefix(name, "plperl"):
		return "perl"
	default:
		return name
	}
}

var psqlText = NewPattern(`^\\(?:echo|qecho|warn|!)\s`)

// psqlCommand reads the commands of psql that take the rest of their line as text.
func psqlCommand(s *scanner) bool {
	if s.match(psqlText) == nil {
		return false
	}
	end := s.eol(s.pos)
	if n := bytes.Index(s.src[s.pos:end], []byte(" -- ")); n > len(`\echo`) && !bytes.ContainsRune(s.src[s.pos:end], '\'') {
		end = s.pos + n
	}
	return s.literal(s.pos, end)
}

var copyFromStdin = NewPattern(`(?i)^\s*copy\s.*\bfrom\s+stdin\b`)

// copyData reads the rows that follow COPY ... FROM stdin.
func copyData(s *scanner) bool {
	if !s.endsLine(s.pos+1) || !copyFromStdin().Match(s.src[LineStart(s.src, s.pos):s.pos]) {
		return false
	}
	return s.literalThrough(s.pos+1, s.pos, "\n\\.")
}
