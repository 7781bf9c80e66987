package config

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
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
	key("reviewer", "who answers", func(c *Config) *string { return &c.Reviewer }, oneOf("claude", "command", "relay", "codex", "openai")).userOnly(),
	key("command", "program for the command reviewer", func(c *Config) *[]string { return &c.Command }, command).userOnly(),
	key("base_url", "server for the openai reviewer", func(c *Config) *string { return &c.BaseURL }, baseURL).userOnly(),
	key("timeout", "limit for a whole review", func(c *Config) *time.Duration { return &c.Timeout }, duration),
	budget("budget_usd", "limit for one review", func(c *Config) *float64 { return &c.BudgetUSD }),
	budget("daily_budget_usd", "limit for one day", func(c *Config) *float64 { return &c.DailyBudgetUSD }),
	key("exclude", "globs of files never to review", func(c *Config) *[]string { return &c.Exclude }, globs),
	key("guidance", "extra checklist text for both passes", func(c *Config) *string { return &c.Guidance }, plainText),
	key("send_conversation", "send your request, the commands run and the agent's closing message",
		func(c *Config) *bool { return &c.SendConversation }, boolean).repoMayOnly(func(_, after *Config) bool { return !after.SendConversation }),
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

func (k *Key) userOnly() *Key { return k.repoMayOnly(func(_, _ *Config) bool { return false }) }

func (k *Key) repoMayOnly(may func(before, after *Config) bool) *Key {
	k.repoMay = may
	return k
}

func budget(name, doc string, field func(*Config) *float64) *Key {
	k := key(name, doc, field, dollars)
	k.repoMay = func(before, after *Config) bool { return *field(after) <= *field(before) }
	return k
}

// Lookup finds a key by name in any letter case, or suggests the nearest.
func Lookup(name string) (*Key, error) {
	var names []string
	for _, k := range Keys {
		if k.Name == strings.ToLower(name) {
			return k, nil
		}
		names = append(names, k.Name)
	}
	return nil, fmt.Errorf("unknown key %.60q; did you mean %q? `blind-review config` lists them all", name, Nearest(name, names))
}

// Nearest is the known name that a mistyped or shortened one most likely stands for.
func Nearest(typed string, known []string) string {
	typed = strings.ToLower(typed[:min(len(typed), 60)])
	distance := func(name string) int {
		if strings.HasPrefix(name, typed) {
			return 0
		}
		return levenshtein.ComputeDistance(typed, name)
	}
	return slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
}
