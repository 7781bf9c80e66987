package visual

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/google/renameio/v2/maybe"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/base/glob"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
)

// NewPair is a pair in the words of the command line.
type NewPair struct {
	ID, Lens    string
	Reference   string // a file or an address
	Route, File string // the candidate is one of them
	BaseURL     string
	Paths       []string
	Viewports   []string // as NAME=WIDTHxHEIGHT
}

// Add appends a pair to the map of the repo at root, and leaves the rest of the file as it is.
// It writes nothing unless the pair could be run.
func Add(ctx context.Context, root string, n NewPair, policy *access.Policy, settings *config.Config) error {
	b := newBounds(ctx, root, policy, settings)
	entry, err := n.entry(root)
	if err != nil {
		return err
	}
	file := change.Real(filepath.Join(root, MapFile))
	data, err := b.readOwn(MapFile)
	if err != nil {
		return err
	}
	doc, err := config.Object(data, MapFile)
	if err != nil {
		return err
	}
	text, err := withPair(doc.Raw, n.BaseURL, entry)
	if err != nil {
		return err
	}
	pairs, err := parseMap([]byte(text))
	if err != nil {
		return err
	}
	added := pairs[len(pairs)-1]
	_, lensErr := loadLens(added.Lens, b.readOwn)
	if err := cmp.Or(lensErr, b.admit(added)); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return maybe.WriteFile(file, []byte(text), 0o644)
}

// fromRoot rewrites a path as one from the top of the repo. It starts in the working folder, or at the top if that folder is outside the repo.
func fromRoot(root, name string) string {
	if _, inside := change.Within(root, change.Real(".")); !inside && !filepath.IsAbs(name) {
		return filepath.ToSlash(name)
	}
	rel, _ := change.Within(root, filepath.Join(change.Real(filepath.Dir(name)), filepath.Base(name)))
	if filepath.IsAbs(name) && !filepath.IsLocal(rel) {
		return filepath.ToSlash(name)
	}
	return rel
}

// globFromRoot reads a glob as a .gitignore in the working folder would. What the map refuses is left as it is.
func globFromRoot(root, pattern string) string {
	here, inside := change.Within(root, change.Real("."))
	if rel, under := change.Within(root, pattern); under {
		return "/" + rel
	}
	if !inside || here == "." || strings.HasPrefix(pattern, "!") {
		return pattern
	}
	return "/" + path.Join(glob.Escape(here), glob.FromRoot(pattern))
}

var viewportFlag = regexp.MustCompile(`^(?:(.*)[=:])?(\d{1,9})[xX×](\d{1,9})$`)

func (n NewPair) entry(root string) ([]byte, error) {
	globs := []string{}
	for _, typed := range config.Split(strings.Join(n.Paths, ",")) {
		pattern := globFromRoot(root, typed)
		if strings.HasPrefix(strings.TrimPrefix(pattern, "/")+"/", "../") {
			return nil, fmt.Errorf("--paths %q is outside the repo, where no change is seen; name files inside it", typed)
		}
		globs = append(globs, pattern)
	}
	entry := struct {
		ID        string            `json:"id"`
		Lens      string            `json:"lens"`
		Paths     []string          `json:"paths"`
		Viewports []viewport        `json:"viewports,omitempty"`
		Reference map[string]string `json:"reference"`
		Candidate map[string]string `json:"candidate"`
	}{n.ID, n.Lens, globs, nil, map[string]string{"url": n.Reference}, map[string]string{"route": n.Route}}
	if !strings.Contains(n.Reference, "://") && !strings.HasPrefix(n.Reference, "localhost:") {
		entry.Reference = map[string]string{"file": fromRoot(root, n.Reference)}
	}
	if n.File != "" {
		entry.Candidate = map[string]string{"file": fromRoot(root, n.File)}
	}
	for _, text := range n.Viewports {
		m := viewportFlag.FindStringSubmatch(text)
		if m == nil {
			return nil, fmt.Errorf("--viewport cannot be %q; write NAME=WIDTHxHEIGHT, such as phone=390x844", text)
		}
		width, _ := strconv.Atoi(m[2])
		height, _ := strconv.Atoi(m[3])
		entry.Viewports = append(entry.Viewports, viewport{cmp.Or(m[1], m[2]+"x"+m[3]), width, height})
	}
	return store.Marshal(entry)
}

// withPair returns the map's text with one more pair, indented as the file is.
func withPair(text, baseURL string, entry []byte) (_ string, err error) {
	var key string
	if baseURL != "" {
		text, key = config.WithKey(text, "base_url")
		if old := gjson.Get(text, key).Str; old == "" {
			text, err = sjson.Set(text, key, baseURL)
		} else if strings.TrimRight(old, "/") != strings.TrimRight(baseURL, "/") {
			err = fmt.Errorf("%s already has the base_url %q, which its pairs share; leave out --base-url, or give --route a whole address", MapFile, old)
		}
		if err != nil {
			return "", err
		}
	}
	text, key = config.WithKey(text, "pairs")
	pairs := gjson.Get(text, key)
	list := pairs.Raw
	if pairs.Type == gjson.Null {
		list = "[]"
	} else if !pairs.IsArray() {
		list = "[" + list + "]"
	}
	return sjson.SetRaw(text, key, config.Appended(text, list, string(entry), 1))
}
