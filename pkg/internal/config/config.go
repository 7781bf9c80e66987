// Package config reads the settings from their layers, and edits the files that hold them.
package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/base/store"
)

// RepoFile is the name of the settings file at the top of a repo.
const RepoFile = ".blind-review.json"

// DismissalFiles is the glob of the files in which a repo dismisses findings for everyone.
const DismissalFiles = ".blind-review-dismissed/*.json"

// Mode says what happens at the end of a turn.
type Mode string

// The modes.
const (
	Block   Mode = "block"
	Async   Mode = "async"
	Sidecar Mode = "sidecar"
	Off     Mode = "off"
)

// InBackground reports whether the review at the end of a turn is one that nobody waits for.
// A session that is not attended ends with its turn, so a sidecar review has to finish first.
func (m Mode) InBackground(attended bool) bool {
	return m == Async || m == Sidecar && attended
}

// Inherit, as model or effort, takes the agent's own.
const Inherit = "inherit"

// NoReviewer is the reviewer under a host that none of ours shares a vendor with, until the user has chosen one.
const NoReviewer = "none"

// Config is the settings in force.
type Config struct {
	Mode             Mode
	Checks           []string
	Mechanical       bool
	Control          bool
	BlockOn          string
	Model            string
	Effort           string
	Reviewer         string
	Command          []string
	BaseURL          string
	Timeout          time.Duration
	BudgetUSD        float64
	DailyBudgetUSD   float64
	Exclude          []string
	Guidance         string
	SendConversation bool
	TypesOn          string
	Browser          string
	VisualAllow      []string

	AgentModel string // the running agent's, if a hook was told

	Origin   map[string]string // for each key that is not at its default, the layer that set it
	Warnings []string          // what the repo's file asked for and did not get
}

// Default is the settings of a user who has set nothing.
func Default() *Config {
	return &Config{
		Mode: Block, Checks: []string{"pair"}, BlockOn: "medium", Model: "sonnet", Effort: "medium", Reviewer: "claude", BaseURL: "https://api.openai.com/v1",
		Timeout: 240 * time.Second, BudgetUSD: 2, DailyBudgetUSD: 20, TypesOn: "stop", SendConversation: true, Origin: map[string]string{},
	}
}

// UserFile is the path of the user's own settings.
func UserFile() string {
	dir := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(dir) {
		var err error
		dir, err = os.UserConfigDir()
		if err != nil {
			dir = filepath.Join(store.Home(), ".config")
		}
	}
	return filepath.Join(dir, "blind-review", "config.json")
}

// ForRepo is Load with the repo's file as it stands now.
func ForRepo(root string) (*Config, error) {
	data, readErr := ReadFile(filepath.Join(root, RepoFile))
	c, err := Load(data)
	return c, errors.Join(readErr, err)
}

// Load layers the user's file, the given text of the repo's file, the plugin's options and the
// environment. Beside an error it still returns every setting that could be read.
func Load(repoFile []byte) (*Config, error) {
	user, readErr := ReadFile(UserFile())
	c, err := LoadFiles(user, repoFile)
	return c, errors.Join(readErr, err)
}

// LoadFiles is Load with the text of the user's file given too.
func LoadFiles(userFile, repoFile []byte) (*Config, error) {
	const own = "BLIND_REVIEW_"
	c := Default()
	errs := []error{c.apply(userFile, UserFile()), c.apply(repoFile, RepoFile)}
	for _, prefix := range []string{"CLAUDE_PLUGIN_OPTION_", own} {
		for _, k := range Keys {
			name := prefix + strings.ToUpper(k.Name)
			if text, isSet := os.LookupEnv(name); text != "" {
				errs = append(errs, c.Set(k.Name, text, name))
			} else if isSet && prefix == own && k.repoMay == nil {
				// This is how CI clears what a repo has set. For a key that cannot be empty, it is as if unset.
				_ = c.Set(k.Name, "", name)
			}
		}
	}
	return c, errors.Join(errs...)
}

// Set gives a key the value typed as text, on a command line or in a variable.
func (c *Config) Set(name, text, origin string) error {
	k, err := Lookup(name)
	if err != nil {
		return err
	}
	return c.set(k, typed(text), origin)
}

func (c *Config) set(k *Key, v gjson.Result, origin string) error {
	before := *c
	if err := k.parse(c, v); err != nil {
		*c = before
		return fmt.Errorf("%s: %s cannot be %.60q; %w", origin, k.Name, v.String(), err)
	}
	if origin == RepoFile && k.repoMay != nil && !k.repoMay(&before, c) {
		*c = before
		c.Warnings = append(c.Warnings, fmt.Sprintf(
			"%s may not set %s to that, so it was ignored; put it in your own settings with `blind-review config set`", RepoFile, k.Name))
		return nil
	}
	c.Origin[k.Name] = origin
	return nil
}

func (c *Config) apply(data []byte, origin string) error {
	doc, err := Object(data, origin)
	if err != nil {
		return err
	}
	var errs []error
	for name, v := range doc.ForEach {
		if name.Str == "$schema" {
			continue
		}
		if k, err := Lookup(name.Str); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", origin, err))
		} else if v.Type != gjson.Null {
			errs = append(errs, c.set(k, v, origin))
		}
	}
	return errors.Join(errs...)
}
