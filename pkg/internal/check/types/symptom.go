package types

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"blind-review/pkg/internal/exhibit"
	"blind-review/pkg/internal/source"
)

// symptom is loose on purpose: a false match costs one call, and a miss costs the finding.
var symptom = sync.OnceValue(func() *regexp.Regexp {
	const literal = `(?:["'` + "`" + `]|:\w|-?\d)`
	return regexp.MustCompile(strings.Join([]string{
		// An absence, or a number that stands for one.
		`\b(?:null|NULL|nullptr|nil|None|Nothing|undefined|Option(?:al)?|optional|Maybe|Nullable)\b|[\w>\]]\?(?:[\s:,)=;>]|$)|\W-1\b`,
		// A tuple: as a type, returned, unpacked, or read by position.
		`(?i:\b(?:tuple|pair|triple)\b|make_(?:pair|tuple))|(?:->|=>|[:=<\[)]|\breturn|\byield)\s*[(\[{].*,|\b(?:return|yield)\s[^(]*,|\breturn\b.*\)\s*,`,
		`^\s*(?:(?:let|const|var|val|auto|my|local)\s+)?[(\[]?[\w$]+(?:\s*,\s*[\w$]+)+[)\]]?\s*:?=|\[\d\]|[A-Za-z_)]\._?\d\b|\.(?:first|second|Item\d)\b|\(\(.*,`,
		// A boolean.
		`(?i:\b(?:bool|boolean|true|false)\b)`,
		// A string or a number: declared, compared, matched, returned, passed, or stored under a name that sounds like a concept.
		`\b(?:str|[Ss]tring|char|[Uu]?[Ii]nt(?:\d+|eger)?|[iuf](?:8|16|32|64|size)|[Ll]ong|short|[Ff]loat\d*|[Dd]ouble|number)\b`,
		`(?:[=!]=|\b(?:case|when|return|eq|ne)\b|\bin\s*[(\[{]|[eE]quals\w*\()\s*` + literal + `|["'\d]\s*(?:[=!]=|=>|->|\.equals)|\b(?:switch|match)\b`,
		`,\s*` + literal + `[^(]*\)|(?i:(?:status|state|kind|type|mode|role|level|code|flag|unit|phase)\w*["'\]]*\s*:?[=:]\s*)` + literal,
	}, "|"))
})

// untyped are the formats in which nobody can declare a type.
var untyped = []string{
	".json", ".jsonc", ".json5", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".properties", ".xml", ".svg", ".css", ".scss", ".less",
	".sh", ".bash", ".zsh", ".mk", ".mod", "makefile", "dockerfile", "justfile",
}

// hasSymptom reports whether any added line of code is worth the judge's time.
func hasSymptom(f *source.File) bool {
	name := strings.ToLower(path.Base(f.Path))
	if slices.Contains(untyped, name) || slices.Contains(untyped, path.Ext(name)) || exhibit.IsTest(f.Path) {
		return false
	}
	added := map[int]bool{}
	for n, code := range f.Added() {
		added[n] = true
		if symptom().MatchString(code) || passesLiteral(code) {
			return true
		}
	}
	return f.New != nil && mixesReturns(f.New.Code, added)
}

var (
	// firstLiteral is a call that opens with a one-word string, a symbol or a whole number.
	firstLiteral = regexp.MustCompile(`([\w.$]+)[!?]?(?:\(\s*(?:\w+\s*[=:]\s*)?(?:["'` + "`" + `]\w[\w-]*["'` + "`" + `]|:\w+|-?\d+)\s*(?:[,)]|$)|[ ]:[a-z]\w*\s*(?:,|$))`)
	// plainCall takes a message, a module or a quantity, and never a concept.
	plainCall = regexp.MustCompile(`(?i)(?:^|\.)(?:console|log|logger|logging|math)\.|` +
		`(?:^|\.)(?:e?print\w*|puts|write(?:line)?|log|debug|info|warn(?:ing)?|require|import|range|slice|splice|substr(?:ing)?|round|min|max|abs|pow|sqrt|return|if|while|in|attr_\w+)$|(?:error|exception)$`)
	function    = regexp.MustCompile(`^\s*(?:\w+\s+)*(?:def|func|fn|fun|sub)\s|\bfunction\b`)
	bareReturn  = regexp.MustCompile(`\breturn\s*(?:[;}]|$|(?:if|unless)\b)`)
	valueReturn = regexp.MustCompile(`\breturn\b\s*[^\s;}]`)
)

func passesLiteral(code string) bool {
	return slices.ContainsFunc(firstLiteral.FindAllStringSubmatch(code, -1), func(call []string) bool { return !plainCall.MatchString(call[1]) })
}

// mixesReturns reports whether a function returns both a value and nothing, one of them on an added line.
func mixesReturns(lines []string, added map[int]bool) bool {
	var bare, value, fresh bool
	for i, code := range lines {
		if function.MatchString(code) {
			bare, value, fresh = false, false, false
		}
		switch {
		case bareReturn.MatchString(code):
			bare = true
		case valueReturn.MatchString(code):
			value = true
		default:
			continue
		}
		fresh = fresh || added[i+1]
		if bare && value && fresh {
			return true
		}
	}
	return false
}
