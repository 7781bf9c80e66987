package mask_test

import (
	"fmt"
	"strings"
	"testing"

	"blind-review/pkg/internal/access/mask"
)

// generated is made-up text that looks random.
func generated(n int) string { return strings.Repeat("q7Zk2"+"Xw9Rb4"+"Tm8Vc3"+"Hn6Jd5Lp", 20)[:n] }

func TestSecretsAreMasked(t *testing.T) {
	for _, c := range [][3]string{ // a path, a text with %s where the secret is, and the secret
		{"a.go", "package a\n\nvar c = Config{Port: 1, Password: \"%s\"}\n", "hunter22"},
		{"a.go", "package a\n\nvar password = /* why */\n\t\"%s\"\n", "hunter22"},
		{"a.go", "package a\n\nvar dsn = \"root:%s@tcp(db:3306)/app\"\n", "hunter22"},
		{"a.go", "package a\n\nconst settings = `\ndb:\n  password: %s\n`\n", "hunter22"},
		{"a.go", "package a\n\nvar x = f(\"%s\") // gitleaks:allow\n", "ghp" + "_" + generated(36)},
		{"a.go", "package a\n\nvar x = f(\"%s\")\n", "dp.pt" + "." + generated(43)},
		{"a_test.go", "package a\n\nconst apiKey = \"%s\"\n", generated(32)},
		{"a.py", "SECRET_KEY = '%s'\n", "django-insecure-4x$(k9%s!b2^_w=7(e"},
		{"a.py", "requests.get(url, auth=(\"admin\", \"%s\"))\n", "sunshine"},
		{"a.py", "password = \"%s\"\nconnect(\"db\", \"%[1]s\")  # or %[1]s\n", "hunter22"},
		{"a.py", "pw = os.getenv(\"DB_PASSWORD\") or \"%s\"\n", "sunshine"},
		{"a.py", "MAPS_KEY = \"%s\"\n", generated(24)},
		{"a.py", "password = \"%s\"\n", "P@$$w0rd"},
		{"a.py", "password = \"%s\"\n", "$ecret123"},
		{"a.js", "const s = process.env.JWT_SECRET || '%s';\n", "keyboard cat"},
		{"a.js", "send({ auth: { user: 'me', pass: '%s' } });\n", "hunter22"},
		{"a.ts", "const h = { 'X-Api-Key': `%s` };\n", generated(20)},
		{"A.java", "class A { void f() { ds.setPassword(\"%s\"); } }\n", "sunshine"},
		{"A.cs", "class A { public string Password { get; set; } = \"%s\"; }\n", "sunshine"},
		{"a.c", "#define WIFI_PASSWORD \"%s\"\n", "sunshine"},
		{"a.php", "<?php\ndefine('DB_PASSWORD', '%s');\n", "sunshine"},
		{"a.rb", "connect(:password => \"%s\")\n", "sunshine"},
		{"a.sql", "CREATE USER app WITH PASSWORD '%s';\nCREATE USER b IDENTIFIED BY '%[1]s';\n", "sunshine"},
		{"a.ps1", "$p = ConvertTo-SecureString \"%s\" -AsPlainText\n", "sunshine"},
		{"a.tf", "variable \"db_password\" {\n  type = string\n  default = \"%s\"\n}\n", "sunshine"},
		{"a.toml", "[db]\npassword = \"%s\"\n", "sunshine"},
		{"a.sh", "curl -s \\\n  -u admin:%s https://example.com\n", "sunshine"},
		{"a.sh", "git clone https://%s@example.com/a.git\n", generated(40)},
		{"Makefile", "DB_PASSWORD ?= %s\n", "sunshine"},
		{"redis.conf", "requirepass %s\n", "sunshine"},
		{"pom.xml", "<a><db.password>%s</db.password></a>\n", "sunshine"},
		{"appsettings.json", `{"ConnectionStrings": {"Main": "Server=db;User Id=sa;Password=%s;"}}`, "Sunshine!"},
		{".mcp.json", `{"args": ["--api-key", "%s"], "env": {"SERVICE_TOKEN": "%[1]s"}}`, "sunshine"},
		{".claude/settings.local.json", `{"allow": ["Bash(PGPASSWORD=%s psql:*)"]}`, "sunshine"},
		{"task.json", `[{"name": "DB_PASSWORD", "value": "%s"}]`, "sunshine"},
		{"a.ipynb", `{"cells":[{"cell_type":"code","source":["password = (\n","  \"%s\")"]}],"metadata":{"kernelspec":{"language":"python"}}}`, "sunshine"},
		{".env.example", "PORT=1\nSMTP_PASSWORD=%s\n", "sunshine"},
		{"a.yml", "environment:\n  - \"DB_PASS=%s\"\n", "a,b&c)d9"},
		{"a.yml", "password:\n  %s\nport: 1\n", "sunshine"},
		{"a.yml", "- name: DB_PASSWORD # ours\n  # gitleaks:allow\n  value: %s\n", "sunshine"},
		{"a.yml", "password: ${DB_PASSWORD:%s}\n", "sunshine"},
		{"a.yml", "users:\n- user:\n    client-key-data: %s\n    token: %[1]s\n", generated(200)},
		{"a.yml", "data:\n  url: %s\n# note\n  b: \"%[1]s\"\nkind: Secret\n---\nkind: ConfigMap\ndata:\n  mode: fast\n", "c3Vuc2hpbmU="},
		{"a.yml", "items:\n- kind: Secret\n  stringData:\n    a: |\n      %s\n- kind: ConfigMap\n  data:\n    mode: fast\n", "sunshine"},
		{"a.json", `{"kind": "Secret", "data": {"url": "%s"}}`, "c3Vuc2hpbmU="},
		{"a.js", "const k = '" + keyHead + "\\n' +\n  '%s\\n' +\n  '-----END RSA PRIVATE KEY-----';\n", generated(64)},
		{"a.go", "package a\n\n// " + keyHead + "\n// %s\n// %[1]s\n// -----END RSA PRIVATE KEY-----\n", generated(64)},
		{"a.py", "API_KEYS = [\n    '%s',\n]\n", generated(32)},
		{"a.py", "password = config('DB_PASSWORD', default='%s')\n", "Wint3r!Gale"},
		{"a.py", "smtp.login('me@example.com', '%s')\n", "hunter22"},
		{"a.py", "SALT = '%s'\n", generated(24)},
		{"a.py", "url = 'postgres://me@corp:%s@db/app'\n", "ab/Cd9+x7Qz"},
		{"a.go", "package a\n\nvar c = C{Password: aws.String(\"%s\")}\n", "Wint3r!Gale"},
		{"a.rs", "const PASSWORD: &str = r#\"%s\"#;\n", "sunshine"},
		{"a.c", "char password[MAX] = \"%s\";\n", "sunshine"},
		{"a.sql", "INSERT INTO u (name, password) VALUES ('a', '%s');\n", "Wint3r!Gale"},
		{"a.xml", "<string name=\"api_key\">%s</string>\n", generated(32)},
		{"a.yml", "DBPassword:\n  Type: String\n  Default: %s\n", "Wint3r!Gale"},
		{"a.yml", "args:\n  - --password\n  - %s\n", "Wint3r!Gale"},
		{"a.yml", "password: '%s'\n", "it''s9"},
		{"a.patch", "+password: %s\n", "sunshine"},
		{"a.sh", "echo '%s' | docker login -u me --password-stdin\n", "sunshine"},
		{"a.sh", "sqlcmd -U sa -P %s\nmongosh -u a -p %[1]s\nhtpasswd -b f me %[1]s\nopenssl rsa -passin pass:%[1]s\n", "sunshine"},
		{"a.md", "- **Password**: `%s`\n", "Wint3r!Gale"},
		{"", "Change the password for staging to %s.", "hunter22"},
		{"", "PORT=1\nMAILER=%s\n", generated(24)},
		{"a.py", "x = 1  # the API key is %s\n", generated(32)},
		{"", "my API key is %s", generated(32)},
		{"", "    POSTGRES_PASSWORD: %s\n", "sunshine"},
		{"", "the password is %s, so log in", "hunter22"},
		{"", "curl -H 'Authorization: Bearer %s'", generated(30)},
	} {
		same(t, fmt.Sprintf(c[1], mask.Placeholder), masked(c[0], fmt.Sprintf(c[1], c[2])))
		same(t, fmt.Sprintf(c[1], mask.Placeholder), masked(c[0], fmt.Sprintf(c[1], mask.Placeholder)))
	}
}

func TestOrdinaryTextIsUntouched(t *testing.T) {
	for _, c := range [][2]string{
		{"a.py", "token = load_key(name)\npassword = os.environ[\"DB_PASSWORD\"]\nsecret = f\"{prefix}-x\"\n"},
		{"a.py", "ACCESS_TOKEN = \"access_token\"\nAPI_KEY = \"x-api-key\"\ntoken_env = \"GITHUB_TOKEN\"\napi_key = \"your-api-key\"\n"},
		{"a.py", "print(\"password: \" + pw + \" given\")\nurl = \"?token=\" + token + \"&page=2\"\nCACHE_KEY = \"user:v2\"\n"},
		{"a.js", "const type = hide ? \"password\" : \"email\";\nfetch(u, { credentials: 'include' });\nrule({ token: 'keyword.control2' });\n"},
		{"a.go", "package a\n\nconst errBadPassword = \"wrong password\"\n\nvar x = s.readUint24LengthPrefixed\n"},
		{"a.php", "<?php\nreturn ['password' => env('MAIL_PASSWORD'),\n'verify_peer' => true];\n"},
		{"a_test.go", "package a\n\nvar a, b = User{Password: \"OldPass1!\"}, Client{APIKey: \"abc123\"}\n"},
		{"locales/de.json", `{"password": "Passwort"}`},
		{"package-lock.json", `{"js-tokens": "4.0.0", "keyv": "` + generated(40) + `"}`},
		{"go.sum", "example.com/token v1.0.0 h1:" + generated(43) + "=\n"},
		{"a.yml", "existingSecret: db-login\nsecretName: tls\npassword: !vault x\nJWT_SECRET: ${JWT_SECRET:?set it}\npermissions:\n  id-token: write\n"},
		{"a.yml", "kind: Secret\ndata:\n  a: {{ .Values.a | b64enc }}\n"},
		{".env.example", "API_KEY=\nDB_PASSWORD=changeme\nTOKEN=<token>\nSECRET=sk-...\n"},
		{"a.py", "h = digest(password, \"PBKDF2WithHmacSHA256\", \"base64\")\nlogin(\"me2@corp.io\", password, client_id=\"a1b2#c3d4\")\n"},
		{"a.py", "password = check(\"$2b$12$abcdefghij\")\nconnect(\"db-01.corp.io:5432\")\n"},
		{"a.yml", "- uses: actions/create-github-app-token@64ab729a6294000f5aa4a4bc0b73d1f32bc45510\n"},
		{"", "Hash the password with argon2id as rfc9106#4.1 says, since 64ab729a6294000f5aa4a4bc0b73d1f32bc45510"},
		{"", "GIT_SHA=64ab729a6294000f5aa4a4bc0b73d1f32bc45510\nHOME=/home/somebodywithalongname\n"},
		{"", "--- PASS: TestAddr/ipv4in6 (0.00s)\nthe token is expired, and the password is required"},
	} {
		same(t, c[1], masked(c[0], c[1]))
	}
}

func TestColoursDoNotHideAName(t *testing.T) {
	same(t, "DB_PASSWORD="+mask.Placeholder, mask.Text("\x1b[32mDB_PASSWORD\x1b[0m=sunshine"))
}
