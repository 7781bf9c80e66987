package visual

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
)

const allowHint = "add it to visual_allow with `blind-review config set`"

// bounds is what a capture may reach: loopback, the repo, and what the user's own settings add.
type bounds struct {
	root    string
	folders []string // the repo first
	hosts   []string // each a name, *.name or name:port
	refuse  func(folder, name string, content []byte) access.Refusal
}

func newBounds(ctx context.Context, root string, policy *access.Policy, s *config.Config) *bounds {
	b := &bounds{root: root, folders: []string{root}}
	b.refuse = func(folder, name string, content []byte) access.Refusal {
		if folder == root {
			return policy.Refuse(ctx, name, content)
		}
		return access.NewPolicy(ctx, &change.Change{Root: folder}, nil).Refuse(ctx, name, content)
	}
	for _, entry := range s.VisualAllow {
		if rest, ok := strings.CutPrefix(entry, "~/"); ok {
			entry = filepath.Join(store.Home(), rest)
		}
		if u, err := url.Parse(entry); err == nil && strings.Contains(entry, "://") {
			entry = cmp.Or(u.Host, u.Path)
		}
		if filepath.IsAbs(entry) {
			b.folders = append(b.folders, change.Real(entry))
		} else {
			b.hosts = append(b.hosts, strings.ToLower(strings.TrimSuffix(entry, "/")))
		}
	}
	return b
}

func isLocalhost(name string) bool {
	return name == "localhost" || strings.HasSuffix(name, ".localhost")
}

// reaches goes by the name alone, since a look-up would already be a message to the outside.
func (b *bounds) reaches(name, port string) bool {
	name = strings.ToLower(name)
	if ip, err := netip.ParseAddr(name); isLocalhost(name) || err == nil && ip.IsLoopback() {
		return true
	}
	return slices.ContainsFunc(b.hosts, func(allowed string) bool {
		if only, onlyPort, err := net.SplitHostPort(allowed); err == nil && onlyPort == port {
			allowed = only
		}
		return allowed == name || strings.HasPrefix(allowed, "*.") && strings.HasSuffix(name, allowed[1:])
	})
}

func portOf(u *url.URL) string {
	if u.Scheme == "https" {
		return cmp.Or(u.Port(), "443")
	}
	return cmp.Or(u.Port(), "80")
}

// open follows the links in abs, and returns the file they lead to and the allowed folder that holds it.
func (b *bounds) open(abs string) (real, folder string, err error) {
	real = change.Real(abs)
	for _, folder := range b.folders {
		rel, inside := change.Within(folder, real)
		switch {
		case !inside:
			continue
		case rel == ".":
			folder, rel = filepath.Dir(real), filepath.Base(real)
		}
		if content, _ := change.ReadFile(real); b.refuse(folder, rel, content) != "" {
			return "", "", fmt.Errorf("%s may hold secrets, or a Read deny rule covers it, so it is never captured; use another file", rel)
		}
		return real, folder, nil
	}
	return "", "", fmt.Errorf("%s is outside the repo; move it in, or %s", real, strings.Replace(allowHint, "it", "its folder", 1))
}

// locate finds a file that the map names: from the top of the repo, or else from the map's folder.
func (b *bounds) locate(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	first := filepath.Join(b.root, name)
	for _, abs := range []string{first, filepath.Join(b.root, path.Dir(MapFile), name)} {
		if _, err := os.Lstat(abs); err == nil {
			return abs
		}
	}
	return first
}

// admit refuses a pair that points out of bounds, or at a reference that is not there.
// The candidate may be yet to be built.
func (b *bounds) admit(p *pair) error {
	err := cmp.Or(b.admitSource(p.Reference), b.admitSource(p.Candidate))
	if err == nil && p.Reference.File != "" {
		if info, statErr := os.Stat(b.locate(p.Reference.File)); statErr != nil || !info.Mode().IsRegular() {
			err = fmt.Errorf("the reference %s is not a file; give its path from the top of the repo", p.Reference)
		}
	}
	if err != nil {
		return fmt.Errorf("%s: pair %s: %w", MapFile, p.ID, err)
	}
	return nil
}

func (b *bounds) admitSource(s source) error {
	if s.File == "" {
		if u, _ := url.Parse(s.URL); !b.reaches(u.Hostname(), portOf(u)) {
			return fmt.Errorf("%s is not loopback; use localhost, or %s", u.Hostname(), allowHint)
		}
		return nil
	}
	if _, _, err := b.open(b.locate(s.File)); err != nil {
		return err
	}
	if !isPNG(s.File) && !slices.Contains([]string{".html", ".htm", ".xhtml"}, strings.ToLower(path.Ext(s.File))) {
		return fmt.Errorf("%s is neither an HTML page nor a PNG; export it as one", s.File)
	}
	return nil
}

func isPNG(name string) bool { return strings.EqualFold(path.Ext(name), ".png") }
