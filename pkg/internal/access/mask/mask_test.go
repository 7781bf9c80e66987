package mask_test

import (
	"fmt"
	"strings"
	"testing"

	"blind-review/pkg/internal/access/mask"
	"blind-review/pkg/internal/source"
)

// The made-up secrets are put together here so that no scanner takes this file for a leak.
var (
	apiKey  = "sk-" + "ant-api03-" + strings.Repeat("aB3", 12)
	keyHead = "-----BEGIN RSA PRIVATE" + " KEY-----"
)

// masked masks a file, or prose if the path is empty.
func masked(path, text string) string {
	if path == "" {
		return mask.Text(text)
	}
	return string(source.Masked(path, []byte(text)))
}

func same(t *testing.T, want, got string) {
	t.Helper()
	if want != got {
		t.Errorf("\nwant %q\n got %q", want, got)
	}
}

func TestMaskingInCode(t *testing.T) {
	for _, c := range [][2]string{ // a text with %s where the secret is, and the secret
		{`call("%s")`, apiKey},
		{"# was %s", "ghp" + "_" + strings.Repeat("a1", 18)},
		{"id = '%s'", "AKIA" + strings.Repeat("Q7", 8)},
		{"x = %s;", "eyJ" + "hbGciOiJI.eyJzdWIiOiIx.c2ln"},
		{`DB = "postgres://app:%s@db/main"`, "p@ss"},
		{`h = "Bearer %s"`, "abc123def456"},
		{`PASSWORD = "%s"`, `correct \" horse`},
		{`{"client_secret": "%s"}`, "hunter two"},
		{`const API_KEY: &str = "%s";`, "letmein"},
		{`var token string = "%s"`, "letmein"},
		{`getenv("SECRET_KEY", "%s")`, "letmein"},
		{`env["SECRET"] = '%s'`, "letmein"},
		{keyHead + "\n%s\n%[1]s\n-----END RSA PRIVATE KEY-----\ncode()", strings.Repeat("MIIE", 16)},
		{`k = "` + keyHead + `\n%s\n-----END RSA PRIVATE KEY-----"`, strings.Repeat("MIIE", 16)},
	} {
		same(t, fmt.Sprintf(c[0], mask.Placeholder), masked("a.py", fmt.Sprintf(c[0], c[1])))
	}
	for _, code := range []string{
		"token = next_token(stream)", "password = form.password", "max_tokens = 4096\n", `if token == "(":`, "secret: str\n", "token = t2\n",
		`url = "http://host:8080/a@b"`, `if line == "` + keyHead + `": return parse(rest)`, "a basic implementation",
		"token_count: int64 = 0", `if token == "else":`, `get(token, "name")`, "token: Token2 = t", `password_field = "name"`, "f(password=pw2)",
	} {
		same(t, code, masked("a.py", code))
	}
}

func TestMaskingGoesByTheKindOfFile(t *testing.T) {
	for _, c := range [][3]string{ // a path, a text with %s where the secret is, and the secret
		{"a.yml", "db:\n  password: %s # note\n  port: 5432", "correct horse battery"},
		{"a.yml", "api_key: |\n  %s\nport: 1", "abcdefgh"},
		{"a.yml", "- name: DB_PASSWORD\n  value: %s\n", "letmein"},
		{"a.yml", "environment:\n  - DB_PASS=%s\n", "letmein"},
		{"a.sh", "export AWS_SECRET_ACCESS_KEY=%s\n", "wJalr/KMDENG+bPx"},
		{"a.sh", "TOKEN=%s run", "abc123.def"},
		{"a.sh", `PASS="%s"`, "hunter"},
		{"a.sh", "mysql --password %s db", "letmein"},
		{"a.sh", `x=${DB_PASSWORD:-%s}`, "letmein"},
		{"deploy", "#!/bin/sh\nDB_PASSWORD=%s\n", "supersecret"},
		{"a.properties", "db.password=%s\r\nurl=Server=x;Password=%[1]s;\r\n", "Tr0ub4.dor$3x"},
		{"a.ini", "[db]\npassword = %s\n", "letmein"},
		{"Dockerfile", "ENV DB_PASSWORD %s\nARG NPM_TOKEN=%[1]s\n", "letmein"},
		{"a.xml", `<c><password>%s</password><add key="ApiKey" value="%[1]s"/></c>`, "letmein"},
		{"a.py", `run(["x", "--password", "%s"], "Server=x;Password=%[1]s;")`, "letmein"},
		{"a.py", `if password == "%s":`, "letmein"},
		{"", "it sends password=%s to the log", "letmein"},
	} {
		same(t, fmt.Sprintf(c[1], mask.Placeholder), masked(c[0], fmt.Sprintf(c[1], c[2])))
	}
	for path, text := range map[string]string{
		"a.sh":  "TOKEN=$1\nPASSWORD=\"${PW}\"\nSECRET=$(cat f)\nlogin --password-stdin x\nTOKEN_FILE=/run/t\n",
		"a.yml": "token: ${{ secrets.T }}\nmax_tokens: 4096\nsecret:\n  name: db\nuse_password: true\n",
	} {
		same(t, text, masked(path, text))
	}
}
