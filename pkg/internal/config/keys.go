package config

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
	"github.com/bmatcuk/doublestar/v4"
	"github.com/google/shlex"
	"github.com/tidwall/gjson"
)

// Key is one setting.
type Key struct {
	Name    string
	Doc     string
	Value   func(*Config) any // as it is written in a file
	parse   func(*Config, gjson.Result) error
	repoMay func(before, after *Config) bool // nil if a repo's file may set any value
}

// Keys is every setting, in the order they are shown.
var Keys = []*Key{
	key("mode", "what happens at the end of a turn", func(c *Config) *Mode { return &c.Mode }, oneOf(Block, Async, Sidecar, Off)),
	key("checks", "which checks run", func(c *Config) *[]string { return &c.Checks }, checks),
	key("mechanical", "the blind pass gets changed code lines only", func(c *Config) *bool { return &c.Mechanical }, boolean),
	key("control", "also run the control arm, which never blocks", func(c *Config) *bool { return &c.Control }, boolean),
	key("block_on", "lowest severity that blocks", func(c *Config) *string { return &c.BlockOn }, oneOf("high", "medium", "low")),
	key("model", "model for every pass, or inherit", func(c *Config) *string { return &c.Model }, model),
	key("effort", "effort for every pass, or inherit", func(c *Config) *string { return &c.Effort },
		oneOf("low", "medium", "high", "xhigh", "max", Inherit)),
	key("reviewer", "who answers", func(c *Config) *string { return &c.Reviewer }, oneOf("claude", "command", "relay", "codex")).userOnly(),
	key("command", "program for the command reviewer", func(c *Config) *[]string { return &c.Command }, command).userOnly(),
	key("timeout", "limit for a whole review", func(c *Config) *time.Duration { return &c.Timeout }, duration),
	budget("budget_usd", "limit for one review", func(c *Config) *float64 { return &c.BudgetUSD }),
	budget("daily_budget_usd", "limit for one day", func(c *Config) *float64 { return &c.DailyBudgetUSD }),
	key("exclude", "globs of files never to review", func(c *Config) *[]string { return &c.Exclude }, globs),
	key("guidance", "extra checklist text for both passes", func(c *Config) *string { return &c.Guidance }, plainText),
	key("types_on", "when the types check runs: stop or edit", func(c *Config) *string { return &c.TypesOn }, oneOf("stop", "edit")),
	key("browser", "Chromium for the visual critic, if not on PATH", func(c *Config) *string { return &c.Browser }, plainText).userOnly(),
	key("visual_allow", "hosts and folders beyond loopback and the repo that may be captured",
		func(c *Config) *[]string { return &c.VisualAllow }, list).userOnly(),
}

func key[T any](name, doc string, field func(*Config) *T, parse func(gjson.Result) (T, error)) *Key {
	return &Key{
		Name: name,
		Doc:  doc,
		Value: func(c *Config) any {
			switch v := any(*field(c)).(type) {
			case time.Duration:
				return strconv.FormatFloat(v.Seconds(), 'f', -1, 64) + "s"
			case []string:
				return append([]string{}, v...)
			default:
				return v
			}
		},
		parse: func(c *Config, v gjson.Result) (err error) {
			*field(c), err = parse(v)
			return err
		},
	}
}

func (k *Key) userOnly() *Key {
	k.repoMay = func(_, _ *Config) bool { return false }
	return k
}

func budget(name, doc string, field func(*Config) *float64) *Key {
	k := key(name, doc, field, dollars)
	k.repoMay = func(before, after *Config) bool { return *field(after) <= *field(before) }
	return k
}

// Lookup finds a key by name in any letter case, or suggests the nearest.
func Lookup(name string) (*Key, error) {
	lower := strings.ToLower(name)
	if i := slices.IndexFunc(Keys, func(k *Key) bool { return k.Name == lower }); i >= 0 {
		return Keys[i], nil
	}
	distance := func(k *Key) int {
		if strings.HasPrefix(k.Name, lower) {
			return 0
		}
		return levenshtein.ComputeDistance(lower[:min(len(lower), 60)], k.Name)
	}
	nearest := slices.MinFunc(Keys, func(a, b *Key) int { return distance(a) - distance(b) })
	return nil, fmt.Errorf("unknown key %.60q; did you mean %q? `blind-review config` lists them all", name, nearest.Name)
}

// typed reads text from a flag or variable: a JSON array of strings is a list, and anything else is a string.
func typed(text string) gjson.Result {
	if strings.HasPrefix(text, "[") && gjson.Valid(text) {
		return gjson.Parse(text)
	}
	return gjson.Result{Type: gjson.String, Str: text}
}

func word(v gjson.Result) string { return strings.ToLower(strings.TrimSpace(v.String())) }

func oneOf[T ~string](allowed ...T) func(gjson.Result) (T, error) {
	return func(v gjson.Result) (T, error) {
		if w := T(word(v)); slices.Contains(allowed, w) {
			return w, nil
		}
		return "", fmt.Errorf("use one of %s", strings.ReplaceAll(strings.Trim(fmt.Sprint(allowed), "[]"), " ", ", "))
	}
}

func boolean(v gjson.Result) (bool, error) {
	switch word(v) {
	case "true", "1", "yes", "on":
		return true, nil
	case "false", "0", "no", "off":
		return false, nil
	}
	return false, errors.New("use true or false")
}

func plainText(v gjson.Result) (string, error) {
	if v.Type == gjson.String {
		return v.Str, nil
	}
	items, err := list(v)
	return strings.Join(items, "\n"), err
}

func model(v gjson.Result) (string, error) {
	name := strings.TrimSpace(v.Str)
	if name == "" || name[0] == '-' || strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", errors.New("use a model name such as sonnet, or inherit")
	}
	if strings.EqualFold(name, Inherit) {
		return Inherit, nil
	}
	return name, nil
}

func duration(v gjson.Result) (time.Duration, error) {
	d, err := time.ParseDuration(word(v))
	if err != nil {
		d, err = time.ParseDuration(word(v) + "s")
	}
	if err != nil || d <= 0 {
		return 0, errors.New("use a length of time such as 240s or 5m")
	}
	return d, nil
}

func dollars(v gjson.Result) (float64, error) {
	n, err := strconv.ParseFloat(strings.TrimPrefix(word(v), "$"), 64)
	if err != nil || n < 0 || math.IsNaN(n) || math.IsInf(n, 0) {
		return 0, errors.New("use a number of US dollars such as 2 or 0.5")
	}
	return n, nil
}

// list reads an array of strings, or one string cut at the commas that are outside braces.
func list(v gjson.Result) (items []string, err error) {
	if v.Type == gjson.String {
		depth := 0
		for _, item := range strings.FieldsFunc(v.Str, func(r rune) bool {
			depth += strings.Count(string(r), "{") - strings.Count(string(r), "}")
			return r == ',' && depth == 0
		}) {
			if item = strings.TrimSpace(item); item != "" {
				items = append(items, item)
			}
		}
		return items, nil
	}
	for _, item := range v.Array() {
		if item.Type != gjson.String {
			return nil, errors.New("use a string or a list of strings")
		}
		items = append(items, item.Str)
	}
	return items, nil
}

func checks(v gjson.Result) (names []string, err error) {
	items, err := list(v)
	if err == nil && len(items) == 0 {
		return nil, errors.New("name at least one check, or set mode to off")
	}
	for _, item := range items {
		name, err := oneOf("pair", "types", "probes", "visual")(typed(item))
		if err != nil {
			return nil, err
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, err
}

func globs(v gjson.Result) ([]string, error) {
	items, err := list(v)
	for _, item := range items {
		if !doublestar.ValidatePattern(item) {
			return nil, fmt.Errorf("%q is not a glob; close its brackets and braces", item)
		}
	}
	return items, err
}

// command reads a program and its arguments. No shell ever sees them.
func command(v gjson.Result) ([]string, error) {
	if v.Type != gjson.String {
		return list(v)
	}
	if _, err := os.Stat(v.Str); err == nil {
		return []string{v.Str}, nil
	}
	words, err := Words(v.Str)
	if err != nil {
		return nil, errors.New("close its quotation marks, or use a list of strings")
	}
	return words, nil
}

// Words splits text at spaces, honouring quotation marks, as a shell would. Nothing is expanded, a
// "#" starts no comment, and on Windows a backslash is part of a path.
func Words(text string) ([]string, error) {
	// shlex takes every backslash outside single quotes for an escape, so those that a shell keeps are doubled.
	var escaped []byte
	var quote byte
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == quote:
			quote = 0
		case quote == '\'':
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case c == '#':
			escaped = append(escaped, '\\')
		case c != '\\':
		case filepath.Separator == '\\' || i+1 == len(text) || quote == '"' && strings.IndexByte("$`\"\\\n", text[i+1]) < 0:
			escaped = append(escaped, '\\')
		default:
			if i++; text[i] == '\n' {
				continue
			}
			escaped = append(escaped, '\\')
		}
		escaped = append(escaped, text[i])
	}
	return shlex.Split(string(escaped))
}
