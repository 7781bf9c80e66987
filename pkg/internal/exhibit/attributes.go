package exhibit

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/lines"
)

// attributes reads git attributes as they stood before the change. Git itself can only be asked
// about the work tree, where a change could mark its own files as generated. So could
// .git/info/attributes, which has no earlier version and is not read.
type attributes struct {
	ctx    context.Context
	change *change.Change
	files  map[string][][]string // by folder, the words of each line
}

func (a *attributes) generated(p string) bool {
	for _, name := range []string{"linguist-generated", "gitlab-generated", "linguist-vendored"} {
		if a.value(p, name) == "true" {
			return true
		}
	}
	return a.value(p, "filter") == "lfs"
}

// encrypted files are stored as cipher text, and checked out as the secrets they hold.
func (a *attributes) encrypted(p string) bool {
	return decrypts(a.value(p, "filter"))
}

func decrypts(filter string) bool {
	return strings.Contains(filter, "crypt") || strings.Contains(filter, "sops")
}

// encryptedGlobs are the patterns of encrypted files, from the root's attributes and any others read so far.
func (a *attributes) encryptedGlobs() (globs []string) {
	a.rules(".")
	for _, dir := range slices.Sorted(maps.Keys(a.files)) {
		for _, words := range a.files[dir] {
			if slices.ContainsFunc(words[1:], func(w string) bool { return strings.HasPrefix(w, "filter=") && decrypts(w) }) {
				globs = append(globs, path.Join(dir, change.Anchor(words[0])))
			}
		}
	}
	return globs
}

func (a *attributes) value(p, name string) (value string) {
	apply := func(rules [][]string, rel string) {
		for _, words := range rules {
			if strings.HasSuffix(words[0], "/") || !doublestar.MatchUnvalidated(change.Anchor(words[0]), rel) {
				continue
			}
			for _, word := range words[1:] {
				switch key, v, hasValue := strings.Cut(word, "="); {
				case key == name && hasValue:
					value = v
				case key == name:
					value = "true"
				case key == "-"+name || key == "!"+name:
					value = ""
				}
			}
		}
	}
	for dir, rel := ".", p; ; {
		apply(a.rules(dir), rel)
		next, rest, deeper := strings.Cut(rel, "/")
		if !deeper {
			break
		}
		dir, rel = path.Join(dir, next), rest
	}
	return value
}

func (a *attributes) rules(dir string) [][]string {
	rules, ok := a.files[dir]
	if ok {
		return rules
	}
	for _, line := range lines.Split(a.change.ReadBase(a.ctx, path.Join(dir, ".gitattributes"))) {
		if words := strings.Fields(strings.TrimPrefix(line, "\ufeff")); len(words) > 1 && !strings.HasPrefix(words[0], "#") {
			rules = append(rules, words)
		}
	}
	if a.files == nil {
		a.files = map[string][][]string{}
	}
	a.files[dir] = rules
	return rules
}
