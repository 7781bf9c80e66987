package strip

import (
	"bytes"
	"strings"

	"blind-review/pkg/strip/internal/lex"
)

// A marker is a comment that a tool other than the language's own executes. Its pattern takes only what
// is shaped like the tool's arguments, so words that follow are still blanked.
type marker struct {
	languages string
	hints     string // every match holds one of these, which spares most comments the pattern
	pattern   lex.Pattern
	place     place
	header    string // what a file must hold for the tool to read it, in lower case
}

type place int

const (
	anywhere place = iota
	ownLine
	beforeCode
	beforeTemplate
)

const (
	markerValue  = `(?:"[^"\n]*"|'[^'\n]*'|` + "`[^`\n]*`" + `|\{[^{}\n]*\}|[^\s"'])+`
	markerPairs  = `(?:[ \t]+[\w.-]+[:=]` + markerValue + `)*`
	bundlerValue = `(?:true|false|-?\d+|"[^"\n]*"|'[^'\n]*'|/(?:\\.|[^/\n])+/[a-z]*|\[[^\]\n]*\])`
	bundlerPair  = `(?:webpack|turbopack)[A-Z]\w*\s*:\s*` + bundlerValue
	ecmascripts  = "javascript typescript tsx expression"
)

func newMarker(languages, hints string, where place, patterns ...string) marker {
	return marker{languages, hints, lex.NewPattern(`^(?:` + strings.Join(patterns, "|") + `)`), where, ""}
}

func (m marker) inFilesWith(header string) marker { m.header = header; return m }

var markers = []marker{
	// Migration tools and query generators.
	newMarker("sql plpgsql", "", ownLine,
		`--[ \t]*\+(?:goose|migrate|micrate)[ \t]+(?i:up|down|StatementBegin|StatementEnd|NO TRANSACTION|ENVSUB O(?:N|FF))\b(?:[ \t]+notransaction\b)?`,
		`--[ \t]*migrate:(?:up|down)\b`+markerPairs,
		`--[ \t]*atlas:(?:txmode|delimiter|import)[ \t]+\S+|--[ \t]*atlas:(?:checkpoint|txtar)\b|--[ \t]*flyway:\w+=\S+|--bun:split\b`,
		`--[ \t]*(?:no-transaction|transactional:[ \t]*(?:true|false)|depends:(?:[ \t]+\d\S*)+|(?:Up|Down)(?: Migration)?|//[ \t]*@UNDO)[ \t]*$`,
		`(?:--|#)[ \t-]*!(?:Ups|Downs)\b|---- create above / drop below ----|---- tern: disable-tx ----`,
		`--[ \t]*name:[ \t]*\w+[ \t]+:(?:one|many|exec\w*|batch\w+|copyfrom)\b|--[ \t]*name:[ \t]*[\w-]+(?:\([\w, ]*\))?[!<*^$#?]*[ \t]*$`,
		`--[ \t]*:name[ \t]+[\w?!-]+(?:[ \t]+:\S+)*|--[ \t]*@param[ \t]+\{\w+\}[ \t]+\$\d+:\w+\??`,
		`(/\*\s*(?:@name[ \t]+\w+(?:\s+@param[ \t]+\w+[ \t]*->[ \t]*\(.*\))*|name:[ \t]*\w+[ \t]+:\w+) ?)(?s:.*)(\*/)`,
		`--[ \t]*depends_on:[ \t]*(?:\{\{\s*(?:ref|source)\([^{}]*\)\s*\}\}[ \t,]*)*`,
	),
	newMarker("sql", "", ownLine,
		`--[ \t]*(?i:liquibase formatted sql|changeset[ \t]+(?:"[^"]*"|[^\s:]+):\S+|preconditions\b|property\b)`+markerPairs,
		`--[ \t]*(?:rollback|precondition-sql-check[ \t]+expectedResult:\S+)[ \t]+(?:(?:not required|empty)\b|`+
			`(?i:drop|alter|create|delete|insert|update|select|truncate|grant|revoke|rename)\s(?:'[^']*'|[^;'-]|-[^-])*;?)`,
	).inFilesWith("liquibase formatted sql"),
	newMarker("sql", "-->", anywhere, `--> statement-breakpoint`),

	// Code generators.
	newMarker("go", "+", ownLine,
		`//[ \t]*\+(?:kubebuilder|k8s|genclient|operator-sdk|crossplane):`+markerValue,
		`//[ \t]*\+(?:groupName|versionName|listType|listMapKey|mapType|structType|patchMergeKey|patchStrategy|default)=`+markerValue,
		`//[ \t]*\+(?:optional|required|nullable|genclient|enum|union|unionDiscriminator)[ \t]*$`,
	),
	newMarker("go", "//encore: //easyjson: //counterfeiter: //msgp:", ownLine,
		`//encore:(?:api|service|authhandler|middleware)\b(?:[ \t]+(?:(?:public|private|auth|raw|sensitive|global)\b|\w+[=:]\S+))*`,
		`//easyjson:(?:json|skip)\b|//counterfeiter:generate(?:[ \t]+-\S+[ \t]+\S+)*[ \t]+\S+[ \t]+\w+|//msgp:(?:ignore|tuple)[ \t]+\w+`,
	),
	newMarker("java kotlin", "//DEPS //JAVA", ownLine, `//DEPS(?:[ \t]+\S+:\S+)+|//JAVA[ \t]+\d+\+?`),
	newMarker("verilog vhdl", "translate_o _case", anywhere,
		`(?://|--)[ \t]*(?:synthesis|synopsys|pragma)(?:[ \t]+(?:translate_o(?:n|ff)|full_case|parallel_case)\b)+`),

	// Bundlers and test runners.
	newMarker(ecmascripts, "webpack turbopack @vite-ignore @ngInject __PURE__ __NO_SIDE_EFFECTS__", anywhere,
		`(/\*\s*(?:`+bundlerPair+`(?:\s*,\s*`+bundlerPair+`)*|@vite-ignore|@ngInject|[#@]__(?:PURE|NO_SIDE_EFFECTS)__) ?)(?s:.*)(\*/)`,
		`//[ \t]*`+bundlerPair,
	),
	newMarker(ecmascripts, "-environment", beforeCode,
		`//[ \t]*@(?:jest|vitest)-environment[ \t]+[\w@./-]+`,
		`(/\*\*?)(?:(?s:.*)\n)?[ \t*]*?( ?@(?:jest|vitest)-environment[ \t]+[\w@./-]+)(?s:.*)(\*/)`,
	),
	newMarker(ecmascripts, "/*", beforeTemplate, lex.TemplateLabel),
	newMarker("graphql", "#graphql", beforeCode, `#graphql`),
	newMarker(ecmascripts+" scss", "//=", beforeCode, `//=[ \t]*(?:require_self\b|(?:require\w*|link\w*|stub|depend_on\w*)[ \t]+\S+)`),

	newMarker("css scss", "rtl: autoprefixer purgecss", anywhere,
		`/\*!?\s*(?:rtl:[\w:]+|autoprefixer(?: grid)?: ?[\w-]+(?: next)?|purgecss (?:start |end )?ignore(?: current)?)\s*\*/`),

	newMarker("css scss", "*=", beforeCode, `(/\*)(?s:.*?)((?:[ \t]*\*=[ \t]*require\w*(?:[ \t]+\S+)?[ \t]*\r?\n)+)(?s:.*)(\*/)`),

	// Job schedulers, which stop reading at the first command, and init systems.
	newMarker("bash zsh python r perl", "#SBATCH #PBS #BSUB #$ #FLUX", beforeCode,
		`#(?:SBATCH|PBS|BSUB|FLUX:|\$)(?:[ \t]+(?:--?[\w-]+=`+markerValue+`|--?[\w-]+(?:[ \t]+(?:"[^"]*"|[^\s#-]\S*))?))+`),
	newMarker("bash", "INIT -St Provides: chkconfig:", beforeCode,
		`### (?:BEGIN|END) INIT INFO|#[ \t]*Provides:[ \t]+\S+|#[ \t]*chkconfig:[ \t]+[\d-]+[ \t]+\d+[ \t]+\d+`,
		`#[ \t]*(?:Required|Should|Default)-St(?:art|op):(?:[ \t]+(?:\$\w+|[0-6S]\b))*`,
	),
	newMarker("python", "cython:", beforeCode, `#[ \t]*cython:[ \t]*\w+[ \t]*=[ \t]*\w+(?:,[ \t]*\w+[ \t]*=[ \t]*\w+)*`),

	// Deployment tools, servers and views.
	newMarker("yaml", "#cloud-config", beforeCode, `#cloud-config\b`),
	newMarker("yaml dockerfile", "$imagepolicy renovate:", anywhere,
		`#[ \t]*\{"\$imagepolicy":[ \t]*"[^"\s]*"\}|#[ \t]*renovate:[ \t]+datasource=\S+`+markerPairs),
	newMarker("html plainhtml", "<!--#", anywhere, `<!--#(?:include|exec|echo|set|if|elif|else|endif|config)(?:\s+\w+="[^"]*")*\s*-->`),
	newMarker("html plainhtml", "ko", anywhere, `<!--\s*(?:/ko|ko\s+(?:if|ifnot|foreach|with|using|let|text|template|component)\s*:[^\n]*)\s*-->`),
	newMarker("yaml", "#@", anywhere, `#@(?:"[^"]*"|'[^']*'|[^#"'])+`).inFilesWith("@ytt:"),
	newMarker("yaml", "#@data/values", ownLine, `#@data/values(?:-schema)?`),
	newMarker("erb", "locals:", anywhere, `<%#\s+locals:\s+\((?:[^()#]|\([^()#]*\))*\)\s*-?%>`),
}

// keepMarkers keeps the markers of the given language.
func (f *file) keepMarkers(lang *language) {
	for _, m := range lang.markers {
		if !m.hinted(f.src) || m.header != "" && !bytes.Contains(bytes.ToLower(f.src), []byte(m.header)) {
			continue
		}
		comments := f.comments
		if m.place == beforeCode {
			comments = f.header()
		}
		for _, c := range comments {
			if m.hinted(f.text(c)) && m.place.fits(f.src, c) {
				f.keep(c, m.pattern)
			}
		}
	}
}

// fits reports whether what stands next to comment c lets a tool read it.
func (p place) fits(src []byte, c lex.Span) bool {
	switch p {
	case ownLine:
		return lex.StartsLine(src, c.Start)
	case beforeTemplate:
		return lex.TemplateAfter(src, c.End) >= 0
	default:
		return true
	}
}

func (m marker) hinted(text []byte) bool {
	for hint := range strings.FieldsSeq(m.hints) {
		if bytes.Contains(text, []byte(hint)) {
			return true
		}
	}
	return m.hints == ""
}

// An annotation starts a line of a docblock, or follows another. It is a class that Doctrine's reader would
// load, or one of PHPUnit's.
var annotation = lex.NewPattern(`^(?:@(?:\\?[A-Z]\w*(?:\\\w+)+\(?|[A-Z]\w*\(|` +
	`(?:Id|Entity|Column|GeneratedValue|Annotation|Template|Inject|ApiResource|Required|required|NoAdminRequired|NoCSRFRequired|PublicPage|` +
	`test|before|after|beforeClass|afterClass|runInSeparateProcess|doesNotPerformAssertions)\b|` +
	`(?:dataProvider|depends|expectedException|group)[ \t]+[\w\\:-]+))`)

// refinePHP keeps the annotations in docblocks, and the markers around them.
func refinePHP(f *file) error {
	for _, c := range f.comments {
		if text := f.text(c); !bytes.HasPrefix(text, []byte("/**")) || !bytes.Contains(text, []byte("@")) {
			continue
		}
		found := len(f.kept)
		for at := c.Start + len("/**"); at < c.End; {
			at = c.End - len(bytes.TrimLeft(f.src[at:c.End], " \t*"))
			if end := annotationEnd(f.src[:c.End], at); end > at {
				f.kept, at = append(f.kept, span(at, end)), end
			} else {
				at = lex.NextLine(f.src, at)
			}
		}
		if len(f.kept) > found {
			f.kept = append(f.kept, span(c.Start, c.Start+len("/**")), span(c.End-len("*/"), c.End))
		}
	}
	return nil
}

// annotationEnd returns the end of the annotation at offset start, or start if there is none.
func annotationEnd(text []byte, start int) int {
	end := start + len(annotation().Find(text[start:]))
	if end == start || text[end-1] != '(' {
		return end
	}
	for level, quoted := 1, false; end < len(text); end++ {
		switch c := text[end]; {
		case c == '"':
			quoted = !quoted
		case c == '(' && !quoted:
			level++
		case c == ')' && !quoted:
			level--
		}
		if level == 0 {
			return end + 1
		}
	}
	return start
}
