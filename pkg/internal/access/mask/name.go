package mask

import (
	"slices"
	"strings"
)

// strength is how surely a name says that its value is a secret.
type strength int

const (
	none   strength = iota
	faint           // only if the value looks generated
	weak            // only if the value looks like one: a parser has tokens too
	strong          // whatever the value
)

// nameKeywords are in every name of some strength.
var nameKeywords = []string{"pass", "pw", "secret", "token", "key", "cred", "auth", "salt", "pepper", "psk", "cookie"}

var (
	// tags can follow the word that says what a name is.
	tags = set("prod production dev development stage staging test live local value val str string b base hex data bytes old new default plain raw v " +
		"primary secondary confirmation env fallback fallbacks")
	// aboutSecrets are words in the name of a message, a flag or a reference.
	aboutSecrets = set("err error msg message label invalid missing forgot show hide is has use need needs require enter existing from pull public pub publishable placeholder " +
		"page next continuation cancel cancellation csrf xsrf")
	passwordOwners = set("db database user admin root smtp mail email mysql pg postgres redis mongo ftp ssh ldap auth store key keystore rabbitmq login become sudo proxy")
	tokenKinds     = set("api access auth bearer refresh session bot secret private oauth personal admin service github gh gitlab slack npm vault deploy app")
	keyKinds       = set("api access private signing account auth secret encryption master license licence hmac jwt app client subscription shared validation decryption")
	joinedNames    = []string{
		"password", "passwd", "passphrase", "apikey", "secretkey", "accesskey", "privatekey", "authtoken", "accesstoken", "apitoken", "clientsecret",
		"requirepass", "masterauth", "storepass", "keypass", "dbpass", "sshpass", "rootpw", "bindpw",
	}
)

// strengthOf judges a name by its last word, and the one before that.
func (s *scanner) strengthOf(name string) strength {
	all := words(name)
	for len(all) > 1 && (tags[all[len(all)-1]] || isDigit(all[len(all)-1][0])) {
		all = all[:len(all)-1]
	}
	if len(all) == 0 {
		return none
	}
	last, kind := all[len(all)-1], ""
	if len(all) > 1 {
		kind = all[len(all)-2]
	}
	isSetting := s.syntax == shell || s.syntax == settings
	hint := none
	switch {
	case slices.ContainsFunc(joinedNames, func(n string) bool { return strings.HasSuffix(last, n) }), last == "secret", last == "key" && keyKinds[kind]:
		hint = strong
	case last == "pass" || last == "pwd" || last == "pw":
		hint = strongIf(passwordOwners[kind] || isSetting && name == strings.ToUpper(name))
	case last == "token":
		hint = strongIf(tokenKinds[kind] || isSetting && (kind == "" || name == strings.ToUpper(name)))
	case last == "credential" || last == "credentials" || last == "creds" || last == "auth" || last == "authorization":
		hint = weak
	case last == "psk":
		hint = weak
	case last == "salt" || last == "pepper" || last == "cookie":
		hint = faint
	case describes[last]:
	case name == strings.ToUpper(name) && slices.Contains(all, "password"):
		hint = weak
	case name == strings.ToUpper(name) && (last == "key" && kind != "" && !otherKeys[kind] || slices.Contains(all, "secret") || slices.Contains(all, "token")):
		hint = faint
	}
	own := words(name[strings.LastIndexByte(name, '.')+1:])
	if slices.ContainsFunc(own, func(w string) bool { return aboutSecrets[w] }) {
		if slices.Contains(own, "public") || slices.Contains(own, "pub") || slices.Contains(own, "placeholder") {
			return none
		}
		return min(hint, weak)
	}
	return hint
}

// describes holds the last words of names for something about a secret.
var describes = set("count len length size limit type kind name file path dir url uri endpoint ttl timeout expiry index id ids header field label " +
	"prompt regex pattern policy ref hash hasher algorithm encoder encryption method version sha digest fingerprint checksum")

func strongIf(sure bool) strength {
	if sure {
		return strong
	}
	return weak
}

// nameAround returns the bounds of the name that an offset is in.
func (s *scanner) nameAround(at int) (start, end int) {
	const longest = 100
	inName := func(c byte) bool { return isWord(c) || c == '.' || c == '-' }
	start, end = at, at
	for start > at-longest && inName(s.at(start-1)) {
		start--
	}
	if s.at(start-1) == '\\' && start < at { // the n of \n
		start++
	}
	for end < at+longest && inName(s.at(end)) {
		end++
	}
	return start, end
}

// otherKeys are the words before "key" in names of keys that open nothing.
var otherKeys = set("cache idempotency partition row sort map storage object gpg host node index lookup group translation i routing")

// isUnderKeyName narrows gitleaks' generic rule, which takes any name with "key" or "api" somewhere in it.
func (s *scanner) isUnderKeyName(value int) bool {
	gap := s.before(value)
	lead := strings.TrimRight(gap, " \t\"'`=:>|?,")
	if lead == "" || strings.Contains(gap[len(lead):], ",") { // the next item of a list
		return false
	}
	start, end := s.nameAround(value - len(gap) + len(lead) - 1)
	all := words(s.text[start:end])
	if len(all) == 0 || describes[all[len(all)-1]] || slices.ContainsFunc(all, func(w string) bool { return otherKeys[w] || aboutSecrets[w] }) {
		return false
	}
	return slices.ContainsFunc(all, func(w string) bool {
		return strings.HasSuffix(w, "key") || w == "secret" || w == "token" || w == "password" || w == "api"
	})
}
