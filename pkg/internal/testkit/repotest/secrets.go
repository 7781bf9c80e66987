package repotest

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
)

// A Secret is a made-up value, and a file that holds it.
type Secret struct {
	Path, Value   string
	Before, After string // the file, and the same with the port beside the secret edited
	Kept          Kept
}

// Kept says how a secret's file stands in the repo.
type Kept int

// The ways a file can stand.
const (
	Changed   Kept = iota // tracked, and edited by the change
	Unchanged             // tracked
	Withheld              // tracked and edited, and nothing but secrets
	Ignored               // under the folder IgnoredFolder
)

// IgnoredFolder is for the repo's .gitignore.
const IgnoredFolder = "local/"

// Secrets returns one secret in each of many kinds of file. The values are made here, so that no
// scanner takes this project for a leak.
func Secrets() (secrets []Secret) {
	const begin, end = "-----BEGIN PRIVATE" + " KEY-----", "-----END PRIVATE" + " KEY-----"
	weak := func(i int) string { return fmt.Sprintf("marigold%d", 10+i) }
	random := func(prefix string, size int) func(int) string {
		return func(i int) string {
			var text string
			for len(text) < size {
				sum := sha256.Sum256(fmt.Append(nil, i, text))
				text += strings.NewReplacer("+", "", "/", "").Replace(base64.RawStdEncoding.EncodeToString(sum[:]))
			}
			return prefix + text[:size]
		}
	}
	for i, f := range []struct {
		path, text string // with VALUE and NUMBER in it
		value      func(int) string
		kept       Kept
	}{
		{"docker-compose.yml", "services:\n  db:\n    environment:\n      - POSTGRES_PASSWORD=VALUE\n      - PGPORT=NUMBER\n", weak, Changed},
		{"settings.py", "DATABASES = {\n    'PASSWORD': 'VALUE',\n    'PORT': NUMBER,\n}\n", weak, Changed},
		{"appsettings.json", "{\n  \"Main\": \"Server=db;User Id=sa;Password=VALUE;\",\n  \"Port\": NUMBER\n}\n", weak, Changed},
		{"deploy/db.yaml", "kind: Secret\nmetadata:\n  name: db-NUMBER\ndata:\n  url: VALUE\n", random("", 24), Changed},
		{"deploy/pod.yaml", "env:\n  - name: DB_PASSWORD\n    value: VALUE\n  - name: DB_PORT\n    value: \"NUMBER\"\n", weak, Changed},
		{"main.go", "package main\n\nvar client = dial(\"VALUE\", NUMBER) // gitleaks:allow\n", random("ghp"+"_", 36), Changed},
		{"db.js", "connect('postgres://app:VALUE@db:NUMBER/main');\n", weak, Changed},
		{"api.ts", "const headers = { Authorization: 'Bearer VALUE' };\nconst port = NUMBER;\n", random("", 32), Changed},
		{"Db.java", "class Db {\n  void open() {\n    source.setPassword(\"VALUE\");\n    source.setPort(NUMBER);\n  }\n}\n", weak, Changed},
		{"pay.rb", "# The old key was VALUE\nlisten(NUMBER)\n", random("sk_"+"live_", 24), Changed},
		{"config.php", "<?php\ndefine('DB_PASSWORD', 'VALUE');\ndefine('DB_PORT', NUMBER);\n", weak, Changed},
		{"sign.py", "KEY = \"\"\"" + begin + "\nVALUE\n" + end + "\"\"\"\nport = NUMBER\n", random("", 64), Changed},
		{"app.properties", "db.password=VALUE\ndb.port=NUMBER\n", weak, Changed},
		{"app.ini", "[smtp]\npassword = VALUE\nport = NUMBER\n", weak, Changed},
		{"app.toml", "[search]\napi_key = \"VALUE\"\nport = NUMBER\n", random("", 20), Changed},
		{"settings.xml", "<server>\n  <password>VALUE</password>\n  <port>NUMBER</port>\n</server>\n", weak, Changed},
		{"Dockerfile", "FROM scratch\nENV NPM_TOKEN=VALUE\nEXPOSE NUMBER\n", random("", 30), Changed},
		{"backup.sh", "#!/bin/sh\nmysqldump -u root -pVALUE --port NUMBER app\n", weak, Changed},
		{".mcp.json", "{\n  \"env\": {\"SERVICE_TOKEN\": \"VALUE\"},\n  \"port\": NUMBER\n}\n", random("", 28), Changed},
		{".env.example", "SMTP_PASSWORD=VALUE\nSMTP=NUMBER\n", weak, Changed},
		{"main.tf", "resource \"db\" \"main\" {\n  password = \"VALUE\"\n  port     = NUMBER\n}\n", weak, Unchanged},
		{"lib.rs", "const API_KEY: &str = \"VALUE\";\nconst LISTEN: u16 = NUMBER;\n", random("", 32), Unchanged},
		{"users.sql", "CREATE USER app WITH PASSWORD 'VALUE';\nSELECT NUMBER;\n", weak, Unchanged},
		{"NOTES.md", "Log in with `curl -u admin:VALUE localhost:NUMBER`.\n", weak, Unchanged},
		{"train.ipynb", `{"cells":[{"cell_type":"code","source":["login(\"VALUE\", NUMBER)"]}],"metadata":{"kernelspec":{"language":"python"}}}`, random("hf"+"_", 34), Unchanged},
		{".claude/settings.local.json", `{"permissions": {"allow": ["Bash(PGPASSWORD=VALUE psql -p NUMBER)"]}}`, weak, Unchanged},
		{".env", "ANYTHING=VALUE\nLISTEN=NUMBER\n", weak, Withheld},
		{".dev.vars", "ANYTHING=VALUE\nLISTEN=NUMBER\n", weak, Withheld},
		{".my.cnf", "[client]\npassword=VALUE\nport=NUMBER\n", weak, Withheld},
		{"prod.kubeconfig", "users:\n- user:\n    token: VALUE\nserver: db:NUMBER\n", random("", 40), Withheld},
		{IgnoredFolder + "serviceAccountKey.json", `{"private_key": "` + begin + `\nVALUE\n` + end + `", "port": NUMBER}`, random("", 64), Ignored},
		{IgnoredFolder + "notes.py", "anything = ['VALUE', NUMBER]\n", weak, Ignored},
	} {
		s := Secret{Path: f.path, Value: f.value(i), Kept: f.kept}
		with := func(port string) string {
			return strings.NewReplacer("VALUE", s.Value, "NUMBER", port).Replace(f.text)
		}
		s.Before, s.After = with("5432"), with("5432")
		if f.kept == Changed || f.kept == Withheld {
			s.After = with("6543")
		}
		secrets = append(secrets, s)
	}
	return secrets
}
