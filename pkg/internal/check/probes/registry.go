package probes

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/review"
)

// The built-in probes that are given more than the change.
const (
	testCoverage = "test-coverage"
	repoGuard    = "repo-guard"
)

const (
	projectDir   = ".code-review"
	registryFile = "probes.json"
	maxProbes    = 12
)

// taken are the names of other passes and buckets.
var taken = []string{
	"blind", "context", "control", "verify", "recheck", "types", "probes", "pair", "visual", "grade", "both", "blind-only", "context-only", "divergence",
}

var probeName = regexp.MustCompile(`^[a-z][a-z0-9-]{0,39}$`)

// isProbeName reports whether a probe may have this name, which is also that of its file in a report.
func isProbeName(name string) bool {
	return probeName.MatchString(name) && !slices.Contains(taken, name)
}

// probe is one row of the registry.
type probe struct {
	name, use, checklist string
	ruleIDs              []string // if set, the category of each finding is one of them
}

// load returns the probes that are on, from the built-in registry under the project's, and what the user should know of them.
func load(ctx context.Context, r *review.Review) (probes []*probe, warnings []string, err error) {
	var registry []probe
	for name, use := range gjson.Parse(prompt("registry.json")).ForEach {
		registry = append(registry, probe{name: name.Str, use: use.Str, checklist: prompt(name.Str + ".md")})
	}
	p := &project{ctx: ctx, change: r.Change, policy: r.Policy}
	files, err := p.folder(projectDir, func(name string) bool { return strings.EqualFold(name, registryFile) })
	if err != nil {
		return nil, nil, err
	}
	for _, f := range files {
		if registry, err = amend(registry, f); err != nil {
			return nil, nil, err
		}
	}
	for _, e := range registry {
		if e.use == "off" {
			continue
		}
		if e.name == repoGuard {
			if err := p.giveRules(&e); err != nil {
				return nil, nil, err
			}
		}
		probes = append(probes, &e)
	}
	if len(probes) == 0 || len(probes) > maxProbes {
		return nil, nil, fmt.Errorf("%s/%s leaves %d probes on; keep between 1 and %d", projectDir, registryFile, len(probes), maxProbes)
	}
	return probes, p.warnings, nil
}

// amend applies a project's registry file.
func amend(registry []probe, f projectFile) ([]probe, error) {
	doc, err := config.Object(f.data, f.path)
	if err != nil {
		return nil, err
	}
	var names, seen []string
	for _, e := range registry {
		names = append(names, e.name)
	}
	for key, value := range doc.ForEach {
		if key.Str == "$schema" || value.Type == gjson.Null {
			continue
		}
		name := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(key.Str)), "_", "-")
		if !slices.Contains(names, name) {
			names, registry = append(names, name), append(registry, probe{name: name, use: "required"})
		}
		i := slices.Index(names, name)
		err := registry[i].set(value)
		switch {
		case slices.Contains(seen, name):
			err = errors.New("it is there twice; keep one")
		case registry[i].checklist == "" && err == nil:
			err = fmt.Errorf(`there is no such probe; did you mean %q? A new one needs {"checklist": "its question"}`, config.Nearest(name, names[:i]))
		case !isProbeName(name):
			err = errors.New("choose a name of up to 40 letters, digits and hyphens that no other pass or bucket has, at the top level of the file")
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %.60q: %w", f.path, key.Str, err)
		}
		seen = append(seen, name)
	}
	return registry, nil
}

// set reads "required", "optional" or "off", or an object with that as "use" and a "checklist".
func (e *probe) set(value gjson.Result) error {
	if !value.IsObject() {
		e.use = strings.ToLower(strings.TrimSpace(value.String()))
		if !slices.Contains([]string{"required", "optional", "off"}, e.use) {
			return fmt.Errorf(`it cannot be %.60s; use "required", "optional" or "off"`, value.Raw)
		}
		return nil
	}
	for key, field := range value.ForEach {
		switch strings.ToLower(strings.TrimSpace(key.Str)) {
		case "use":
			if err := e.set(field); err != nil {
				return err
			}
		case "checklist":
			var text strings.Builder
			for _, line := range field.Array() {
				if line.Type != gjson.String {
					return errors.New("its checklist must be a string, or a list of strings")
				}
				text.WriteString(line.Str + "\n")
			}
			e.checklist = text.String()
			if strings.TrimSpace(e.checklist) == "" {
				return errors.New("its checklist is empty; say what the probe looks for")
			}
		default:
			return fmt.Errorf(`unknown key %.60q; a probe has "use" and "checklist"`, key.Str)
		}
	}
	return nil
}
