package access

import (
	"bytes"
	"hash/crc32"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"blind-review/pkg/internal/base/glob"
	"blind-review/pkg/internal/change"
)

// secretNames are globs, in lower case, for the names of files that hold secrets.
var secretNames = []string{
	".env", ".env.*", ".env-*", ".env_*", "*.env", ".envrc", ".secrets", ".secret",
	".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd", ".git-credentials", ".dockercfg",
	".dev.vars", ".dev.vars.*", ".my.cnf", ".mylogin.cnf", ".pg_service.conf", ".s3cfg", ".boto", ".vault-token", ".terraformrc", "*.tfrc", "*.tfrc.json",
	"*.pem", "*.key", "*.p8", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore", "*.kdbx",
	"id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*",
	"credentials", "*credentials.json", "credentials.yaml", "credentials.yml", "credentials.toml", "credentials.ini", "credentials.xml", "credentials.csv",
	"*secrets.yaml", "*secrets.yml", "*secrets.json", "*secrets.toml", "secrets.ini", "secrets.properties",
	"secrets.*.yaml", "secrets.*.yml", "secrets.*.json", "secret.yaml", "secret.yml", "secret.json",
	"client_secret*.json", "service-account*.json", "service_account*.json", "kubeconfig", "*.kubeconfig", "kubeconfig.y*ml",
	"*.tfvars", "*.tfvars.json", "*.tfstate", "*.tfstate.backup",
}

// secretPaths are globs for secrets that are known by their folder. A folder named secrets may hold source too.
var secretPaths = []string{
	"**/.ssh/**", "**/.gnupg/**", "**/.aws/**", "**/.kube/**", "**/.secrets/**", "**/.docker/config.json",
	"**/secrets/**/*.yaml", "**/secrets/**/*.yml", "**/secrets/**/*.json", "**/secrets/**/*.toml", "**/secrets/**/*.txt",
}

// IsSecret reports whether the path is that of a file that holds secrets.
func IsSecret(p string) bool {
	if glob.Named(p, secretNames) && !isExample(p) {
		return true
	}
	for _, pattern := range secretPaths {
		if glob.Match(pattern, p) {
			return true
		}
	}
	return false
}

// exampleWords mark a file that shows which secrets to set, such as .env.example.
var exampleWords = []string{"example", "examples", "sample", "template", "tmpl", "tpl", "dist", "schema"}

// isExample reports whether a file is named as an example. The word must come last, or just before
// a settings file's extension: api.example.com.key is no example.
func isExample(p string) bool {
	parts := strings.FieldsFunc(strings.ToLower(path.Base(p)), func(r rune) bool { return r == '.' || r == '-' || r == '_' })
	if n := len(parts); n > 1 && slices.Contains([]string{"env", "json", "yaml", "yml", "toml", "ini", "tfvars"}, parts[n-1]) {
		parts = parts[:n-1]
	}
	return len(parts) > 0 && slices.Contains(exampleWords, parts[len(parts)-1])
}

var privateKey = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)\A\s*(?:(?:Bag Attributes|-----BEGIN ).*?)?-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:\s|[\w-]+: [^\n]*)*[A-Za-z0-9+/]{20}`)
})

// HoldsKey reports whether data is a PEM file with a private key in it. A key inside any other file is masked.
func HoldsKey(data []byte) bool {
	return bytes.Contains(data, []byte("PRIVATE KEY")) && privateKey().Match(data)
}

// Traces are checksums of the lines of data that say something. They let a copy of a secret be
// known without the secret being kept.
func Traces(data []byte) (sums []uint32) {
	for line := range bytes.Lines(data) {
		line = bytes.TrimSpace(line)
		if len(line) >= 4 {
			sums = append(sums, crc32.ChecksumIEEE(line))
		}
	}
	return sums
}

// Reviewable reports whether a file at this path could ever be shown to a reviewer, and so is worth a copy.
func Reviewable(p string) bool { return !IsSecret(p) && (!change.IsDoc(p, nil) || change.Instructs(p)) }
