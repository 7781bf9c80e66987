package mask

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// A rule knows a token by its shape. The fields are those of gitleaks' rule file.
type rule struct {
	ID, Regex, Path string
	SecretGroup     int
	Entropy         float64
	Keywords        []string
	Allowlists      []allowlist

	loose   bool // it goes by a prefix alone
	pattern func() *regexp.Regexp
}

type allowlist struct {
	RegexTarget        string
	Regexes, StopWords []string

	pattern func() *regexp.Regexp
}

// looseRules catch what gitleaks' exact lengths miss: a token that is cut short, or of a newer make.
var looseRules = []rule{
	{Keywords: []string{"sk-", "sk_", "rk_"}, Regex: `\b([sr]k[-_](?:ant-|proj-|live_|test_)[\w-]{8,}|sk-[\w-]{20,})`},
	{
		Keywords: []string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "npm_", "hf_", "pypi-", "whsec_", "shpat_", "dop_v1_", "gsk_", "xai-", "gocspx-", "sb_secret_", "dckr_pat_"},
		Regex:    `\b((?:gh[pousr]_|github_pat_|glpat-|npm_|hf_|pypi-|whsec_|shpat_|dop_v1_|gsk_|xai-|GOCSPX-|sb_secret_|dckr_pat_)[\w-]{16,})`,
	},
	{
		Keywords: []string{"akia", "asia", "aiza", "xox", "xapp-", "sg.", "ya29."},
		Regex:    `\b((?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{30,}|xox[a-z]-[\w-]{10,}|xapp-[\w-]{10,}|SG\.[\w-]{16,}\.[\w-]{16,}|ya29\.[\w.-]{16,})`,
	},
	{Keywords: []string{"eyj"}, Regex: `\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`},
	{Keywords: []string{"hooks"}, Regex: `(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]+)`},
	{Keywords: []string{"sig="}, Regex: `[?&;]sig=([\w%+/]{30,}=*)`},
}

// unusedRules match what is public, or more than a value. This package's own rules cover the latter.
var unusedRules = lazy(`-client-id$|-access-id$|-pub-|-public-|^curl-|^private-key$`)

const (
	genericRule = "generic-api-key"
	// Parts of gitleaks' patterns: the start of a name, which only costs time, and the end of a token, which leaves out brackets and commas.
	anyNameStart = `[\w.-]{0,50}?`
	tokenEnd     = `(?:[\x60'"\s;]|\\[nr]|$)`
)

type keyword struct {
	text string
	rule *rule
}

// keywords holds the rules by the first two bytes of each of their keywords.
var keywords = sync.OnceValue(func() *[1 << 14][]keyword {
	var file struct{ Rules []rule }
	if err := toml.Unmarshal([]byte(gitleaks.DefaultConfig), &file); err != nil {
		panic(err) // the file is compiled in
	}
	rules := slices.DeleteFunc(file.Rules, func(r rule) bool { return r.Path != "" || unusedRules().MatchString(r.ID) })
	for _, r := range looseRules {
		r.loose = true
		rules = append(rules, r)
	}
	var table [1 << 14][]keyword
	for i := range rules {
		r := &rules[i]
		r.pattern = lazy(strings.NewReplacer(anyNameStart, "", tokenEnd, `(?:[^\w+/-]|$)`).Replace(r.Regex))
		for j, a := range r.Allowlists {
			r.Allowlists[j].pattern = lazy("(?:" + strings.Join(a.Regexes, ")|(?:") + ")")
		}
		for _, k := range r.Keywords {
			if k != "sourcegraph" { // it would take any commit's hash near that word
				table[pair(k)] = append(table[pair(k)], keyword{k, r})
			}
		}
	}
	return &table
})

func pair(s string) int { return int(s[0]&0x7f)<<7 | int(s[1]&0x7f) }

var inToken = func() (table [256]bool) {
	for c := range table {
		table[c] = isBase64(byte(c)) || strings.IndexByte("_.~%-", byte(c)) >= 0
	}
	return table
}()

// issuedTokens tries the rules around each word that is long enough to be a token.
func (s *scanner) issuedTokens() {
	const shortest = 16
	for start := 0; start < len(s.text); start++ {
		end := start
		for end < len(s.text) && inToken[s.text[end]] {
			end++
		}
		if word := s.text[start:end]; len(word) >= shortest && (hasDigit(word) || len(longestPiece(word)) >= 24) {
			s.tryRules(start, end)
		}
		start = end
	}
}

func (s *scanner) tryRules(start, end int) {
	const nameRoom = 64
	if end-start > reach && allBytes(s.text[start:start+reach], isBase64) { // encoded data, in which any short keyword turns up
		end = start + len("keyword")
	}
	from, to := start-min(len(s.before(start)), nameRoom), end
	for to < min(end+reach, len(s.text)) && (inToken[s.text[to]] || s.text[to] == '@' || s.text[to] == ':') {
		to++
	}
	to = min(to+1, len(s.text))
	table := keywords()
	var tried []*rule
	for i := from; i+1 < end; i++ {
		for _, k := range table[pair(s.lower[i:])] {
			if strings.HasPrefix(s.lower[i:], k.text) && !slices.Contains(tried, k.rule) {
				tried = append(tried, k.rule)
				s.try(k.rule, from, to)
			}
		}
	}
}

func (s *scanner) try(r *rule, from, to int) {
	for _, m := range r.pattern().FindAllStringSubmatchIndex(s.text[from:to], -1) {
		group := r.SecretGroup
		if group == 0 && len(m) > 2 && m[2] >= 0 {
			group = 1
		}
		start, end := from+m[2*group], from+m[2*group+1]
		if group == 1 && r.SecretGroup == 0 && len(m) > 4 && m[1]-m[0] > 2*(end-start) && !strings.Contains(r.Regex, tokenEnd) {
			start, end = from+m[0], from+m[1] // its groups are parts of the token
		}
		name, _ := s.nameAround(from + m[0])
		if s.isIssued(r, start, end) && !r.allows(s.text[start:end], s.text[name:from+m[1]]) {
			for isWord(s.at(end)) || s.at(end) == '-' { // longer than the rule knows
				end++
			}
			s.add(start, end)
		}
	}
}

// isIssued tells a token from the names, data and examples that a rule also matches.
func (s *scanner) isIssued(r *rule, start, end int) bool {
	value, left := s.text[start:end], s.at(start-1)
	switch {
	case entropy(value) <= r.Entropy || isPlaceholder(value):
		return false
	case r.ID == genericRule:
		return !s.hashes && isRandom(value) && (s.syntax != program || s.mixed || s.openQuote(start) != 0) && s.isUnderKeyName(start)
	case isBase64(left) && left != '=' && len(s.before(start)) > 20 && allBytes(s.text[start-20:start], isBase64) && isRandom(s.text[start-20:start]):
		return false // the middle of encoded data
	case r.loose:
		piece := longestPiece(value)
		return isRandom(value) || len(piece) >= 12 && hasDigit(piece) || len(piece) >= 24
	}
	return isRandom(value) || !isName(value) || !strings.Contains(value, ".")
}

// allows applies a rule's own exceptions, but for those that go by the rest of the line, which anyone can write.
func (r *rule) allows(value, match string) bool {
	lower := strings.ToLower(value)
	return slices.ContainsFunc(r.Allowlists, func(a allowlist) bool {
		target := value
		if a.RegexTarget == "match" {
			target = match
		}
		return a.RegexTarget != "line" && len(a.Regexes) > 0 && a.pattern().MatchString(target) ||
			slices.ContainsFunc(a.StopWords, func(w string) bool { return strings.Contains(lower, w) })
	})
}

// entropy is Shannon's, in bits a byte.
func entropy(s string) (bits float64) {
	var counts [256]int
	for i := range len(s) {
		counts[s[i]]++
	}
	for _, n := range counts {
		if n > 0 {
			p := float64(n) / float64(len(s))
			bits -= float64(p * math.Log2(p)) // the conversion forbids fusing, which differs by processor
		}
	}
	return bits
}
