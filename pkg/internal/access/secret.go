package access

import (
	"bytes"
	"hash/crc32"
	"regexp"
	"sync"

	"blind-review/pkg/internal/base/glob"
	"blind-review/pkg/internal/change"
)

// secretNames are globs, in lower case, for the names of files that hold secrets.
var secretNames = []string{
	".env", ".env.*", ".env-*", ".env_*", "*.env", ".envrc", ".secrets", ".secret",
	".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd", ".git-credentials", ".dockercfg",
	"*.pem", "*.key", "*.p8", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore", "*.kdbx",
	"id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*",
	"credentials", "*credentials.json", "credentials.yaml", "credentials.yml", "credentials.toml", "credentials.ini", "credentials.xml", "credentials.csv",
	"*secrets.yaml", "*secrets.yml", "*secrets.json", "*secrets.toml", "secrets.ini", "secrets.properties",
	"secrets.*.yaml", "secrets.*.yml", "secrets.*.json", "secret.yaml", "secret.yml", "secret.json",
	"client_secret*.json", "service-account*.json", "service_account*.json", "kubeconfig",
	"*.tfvars", "*.tfvars.json", "*.tfstate", "*.tfstate.backup",
}

// secretPaths are globs for secrets that are known by their folder. A folder named secrets may hold source too.
var secretPaths = []string{
	"**/.ssh/**", "**/.gnupg/**", "**/.aws/**", "**/.kube/**", "**/.secrets/**", "**/.docker/config.json",
	"**/secrets/**/*.yaml", "**/secrets/**/*.yml", "**/secrets/**/*.json", "**/secrets/**/*.toml", "**/secrets/**/*.txt",
}

// IsSecret reports whether the path is that of a file that holds secrets.
func IsSecret(p string) bool {
	if glob.Named(p, secretNames) {
		return true
	}
	for _, pattern := range secretPaths {
		if glob.Match(pattern, p) {
			return true
		}
	}
	return false
}

// keyMark is in every file for which HoldsKey is true.
const keyMark = "PRIVATE KEY"

var privateKey = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:\s|\\[nr]|["'+,]|[\w-]+: .*)*[A-Za-z0-9+/]{20}`)
})

// HoldsKey reports whether data has a PEM private key in it, and not just the words.
func HoldsKey(data []byte) bool {
	return bytes.Contains(data, []byte(keyMark)) && privateKey().Match(data)
}

// Traces are checksums of the lines of data that say something. They let a copy of a secret be
// known without the secret being kept.
func Traces(data []byte) (sums []uint32) {
	for line := range bytes.Lines(data) {
		if line = bytes.TrimSpace(line); len(line) >= 4 {
			sums = append(sums, crc32.ChecksumIEEE(line))
		}
	}
	return sums
}

// Reviewable reports whether a file at this path could ever be shown to a reviewer, and so is worth a copy.
func Reviewable(p string) bool { return !IsSecret(p) && (!change.IsDoc(p, nil) || change.Instructs(p)) }
