package doctor

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"blind-review/pkg/internal/host/claudecode"

	"github.com/tidwall/gjson"
)

// listing is the last word of the settings on one marketplace's copy of the plugin.
type listing struct {
	enabled   bool
	managedIn string // the managed file that it is from, if any
}

// deciding returns the listing that settles whether some copy runs.
func deciding(copies map[string]listing) listing {
	if len(copies) == 0 {
		return listing{enabled: os.Getenv("CLAUDE_PLUGIN_ROOT") != ""}
	}
	var best listing
	for _, name := range slices.Sorted(maps.Keys(copies)) {
		if c := copies[name]; c.enabled && !best.enabled || c.enabled == best.enabled && c.managedIn != "" {
			best = c
		}
	}
	return best
}

// plugin only warns, because the command line works without it.
func (e *exam) plugin() {
	copies, hooksOff := map[string]listing{}, ""
	// apply lays one file over the weaker ones.
	apply := func(settings gjson.Result, path, managedIn string) {
		for name, on := range settings.Get("enabledPlugins").ForEach {
			if strings.HasPrefix(name.Str, "blind-review@") {
				copies[name.Str] = listing{on.Bool(), managedIn}
			}
		}
		if off := settings.Get("disableAllHooks"); off.Bool() {
			hooksOff = path
		} else if off.Exists() {
			hooksOff = ""
		}
	}
	for _, path := range []string{
		filepath.Join(claudecode.ConfigDir(), "settings.json"),
		filepath.Join(e.root, ".claude", "settings.json"),
		filepath.Join(e.root, ".claude", "settings.local.json"),
	} {
		settings, _ := claudecode.ReadSettings(path) // reported with the deny rules
		apply(settings, path, "")
	}
	ownHooksOff, managedOnly := hooksOff, ""
	managed, _ := claudecode.ManagedSettings()
	for _, m := range managed {
		apply(m.Result, m.Path, m.Path)
		if only := m.Get("allowManagedHooksOnly"); only.Bool() {
			managedOnly = m.Path
		} else if only.Exists() {
			managedOnly = ""
		}
	}
	decided := deciding(copies)
	enabled, decidedBy := decided.enabled, decided.managedIn
	switch {
	case hooksOff != "" && hooksOff != ownHooksOff:
		e.note(Warning, "plugin", "%s sets disableAllHooks, so turns are not reviewed; ask your administrator", hooksOff)
	case decidedBy != "" && !enabled:
		e.note(Warning, "plugin", "%s disables it, so turns are not reviewed; ask your administrator", decidedBy)
	case decidedBy != "": // only the organisation can switch off the hooks of a plugin that it enables
		e.note(OK, "plugin", "enabled by %s", decidedBy)
	case managedOnly != "":
		e.note(Warning, "plugin", "%s sets allowManagedHooksOnly, so turns are not reviewed; ask your administrator to add blind-review to its enabledPlugins", managedOnly)
	case hooksOff != "":
		e.note(Warning, "plugin", "disableAllHooks is set, so turns are not reviewed; remove it from %s", hooksOff)
	case !enabled:
		e.note(Warning, "plugin", "not enabled in Claude Code, so turns are not reviewed; run scripts/install, or `claude plugin enable blind-review`")
	default:
		e.note(OK, "plugin", "enabled")
	}
}
