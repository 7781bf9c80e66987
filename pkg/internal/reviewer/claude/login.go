package claude

import (
	"encoding/json"
	"errors"
	"os"
	"strings"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/host/claudecode"
	"blind-review/pkg/internal/reviewer/child"
)

// loginFile copies how the user reaches a model, and nothing else, out of their own settings, which
// --restricted drops. It is a private file because an argument would show in the process list.
func (c *claude) loginFile() (string, error) {
	settings, err := claudecode.UserSettings()
	if err != nil || c.env != nil {
		return "", err
	}
	login := map[string]any{}
	for _, key := range []string{"apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "forceLoginMethod", "forceLoginOrgUUID", "modelOverrides"} {
		if v := settings.Get(key); v.Exists() {
			login[key] = v.Value()
		}
	}
	env := map[string]string{}
	for name, value := range settings.Get("env").ForEach {
		if _, set := os.LookupEnv(name.Str); !set && !child.DescribesSession(name.Str) && !strings.Contains(name.Str, "RETRIES") {
			env[name.Str] = value.String()
		}
	}
	if len(env) > 0 {
		login["env"] = env
	}
	if len(login) == 0 {
		return "", nil
	}
	dir := store.Path("tmp")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	f, err := os.CreateTemp(dir, "login-*.json")
	if err != nil {
		return "", err
	}
	return f.Name(), errors.Join(json.NewEncoder(f).Encode(login), f.Close())
}
