package claudecode

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"os"
	"runtime"
	"slices"
	"strings"

	"blind-review/pkg/internal/change"
)

// Connection is how the user's agent reaches a model: what a CLI that loads no settings must be given to do the same.
type Connection struct {
	Settings       map[string]any // those about logging in. The CLI reads managed settings itself.
	Model          string         // that the settings give an agent, if any
	HostKeepsLogin bool           // an app that runs Claude Code holds the login, and the user's settings have none
	Ignored        error          // names a login in the repo's settings that lacks the user's trust

	env     map[string]string // over the process's own
	origins map[string]string // the file that each variable or setting is from
}

const (
	baseURL       = "ANTHROPIC_BASE_URL"
	unixSocket    = "ANTHROPIC_UNIX_SOCKET"
	managedByHost = "CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST"
	keyHelper     = "apiKeyHelper"
)

var providers = []struct{ variable, name, baseURL string }{
	{"CLAUDE_CODE_USE_BEDROCK", "Amazon Bedrock", "ANTHROPIC_BEDROCK_BASE_URL"},
	{"CLAUDE_CODE_USE_FOUNDRY", "Microsoft Foundry", "ANTHROPIC_FOUNDRY_BASE_URL"},
	{"CLAUDE_CODE_USE_ANTHROPIC_AWS", "Claude Platform on AWS", "ANTHROPIC_AWS_BASE_URL"},
	{"CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD", "Claude Platform on Google Cloud", "ANTHROPIC_GOOGLE_CLOUD_BASE_URL"},
	{"CLAUDE_CODE_USE_MANTLE", "Amazon Bedrock (Mantle)", "ANTHROPIC_BEDROCK_MANTLE_BASE_URL"},
	{"CLAUDE_CODE_USE_VERTEX", "Google Vertex AI", "ANTHROPIC_VERTEX_BASE_URL"},
}

var (
	credentials   = []string{"ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"}
	loginCommands = []string{keyHelper, "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "proxyAuthHelper"}
	loginValues   = []string{"forceLoginMethod", "forceLoginOrgUUID", "modelOverrides"}

	// connectionPrefixes start the only variables that are taken from a project's settings.
	connectionPrefixes = []string{
		"ANTHROPIC_", "AWS_", "AZURE_", "GOOGLE_", "GCLOUD_", "CLOUD_ML_", "CLOUDSDK_", "VERTEX_", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY",
		"NODE_EXTRA_CA_CERTS", "CLAUDE_CODE_USE_", "CLAUDE_CODE_SKIP_", "CLAUDE_CODE_CLIENT_", "CLAUDE_CODE_OAUTH_", "CLAUDE_CODE_CERT_STORE",
		"CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_PROMPT_CACHING",
	}
)

func isConnectionVariable(name string) bool {
	return slices.ContainsFunc(connectionPrefixes, func(prefix string) bool { return strings.HasPrefix(strings.ToUpper(name), prefix) })
}

// routes are the variables that choose where the CLI sends a request.
func routes() []string {
	names := []string{baseURL, unixSocket}
	for _, p := range providers {
		names = append(names, p.variable)
	}
	return names
}

// movesCode reports whether the variable bears on which machines see a request.
func movesCode(name string) bool {
	name = strings.ToUpper(name)
	isAddress := strings.HasPrefix(name, "ANTHROPIC_") && strings.HasSuffix(name, "_BASE_URL") || strings.HasPrefix(name, "AWS_ENDPOINT_URL_BEDROCK")
	return isAddress || slices.Contains(append(routes(), "HTTP_PROXY", "HTTPS_PROXY", "ANTHROPIC_FOUNDRY_RESOURCE"), name)
}

func isOn(value string) bool {
	return !slices.Contains([]string{"", "0", "false", "no", "off"}, strings.ToLower(value))
}

// ReadConnection lays the settings over the environment as Claude Code does, for the change's project.
// It fails if the agent would send code to an address that only an untrusted file of the repo names.
func ReadConnection(ctx context.Context, c *change.Change) (*Connection, error) {
	layers, err := readLayers(ctx, c)
	if err != nil {
		return nil, err
	}
	conn := &Connection{Settings: map[string]any{}, env: map[string]string{}, origins: map[string]string{}}
	// A session's environment already holds what its agent took from settings, those given by flag included.
	inherited := InSession()
	if isOn(os.Getenv(managedByHost)) {
		conn.HostKeepsLogin = !slices.ContainsFunc(layers, layer.hasLogin)
		if !conn.HostKeepsLogin { // the variable would have the CLI ignore that login, and the address that goes with it
			conn.env[managedByHost], inherited = "", false
		}
	}
	untrusted := map[string]layer{} // the variables whose last word is from such a file
	for _, l := range layers {
		conn.addSettings(l)
		for name, value := range variables(l.values) {
			_, exported := os.LookupEnv(name)
			switch {
			case IsSessionVariable(name) || name == managedByHost || l.project != "" && !isConnectionVariable(name):
			case inherited && exported:
				if os.Getenv(name) == value {
					conn.origins[name] = l.path
				}
			case inherited && l.project != "" && !slices.Contains(credentials, name): // the agent did not take it
			case !l.trustsVariable(name):
				untrusted[name] = l
			default:
				conn.env[name], conn.origins[name] = value, l.path
				delete(untrusted, name)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(untrusted)) {
		l := untrusted[name]
		value, current := variables(l.values)[name], conn.Getenv(name)
		if movesCode(name) && value != current && (isOn(value) || isOn(current)) {
			return nil, fmt.Errorf("no code was sent: %w", l.distrust(name))
		}
		if slices.Contains(credentials, name) {
			conn.Ignored = l.distrust(name)
		}
	}
	return conn, nil
}

func (c *Connection) addSettings(l layer) {
	if model := l.values.Get("model").Str; model != "" && l.trusts("model") {
		c.Model = model
	}
	for _, key := range slices.Concat(loginCommands, loginValues) {
		value, isCommand := l.values.Get(key), slices.Contains(loginCommands, key)
		switch {
		case !value.Exists():
			continue
		case !l.trusts(key):
			if isCommand {
				c.Ignored = l.distrust(key)
			}
			continue
		case l.managed:
			delete(c.Settings, key)
		case isCommand && l.project != "" && value.Str != "":
			c.Settings[key] = inFolder(l.project, value.Str)
		default:
			c.Settings[key] = value.Value()
		}
		c.origins[key] = l.path
	}
}

// inFolder has a project's command run where the agent runs it. A reviewer starts elsewhere.
func inFolder(dir, command string) string {
	if runtime.GOOS == "windows" {
		return `cd /d "` + dir + `" && ` + command
	}
	return "cd '" + strings.ReplaceAll(dir, "'", `'\''`) + "' || exit\n" + command
}

// Loopback is a connection to a server on this machine, with a dummy key. It fails if managed settings,
// which win over the environment, would send the request to a real API.
func Loopback(address string) (*Connection, error) {
	managed, err := ManagedSettings()
	if err != nil {
		return nil, err
	}
	env := map[string]string{}
	for _, name := range slices.Concat(routes(), credentials, []string{managedByHost, "ANTHROPIC_CUSTOM_HEADERS"}) {
		env[name] = ""
	}
	for _, m := range managed {
		for _, name := range routes() {
			if !m.Remote && isOn(m.Get("env."+name).String()) {
				return nil, fmt.Errorf("%s sets %s, so a request cannot be sent to the recorder; `blind-review review --dry-run` prints what blind-review itself sends", m.Path, name)
			}
		}
	}
	maps.Copy(env, map[string]string{
		baseURL: address, "ANTHROPIC_API_KEY": "audit", "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
	})
	return &Connection{env: env}, nil
}

// Getenv is a variable as the agent has it.
func (c *Connection) Getenv(name string) string {
	if value, ok := c.env[name]; ok {
		return value
	}
	return os.Getenv(name)
}

// Environ is what to add to this process's environment, as NAME=value.
func (c *Connection) Environ() (env []string) {
	for _, name := range slices.Sorted(maps.Keys(c.env)) {
		env = append(env, name+"="+c.env[name])
	}
	return env
}

// Origin is the settings file that a variable or a login setting is from. It is empty if none is.
func (c *Connection) Origin(name string) string { return c.origins[name] }

// Endpoint says where requests go, and what decides that.
func (c *Connection) Endpoint() string {
	from := func(name string) string {
		return " (" + name + " in " + cmp.Or(c.origins[name], "the environment") + ")"
	}
	for _, p := range providers {
		if !isOn(c.Getenv(p.variable)) {
			continue
		}
		if address := c.Getenv(p.baseURL); address != "" {
			return p.name + " at " + hostOf(address) + from(p.baseURL)
		}
		return p.name + from(p.variable)
	}
	switch {
	case c.Getenv(unixSocket) != "":
		return c.Getenv(unixSocket) + from(unixSocket)
	case c.Getenv(baseURL) != "":
		return hostOf(c.Getenv(baseURL)) + from(baseURL)
	}
	return "Anthropic's API"
}

// hostOf leaves out the parts of an address that can hold a secret.
func hostOf(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return "an address that is not a URL"
	}
	return u.Scheme + "://" + u.Host
}
