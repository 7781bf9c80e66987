package change

import (
	"context"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"blind-review/pkg/internal/base/glob"
	"blind-review/pkg/internal/base/lines"
	"blind-review/pkg/internal/base/text"
)

// attributes reads git attributes as they stood before the change. Git itself can only be asked
// about the work tree, where a change could mark its own files as generated. So could
// .git/info/attributes, which has no earlier version and is not read.
type attributes struct {
	mu     sync.Mutex
	files  map[string][]rule // by folder
	macros map[string][]string
}

// rule is a line of an attributes file.
type rule struct {
	glob    string // from the file's folder
	folders bool   // it ends in a slash, so git applies it to no file
	words   []string
}

// MarkedGenerated reports whether git's attributes call the file generated, vendored or a large binary, and whether they say either way.
func (c *Change) MarkedGenerated(ctx context.Context, p string) (marked, said bool) {
	for _, name := range []string{"linguist-generated", "gitlab-generated", "linguist-vendored"} {
		value := c.attribute(ctx, p, name)
		marked, said = marked || value == "true", said || value != ""
	}
	if c.attribute(ctx, p, "filter") == "lfs" {
		return true, true
	}
	return marked, said
}

// IsEncrypted reports whether the file is stored as cipher text, and checked out as the secrets it holds.
func (c *Change) IsEncrypted(ctx context.Context, p string) bool {
	return decrypts(c.attribute(ctx, p, "filter"))
}

func decrypts(filter string) bool {
	return strings.Contains(filter, "crypt") || strings.Contains(filter, "sops")
}

func setsDecryption(word string) bool { return strings.HasPrefix(word, "filter=") && decrypts(word) }

func (c *Change) attribute(ctx context.Context, p, name string) (value string) {
	apply := func(rules []rule, rel string) {
		for _, r := range rules {
			if r.folders || !glob.MatchFile(r.glob, rel) {
				continue
			}
			for _, word := range r.words {
				switch key, v, hasValue := strings.Cut(word, "="); {
				case key == name && hasValue:
					value = v
				case key == name:
					value = "true"
				case key == "-"+name:
					value = "false"
				case key == "!"+name:
					value = ""
				}
			}
		}
	}
	for dir, rel := ".", p; ; {
		apply(c.attributeRules(ctx, dir), rel)
		next, rest, deeper := strings.Cut(rel, "/")
		if !deeper {
			break
		}
		dir, rel = path.Join(dir, next), rest
	}
	return value
}

func (c *Change) attributeRules(ctx context.Context, dir string) []rule {
	a := &c.attributes
	a.mu.Lock()
	defer a.mu.Unlock()
	rules, ok := a.files[dir]
	if ok {
		return rules
	}
	if a.files == nil {
		a.files, a.macros = map[string][]rule{}, map[string][]string{}
	}
	data, _ := c.Before(ctx, path.Join(dir, ".gitattributes"))
	for _, line := range lines.Split(text.Decode(data)) {
		pattern, words := splitRule(line)
		if name, isMacro := strings.CutPrefix(pattern, "[attr]"); !isMacro || name == "" {
			rules = append(rules, newRules(pattern, words)...)
		} else if dir == "." { // git allows a macro nowhere else
			a.macros[strings.TrimSpace(name)] = words
		}
	}
	for i, r := range rules {
		rules[i].words = nil
		for _, word := range r.words { // a macro counts where it stands, because the last word wins
			rules[i].words = append(append(rules[i].words, word), a.macroFilters([]string{word}, map[string]bool{})...)
		}
	}
	a.files[dir] = rules
	return rules
}

// macroFilters returns the decrypting filters that words set through macros. What else a macro sets is
// passed over, which at worst has a generated file reviewed.
func (a *attributes) macroFilters(words []string, seen map[string]bool) (filters []string) {
	for _, word := range words {
		if body := a.macros[word]; !seen[word] {
			seen[word] = true
			filters = append(filters, a.macroFilters(body, seen)...)
			if i := slices.IndexFunc(body, setsDecryption); i >= 0 {
				filters = append(filters, body[i])
			}
		}
	}
	return filters
}

// splitRule reads a line as git does: its pattern may be quoted. A comment has no words.
func splitRule(line string) (pattern string, words []string) {
	line = strings.TrimLeft(line, " \t")
	end := strings.IndexAny(line, " \t")
	if end < 0 || line[0] == '#' {
		return "", nil
	}
	pattern = line[:end]
	if quoted, err := strconv.QuotedPrefix(line); err == nil && line[0] == '"' {
		pattern, _ = strconv.Unquote(quoted) // it has been checked
		end = len(quoted)
	}
	return pattern, strings.Fields(line[end:])
}

// newRules reads a pattern as git does: braces stand for themselves. Whoever lists files to encrypt
// in braces means them to be secret, so that reading is returned too.
func newRules(pattern string, words []string) (rules []rule) {
	if len(words) == 0 {
		return nil
	}
	r := rule{folders: strings.HasSuffix(pattern, "/"), words: words}
	plain := strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`).Replace(pattern)
	if i := slices.IndexFunc(r.words, setsDecryption); i >= 0 && plain != pattern && strings.Contains(pattern, ",") {
		rules = append(rules, rule{glob.ExpandClasses(glob.FromRoot(pattern)), r.folders, r.words[i : i+1]})
	}
	r.glob = glob.ExpandClasses(glob.FromRoot(plain))
	return append(rules, r)
}
